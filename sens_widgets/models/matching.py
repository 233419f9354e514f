"""Which columns of X a model reads, in what order, and in which container."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from sens_widgets.models.adapter import ModelError
from sens_widgets.models.feeds import ArrayFeed, Feed, PandasFeed, feed_like
from sens_widgets.models.lineage import is_a
from sens_widgets.models.wrappers import Layers
from sens_widgets.table.checks import listing
from sens_widgets.table.frames import is_polars


def match(layers: Layers, table: Any, frame: pd.DataFrame) -> tuple[tuple[Hashable, ...], Feed]:
    """The model's inputs, and its feed. `table` is the user's container for `frame`."""
    reader = unwrap_first(layers)
    names, count = _fitted_columns(reader)
    columns = tuple(frame.columns)
    labelled = isinstance(table, pd.DataFrame) or is_polars(table)
    if names is not None and labelled:
        inputs = _by_name(names, columns, underscores=_library(reader) == "lightgbm")
        return inputs, feed_like(table, inputs)
    if count is not None and count != len(columns):
        unnamed = "X has no column names" if names else "It was fitted without column names"
        raise ModelError(
            f"The model reads {count} columns, but X has {len(columns)}. {unnamed}, so pass "
            "exactly the columns that it was fitted on, in the same order."
        )
    if names is not None:
        return columns, PandasFeed(tuple(names))
    # scikit-learn records names only if they are strings: a frame with others may be the original.
    saw_an_array = count is not None and all(isinstance(name, str) for name in columns)
    if saw_an_array and not _keeps_categories(reader, frame):
        return columns, ArrayFeed()
    return columns, feed_like(table, columns)


def unwrap_first(layers: Layers) -> Any:
    """The estimator that meets the rows first."""
    first = layers.steps[0] if layers.steps else layers.core
    while is_a(first, "sklearn.Pipeline"):
        steps = [step for _, step in first.steps if hasattr(step, "fit")]
        if not steps:
            break
        first = steps[0]
    return first


def _library(model: Any) -> str | None:
    if is_a(model, "lightgbm.LGBMModel", "lightgbm.Booster"):
        return "lightgbm"
    if is_a(model, "xgboost.XGBModel", "xgboost.Booster"):
        return "xgboost"
    return "catboost" if is_a(model, "catboost.CatBoost") else None


def _keeps_categories(model: Any, frame: pd.DataFrame) -> bool:
    """A booster takes a frame without a warning, and reads its categories by their codes."""
    return _library(model) is not None and any(dtype == "category" for dtype in frame.dtypes)


def _fitted_columns(model: Any) -> tuple[list[str] | None, int | None]:
    """The names and the number of the columns seen at fit, where the model recorded them."""
    library = _library(model)
    if library == "xgboost":
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        return booster.feature_names, booster.num_features()
    if library is None:
        seen = getattr(model, "feature_names_in_", None)
        if seen is None:
            return None, getattr(model, "n_features_in_", None)
        return list(seen), len(seen)
    if library == "lightgbm":
        names, prefix = getattr(model, "booster_", model).feature_name(), "Column_"
    else:
        names, prefix = model.feature_names_, ""
    made_up = names == [f"{prefix}{place}" for place in range(len(names))]
    return None if made_up else names, len(names)


def _by_name(
    names: list[str], columns: tuple[Hashable, ...], underscores: bool
) -> tuple[Hashable, ...]:
    # Boosters store every name as text, and LightGBM turns its spaces into underscores.
    known = {_text(column): column for column in columns}
    if underscores:
        known = {text.replace(" ", "_"): column for text, column in known.items()} | known
    if absent := [name for name in names if name not in known]:
        raise ModelError(
            f"X lacks columns that the model was fitted on: {listing(absent)}. "
            f"It has {listing(columns)}."
        )
    return tuple(known[name] for name in names)


def _text(column: Hashable) -> str:
    return " ".join(map(str, column)) if isinstance(column, tuple) else str(column)
