"""scikit-learn's trees and forests, which cast to float32 and test `<=`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sens_widgets.models.trees.ensemble import Ensemble


def join_trees(
    trees: Sequence[Any], value: np.ndarray, base: np.ndarray, divisor: float = 1.0
) -> Ensemble:
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    offsets = np.repeat(roots, sizes)

    def joined(field: str, dtype: type) -> np.ndarray:
        return np.concatenate(
            [getattr(tree, field) for tree in trees], dtype=dtype, casting="unsafe"
        )

    return Ensemble(
        roots,
        np.zeros(len(trees), np.int32),
        np.maximum(joined("feature", np.int32), -1),
        joined("threshold", float),
        joined("children_left", np.int32) + offsets,
        joined("children_right", np.int32) + offsets,
        joined("missing_go_to_left", bool),
        np.full(len(offsets), -1, np.int32),
        np.zeros((0, 1), bool),
        value,
        base,
        divisor,
    )


def read_forest(model: Any) -> Ensemble:
    trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
    value = np.concatenate([tree.value for tree in trees])
    value = value.reshape(len(value), -1)
    return join_trees(trees, value, np.zeros(value.shape[1]), len(trees))
