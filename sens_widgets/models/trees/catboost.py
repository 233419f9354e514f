"""CatBoost on numeric columns, which casts to float32 and sends a value above a border right."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.library_classes import catboost_loss, is_a
from sens_widgets.models.preprocessing.input_conversion import InputConversion
from sens_widgets.models.trees.ensemble import Ensemble
from sens_widgets.models.trees.links import Link, Logistic, softmax
from sens_widgets.models.trees.parsing import ParsedEstimator, roots_and_offsets

_MOST_LEAVES = 2**20  # 1,000 symmetric trees of depth 10, which take about 200 MB as plain trees


class _Tree(NamedTuple):
    """An entry for each node, numbered within the tree."""

    feature: np.ndarray  # -1 at a leaf
    border: np.ndarray
    left: np.ndarray  # the right child comes next
    value: np.ndarray  # (nodes, raw outputs)


def read_catboost(model: Any) -> ParsedEstimator:
    if model.get_cat_feature_indices():
        raise Unreadable("CatBoost's splits on categories, which mix columns, are not read")
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise Unreadable("CatBoost's splits on text and embeddings are not read")
    if (n_leaves := int(model.get_tree_leaf_counts().sum())) > _MOST_LEAVES:
        raise Unreadable(f"its {n_leaves:,} leaves are over the limit of {_MOST_LEAVES:,}")
    with TemporaryDirectory() as folder:  # CatBoost shows its splits only in a file
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        stored = json.loads(path.read_bytes())
    trees = [*map(_symmetric, stored.get("oblivious_trees", ()))]
    trees += map(_nested, stored.get("trees", ()))
    roots, offsets = roots_and_offsets([len(tree.feature) for tree in trees])
    feature, border, left, value = (np.concatenate(field) for field in zip(*trees, strict=True))
    features = stored["features_info"]["float_features"]
    # After drop_unused_features the splits keep their old numbers, but there are fewer columns.
    numbers = [each["feature_index"] for each in features]
    column = np.where(feature < 0, -1, np.searchsorted(numbers, feature))
    missing_left = np.array([each["nan_value_treatment"] != "AsTrue" for each in features])
    scale, bias = model.get_scale_and_bias()
    ensemble = Ensemble(
        roots=roots,
        first_output=np.zeros(len(trees), np.int32),
        column=column.astype(np.int32),
        threshold=border.astype(np.float32).astype(float),
        left=(left + offsets).astype(np.int32),
        right=(left + offsets + 1).astype(np.int32),
        missing_left=missing_left[column],
        category_set=np.full(len(feature), -1, np.int32),
        category_left=np.zeros((0, 1), bool),
        value=scale * value,
        base=np.zeros(value.shape[1]) + bias,
    )
    link = _link(model, value.shape[1])
    return ParsedEstimator(ensemble, lambda _: InputConversion(np.float32), link)


def _link(model: Any, n_raw_outputs: int) -> Link | None:
    loss = catboost_loss(model)
    if len(model.classes_):
        return softmax if n_raw_outputs > 1 and loss == "MultiClass" else Logistic()
    if not is_a(model, "catboost.CatBoostRegressor"):
        return None  # the plain class and the ranker predict raw values
    if loss == "RMSEWithUncertainty":
        raise Unreadable(f"its objective, {loss}, is not one whose link is known")
    return np.exp if loss in ("Poisson", "Tweedie") else None


def _symmetric(tree: dict) -> _Tree:
    """A tree that asks one question on each level, written out level by level.

    The first split gives the lowest bit of a leaf's number, so it becomes the last level.
    """
    splits = (tree["splits"] or [])[::-1]
    n_leaves = 2 ** len(splits)
    level_sizes = 2 ** np.arange(len(splits) + 1)
    leaves = np.reshape(tree["leaf_values"], (n_leaves, -1))
    return _Tree(
        np.repeat([*(split["float_feature_index"] for split in splits), -1], level_sizes),
        np.repeat([*(split["border"] for split in splits), 0.0], level_sizes),
        2 * np.arange(2 * n_leaves - 1) + 1,
        np.concatenate([np.zeros_like(leaves[1:], float), leaves]),
    )


def _nested(root: dict) -> _Tree:
    """A tree that was grown depthwise or leaf by leaf."""
    nodes, left = [root], []
    for node in nodes:  # it grows as it is read, level by level
        left.append(len(nodes))
        if "split" in node:
            nodes += [node["left"], node["right"]]
    splits = [node.get("split", {"float_feature_index": -1, "border": 0.0}) for node in nodes]
    nothing = np.zeros_like(nodes[-1]["value"], float)
    return _Tree(
        np.array([split["float_feature_index"] for split in splits]),
        np.array([split["border"] for split in splits]),
        np.array(left),
        np.array([node.get("value", nothing) for node in nodes]).reshape(len(nodes), -1),
    )
