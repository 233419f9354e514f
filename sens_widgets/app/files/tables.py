"""A file's cells as a table of numbers, dates and categories."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from sens_widgets.app.files.columns import typed
from sens_widgets.app.files.conventions import Conventions
from sens_widgets.app.files.reading import RawTable
from sens_widgets.app.files.summaries import count_summary_rows
from sens_widgets.table.checks import listing


def typed_table(
    cells: RawTable,
    notes: list[str],
    conventions: Conventions,
    known: Mapping[str, Iterable[Any]] | None = None,
) -> pd.DataFrame:
    """The table without its summary rows. `known` gives the levels that a model expects.

    This empties `cells`, so that a large file is not held twice.
    """
    levels = {name: tuple(own) for name, own in (known or {}).items()}
    lines, names = cells.frame.index, list(cells.frame.columns)
    kept = len(lines) - count_summary_rows(cells, conventions)
    if below := lines[kept:].tolist():
        where = f"{lines.name or 'row'}{'s' if below[1:] else ''} {listing(below, most=5)}"
        notes.append(f"Left out {where} (totals, averages or the like of the rows above).")
    columns = {name: column.iloc[:kept] for name, column in cells.take_columns().items()}
    contents = {name: infer_dtype(column) for name, column in columns.items()}
    text = {name: columns.pop(name) for name in names if contents[name] == "string"}
    columns |= typed(text, notes, conventions, cells.separator, levels)
    # A Parquet file may ask for its days in Arrow's own type, which scikit-learn cannot read.
    columns |= {n: pd.to_datetime(columns[n]) for n, c in contents.items() if c == "date"}
    return pd.DataFrame({name: columns[name] for name in names}, copy=False)
