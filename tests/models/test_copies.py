"""An Analysis that is pickled, copied or forked, or whose model or rows are edited in place."""

import copy
import os
import pickle
import subprocess
import sys

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xgboost
from numpy.testing import assert_array_equal
from sklearn.cluster import Birch
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

import sens_widgets as sw

X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
Y = X.a + X.b**2
MODELS = {
    "forest": lambda: RandomForestRegressor(5, random_state=0).fit(X, Y),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=3).fit(X, Y),
    "pipeline": lambda: make_pipeline(SimpleImputer(), MinMaxScaler(), Ridge()).fit(X, Y),
    "neighbours": lambda: KNeighborsRegressor().fit(X, Y),
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=3, n_jobs=1, verbose=-1).fit(X, Y),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(X, Y),
    "catboost": lambda: catboost.CatBoostRegressor(3, verbose=0, allow_writing_files=False).fit(
        X, Y
    ),
    "statsmodels": lambda: sm.OLS(Y, X).fit(),
    # The predict of these two sets attributes.
    "stack": lambda: StackingRegressor([("line", Ridge())], cv=2).fit(X, Y),
    "frames": lambda: make_pipeline(
        make_column_transformer((MinMaxScaler(), ["a"]), remainder="passthrough").set_output(
            transform="pandas"
        ),
        Ridge(),
    ).fit(X, Y),
}


def other_trees(model):
    other = xgboost.XGBRegressor(n_estimators=3, n_jobs=1, max_depth=2).fit(X, Y)
    model.get_booster().load_model(other.get_booster().save_raw())


EDITS = {
    "forest": lambda model: model[3].tree_.value.__setitem__(-1, 99),
    "histogram": lambda model: model._predictors[1][0].nodes["value"].__setitem__(-1, 99),
    "pipeline": lambda model: model[0].statistics_.__setitem__(0, 99),
    "stack": lambda model: model.final_estimator_.coef_.fill(9),
    "frames": lambda model: setattr(model[1], "coef_", 2 * model[1].coef_),
    "neighbours": lambda model: model.set_params(n_neighbors=6),
    "lightgbm": lambda model: model.booster_.set_leaf_output(2, 3, 99),
    "xgboost": other_trees,
    "catboost": lambda model: model.set_leaf_values(
        model.get_leaf_values() + np.eye(1, len(model.get_leaf_values()))[0]
    ),
    "statsmodels": lambda results: results._results.params.__setitem__(1, 99),
}


@pytest.mark.parametrize("name", MODELS)
def test_an_edit_in_place_is_noticed_and_mere_use_is_not(name):
    model = MODELS[name]()
    analysis = sw.Analysis(model, X)
    before = analysis.sensitivity("a", rho=4)
    model.predict(X), pickle.dumps(model), repr(model), getattr(model, "feature_importances_", 0)
    # An edit amid a quick run of calls is noticed at once, too.
    assert all(analysis.sensitivity("a", rho=4) is before for _ in range(30))
    EDITS[name](model)
    with pytest.raises(sw.ModelError, match="Make a new Analysis"):
        analysis.sensitivity("a", rho=4)


@pytest.mark.parametrize("name", ["forest", "lightgbm"])
def test_an_edit_behind_a_step_of_ones_own_is_noticed(name):
    model = MODELS[name]().fit(X[["a"]], Y)
    analysis = sw.Analysis(make_pipeline(FunctionTransformer(lambda rows: rows), model), X[["a"]])
    assert analysis.engine == "tree"
    EDITS[name](model)
    with pytest.raises(sw.ModelError, match="Make a new Analysis"):
        analysis.sensitivity("a")


def test_a_tree_that_is_pruned_in_place_is_noticed():
    model = MODELS["forest"]()
    analysis = sw.Analysis(model, X)
    model[2].tree_.children_left[1] = model[2].tree_.children_right[1] = -1
    with pytest.raises(sw.ModelError, match="Make a new Analysis"):
        analysis.sensitivity("a")


@pytest.mark.parametrize("name", ["forest", "neighbours", "lightgbm", "xgboost"])
def test_another_number_of_threads_is_no_edit(name):
    model = MODELS[name]()
    analysis = sw.Analysis(model, X)
    before = analysis.sensitivity("a", rho=4)
    model.set_params(n_jobs=2).predict(X)
    assert analysis.sensitivity("a", rho=4) is before


def test_a_sum_of_catboost_models_is_read():
    model = catboost.sum_models([MODELS["catboost"]()] * 2, weights=[1, 2])
    swept = sw.Analysis(model, X).sweep("a", grid=[0.0, 1.0]).predictions[:, 1, 0]
    np.testing.assert_allclose(swept, model.predict(X.assign(a=1.0)))


def test_what_a_wrapper_cloned_may_be_fitted_again():
    given = [MODELS["xgboost"](), Ridge()]
    analysis = sw.Analysis(VotingRegressor(list(zip("ab", given, strict=True))).fit(X, Y), X)
    for model in given:
        model.fit(X, -Y)
    assert analysis.sensitivity("a").total > 0


def test_a_model_whose_parts_refer_to_each_other_is_read():
    assert sw.Analysis(Birch(n_clusters=3).fit(X), X).outputs.labels == (0, 1, 2)


def test_an_edit_of_the_array_behind_a_frame_does_not_reach_the_rows():
    cells = X.to_numpy(copy=True)
    analysis = sw.Analysis(lambda rows: rows[0] * rows[1], pd.DataFrame(cells, copy=False))
    cells[:] = 0
    assert_array_equal(analysis.sweep(0, grid=[0.0, 1.0]).predictions[:, 1, 0], X.b)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_a_copy_gives_the_same_answers_and_has_its_own_model(name, duplicate):
    model = MODELS[name]()
    whole = sw.Analysis(model, X, Y, threshold=1.0, sample_weight=X.a.abs())
    analysis = whole.sample(50)
    expected = analysis.ranking(rho=4)
    other = duplicate(analysis)
    EDITS[name](model)
    assert (other.engine, other.ranking(rho=4).code) == (analysis.engine, expected.code)
    pd.testing.assert_frame_equal(other.ranking(rho=4).to_frame(), expected.to_frame())
    assert_array_equal(other.y, analysis.y)


FORKED = """
import multiprocessing, lightgbm, xgboost, numpy as np, sens_widgets as sw
from sklearn.neighbors import KNeighborsRegressor
X = np.random.default_rng(0).normal(size=(600, 2))
booster = lightgbm.LGBMRegressor(n_estimators=3, n_jobs=2, verbose=-1)
other = xgboost.XGBRegressor(n_estimators=3, n_jobs=2)
models = booster, other, KNeighborsRegressor(algorithm="brute")  # all have used OpenMP threads
analyses = [sw.Analysis(model.fit(X, X[:, 0]), X, n_jobs=2) for model in models]
def totals(rho):
    return [analysis.ranking(rho=rho).to_frame().total[0] for analysis in analyses]
totals(5)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(totals, [6]).get(60) == totals(6)
def notices_an_edit():
    booster.booster_.set_leaf_output(2, 3, 99)
    try:
        totals(6)
    except sw.ModelError:
        return True
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(notices_an_edit).get(60)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot fork")
def test_a_forked_process_can_use_it():
    subprocess.run(
        [sys.executable, "-c", FORKED], check=True, env=os.environ | {"OMP_NUM_THREADS": "2"}
    )
