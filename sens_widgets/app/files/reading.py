"""A CSV, TSV or Parquet file as a table of cells that are not yet typed."""

import gzip
import io
from dataclasses import dataclass

import pandas as pd

from sens_widgets.app.files import limits
from sens_widgets.app.files.layout import text_table
from sens_widgets.app.files.splitting import split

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
