"""Long columns of amounts and times are read in bulk, with the values that were written."""

import io

import numpy as np
import pandas as pd
import pytest

from sens_widgets.app.files import texts
from sens_widgets.app.files.conventions import Conventions
from sens_widgets.app.files.reading import read_cells
from sens_widgets.app.files.tables import typed_table

COUNT = 400
RANDOM = np.random.default_rng(0)
AMOUNTS = np.r_[1234.5, 0, RANDOM.integers(-(10**9), 10**9, COUNT - 2) / 100]
TIMES = pd.Timestamp("2023-01-20") + pd.to_timedelta(RANDOM.integers(0, 10**6, COUNT), "min")


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    monkeypatch.setattr(texts, "_MANY_TEXTS", 50)


def read(cells):
    """The column, with a gap in its sixth row; and whether it was read in bulk."""
    cells = pd.Series([*cells[:5], "n/a", *cells[6:]])
    content = pd.DataFrame({"value": cells, "other": 1}).to_csv(index=False, sep="\t").encode()
    raw = read_cells("table.tsv", io.BytesIO(content), [], Conventions())
    column = typed_table(raw, [], Conventions())["value"]
    assert np.flatnonzero(column.isna()).tolist() == [5]
    return column.dropna().to_numpy(), type(texts.text_column("", cells)) is not texts.TextColumn


@pytest.mark.parametrize(
    ("write", "in_bulk"),
    [
        (lambda x: f"${x:,.2f}", True),
        (lambda x: f"($ {-x:,.2f})" if x < 0 else f"$ {x:,.2f}" if x else "-", True),
        (lambda x: f"{x:,.2f} €".translate(str.maketrans(".,-", ",.−")), True),
        (lambda x: f" {x:_.2f} kg".replace("_", "'"), True),
        (lambda x: f"{x:.2f} m2", False),
        (lambda x: f"${x:.10e}", False),
        (lambda x: f"¥{x:.2f}".replace("7", "\uff17"), False),
    ],
)
def test_amounts(write, in_bulk):
    values, bulk = read([*map(write, AMOUNTS)])
    np.testing.assert_array_equal(values, np.delete(AMOUNTS, 5))
    assert bulk == in_bulk


@pytest.mark.parametrize(
    ("form", "in_bulk"),
    [
        ("%d/%m/%Y %H:%M", True),
        ("%m/%d/%y %I:%M:%S %p", True),
        ("%d %b %Y %H:%M", True),
        ("%d.%m.%Y %H:%M:%S+00:00", False),
    ],
)
def test_times(form, in_bulk):
    values, bulk = read(list(TIMES.strftime(form)))
    np.testing.assert_array_equal(values, TIMES.delete(5).to_numpy())
    assert bulk == in_bulk


@pytest.mark.parametrize(
    ("cells", "slip"),
    [
        ([f"{x:.2f} kg" for x in AMOUNTS], "3 lb"),
        ([f"${x:.2f}" for x in AMOUNTS], "ask Jo"),
        (list(TIMES.strftime("%d/%m/%Y %H:%M")), "20/01/2023 25:61"),
        (list(TIMES.strftime("%d/%m/%Y %H:%M")), "31/02/2023 10:30"),
        (list(TIMES.strftime("%d/%m/%Y %H:%M")), "n/a 10:30"),
    ],
)
def test_a_slip_is_named_with_its_line(cells, slip):
    with pytest.raises(ValueError, match=f"line 302 has '{slip}'"):
        read([*cells[:300], slip, *cells[301:]])
