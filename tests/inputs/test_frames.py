"""Frames as people bring them: any order, index, names, container and size."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import sens_widgets as sw
from tests import oracle
from tests.inputs.samples import (
    HEIGHT,
    OTHER,
    PLANE,
    N,
    analyse,
    both_engines,
    close,
    frame,
    thrice,
    totals,
)
from tests.models.cases import case


def test_columns_are_matched_by_name():
    model, X = LinearRegression().fit(PLANE, HEIGHT), PLANE[["b", "a"]].assign(y=HEIGHT)
    assert totals(model, X) == pytest.approx({"a": 2, "b": 5})
    assert list(sw.Analysis(model, X).skipped) == ["y"]
    with pytest.raises(ValueError, match=r"lacks.*'b'"):
        sw.Analysis(model, X.drop(columns="b"))


@both_engines
@pytest.mark.parametrize(
    "index",
    [[5] * N, [f"r{n}" for n in range(N)], pd.MultiIndex.from_product([range(N // 2), ["u", "v"]])],
)
@pytest.mark.parametrize("names", [["a", "b"], [1, 0]])
def test_any_index_and_integer_names(engine, index, names):
    X = PLANE.set_axis(index).set_axis(names, axis=1)
    model = DecisionTreeRegressor(random_state=0).fit(X, HEIGHT)
    result = sw.Analysis(model, X, engine=engine).sensitivity(names[0], rho=5)
    close(result.values, oracle.diagram(model.predict, X, names[0], result.grid), atol=1e-12)


def test_duplicate_column_names_raise():
    with pytest.raises(ValueError, match="duplicate column names: 'a'"):
        sw.Analysis(thrice, PLANE.set_axis(["a", "a"], axis=1))


@pytest.mark.parametrize("name", ["price ($) to cost ($)", "<b>größe</b>", "=1+1"])
def test_odd_names_come_back_as_typed(name):
    X = PLANE.rename(columns={"a": name})
    assert totals(LinearRegression().fit(X, HEIGHT), X) == pytest.approx({name: 2, "b": 5})


@pytest.mark.parametrize("fitted_on", [np.asarray, pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("given", [np.asarray, pd.DataFrame, pl.from_pandas])
def test_arrays_and_polars_frames(fitted_on, given):
    found = totals(LinearRegression().fit(fitted_on(PLANE), HEIGHT), given(PLANE))
    assert found == pytest.approx({0: 2, 1: 5} if given is np.asarray else {"a": 2, "b": 5})


def test_polars_integers_with_nulls_get_a_whole_grid():
    X = pl.DataFrame({"x": [None, *range(40)], "other": np.linspace(0, 1, 41)})
    result = sw.Analysis(lambda rows: 3 * rows["x"].fill_null(0), X).sensitivity("x")
    assert result.grid.tolist() == list(range(40))
    close(result.values, 3)


def test_one_row_needs_a_reference_and_no_rows_raise():
    model = LinearRegression().fit(PLANE, HEIGHT)
    assert totals(model, PLANE[:1], reference=PLANE) == pytest.approx({"a": 2, "b": 5})
    with pytest.raises(ValueError, match="reference"):
        sw.Analysis(model, PLANE[:1])
    with pytest.raises(ValueError, match="at least one row"):
        sw.Analysis(model, PLANE[:0])


@both_engines
@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame])
def test_a_typed_in_row_of_whole_numbers_still_moves_through_fractions(engine, container):
    model = DecisionTreeRegressor(random_state=0).fit(PLANE, HEIGHT)
    row = container({"a": [1], "b": [0]})
    result = sw.Analysis(model, row, reference=PLANE, engine=engine).sensitivity("a", rho=4)
    close(result.grid, [0, 0.25, 0.5, 0.75, 1])
    floats = pd.DataFrame({"a": [1.0], "b": [0.0]})
    close(result.values, oracle.diagram(model.predict, floats, "a", result.grid), atol=1e-12)


@both_engines
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_value_that_the_model_refuses_raises_on_both_engines(engine, value):
    model, X, *_ = case("boosting")
    with pytest.raises(sw.ModelError, match="size"):
        sw.Analysis(model, X, engine=engine).sensitivity("count", given={"size": value})


@pytest.mark.parametrize("rho", [0, 2.5, 10**9])
def test_a_bad_rho_raises_with_the_allowed_range(rho):
    with pytest.raises(ValueError, match="from 1 to 10,000"):
        analyse(thrice, frame(OTHER)).sensitivity("x", rho=rho)
