"""A file's cells as a table of numbers, dates and categories."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sens_widgets.app.files.columns import Conventions, typed
from sens_widgets.app.files.reading import Cells


def typed_table(
    cells: Cells,
    notes: list[str],
    conventions: Conventions,
    known: dict[str, Iterable[Any]] | None = None,
) -> pd.DataFrame:
    """`known` gives the levels that a model expects in some of the columns."""
    frame = cells.frame
    contents = {name: infer_dtype(column) for name, column in frame.items()}
    text = [name for name, content in contents.items() if content == "string"]
    levels = {name: tuple(own) for name, own in (known or {}).items()}
    converted = typed(frame[text], notes, conventions, cells.separator, levels)
    # Parquet's decimals and days arrive as Python objects.
    converted |= {n: frame[n].astype(float) for n, c in contents.items() if c == "decimal"}
    converted |= {n: pd.to_datetime(frame[n]) for n, c in contents.items() if c == "date"}
    frame = pd.DataFrame({name: converted.get(name, frame[name]) for name in frame.columns})
    return _without_sums(frame, notes)


def _without_sums(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out a last row that has no label, but adds up the rows above it."""
    numbers = frame.select_dtypes("number").astype(float)
    last, sums = numbers.iloc[-1:].sum(), numbers.iloc[:-1].sum()
    filled = last != 0
    if len(frame) < 5 or filled.sum() < 2 or not np.allclose(last[filled], sums[filled], 1e-4, 0):
        return frame
    notes.append(f"Left out {frame.index.name} {frame.index[-1]} (the sum of the others).")
    return frame.iloc[:-1]
