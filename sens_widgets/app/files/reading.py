"""A CSV, TSV, Excel or Parquet file as a table of cells that are not yet typed."""

import gzip
from dataclasses import dataclass
from typing import IO, cast

import pandas as pd
import pyarrow as pa

from sens_widgets.app.files.conventions import Conventions
from sens_widgets.app.files.layout import text_table
from sens_widgets.app.files.limits import FILE_LIMITS, Limits
from sens_widgets.app.files.splitting import split
from sens_widgets.app.files.workbooks import read_sheet

_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods")
_PARQUET_BATCH_ROWS = 1_000  # few, since a long text that is stored once may fill every row


@dataclass
class RawTable:
    """A table whose text is not yet typed. Its index says where each row stands in the file."""

    frame: pd.DataFrame
    separator: str = ","
    has_header: bool = True

    def take_columns(self) -> dict[str, pd.Series]:
        """Hand over the columns and keep none, so that each is freed once it has been read."""
        columns = dict(self.frame.items())
        self.frame = pd.DataFrame()
        return columns


def read_cells(
    file_name: str,
    file: IO[bytes],
    notes: list[str],
    conventions: Conventions,
    limits: Limits = FILE_LIMITS,
) -> RawTable:
    """The name's ending gives the format. What is left out is added to `notes`."""
    name = file_name.lower()
    if name.endswith(".numbers"):
        raise ValueError("this is Apple's own format. Export the sheet to Excel or CSV.")
    if name.endswith((".parquet", ".pq")):
        return _read_parquet(file, limits, notes)
    if name.endswith(_WORKBOOKS):
        rows, separator = read_sheet(file, conventions.sheet, limits, notes), ","
    else:
        file = cast(IO[bytes], gzip.open(file)) if name.endswith(".gz") else file  # noqa: SIM115
        rows, separator = split(file, conventions.encoding, limits)
    frame = text_table(rows, notes)
    if frame.columns.dtype.kind != "i":
        return RawTable(frame, separator)
    notes.append("The file has no header, so its columns are called 'column 1' and so on.")
    frame.columns = [f"column {place + 1}" for place in frame.columns]
    return RawTable(frame, separator, has_header=False)


def _read_parquet(file: IO[bytes], limits: Limits, notes: list[str]) -> RawTable:
    from pyarrow import parquet

    stored = parquet.ParquetFile(file)
    limits.check_shape(stored.metadata.num_rows, stored.metadata.num_columns)
    groups = map(stored.metadata.row_group, range(stored.num_row_groups))
    limits.check_bytes(sum(group.total_byte_size for group in groups))
    batches, size = [], 0
    for batch in stored.iter_batches(_PARQUET_BATCH_ROWS):
        size += batch.nbytes
        limits.check_bytes(size)
        batches.append(batch)
    table = pa.Table.from_batches(batches, stored.schema_arrow)
    if not limits.nested:
        nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
        notes += [f"Left out {name!r}: it holds lists or records." for name in nested]
        table = table.drop_columns(nested)
    # Decimals and days would become Python objects, which take many times the memory.
    for place, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):  # by way of text, or 0.35 would be 0.35000000000000003
            table = table.set_column(place, field.name, table[place].cast("str").cast("double"))
    frame = table.to_pandas(split_blocks=True, date_as_object=False).rename(columns=str)
    if frame.empty:
        raise ValueError("the file has no rows.")
    return RawTable(frame.rename_axis("row") if frame.index.names == [None] else frame)
