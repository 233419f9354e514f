import numpy as np
import pandas as pd
import pytest

from sens_widgets.removal.subgroups import fit_subgroups
from sens_widgets.table.grids import make_grid
from sens_widgets.table.table import make_table
from tests import oracle


def table_of(rows, reference=None):
    return make_table(rows, rows if reference is None else reference, list(rows.columns))


def steps_of(table, name):
    grid = make_grid(table, table.column(name))
    return grid, *fit_subgroups(table, grid.column, 0).plausible_steps(grid)


def twins(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.random(n_rows)
    return pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.03, n_rows), "c": rng.random(n_rows)})


@pytest.mark.parametrize("seed", range(3))
def test_a_penalty_on_impossible_rows_is_left_out(seed):
    def model(x):
        return x.a + x.c**2 * (1 + x.a) + 50 * np.maximum(0, abs(x.a - x.b) - 0.3)

    rows, totals = twins(2000, seed), {}
    for name in "ac":
        grid, groups, plausible = steps_of(table_of(rows), name)
        changes = np.abs(np.diff(oracle.curves(model, rows, name, grid.positions)[..., 0]))
        totals[name] = (changes * plausible[groups]).sum(axis=1).mean()
    assert 0.2 < totals["a"] < 0.4
    assert totals["c"] == pytest.approx(1.5, abs=0.03)


@pytest.mark.parametrize("n_rows", [60, 320, 3000])
@pytest.mark.parametrize("seed", range(4))
def test_independent_features_of_every_kind_get_one_leaf(n_rows, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "normal": rng.normal(size=n_rows),
            "heavy": rng.standard_cauchy(n_rows),
            "rare": np.append(rng.random(n_rows - 1) < 0.02, True),
            "zeros": rng.exponential(size=n_rows) * (rng.random(n_rows) < 0.15),
            "count": rng.poisson(3, n_rows),
            "town": pd.Categorical(rng.integers(0, n_rows // 20, n_rows)),
            "gaps": np.where(rng.random(n_rows) < 0.3, np.nan, rng.random(n_rows)),
        }
    )
    table = table_of(rows)
    for name in table.columns:
        _, groups, plausible = steps_of(table, name)
        assert plausible.all() and len(plausible) == 1 and not groups.any(), name


@pytest.mark.parametrize("scale", [1e-300, 1e-10, 1e15, 1e300])
def test_units_do_not_matter(scale):
    plain, scaled = table_of(twins(500)), table_of(twins(500) * scale)
    np.testing.assert_array_equal(steps_of(scaled, "a")[1], steps_of(plain, "a")[1])


def test_a_leaf_spans_the_finite_values_of_its_rows():
    rows = twins(30_000)  # more than the tree is fitted on
    rows.loc[::7, "b"], rows.loc[::11, "a"], rows.loc[::13, "a"] = np.nan, np.nan, np.inf
    rows.loc[::17, "b"] = -np.inf
    table = table_of(rows)
    found = fit_subgroups(table, table.column("a"), 0)
    expected = rows.a.replace(np.inf, np.nan).groupby(found.groups).agg(["min", "max"])
    assert len(expected) > 8
    np.testing.assert_array_equal(found.seen, expected)
    some = table_of(rows.iloc[100:200], rows)
    np.testing.assert_array_equal(steps_of(some, "a")[1], found.groups[100:200])


def test_categories_and_flags_follow_each_other():
    rng = np.random.default_rng(0)
    town = rng.choice(list("pqrstu"), 600)
    north = np.isin(town, list("psu"))
    table = table_of(pd.DataFrame({"town": town, "north": north, "noise": rng.random(600)}))
    grid, groups, plausible = steps_of(table, "town")
    np.testing.assert_array_equal(
        plausible[groups], north[:, None] == np.isin(grid.values, list("psu"))
    )
    assert not steps_of(table, "north")[2].any()


def test_being_missing_can_be_what_tells():
    rows = twins(600)
    rows["b"] = np.where(rows.a > 0.5, np.nan, rows.c)
    grid, groups, plausible = steps_of(table_of(rows), "a")
    assert not plausible[groups][rows.a > 0.5][:, grid.positions[1:] < 0.49].any()


def test_one_feature_and_many():
    assert steps_of(table_of(twins(100)[["a"]]), "a")[2].all()
    noise = pd.DataFrame(np.random.default_rng(1).random((400, 300)))
    table = table_of(pd.concat([noise, twins(400)], axis=1))
    _, groups, plausible = steps_of(table, "a")
    assert plausible[groups].mean() < 0.3
    assert len(steps_of(table, "c")[2]) == 1
