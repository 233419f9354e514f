"""A column of text, boiled down to the few texts that Python must read.

Amounts and times of day make most cells distinct, and reading each would take 500 bytes.
"""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sens_widgets.app.files.cells import is_gap, locate, tidy
from sens_widgets.app.files.dates import is_date
from sens_widgets.app.files.numbers import Numbers, read_numbers, stored

_MANY_TEXTS = 5_000  # among the first cells, which are four times as many
_NO_FIGURE = re.compile("[^0-9.,]")
_SIGN_OR_SPACE = re.compile("[-+' ]")
_HOUR, _SIXTY = r"(?:[01]?\d|2[0-3])", r":[0-5]\d"
_CLOCK = rf" (?:{_HOUR}(?:{_SIXTY}){{1,2}}|(?:0?[1-9]|1[012])(?:{_SIXTY}){{1,2}} ?[AP]M)$"


class TextColumn:
    """A column of text. Each distinct text is read once."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        codes, raw = pd.factorize(cells.fillna(""))
        merged, texts = pd.factorize(np.array([*map(tidy, raw.tolist())], dtype=object))
        self.name, self._codes, self.texts = name, merged[codes], texts.tolist()
        self._lines = cells.index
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
        return pd.Series(values, dtype=dtype).take(self._codes).set_axis(self._lines)

    def spread_numbers(self, values: np.ndarray, mark: str) -> pd.Series:
        return self.spread(stored(values))

    def spread_times(self, times: pd.DatetimeIndex) -> pd.Series:
        return self.spread(times)

    def locate(self, text: str) -> str:
        return locate(self.spread(self.texts, object), text)

    def about(self, holds: str, text: str, remark: str) -> str:
        return f"column {self.name!r} holds {holds}, but {self.locate(text)}. {remark}"

    def refusal(self, holds: str, text: str, remedy: str) -> ValueError:
        return ValueError(self.about(holds, text, remedy))


class _Amounts(TextColumn):
    """Cells that differ only in their digits, as $12.50 and $37.20 do, are read as the first."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        self._cells = _arrow(cells)
        shapes = pc.replace_substring_regex(self._cells, "[1-9]", "1").dictionary_encode()
        codes = shapes.indices.to_numpy()
        firsts = self._cells.take(np.unique(codes, return_index=True)[1])
        super().__init__(name, firsts.take(codes).to_pandas().set_axis(cells.index))

    def is_regular(self) -> bool:
        """Whether all are ASCII figures in one unit, with no exponent and no digit in the unit."""
        digits, units = self.numbers.digits, self.numbers.units
        alike = len(set(units.values())) <= 1 and (
            len(units) == len(digits) or not any(unit[0].isalpha() for unit in units.values())
        )
        return alike and all(
            text in digits and _NO_FIGURE.sub("", text) == _SIGN_OR_SPACE.sub("", digits[text])
            for text in self.filled
        )

    def spread_numbers(self, values: np.ndarray, mark: str) -> pd.Series:
        numbers = np.sign(values)[self._codes]
        sized = np.abs(numbers) == 1  # neither a gap nor zero
        figures = pc.replace_substring_regex(self._cells.filter(sized), f"[^0-9{mark}]", "")
        numbers[sized] *= pc.replace_substring(figures, ",", ".").cast("double").to_numpy()
        return pd.Series(stored(numbers), self._lines, copy=False)


class _DaysWithTimes(TextColumn):
    """The days are few, and so are the times of day."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        self._cells = cells
        days = pc.replace_substring_regex(_arrow(cells), rf"(\d) *{_CLOCK}", r"\1")
        super().__init__(name, days.to_pandas().set_axis(cells.index))

    def is_regular(self) -> bool:
        return len(self.dates) == len(self.filled) and not any(":" in day for day in self.dates)

    def locate(self, text: str) -> str:
        cells = self._cells[self.spread(self.texts, object) == text].iloc[:1].map(tidy)
        return locate(cells, cells.iloc[0])

    def spread_times(self, times: pd.DatetimeIndex) -> pd.Series:
        found = pc.extract_regex(_arrow(self._cells), f"(?P<clock>{_CLOCK})")
        clocks = pc.struct_field(found, "clock").fill_null("").dictionary_encode()
        on_a_day = [f"2000-01-01{clock}" for clock in clocks.dictionary.to_pylist()]
        offsets = pd.to_datetime(on_a_day, format="mixed") - pd.Timestamp("2000-01-01")
        return self.spread(times) + offsets.as_unit("us").take(clocks.indices.to_numpy())


def text_column(name: str, cells: pd.Series) -> TextColumn:
    """The column, in the form that is quickest to read. All give the same values."""
    top = cells.iloc[: 4 * _MANY_TEXTS].dropna()
    if top.nunique() > _MANY_TEXTS:
        first = next((text for text in map(tidy, top) if not is_gap(text)), "")
        if is_date(first) or read_numbers([first]).digits:
            column = (_DaysWithTimes if is_date(first) else _Amounts)(name, cells)
            if column.is_regular():
                return column
    return TextColumn(name, cells)


def _arrow(cells: pd.Series) -> pa.Array:
    texts = pa.array(cells, from_pandas=True).fill_null("")
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
