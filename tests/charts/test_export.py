import csv
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from sens_widgets.table.export import to_csv


def cells(frame):
    return list(csv.reader(StringIO(to_csv(frame), newline="")))


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "-1+1"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_formula_stays_text_as_a_header_an_index_or_a_cell(formula, dtype):
    frame = pd.DataFrame({formula: pd.Series([formula], dtype=dtype)})
    frame.index = pd.Index([formula], name=formula)
    assert cells(frame) == [["'" + formula] * 2] * 2


def test_negative_numbers_stay_numbers():
    frame = pd.DataFrame({"float": [-2.5], "mixed": [-3], "text": ["-1e-3"], -7: [np.nan]})
    frame["mixed"] = frame["mixed"].astype(object)
    assert cells(frame) == [["float", "mixed", "text", "-7"], ["-2.5", "-3", "-1e-3", ""]]


def test_a_line_break_starts_no_row():
    assert cells(pd.DataFrame({"a": ["x\r=1+1", "b,\n=2"]})) == [["a"], ["x\n=1+1"], ["b,\n=2"]]


def test_numbers_keep_every_digit_and_an_unnamed_index_is_left_out():
    frame = pd.DataFrame({"a": [0.1 + 0.2, 1e-300], "b": [2**60, 1]}, index=[5, 5])
    assert cells(frame) == [["a", "b"], ["0.30000000000000004", str(2**60)], ["1e-300", "1"]]
