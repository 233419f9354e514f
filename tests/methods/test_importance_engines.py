"""PFI from the tree engine's sweeps equals PFI from the model's own predict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sens_widgets as sw


def table():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"size": random.normal(size=900), "count": random.integers(40, size=900)})
    X["kind"] = pd.Categorical(random.choice(["a", "b", "c", None], 900))
    X["flag"] = random.random(900) < 0.3
    y = X["size"] * X["flag"] + X["count"] / 20 + (X["kind"] == "b")
    X.loc[::9, "size"] = np.nan
    return X, y


def one_hot_forest():
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    return make_pipeline(columns, RandomForestClassifier(7, random_state=0))


@pytest.mark.parametrize("removal", ["interventional", "observational"])
@pytest.mark.parametrize(
    ("model", "classes", "loss"),
    [
        (LGBMRegressor(n_estimators=20, verbose=-1), 0, "auto"),
        (LGBMClassifier(n_estimators=10, verbose=-1), 3, "zero_one"),
        (one_hot_forest(), 2, "auto"),
    ],
)
def test_both_engines_agree_and_one_calls_no_model(monkeypatch, model, classes, loss, removal):
    X, y = table()
    y = pd.qcut(y, classes, labels=False) if classes else y
    model.fit(X[600:], y[600:])
    tree, batched = (
        sw.Analysis(model, X[:600], y[:600], reference=X, engine=engine)
        for engine in ("tree", "batched")
    )
    adapter = tree._context.adapter
    monkeypatch.setattr(adapter, "call", replace(adapter.call, function=None))
    found, expected = (
        analysis.importance(removal=removal, loss=loss).to_frame() for analysis in (tree, batched)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


def test_numbers_that_a_float_cannot_hold_go_to_the_model_itself():
    X = pd.DataFrame({"big": 2**60 + 1 + 1000 * (np.arange(200) % 50), "a": np.arange(200.0)})
    y = X["a"] + np.arange(200) % 50
    model = LGBMRegressor(n_estimators=5, verbose=-1).fit(X, y)
    tree, batched = (sw.Analysis(model, X, y, engine=engine) for engine in ("tree", "batched"))
    pd.testing.assert_frame_equal(tree.importance().to_frame(), batched.importance().to_frame())
