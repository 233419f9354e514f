"""Small worlds whose faults are known."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

import sens_widgets as sw


def rows(n_rows, seed, n_features=4):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, n_features))).add_prefix("x")
    X["region"] = rng.integers(0, 3, n_rows)
    return X


def smooth(x):
    return np.sin(3 * x.x0) + x.x1**2 + 0.5 * x.x2 * x.x3


def forest_of(function, seed, n_features=4):
    X = rows(3000, seed + 100, n_features)
    y = function(X) + np.random.default_rng(seed).normal(0, 0.05, len(X))
    forest = RandomForestRegressor(20, min_samples_leaf=3, max_features=0.7, random_state=seed)
    return forest.fit(X, y)


def analysis_of(function, form, seed, n_features=4, **options):
    model = function if form == "function" else forest_of(function, seed, n_features)
    return sw.Analysis(model, rows(500, seed, n_features), categorical=["region"], **options)


def messy(n_rows=300, seed=0):
    """A column of every kind, with gaps, under an index that repeats."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, rng.uniform(0, 9e4, n_rows)),
            "tiny": (1e-10 * rng.random(n_rows)).astype("float32"),
            "age": rng.integers(18, 80, n_rows),
            "visits": pd.array(rng.integers(0, 400, n_rows), "Int64"),
            "hour": rng.integers(0, 24, n_rows).astype(float),
            "member": rng.random(n_rows) < 0.5,
            "town": rng.choice(["N", "S", "W", None], n_rows),
            "grade": pd.Categorical(rng.choice(list("abcdefghijkl"), n_rows), ordered=True),
            "joined": pd.Timestamp("2020-01-01", tz="CET")
            + pd.to_timedelta(rng.integers(0, 1000, n_rows), "D"),
        }
    )
    X.loc[::9, "visits"] = pd.NA
    return X.set_axis([f"r{place // 2}" for place in range(n_rows)])


def replayed(predict, X, result):
    """The model's own predictions for each listed row: as it is, and with its new value."""
    for position, line in zip(result.positions, result.lines, strict=True):
        row = X.iloc[[position]]
        assert row.index[0] == line.row and row[line.feature].iloc[0] == line.value
        moved = row.assign(**{line.feature: line.new_value}).astype(row.dtypes)
        assert moved[line.feature].iloc[0] == line.new_value
        assert abs(line.new_value - line.value) <= result.budgets[line.feature]
        yield line, np.asarray(predict(row))[0], np.asarray(predict(moved))[0]
