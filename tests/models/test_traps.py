"""Cases in which a fast path could give a plausible curve that is not the model's."""

import threading

import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler

import sens_widgets as sw
from tests import oracle
from tests.models.builders import LIGHT, forest, hist, light, prepare, xgb
from tests.models.cases import TREES, case
from tests.models.data import gappy, messy, numbers, response

STRANGE = [-1e30, -7.0, -1.0, -0.5, -1e-36, 0.0, 1e-50, 1e-36, 0.5, 2.999, 40.0, 2.0**31, 1e30]


def outcome(call, *arguments, **keywords):
    try:
        return call(*arguments, **keywords).values
    except ValueError:
        return None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", TREES)
def test_the_engines_agree_on_values_that_no_row_has(name):
    """Negative, fractional and unseen codes, near-zeros, and gaps where the training had none."""
    model, X, values, _ = case(name)
    if "codes" in name:
        X = X.astype({"count": float})
    made = [sw.Analysis(model, X[:8], reference=X, engine=e) for e in ("tree", "batched")]
    asked = [("many zeros", {"grid": STRANGE})]
    asked += [("count", {"grid": STRANGE})] * ("codes" in name)
    asked += [("with gaps", {"rho": 4, "given": {"size": v}}) for v in (np.nan, np.inf, -np.inf)]
    size = np.abs(np.asarray(values(X), float)).max()
    for feature, settings in asked:
        ours, own = (outcome(analysis.sensitivity, feature, **settings) for analysis in made)
        assert (ours is None) == (own is None), settings
        if own is not None:
            np.testing.assert_allclose(ours, own, atol=1e-5 * size, err_msg=str(settings))


def check_every_way(model, X, feature, engine="tree"):
    """The diagram, the ranking and the limit, which each take their own route through the trees."""
    analysis, rows = sw.Analysis(model, X[:30], reference=X), X[:30]
    assert analysis.engine == engine, analysis.engine_reason
    result = analysis.sensitivity(feature, rho=12)
    expected = oracle.diagram(model.predict, rows, feature, result.grid)
    assert expected.sum() > 0
    np.testing.assert_allclose(result.values, expected, atol=1e-5)
    total = analysis.ranking(rho=12).to_frame().loc[feature, "total"]
    np.testing.assert_allclose(total, expected.sum(), atol=1e-4)
    fine = analysis.sensitivity(feature, rho=1000).total
    assert analysis.segmentation(feature, rhos=[1000]).limit >= fine - 1e-4


@pytest.mark.filterwarnings("ignore:(invalid value|divide by zero) encountered")
@pytest.mark.parametrize("last", [[xgb()], [SimpleImputer(), forest()]], ids=["gaps", "filled"])
@pytest.mark.parametrize("function", [np.log, np.sqrt])
def test_a_logarithm_of_negative_numbers_is_not_a_rising_step(function, last):
    X = numbers()[["size", "with gaps"]] + 0.01
    model = make_pipeline(FunctionTransformer(function), *last).fit(X, response())
    check_every_way(model, X, "size")


def test_a_negative_weight_turns_a_column_round():
    steps = make_column_transformer((StandardScaler(), ["size"]), remainder="passthrough")
    steps.set_params(transformer_weights={"standardscaler": -2.0})
    check_every_way(make_pipeline(steps, forest()).fit(numbers(), response()), numbers(), "size")


def test_a_forest_behind_sparse_steps_takes_no_gaps():
    model = make_pipeline(prepare(sparse_threshold=1), forest())
    model[0].set_params(pipeline=MaxAbsScaler())
    X = messy().fillna({"with gaps": 0})
    analysis = sw.Analysis(model.fit(X, response()), X, engine="tree")
    with pytest.raises(sw.ModelError, match="missing"):
        analysis.sensitivity("count", given={"size": np.nan})


