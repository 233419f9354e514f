"""A CSV, TSV or Parquet file as features and a response."""

import gzip
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sens_widgets.app.files import limits
from sens_widgets.app.files.cells import tidy
from sens_widgets.app.files.columns import Conventions, typed
from sens_widgets.app.files.layout import text_table
from sens_widgets.app.files.splitting import split
from sens_widgets.models.training import Training
from sens_widgets.table.checks import listing, suggestion

_SPREADSHEETS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")


@dataclass(frozen=True)
class Cells:
    """A table whose text is not yet typed. Its index says where each row stands in the file."""

    frame: pd.DataFrame
    separator: str = ","
    has_header: bool = True


def read_cells(file_name: str, content: bytes, notes: list[str]) -> Cells:
    name = file_name.lower()
    if name.endswith(_SPREADSHEETS):
        raise ValueError("this is a spreadsheet's own format. Save the sheet as CSV in UTF-8.")
    if name.endswith((".parquet", ".pq")):
        return _read_parquet(content)
    if name.endswith(".gz"):
        with gzip.open(io.BytesIO(content)) as packed:
            content = packed.read(limits.MOST_BYTES + 1)
        limits.check_bytes(len(content))
    rows, separator = split(content)
    frame = text_table(rows, notes)
    if frame.columns.dtype.kind != "i":
        return Cells(frame, separator)
    notes.append("The file has no header, so its columns are called 'column 1' and so on.")
    return Cells(frame.rename(columns=lambda place: f"column {place + 1}"), separator, False)


def _read_parquet(content: bytes) -> Cells:
    from pyarrow import parquet

    shape = parquet.read_metadata(io.BytesIO(content))
    limits.check_shape(shape.num_rows, shape.num_columns)
    frame = pd.read_parquet(io.BytesIO(content)).rename(columns=str)
    if frame.empty:
        raise ValueError("the file has no rows.")
    return Cells(frame.rename_axis("row") if frame.index.names == [None] else frame)


def find_column(wanted: str, names: Sequence[str]) -> str | None:
    """The column meant, though it may differ in letter case, or in spaces and underscores."""
    if wanted in names:
        return wanted
    close = [name for name in names if _loosely(name) == _loosely(wanted)]
    return close[0] if len(close) == 1 else None


def _loosely(name: str) -> list[str]:
    return tidy(name).casefold().replace("_", " ").split()


def find_response(cells: Cells, wanted: str) -> str:
    names = list(cells.frame.columns)
    if (name := find_column(wanted, names)) is None:
        raise ValueError(f"there is no response column {wanted!r}. {suggestion(wanted, names)}")
    return name


def typed_table(cells: Cells, notes: list[str], conventions: Conventions) -> pd.DataFrame:
    """Every column as numbers, dates or categories."""
    return _without_sums(_typed(cells, notes, conventions, {}), notes)


def table_for(
    trainings: Sequence[Training],
    cells: Cells,
    response: str | None,
    notes: list[str],
    conventions: Conventions,
) -> pd.DataFrame:
    """The response and the columns that the models read, named and typed as they were at fit."""
    known: dict[str, Any] = {response: trainings[0].classes} if response else {}
    sources: dict[str, str] = {}  # the models' name for a column -> the file's
    for training in reversed(trainings):
        own = _sources(training, cells, response)
        # LightGBM, for one, records a name with underscores for its spaces, and takes either.
        names = {n: s if n == s.replace(" ", "_") else n for n, s in own.items()}
        sources |= {names[name]: source for name, source in own.items()}
        known |= {names[n]: levels for n, levels in training.levels.items() if n in names}
    sources |= {response: response} if response else {}
    chosen = cells.frame[list(sources.values())].set_axis(list(sources), axis="columns")
    frame = _without_sums(_typed(replace(cells, frame=chosen), notes, conventions, known), notes)
    if any(training.needs_category_dtype for training in trainings):
        text = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
        frame = frame.astype(dict.fromkeys({*text, *known} - {response}, "category"))
    return frame


def _sources(training: Training, cells: Cells, response: str | None) -> dict[str, str]:
    columns = [name for name in cells.frame.columns if name != response]
    if training.names is not None and cells.has_header:
        found = {name: find_column(name, columns) for name in training.names}
        if absent := [name for name, source in found.items() if source is None]:
            raise ValueError(
                f"the model reads {listing(absent, most=6)}, "
                f"but the features here are {listing(columns, most=6)}."
            )
        return {name: str(source) for name, source in found.items()}
    if training.count not in (None, len(columns)):
        raise ValueError(
            f"the model reads {training.count} columns by position, but there are {len(columns)}. "
            "Keep only its columns, in its order, and name the response with --response."
        )
    return dict(zip(training.names or columns, columns, strict=True))


def _typed(
    cells: Cells, notes: list[str], conventions: Conventions, known: dict[str, Iterable[Any]]
) -> pd.DataFrame:
    frame = cells.frame
    contents = {name: infer_dtype(column) for name, column in frame.items()}
    text = [name for name, content in contents.items() if content == "string"]
    levels = {name: tuple(own) for name, own in known.items()}
    converted = typed(frame[text], notes, conventions, cells.separator, levels)
    # Parquet's decimals and days arrive as Python objects.
    converted |= {n: frame[n].astype(float) for n, c in contents.items() if c == "decimal"}
    converted |= {n: pd.to_datetime(frame[n]) for n, c in contents.items() if c == "date"}
    return pd.DataFrame({name: converted.get(name, frame[name]) for name in frame.columns})


def _without_sums(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out a last row that has no label, but adds up the rows above it."""
    numbers = frame.select_dtypes("number").astype(float)
    last, sums = numbers.iloc[-1:].sum(), numbers.iloc[:-1].sum()
    filled = last != 0
    if len(frame) < 5 or filled.sum() < 2 or not np.allclose(last[filled], sums[filled], 1e-4, 0):
        return frame
    notes.append(f"Left out {frame.index.name} {frame.index[-1]} (the sum of the others).")
    return frame.iloc[:-1]
