"""Decide what kind of feature a column is, or why it is none."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sens_widgets.table.checks import listing
from sens_widgets.table.columns import Column, Kind, number_positions, time_positions

COARSE_VALUES = 10
_LEAST_IDENTIFIER_ROWS = 30
_IDENTIFIER_NAME = re.compile(r"(?i:^|.*[\W_])(?i:id|index|key)$|.*[a-z]I[dD]$|Unnamed: \d+$")
_KINDS = {
    "floating": Kind.FLOAT,
    "mixed-integer-float": Kind.FLOAT,
    "decimal": Kind.FLOAT,
    "integer": Kind.INTEGER,
    "boolean": Kind.ORDERED,
    "datetime64": Kind.DATETIME,
    "datetime": Kind.DATETIME,
    "date": Kind.DATETIME,
}
_NOT_SWEPT = {"timedelta64", "timedelta", "period", "interval", "complex", "time"}


class NotAFeature(Exception):
    """The column cannot be swept; the message says why."""


def profile(name: Hashable, reference: pd.Series, dtype: Any, *, as_codes: bool = False) -> Column:
    """Describe a column from its reference cells; `dtype` is the one that the model will get."""
    if isinstance(dtype, pd.CategoricalDtype):
        kind = Kind.ORDERED if dtype.ordered and not as_codes else Kind.CATEGORY
        return _levelled(name, reference, dtype, kind, as_codes)
    content = infer_dtype(reference, skipna=True)
    if content in _NOT_SWEPT:
        raise NotAFeature(f"it holds {content} values; give the model a number made from them")
    kind = Kind.CATEGORY if as_codes else _KINDS.get(content, Kind.CATEGORY)
    if kind in (Kind.ORDERED, Kind.CATEGORY):
        return _levelled(name, reference, dtype, kind, as_codes)
    if dtype.kind in "iu":
        kind = Kind.INTEGER
    return _ranged(name, reference, dtype, kind, holds_dates=content == "date")


def _ranged(name: Hashable, cells: pd.Series, dtype: Any, kind: Kind, holds_dates: bool) -> Column:
    positions = time_positions(cells) if kind is Kind.DATETIME else number_positions(cells)
    finite = np.isfinite(positions)
    if not finite.all():
        positions = positions[finite]
    if not len(positions):
        raise NotAFeature("every value is missing")
    low, high = float(positions.min()), float(positions.max())
    if low == high:
        raise NotAFeature("it is constant")
    if kind is Kind.INTEGER and high in (2.0**63, 2.0**64):
        high = float(np.nextafter(high, 0))  # the greatest integers round up, out of their dtype
    counts = _counts_if_few(positions)
    whole = kind is Kind.INTEGER or (kind is Kind.FLOAT and _all_whole(positions))
    if kind is Kind.INTEGER and _numbers_the_rows(name, positions):
        raise NotAFeature("it is an identifier: a different number in every row")
    # A few values that all recur are the only ones possible; a few in a tiny frame are not.
    discrete = len(counts) == 2 or (len(counts) > 0 and counts.min() >= 3)
    if discrete and whole:
        kind = Kind.INTEGER
    coarse = discrete or (kind is Kind.INTEGER and high - low < COARSE_VALUES)
    return Column(
        name, kind, dtype, low, high,
        two_valued=len(counts) == 2, coarse=bool(coarse), whole=whole, holds_dates=holds_dates,
    )  # fmt: skip


def _counts_if_few(positions: np.ndarray) -> np.ndarray:
    """How often each value occurs, or nothing where there are many values."""
    if len(set(positions[:40].tolist())) > COARSE_VALUES:
        return np.empty(0)
    counts = np.unique(positions, return_counts=True)[1]
    return counts if len(counts) <= COARSE_VALUES else np.empty(0)


def _all_whole(positions: np.ndarray) -> bool:
    if not positions[0].is_integer():
        return False
    return bool((positions == np.rint(positions)).all() and np.abs(positions).max() < 2**53)


def _numbers_the_rows(name: Hashable, positions: np.ndarray) -> bool:
    named_so = _IDENTIFIER_NAME.match(str(name)) is not None
    many = len(positions) >= _LEAST_IDENTIFIER_ROWS
    return named_so and many and len(np.unique(positions)) == len(positions)


def _levelled(name: Hashable, cells: pd.Series, dtype: Any, kind: Kind, as_codes: bool) -> Column:
    try:
        seen = list(cells.dropna().unique())
    except (TypeError, NotImplementedError):
        raise NotAFeature("it holds lists or other containers") from None
    if not seen:
        raise NotAFeature("every value is missing")
    trusted = as_codes or isinstance(dtype, pd.CategoricalDtype)
    mostly_distinct = len(seen) >= _LEAST_IDENTIFIER_ROWS and len(seen) > 0.5 * cells.count()
    if mostly_distinct and (not trusted or (not as_codes and len(seen) == cells.count())):
        raise NotAFeature("it is an identifier or free text: most rows have a value of their own")
    levels = _in_order(name, seen, dtype)
    missing = cells.isna().to_numpy()
    if (
        kind is Kind.CATEGORY
        and missing.any()
        and not (isinstance(dtype, np.dtype) and dtype.kind in "iub")
    ):
        levels.append(cells.iloc[missing.argmax()])
    if len(levels) < 2:
        raise NotAFeature("it is constant")
    # pandas has no float16 index, and would turn tuples into a multi-level one.
    index = pd.Index(levels, dtype=object if dtype == "float16" else dtype, tupleize_cols=False)
    return Column(
        name, kind, dtype, 0.0, len(levels) - 1.0, index,
        two_valued=len(levels) == 2, coarse=len(levels) <= COARSE_VALUES,
    )  # fmt: skip


def _in_order(name: Hashable, seen: list[Any], dtype: Any) -> list[Any]:
    if not isinstance(dtype, pd.CategoricalDtype):
        mixed = infer_dtype(seen) in ("mixed", "mixed-integer")
        return seen if mixed else sorted(seen)
    if strangers := [level for level in seen if level not in dtype.categories]:
        raise ValueError(
            f"Column {name!r} has levels in reference that are not among its categories in X: "
            f"{listing(strangers)}. Give both frames the same categories."
        )
    return sorted(seen, key=dtype.categories.get_loc)
