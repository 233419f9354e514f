"""scikit-learn's HistGradientBoosting, which tests `<=` in float64.

It has no public view of its trees. Its own preprocessor moves the categorical columns to the front
and turns unknown categories into NaN, so every code that reaches a tree is a known one.
"""

from typing import Any

import numpy as np

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.preprocessing.input_conversion import InputConversion
from sens_widgets.models.trees.ensemble import Ensemble
from sens_widgets.models.trees.links import Logistic, softmax
from sens_widgets.models.trees.parsing import (
    ParsedEstimator,
    category_table,
    codes_in,
    number_sets,
    roots_and_offsets,
)

_LINKS: dict[str, Any] = {
    "IdentityLink": None,
    "LogLink": np.exp,
    "LogitLink": Logistic(),
    "MultinomialLogit": softmax,
}


def read_histogram(model: Any) -> ParsedEstimator:
    link = type(model._loss.link).__name__
    if link not in _LINKS:
        raise Unreadable(f"its loss has an unknown link, {link}")
    trees = [tree for stage in model._predictors for tree in stage]
    roots, offsets = roots_and_offsets([len(tree.nodes) for tree in trees])
    nodes = np.concatenate([tree.nodes for tree in trees])
    leaf = nodes["is_leaf"].astype(bool)
    categorical = nodes["is_categorical"].astype(bool) & ~leaf
    owners = np.searchsorted(roots, np.flatnonzero(categorical), side="right") - 1
    sets = [
        codes_in(trees[owner].raw_left_cat_bitsets[place])
        for owner, place in zip(owners, nodes["bitset_idx"][categorical], strict=True)
    ]
    ensemble = Ensemble(
        roots=roots,
        first_output=np.arange(len(trees), dtype=np.int32) % model.n_trees_per_iteration_,
        column=np.where(leaf, -1, nodes["feature_idx"]).astype(np.int32),
        threshold=nodes["num_threshold"].astype(float),
        left=nodes["left"].astype(np.int32) + offsets,
        right=nodes["right"].astype(np.int32) + offsets,
        missing_left=nodes["missing_go_to_left"].astype(bool),
        category_set=number_sets(categorical),
        category_left=category_table(sets),
        value=nodes["value"].astype(float)[:, None],
        base=np.ravel(model._baseline_prediction).astype(float),
    )
    steps = [] if model._preprocessor is None else [model._preprocessor]
    return ParsedEstimator(ensemble, lambda _: InputConversion(np.float64), _LINKS[link], steps)
