"""Decide whether each column of text holds numbers, dates or categories, and convert it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from math import ceil, floor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sens_widgets.app.files.categories import fitted_levels, own_levels
from sens_widgets.app.files.cells import is_gap
from sens_widgets.app.files.conventions import Ambiguous, Conventions
from sens_widgets.app.files.dates import full_years, needs_order, orders_shown, read_dates
from sens_widgets.app.files.plain import read_plain
from sens_widgets.app.files.texts import TextColumn, text_column
from sens_widgets.table.checks import listing

_FEW_LEVELS = 12
_FEW_WORDS = 3
_MARKS = {"point": ".", "comma": ","}


def typed(
    cells: dict[str, pd.Series],
    notes: list[str],
    conventions: Conventions,
    separator: str,
    known: Mapping[str, Sequence[Any]],
) -> dict[str, pd.Series]:
    """Convert every column. It is taken out of `cells`. `known` gives a model's levels."""
    worded = {name for name, levels in known.items() if any(isinstance(x, str) for x in levels)}
    converted: dict[str, pd.Series] = {}
    marks: set[str | None] = set()
    orders: set[str] = set()
    gaps: dict[str, Counter[str]] = {}
    doubtful = []
    # One column at a time: while it is being read, a column takes many times its size.
    for name in list(cells):
        own = cells.pop(name)
        pa.default_memory_pool().release_unused()  # the last column's text; numpy cannot reuse it
        if name in worded:
            column = TextColumn(name, own)
            levels = fitted_levels(name, column.texts, known[name], notes)
            converted[name] = column.spread(levels, object)
        elif plain := read_plain(own):
            converted[name] = pd.Series(plain.values, own.index, copy=False)
            marks.add(plain.mark)
        else:
            column = text_column(name, own)
            kind = _kind(column, notes)
            marks.add(column.numbers.mark if kind == "numbers" else None)
            orders |= orders_shown(column.dates if kind == "dates" else ())
            try:
                converted[name] = _convert(column, kind, None, None, notes)
            except Ambiguous:
                doubtful.append((name, kind, own))
                continue
        gaps[name] = _marked_gaps(own, converted[name])
    # The other columns may settle a doubt. Commas that separate cells are no decimal mark.
    shown = (marks - {None}) or ({"."} if separator == "," else set())
    mark = _MARKS[conventions.decimal] if conventions.decimal else _only(shown)
    order = conventions.date_order or _only(orders)
    for name, kind, own in doubtful:
        converted[name] = _convert(text_column(name, own), kind, mark, order, notes)
        gaps[name] = _marked_gaps(own, converted[name])
    _note_gaps(gaps, notes)
    return converted


def _convert(
    column: TextColumn, kind: str, mark: str | None, order: str | None, notes: list[str]
) -> pd.Series:
    if kind == "numbers":
        return _numbers(column, mark, notes)
    return _dates(column, order, notes) if kind == "dates" else _categories(column, notes)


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
        notes.append(f"Read {column.name!r} as text, since {column.locate(strays[0])}.")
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
        holds = f"numbers such as {numbers.misfits[',']!r}"
        raise column.refusal(holds, str(numbers.misfits["."]), "Use one decimal mark throughout.")
    if numbers.doubtful and usual_mark is None:
        readings = {
            name: _in_words(numbers.values([numbers.doubtful], each)[0])
            for name, each in _MARKS.items()
        }
        question = column.about("numbers", numbers.doubtful, "Which is the decimal mark?")
        raise Ambiguous(question, "decimal", readings)
    mark = numbers.mark or usual_mark or "."
    values = numbers.values(column.texts, mark)
    example = next(iter(numbers.units), None)
    if numbers.doubtful and str(usual_mark) not in numbers.doubtful:
        example = numbers.doubtful
    if example:
        value = values[column.texts.index(example)]
        notes.append(f"In {column.name!r}, read {example!r} as {value:.12g}, and so on.")
    if numbers.accounting and any(is_gap(t) for t in compress(column.texts, values == 0)):
        notes.append(f"In {column.name!r}, read a dash as 0, as accountants write it.")
    return column.spread_numbers(values, mark)


def _in_words(value: float) -> str:
    """A number without marks, which its reader might take either way."""
    return f"{value:.0f}" if value.is_integer() else f"between {floor(value)} and {ceil(value)}"


def _dates(column: TextColumn, usual_order: str | None, notes: list[str]) -> pd.Series:
    order = _only(orders_shown(column.dates)) or usual_order
    years = full_years(column.dates)
    if order is None and (example := needs_order(column.dates)):
        days = {own: read_dates([example], own, years)[0] for own in ("dmy", "mdy")}
        readings = {own: f"{day.day} {day:%B %Y}" for own, day in days.items() if pd.notna(day)}
        question = column.about("dates", example, "Is the day or the month first?")
        raise Ambiguous(question, "date_order", readings)
    times = read_dates(column.texts, order or "dmy", years)
    for text in np.array(column.texts, dtype=object)[times.isna()]:
        if not is_gap(text):
            raise column.refusal("dates", text, "There is no such date; correct it or empty it.")
    if years:
        span = " to ".join(map(str, sorted({min(years.values()), max(years.values())})))
        notes.append(f"In {column.name!r}, read the two-digit years as {span}.")
    return column.spread_times(times)


def _categories(column: TextColumn, notes: list[str]) -> pd.Series:
    counts = column.counts.sort_values(ascending=False, kind="stable")
    level_of = dict(zip(counts.index, own_levels(column.name, counts, notes), strict=True))
    levels = [level_of[text] for text in column.texts]
    if True in levels:
        return column.spread(levels, "boolean" if None in levels else bool)
    return column.spread(levels, object)


def _marked_gaps(cells: pd.Series, converted: pd.Series) -> Counter[str]:
    """The texts, such as "?", that were read as missing."""
    if not (lost := converted.isna().to_numpy()).any():
        return Counter()
    return Counter({text: n for text, n in cells[lost].value_counts(sort=False).items() if text})


def _note_gaps(gaps: dict[str, Counter[str]], notes: list[str]) -> None:
    if texts := sum(gaps.values(), Counter[str]()):
        names = listing((name for name, own in gaps.items() if own), most=3)
        notes.append(f"Read {listing(texts, most=4)} as missing: {texts.total():,} in {names}.")