def test_a_native_lightgbm_booster_reads_an_object_array_as_float32():
    X = numbers().to_numpy()
    booster = lightgbm.train(LIGHT, lightgbm.Dataset(X, response()), 8)
    threshold = booster.trees_to_dataframe().query("split_feature == 'Column_0'")["threshold"]
    grid = np.sort(np.concatenate([threshold.unique() + shift for shift in (-1e-12, 1e-12)]))
    rows = X[:20].astype(object)
    result = sw.Analysis(booster, rows, engine="tree").sensitivity(0, grid=grid)
    expected = oracle.diagram(lambda r: booster.predict(r.to_numpy()), pd.DataFrame(rows), 0, grid)
    np.testing.assert_allclose(result.values, expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore:invalid value encountered")
@pytest.mark.parametrize("engine", ["tree", "batched"])
def test_an_inverse_transform_that_gives_nan_raises(engine):
    X = pd.DataFrame({"a": [0.0, 0, 1] * 9, "b": [0.0, 1, 0] * 9})
    stumps = GradientBoostingRegressor(max_depth=1)
    model = TransformedTargetRegressor(stumps, func=np.square, inverse_func=np.sqrt)
    model.fit(X, np.where(X["a"] + X["b"] > 0, 1.0, 3.0))  # both at once add up to below zero
    with pytest.raises(sw.ModelError, match="NaN"):
        sw.Analysis(model, X[:1], reference=X[:2].assign(a=[0, 0.4]), engine=engine).sensitivity(
            "b", given={"a": 1}
        )


def centred(rows):
    return rows - rows.mean()


def filled(rows):
    return rows.fillna(rows.mean())


@pytest.mark.parametrize(("step", "column"), [(centred, "size"), (filled, "with gaps")])
def test_a_step_that_looks_across_rows_is_refused(step, column):
    steps = make_column_transformer((FunctionTransformer(step), [column]), remainder="passthrough")
    model = make_pipeline(steps, hist()).fit(gappy(), gappy()[column].fillna(1))
    with pytest.raises(sw.ModelError, match="beside other rows"):
        sw.Analysis(model, gappy())


@pytest.mark.parametrize("last", [Ridge(), forest()])
def test_scikit_learns_pandas_output_setting_reaches_every_thread(last):
    by_name = make_column_transformer((FunctionTransformer(np.cbrt), ["size", "count"]))
    totals = []
    with sklearn.config_context(transform_output="pandas"):
        model = make_pipeline(StandardScaler(), by_name, last).fit(numbers(), response())
        analysis = sw.Analysis(model, numbers())
        expected = oracle.diagram(model.predict, numbers(), "size", [-1, 0.3, 1]).sum()
    thread = threading.Thread(
        target=lambda: totals.append(analysis.sensitivity("size", grid=[-1, 0.3, 1]).total)
    )
    thread.start()
    thread.join()
    assert totals == [pytest.approx(expected)]


class Halving:
    def predict(self, rows):
        rows *= 0.5
        return rows["size"]


class Mixed(BaseEstimator, Halving):
    def fit(self, X, y):
        return self


def test_the_users_code_is_seen_behind_a_library_base_class():
    assert sw.Analysis(Mixed(), numbers()).sensitivity("size", grid=[0, 2]).total == 1


def test_a_change_to_an_xgboost_model_in_place_is_seen():
    X, y = gappy(), response()
    other = xgb().fit(X, 2 * y).get_booster().save_raw()
    changes = [
        lambda model: model.get_booster().load_model(other),
        lambda model: model.set_params(missing=0.0),
        lambda model: model.get_booster().set_attr(best_iteration="1"),
    ]
    for change in changes:
        analysis = sw.Analysis(model := xgb().fit(X, y), X)
        model.set_params(n_jobs=2)
        analysis.sensitivity("size")
        change(model)
        with pytest.raises(sw.ModelError, match="new Analysis"):
            analysis.sensitivity("size")


def test_a_column_that_lightgbm_reads_both_as_codes_and_as_numbers():
    X, y = numbers().assign(count=numbers()["count"] + 0.75), response()
    first = light().fit(X, np.sin(X["count"]), categorical_feature=["count"])
    model = light().fit(X, y + 3 * (X["count"] > 5), init_model=first)
    result = sw.Analysis(model, X[:20], reference=X).sensitivity("count", rho=50)
    expected = oracle.diagram(model.predict, X[:20], "count", result.grid)
    np.testing.assert_allclose(result.values, expected, atol=1e-12)
