"""Whatever its dtype, a column's grid reaches the model in that dtype and maps back to itself."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sens_widgets.table.frames import as_frame
from sens_widgets.table.grids import make_grid
from sens_widgets.table.table import make_table

COUNTS = np.arange(48) % 16
DAYS = pd.date_range("2024-03-20", periods=48)
WORDS = ["b", "a", None, "c"] * 12
NUMBERS = "int8 uint64 Int32 UInt8 int16[pyarrow] float16 float32 Float32 double[pyarrow] object"
COLUMNS = {
    **{dtype: pd.Series(COUNTS).astype(dtype) for dtype in NUMBERS.split()},
    **{f"text as {d}": pd.Series(WORDS, dtype=d) for d in ("object", "string", "category")},
    "ordered": pd.Series(WORDS, dtype=pd.CategoricalDtype(["c", "b", "z", "a"], ordered=True)),
    "bins": pd.Series(pd.cut(COUNTS, 3)),
    "number categories": pd.Series([1.5, 3, None] * 16, dtype="category"),
    "time categories": pd.Series(DAYS[COUNTS % 3], dtype="category"),
    "tuples": pd.Series([(1, 2), (0, 3)] * 24),
    "sparse": pd.Series(COUNTS / 4, dtype=pd.SparseDtype(float, 0)),
    "sparse flags": pd.Series(COUNTS > 9, dtype=pd.SparseDtype(bool, False)),
    "flags with gaps": pd.Series([True, None, False] * 16),
    "arrow flags": pd.Series([True, None, False] * 16, dtype="bool[pyarrow]"),
    "decimals": pd.Series([decimal.Decimal(int(n)) / 4 for n in COUNTS]),
    "huge integers": pd.Series(2**63 - 1 - COUNTS * 2**58),
    "seconds": pd.Series(DAYS.as_unit("s")),
    "nanoseconds": pd.Series(DAYS.as_unit("ns")),
    "zoned": pd.Series(DAYS.tz_localize("Europe/Amsterdam")),
    "arrow times": pd.Series(DAYS).astype("timestamp[us][pyarrow]"),
    "dates": pd.Series(DAYS.date),
    "arrow dates": pd.Series(DAYS.date, dtype="date32[pyarrow]"),
    "far dates": pd.Series([datetime.date(1 + 200 * n, 1, 1) for n in range(48)]),
}


def table_of(rows, reference=None):
    return make_table(rows, rows if reference is None else reference, list(rows.columns))


@pytest.mark.parametrize("name", COLUMNS)
def test_a_grid_keeps_the_dtype_and_spans_the_column(name):
    table = table_of(COLUMNS[name].to_frame("x"))
    column = table.column("x")
    grid = make_grid(table, column, rho=7)
    cells = pd.Series(grid.cells, dtype=grid.cells.dtype)
    assert cells.dtype == COLUMNS[name].dtype
    np.testing.assert_array_equal(column.encode(cells), grid.positions)
    own = table.positions(column)
    np.testing.assert_allclose(grid.positions[[0, -1]], [np.nanmin(own), np.nanmax(own)], 1e-15)
    assert grid.shares(own).sum() == pytest.approx(np.isfinite(own).mean(), abs=0.1)
    assert len(set(grid.labels)) == len(grid)


def test_the_share_of_rows_at_each_level():
    table = table_of(pd.DataFrame({"x": ["a", "b", "b", "c"]}))
    column = table.column("x")
    grid = make_grid(table, column, grid=["b", None, "a"])
    assert grid.shares(table.positions(column)).tolist() == [0.5, 0, 0.25]


@pytest.mark.parametrize(
    ("own", "reference", "widened"),
    [
        ([1], [0.5, 2.0], True),
        ([1], [0.0, 2.0, np.nan], False),
        (np.array([1], "int8"), [0, 1000], True),
        ([np.nan], ["a", "b"], True),
        (np.array([1], "float32"), [0.1, 2.0], False),
    ],
)
def test_rows_take_the_references_dtype_only_if_they_must(own, reference, widened):
    rows, reference = pd.DataFrame({"x": own}), pd.DataFrame({"x": reference})
    expected = (reference if widened else rows)["x"].dtype
    assert table_of(rows, reference).rows["x"].dtype == expected


def test_polars_dates_move_by_whole_days():
    table = table_of(as_frame(pl.DataFrame({"x": list(DAYS.date[:12])})))
    assert make_grid(table, table.column("x")).values.tolist() == list(DAYS.date[:12])


def test_none_in_an_object_array_stays_none():
    assert as_frame(np.array([["a"], [None]], object))[0].tolist() == ["a", None]
