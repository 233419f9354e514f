"""scikit-learn's trees, forests and GradientBoosting, which cast to float32 and test `<=`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.library_classes import stock_class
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

_BY_SET, _BY_HASH = 1, 2  # a node's split_kind


def read_forest(model: Any) -> ParsedEstimator:
    members = getattr(model, "estimators_", [model])
    trees = [member.tree_ for member in members]
    value = np.concatenate([tree.value for tree in trees])  # (nodes, responses, classes)
    if value.shape[1] > 1:
        value = np.ascontiguousarray(value[:, :, -1])  # a regressor's value, or the chance of yes
    value = value.reshape(len(value), -1)
    ensemble = replace(_join(trees, value), divisor=float(len(trees)))
    steps = []
    if getattr(model, "is_categorical_", None) is not None:  # since scikit-learn 1.10
        ensemble = _with_categories(ensemble, trees, model.is_categorical_)
        steps = [model._preprocessor]
    return ParsedEstimator(ensemble, partial(_conversion, members[0]), steps=steps)


def _with_categories(ensemble: Ensemble, trees: Sequence[Any], chosen: np.ndarray) -> Ensemble:
    """The model's own preprocessor puts the `chosen` columns first, and makes unknown codes NaN."""
    kinds = np.concatenate([tree.split_kind for tree in trees])
    if (kinds == _BY_HASH).any():
        raise Unreadable("its random splits on categories are not read")
    sets = [bits for tree in trees for bits in tree._left_cat_bitset[tree.split_kind == _BY_SET]]
    places = np.argsort(np.argsort(~chosen, kind="stable"))
    return replace(
        ensemble,
        column=np.where(ensemble.column < 0, -1, places[ensemble.column]).astype(np.int32),
        category_set=number_sets(kinds == _BY_SET),
        category_left=category_table([*map(codes_in, sets)]),
    )


def _conversion(tree: Any, table: Any) -> InputConversion:
    return InputConversion(np.float32, "nan" if tree._support_missing_values(table) else "finite")


def read_gradient_boosting(model: Any) -> ParsedEstimator:
    constant = stock_class(model.init_) in ("sklearn.DummyRegressor", "sklearn.DummyClassifier")
    if model.init_ != "zero" and (not constant or model.init_.strategy == "stratified"):
        raise Unreadable(f"its init estimator, a {type(model.init_).__name__}, is not a constant")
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
    return ParsedEstimator(ensemble, lambda _: InputConversion(np.float32, "finite"), link)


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
