"""Decide whether each column of text holds numbers, dates or categories, and convert it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.app.files.categories import fitted_levels, own_levels
from sens_widgets.app.files.cells import is_gap, locate, tidy
from sens_widgets.app.files.dates import is_date, needs_order, orders_shown, read_dates
from sens_widgets.app.files.numbers import Numbers, read_numbers
from sens_widgets.app.files.plain import read_plain
from sens_widgets.table.checks import listing

_FEW_LEVELS = 12
_FEW_WORDS = 3


@dataclass(frozen=True)
class Conventions:
    """How to read 1,234 and 01/02/2024 where a column does not show it."""

    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"


class TextColumn:
    """A column of text. Each distinct text is read once."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        codes, raw = pd.factorize(cells.fillna(""))
        merged, texts = pd.factorize(np.array([*map(tidy, raw.tolist())], dtype=object))
        self.name, self._codes, self.texts = name, merged[codes], texts.tolist()
        self.cells = pd.Series(texts[self._codes], index=cells.index, dtype=object)
        self.counts = pd.Series(np.bincount(self._codes), index=pd.Index(texts, dtype=object))
        self.filled = [text for text in self.texts if not is_gap(text)]

    @cached_property
    def numbers(self) -> Numbers:
        return read_numbers(self.filled)

    @cached_property
    def dates(self) -> list[str]:
        return [t for t in self.filled if t not in self.numbers.digits and is_date(t)]

    def spread(self, values: Any, dtype: Any = None) -> pd.Series:
        """The column, given a value for each of `texts`."""
        return pd.Series(values, dtype=dtype).take(self._codes).set_axis(self.cells.index)

    def refusal(self, holds: str, text: str, remedy: str) -> ValueError:
        where = locate(self.cells, text)
        return ValueError(f"column {self.name!r} holds {holds}, but {where}. {remedy}")


def typed(
    cells: pd.DataFrame,
    notes: list[str],
    conventions: Conventions,
    separator: str,
    known: Mapping[str, Sequence[Any]],
) -> dict[str, pd.Series]:
    """Convert every column. `known` gives the levels that a model expects in some of them."""
    worded = {name for name, levels in known.items() if any(isinstance(x, str) for x in levels)}
    plain = {n: found for n, own in cells.items() if n not in worded and (found := read_plain(own))}
    columns = [TextColumn(name, own) for name, own in cells.items() if name not in plain]
    kinds = {c.name: "known" if c.name in worded else _kind(c, notes) for c in columns}
    marks = {c.numbers.mark for c in columns if kinds[c.name] == "numbers"}
    marks |= {found.mark for found in plain.values()}
    orders = {o for c in columns if kinds[c.name] == "dates" for o in orders_shown(c.dates)}
    # Where commas separate the cells, they are not the decimal mark unless a column shows it.
    mark = conventions.decimal or _only((marks - {None}) or ({"."} if separator == "," else set()))
    order = conventions.date_order or _only(orders)
    converted = {n: pd.Series(_stored(found.values), cells.index) for n, found in plain.items()}
    for column in columns:
        name = column.name
        if kinds[name] == "numbers":
            converted[name] = _numbers(column, mark, notes)
        elif kinds[name] == "dates":
            converted[name] = _dates(column, order)
        elif kinds[name] == "known":
            levels = fitted_levels(name, column.texts, known[name], notes)
            converted[name] = column.spread(levels, object)
        else:
            converted[name] = _categories(column, notes)
    _note_gaps(cells, converted, notes)
    return converted


def _only(choices: set[Any]) -> Any:
    return next(iter(choices)) if len(choices) == 1 else None


