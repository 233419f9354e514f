"""LightGBM, which tests `<=` in float64 and sends the categories of a split's set to the left."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.introspection.objectives import lightgbm_objective
from sens_widgets.models.library_classes import native_booster
from sens_widgets.models.preprocessing.input_conversion import InputConversion, category_columns
from sens_widgets.models.trees.ensemble import Ensemble
from sens_widgets.models.trees.links import Link, Logistic, signed_square, softmax, softplus
from sens_widgets.models.trees.parsing import (
    ParsedEstimator,
    category_table,
    codes_in,
    number_sets,
    roots_and_offsets,
)

_ZERO = float(np.float32(1e-35))  # LightGBM reads any number up to this size as zero
_NOTHING_MISSING, _ZERO_MISSING = 0, 1  # bits 2 and 3 of a split's decision_type
_PLAIN = "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom"
_LINKS: dict[str, Any] = {
    **dict.fromkeys(_PLAIN.split()),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], np.exp),
    "cross_entropy": Logistic(),
    "cross_entropy_lambda": softplus,
    "multiclass": softmax,
}


def read_lightgbm(model: Any) -> ParsedEstimator:
    booster = native_booster(model)
    settings = model.get_params() if model is not booster else {}
    if settings.get("pred_early_stop"):
        raise Unreadable("pred_early_stop makes it skip trees for some rows")
    text = booster.model_to_string()  # like predict, it stops at the best iteration
    header, *blocks = text.partition("\nend of trees")[0].split("\nTree=")
    trees = [dict(line.split("=", 1) for line in block.split("\n")[1:] if line) for block in blocks]
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise Unreadable("its leaves are linear models (linear_tree=True)")
    width = booster.num_model_per_iteration()
    ensemble, zero_missing = _join(trees, width, averaged="\naverage_output\n" in header)
    codes = frozenset(ensemble.column[ensemble.category_set >= 0].tolist())
    if codes & set(ensemble.column[ensemble.category_set < 0].tolist()):
        raise Unreadable("only some of its trees read a column as categories")
    # It casts an array that is not of floats to float32; a wrapper first makes floats of objects.
    narrowed = "iubO" if model is booster else "iub"
    conversion = partial(_conversion, booster.pandas_categorical, zero_missing, codes, narrowed)
    return ParsedEstimator(ensemble, conversion, _link(*lightgbm_objective(header)))


def _link(objective: str, *options: str) -> Link | None:
    if objective in ("binary", "multiclassova"):
        slope = next(option for option in options if option.startswith("sigmoid:"))
        return Logistic(float(slope.removeprefix("sigmoid:")))
    if objective not in _LINKS:
        raise Unreadable(f"its objective, {objective}, is not one whose link is known")
    return signed_square if "sqrt" in options else _LINKS[objective]


def _join(trees: list[dict[str, str]], width: int, averaged: bool) -> tuple[Ensemble, set[int]]:
    """The ensemble (each tree's splits, then its leaves), and the columns where 0 is missing."""
    splits = np.array([int(tree["num_leaves"]) - 1 for tree in trees], np.intp)
    roots, offsets = roots_and_offsets((2 * splits + 1).tolist())
    first_leaf = np.repeat(splits, 2 * splits + 1) + offsets
    split = np.arange(len(offsets)) < first_leaf

    def spread(field: str, dtype: type, fill: int = 0, where: np.ndarray = split) -> np.ndarray:
        nodes: np.ndarray = np.full(len(split), fill, dtype)
        nodes[where] = np.array(" ".join(tree[field] for tree in trees).split(), dtype)
        return nodes

    def children(field: str) -> np.ndarray:
        child = spread(field, np.int32)
        return np.where(child < 0, first_leaf + ~child, offsets + child).astype(np.int32)

    column, threshold = spread("split_feature", np.int32, -1), spread("threshold", float)
    kind = spread("decision_type", np.int32)
    categorical, default_left, missing = (kind & 1) > 0, (kind & 2) > 0, (kind >> 2) & 3
    numeric = split & ~categorical
    zero_missing = set(column[numeric & (missing == _ZERO_MISSING)].tolist())
    if zero_missing & set(column[numeric & (missing != _ZERO_MISSING)].tolist()):
        raise Unreadable("only some of its trees read zero as missing")
    near_zero = np.where(threshold < 0, np.nextafter(-_ZERO, -1), _ZERO)
    ensemble = Ensemble(
        roots=roots,
        first_output=np.arange(len(trees), dtype=np.int32) % width,
        column=column,
        threshold=np.where(np.abs(threshold) <= _ZERO, near_zero, threshold),
        left=children("left_child"),
        right=children("right_child"),
        missing_left=numeric & np.where(missing == _NOTHING_MISSING, threshold >= 0, default_left),
        category_set=number_sets(categorical),
        category_left=category_table([codes for tree in trees for codes in _category_sets(tree)]),
        value=spread("leaf_value", float, where=~split)[:, None],
        base=np.zeros(width),
        divisor=float(len(trees) // width) if averaged else 1.0,
    )
    return ensemble, zero_missing


def _category_sets(tree: dict[str, str]) -> list[np.ndarray]:
    """A tree's sets, which LightGBM numbers in the order of its splits."""
    if tree["num_cat"] == "0":
        return []
    words = np.array(tree["cat_threshold"].split(), np.uint32)
    return [codes_in(words[a:b]) for a, b in pairwise(map(int, tree["cat_boundaries"].split()))]


def _conversion(
    known: list[list] | None,
    zero_missing: set[int],
    codes: frozenset[int],
    narrowed: str,
    table: Any,
) -> InputConversion:
    categories = category_columns(table)
    if known is not None and hasattr(table, "columns"):
        if len(known) != len(categories):
            raise Unreadable("X has other categorical columns than the model was fitted on")
        categories = dict(zip(categories, map(pd.Index, known), strict=True))
    narrow = isinstance(table, np.ndarray) and table.dtype.kind in narrowed
    return InputConversion(
        np.float32 if narrow else np.float64,
        categories=categories,
        gaps=dict.fromkeys(zero_missing, (-_ZERO, _ZERO)),
        codes=codes,
    )
