"""scikit-learn's trees, forests and GradientBoosting, which cast to float32 and test `<=`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sens_widgets.models.lineage import stock_class
from sens_widgets.models.trees.ensemble import Ensemble, NotTrees
from sens_widgets.models.trees.intake import Intake
from sens_widgets.models.trees.links import Logistic, softmax
from sens_widgets.models.trees.parts import Parts, roots_and_offsets
from sens_widgets.models.trees.watch import Watch


def read_forest(model: Any, watch: Watch) -> Parts:
    members = getattr(model, "estimators_", [model])
    watch.members(members, "tree_")
    trees = [member.tree_ for member in members]
    value = np.concatenate([tree.value for tree in trees])  # (nodes, responses, classes)
    if value.shape[1] > 1:
        value = np.ascontiguousarray(value[:, :, -1])  # a regressor's value, or the chance of yes
    value = value.reshape(len(value), -1)
    ensemble = replace(_join(trees, value), divisor=float(len(trees)))
    return Parts(ensemble, partial(_intake, members[0]))


def _intake(tree: Any, table: Any) -> Intake:
    return Intake(np.float32, "nan" if tree._support_missing_values(table) else "finite")


def read_gradient_boosting(model: Any, watch: Watch) -> Parts:
    constant = stock_class(model.init_) in ("sklearn.DummyRegressor", "sklearn.DummyClassifier")
    if model.init_ != "zero" and (not constant or model.init_.strategy == "stratified"):
        raise NotTrees(f"its init estimator, a {type(model.init_).__name__}, is not a constant")
    watch.setting(model, "learning_rate")
    stages, width = model.estimators_.shape
    trees = [member.tree_ for member in model.estimators_.ravel()]
    value = model.learning_rate * np.concatenate([tree.value[:, 0] for tree in trees])
    ensemble = replace(
        _join(trees, value),
        first_output=np.tile(np.arange(width, dtype=np.int32), stages),
        base=_starting_score(model),
    )
    link: Any = None
    if hasattr(model, "classes_"):
        link = softmax if width > 1 else Logistic(2.0 if model.loss == "exponential" else 1.0)
    return Parts(ensemble, lambda _: Intake(np.float32, "finite"), link)


def _starting_score(model: Any) -> np.ndarray:
    return model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0]


def _join(trees: Sequence[Any], value: np.ndarray) -> Ensemble:
    roots, offsets = roots_and_offsets([tree.node_count for tree in trees])

    def joined(field: str, dtype: type) -> np.ndarray:
        arrays = [getattr(tree, field) for tree in trees]
        return np.concatenate(arrays, dtype=dtype, casting="unsafe")

    return Ensemble(
        roots=roots,
        first_output=np.zeros(len(trees), np.int32),
        column=np.maximum(joined("feature", np.int32), -1),
        threshold=joined("threshold", float),
        left=joined("children_left", np.int32) + offsets,
        right=joined("children_right", np.int32) + offsets,
        missing_left=joined("missing_go_to_left", bool),
        category_set=np.full(len(offsets), -1, np.int32),
        category_left=np.zeros((0, 1), bool),
        value=value,
        base=np.zeros(value.shape[1]),
    )