def _kind(column: TextColumn, notes: list[str]) -> str:
    """Raises where a column is numbers or dates but for a few cells, which are then mistakes."""
    digits = column.numbers.digits
    kind, fitting = (
        ("dates", column.dates) if len(column.dates) > len(digits) else ("numbers", digits)
    )
    readable = set(fitting)
    strays = [text for text in column.filled if text not in readable]
    if kind == "numbers" and (odd := _with_odd_units(column)):
        strays += odd
        readable -= set(odd)
    if not strays:
        return "numbers" if not column.filled else kind
    share = 1 - column.counts[strays].sum() / column.counts[column.filled].sum()
    # Levels such as 1, 2, 3 and "4+" are few, and all of them recur.
    levelled = len(column.filled) <= _FEW_LEVELS and column.counts[strays].min() > 1
    few_words = len(strays) <= _FEW_WORDS and (share > 0.5 or len(readable) > _FEW_LEVELS)
    if not levelled and (few_words or share >= 0.9):
        raise column.refusal(kind, strays[0], "Correct that cell or empty it.")
    if share >= 0.2 or len(digits) == len(column.filled):
        notes.append(f"Read {column.name!r} as text, since {locate(column.cells, strays[0])}.")
    return "categories"


def _with_odd_units(column: TextColumn) -> list[str]:
    """Numbers that cannot share a scale with the rest, such as "3 lb" among "5 kg", or "5k"."""
    units = pd.Series(column.numbers.units, dtype=object)
    if units.empty:
        return []
    others = [text for text in column.numbers.digits if text not in column.numbers.units]
    usual = column.counts[units.index].groupby(units).sum().idxmax()
    if not usual[0].isalpha() or len(units) > len(others):
        return list(units.index[units != usual])
    return list(units.index)


def _numbers(column: TextColumn, usual_mark: str | None, notes: list[str]) -> pd.Series:
    numbers = column.numbers
    if all(numbers.misfits.values()):
        mark = usual_mark or "."
        holds = f"numbers such as {numbers.misfits[',' if mark == '.' else '.']!r}"
        raise column.refusal(holds, str(numbers.misfits[mark]), "Use one decimal mark throughout.")
    if numbers.doubtful and usual_mark is None:
        remedy = "Save numbers without thousands marks, or give --decimal point or --decimal comma."
        raise column.refusal("numbers", numbers.doubtful, f"That can be read two ways. {remedy}")
    values = numbers.values(column.texts, numbers.mark or usual_mark or ".")
    example = next(iter(numbers.units), None)
    if numbers.doubtful and str(usual_mark) not in numbers.doubtful:
        example = numbers.doubtful
    if example:
        value = values[column.texts.index(example)]
        notes.append(f"In {column.name!r}, read {example!r} as {value:.12g}, and so on.")
    return column.spread(_stored(values))


def _stored(values: np.ndarray) -> np.ndarray:
    values = np.where(np.isinf(values), np.nan, values)
    whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _dates(column: TextColumn, usual_order: str | None) -> pd.Series:
    order = _only(orders_shown(column.dates)) or usual_order
    if order is None and (example := needs_order(column.dates)):
        remedy = "Save dates as 2024-01-31, or give --date-order dmy or --date-order mdy."
        raise column.refusal("dates", example, f"Is the day or the month first? {remedy}")
    times = read_dates(column.texts, order or "dmy")
    for text in np.array(column.texts, dtype=object)[times.isna()]:
        if not is_gap(text):
            raise column.refusal("dates", text, "There is no such date; correct it or empty it.")
    return column.spread(times)


def _categories(column: TextColumn, notes: list[str]) -> pd.Series:
    counts = column.counts.sort_values(ascending=False, kind="stable")
    level_of = dict(zip(counts.index, own_levels(column.name, counts, notes), strict=True))
    levels = [level_of[text] for text in column.texts]
    if True in levels:
        return column.spread(levels, "boolean" if None in levels else bool)
    return column.spread(levels, object)


def _note_gaps(cells: pd.DataFrame, converted: dict[str, pd.Series], notes: list[str]) -> None:
    texts: dict[str, None] = {}
    names, count = [], 0
    for name, own in cells.items():
        lost = converted[name].isna().to_numpy()
        if lost.any() and len(gaps := own[lost].dropna().loc[lambda text: text != ""]):
            texts |= dict.fromkeys(gaps.unique())
            names.append(name)
            count += len(gaps)
    if count:
        notes.append(
            f"Read {listing(texts, most=4)} as missing: {count:,} in {listing(names, most=3)}."
        )
