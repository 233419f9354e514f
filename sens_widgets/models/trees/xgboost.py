"""XGBoost, which tests `<` in float32 and sends the categories of a split's set to the right."""

import json
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.library_classes import native_booster
from sens_widgets.models.preprocessing.input_conversion import InputConversion, category_columns
from sens_widgets.models.threads import one_native_thread
from sens_widgets.models.trees.ensemble import Ensemble
from sens_widgets.models.trees.links import Logistic, softmax
from sens_widgets.models.trees.parsing import (
    ParsedEstimator,
    category_table,
    number_sets,
    roots_and_offsets,
)

_PLAIN = (
    "reg:squarederror reg:squaredlogerror reg:pseudohubererror reg:absoluteerror "
    "reg:quantileerror binary:logitraw rank:pairwise rank:ndcg rank:map"
)
_LOG = "count:poisson reg:gamma reg:tweedie survival:cox survival:aft"
# By objective: the link, and the function that takes the stored base score to the raw scale.
_OBJECTIVES: dict[str, tuple[Any, Any]] = {
    **dict.fromkeys(_PLAIN.split(), (None, np.asarray)),
    **dict.fromkeys(_LOG.split(), (np.exp, np.log)),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], (Logistic(), special.logit)),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], (softmax, np.asarray)),
}


def read_xgboost(model: Any) -> ParsedEstimator:
    booster = native_booster(model)
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, boosting = learner["objective"]["name"], learner["gradient_booster"]
    if boosting["name"] == "gblinear":
        raise Unreadable("its booster is linear")
    if objective not in _OBJECTIVES:
        raise Unreadable(f"its objective, {objective}, is not one whose link is known")
    stored = boosting.get("gbtree", boosting)["model"]
    # After early stopping a wrapper predicts with the best rounds, and a booster with all.
    best = None if model is booster else booster.attr("best_iteration")
    count = stored["iteration_indptr"][-1 if best is None else int(best) + 1]
    link, to_raw = _OBJECTIVES[objective]
    sizes = learner["learner_model_param"]
    width = max(int(sizes["num_class"]), int(sizes["num_target"]))
    base = np.zeros(width) + to_raw(_float32(json.loads(sizes["base_score"])))
    # Dropout gives each tree a weight, which newer XGBoost stores beside the trees.
    weights = _float32((boosting | stored).get("weight_drop", [1] * count))[:count]
    ensemble = _join(stored["trees"][:count], stored["tree_info"][:count], weights, base)
    known = stored.get("cats", {}).get("enc", [])
    convert = partial(_conversion, getattr(model, "missing", np.nan), known)
    n_rounds = 0 if best is None else int(best) + 1
    own = partial(_own_log_odds, booster, n_rounds) if objective == "binary:logistic" else None
    return ParsedEstimator(ensemble, convert, link, own_log_odds=own)


def _own_log_odds(booster: Any, n_rounds: int, matrix: np.ndarray) -> np.ndarray:
    """The log-odds of XGBoost's own float32 probabilities. `n_rounds=0` uses every round."""
    with one_native_thread():
        chances = booster.inplace_predict(
            matrix, iteration_range=(0, n_rounds), validate_features=False
        )
    return special.logit(chances.astype(float))


def _float32(numbers: Any) -> np.ndarray:
    return np.array(numbers, np.float32).astype(float)


def _join(trees: list[dict], outputs: list[int], weights: np.ndarray, base: np.ndarray) -> Ensemble:
    sizes = [len(tree["left_children"]) for tree in trees]
    roots, offsets = roots_and_offsets(sizes)

    def joined(field: str, dtype: type) -> np.ndarray:
        return np.fromiter(chain.from_iterable(tree[field] for tree in trees), dtype)

    left, right = joined("left_children", np.int32), joined("right_children", np.int32)
    leaf, condition = left < 0, joined("split_conditions", np.float32)
    if int(trees[0]["tree_param"]["size_leaf_vector"]) > 1:
        value = joined("base_weights", np.float32).reshape(len(leaf), -1)
        if "leaf_weights" in trees[0]:  # since 3.2; only these hold a quantile's refitted leaves
            weighed = joined("leaf_weights", np.float32).reshape(-1, value.shape[1])
            firsts, _ = roots_and_offsets([tree["left_children"].count(-1) for tree in trees])
            value[leaf] = weighed[(np.repeat(firsts, sizes) + right)[leaf]]
    else:
        value = condition[:, None]
    categorical = joined("split_type", bool) & ~leaf
    sets = {
        root + node: tree["categories"][start : start + size]
        for root, tree in zip(roots.tolist(), trees, strict=True)
        for node, start, size in zip(
            tree["categories_nodes"],
            tree["categories_segments"],
            tree["categories_sizes"],
            strict=True,
        )
    }
    nodes = np.arange(len(leaf))
    if (np.minimum(left, right) + offsets <= nodes)[~leaf].any():
        raise Unreadable("pruning has left its trees' nodes out of order")
    return Ensemble(
        roots=roots,
        first_output=np.array(outputs, np.int32),
        column=np.where(leaf, -1, joined("split_indices", np.int64)).astype(np.int32),
        threshold=np.nextafter(condition, np.float32(-np.inf)).astype(float),
        left=left + offsets,
        right=right + offsets,
        missing_left=joined("default_left", bool),
        category_set=number_sets(categorical),
        category_left=~category_table([sets[node] for node in nodes[categorical].tolist()]),
        value=value * np.repeat(weights, sizes)[:, None],
        base=base,
    )


def _conversion(missing: float, known: list[dict], table: Any) -> InputConversion:
    categories = own = category_columns(table)
    if known:  # since XGBoost 3.1 a model recodes categories by name; before, it took their codes
        categories = {place: _recoded(given, known[place]) for place, given in categories.items()}
    if missing >= 0 and not all(own[place].equals(categories[place]) for place in own):
        raise Unreadable("it looks for its missing value among the codes before it recodes them")
    gap = (float(np.float32(missing)),) * 2
    gaps: Any = {} if np.isnan(gap[0]) else dict.fromkeys(range(table.shape[1]), gap)
    return InputConversion(np.float32, "anything", sparse.issparse(table), categories, gaps)


def _recoded(given: pd.Index, known: dict) -> pd.Index:
    """The categories in the order of the model's codes."""
    if "offsets" not in known:
        names = known["values"]
    else:
        text = np.array(known["values"], np.int64).astype(np.uint8).tobytes()
        # XGBoost 3.2 counts characters where it means bytes, so names outside ASCII are garbled.
        garbled = len(known["offsets"]) == len(given) + 1 and not text.isascii()
        if garbled and "".join(map(str, given)).encode().startswith(text):
            return given
        names = [text[a:b].decode(errors="replace") for a, b in pairwise(known["offsets"])]
    if not set(given) <= set(names) or len(set(names)) < len(names):
        raise Unreadable("a column's categories are not those that the model was fitted on")
    return pd.Index(names)
