"""What the engines that read a model say they can do, and where they must be careful."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, SplineTransformer
from xgboost import XGBClassifier

import sens_widgets as sw
from sens_widgets.models.structure import linear
from sens_widgets.sweep import additive, stored
from sens_widgets.sweep.engine import SweepRequest
from tests import oracle
from tests.models.builders import xgb
from tests.models.cases import case
from tests.models.data import messy, numbers, response
from tests.versions import older


def engine_of(model, X, **options):
    return sw.Analysis(model, X, **options)._context.sweeper.engine


@pytest.mark.parametrize(
    ("name", "link", "one_sum"),
    [
        ("catboost, gaps on top", "logit", True),
        ("calibrated once, isotonic", "identity", True),
        ("calibrated forest", "identity", False),
        ("vote of regressors", "identity", True),
        ("vote with a line that fills gaps", "identity", False),
        ("bagged trees with ties", "identity", True),
        ("stacked forests", "logit", True),
        ("logistic", "softmax", False),
        ("poisson on splines", "log", False),
        ("pca", "identity", False),
    ],
)
def test_the_link_and_whether_the_model_is_one_sum_of_trees(name, link, one_sum):
    model, X, *_ = case(name)
    engine = engine_of(model, X)
    assert engine.link == engine_of(model, X, engine="batched").link == link
    assert (engine.trees is not None and not engine.trees.coupled) == one_sum


def test_a_direction_is_given_only_where_it_holds_for_every_row():
    X = numbers()
    model = make_pipeline(MinMaxScaler(), LogisticRegression()).fit(X, response("two"))
    model[-1].coef_[:] = [2.0, -1.0, 0.0, 3.0]
    model[0].scale_[3] *= -1
    columns = sw.Analysis(model, X).table.columns.values()
    assert [*map(engine_of(model, X).direction, columns)] == [1, -1, 0, -1]
    curved = make_pipeline(SplineTransformer(), Ridge()).fit(X, response())
    assert {*map(engine_of(curved, X).direction, columns)} == {None}


@pytest.mark.filterwarnings("ignore:invalid value")  # some sizes are below -1
def test_a_logarithm_keeps_the_order_only_where_it_is_defined():
    X = numbers()[["count", "size"]]
    logged = make_pipeline(FunctionTransformer(np.log1p), SimpleImputer(), Ridge())
    engine = engine_of(logged.fit(X, X["count"] + X["size"]), X)
    columns = sw.Analysis(logged, X).table.columns
    assert [engine.direction(columns[name]) for name in X] == [1, None]
    formula = smf.ols("y ~ np.sqrt(count)", X.assign(y=-X["count"])).fit()
    assert engine_of(formula, X).direction(columns["count"]) == -1


def test_xgboost_is_rechecked_on_the_ramps_of_an_isotonic_calibrator():
    X, y = numbers(), response("two")
    booster = xgb(XGBClassifier, n_estimators=30).fit(X, y)
    model = CalibratedClassifierCV(FrozenEstimator(booster), method="isotonic").fit(X, y)
    # A staircase whose ramps are one float32 wide, and each starts at a swept probability.
    grid, rows = np.linspace(-2, 2, 9), X[:20]
    starts = np.unique(oracle.curves(booster.predict_proba, rows, "size", grid)[..., 1])
    starts = starts.astype(np.float32)[::3]
    knots = np.column_stack([starts, np.nextafter(starts, 1)]).ravel()
    steps = np.linspace(0, 1, len(starts) + 1, dtype=np.float32).repeat(2)[1:-1]
    model.calibrated_classifiers_[0].calibrators[0].fit(knots.astype(float), steps.astype(float))
    analysis = sw.Analysis(model, rows, reference=X, engine="tree")
    expected = oracle.curves(model.predict_proba, rows, "size", grid)
    assert_allclose(analysis.sweep("size", grid=grid).predictions, expected, atol=1e-6)
    batched = sw.Analysis(model, rows, reference=X, engine="batched")
    for ask in (lambda a: a.influence("size", by="count", rho=8), lambda a: a.ranking(rho=8)):
        pd.testing.assert_frame_equal(ask(analysis).to_frame(), ask(batched).to_frame(), atol=1e-6)


DATA = messy().fillna({"with gaps": 4.0, "shape": "?"}).assign(y=response("positive"))
DATA["late"], DATA["grade"] = response("two") ^ (DATA.index % 5 == 0), response("yes")
FORMULAS = {
    "gamma": lambda f: smf.glm(f"y ~ {f}", DATA, family=sm.families.Gamma(sm.families.links.Log())),
    "first level": lambda f: smf.glm(f"grade ~ {f}", DATA, family=sm.families.Binomial()),
    "cloglog": lambda f: smf.glm(
        f"late ~ {f}", DATA, family=sm.families.Binomial(sm.families.links.CLogLog())
    ),
    "probit, no intercept": lambda f: smf.probit(f"late ~ 0 + {f}", DATA),
    "classes": lambda f: smf.mnlogit(f"I(count % 3) ~ {f.replace('sqrt', 'tanh')}", DATA),
}


@pytest.mark.parametrize(
    ("name", "parser"), [*((name, "patsy") for name in FORMULAS), ("gamma", "formulaic")]
)
def test_a_formula_of_single_columns_is_additive(name, parser, monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", parser)
    results = FORMULAS[name]("size + I(size ** 2) + C(colour) + np.sqrt(count)").fit(disp=0)
    rows = DATA[:10]
    analysis = sw.Analysis(results, rows, reference=DATA, engine="additive")
    for feature, grid in (("size", [-1.0, 0.5]), ("count", [1, 7]), ("colour", ["red", "grey"])):
        own = oracle.curves(lambda r: np.asarray(results.predict(r)), rows, feature, grid)
        swept = analysis.sweep(feature, grid=grid).predictions
        shown = {"first level": swept[..., :1], "classes": swept}.get(name, swept[..., -1:])
        assert_allclose(shown, own, rtol=1e-9)


def test_a_formula_that_looks_across_rows_is_refused():
    with pytest.raises(sw.ModelError, match="beside other rows"):
        sw.Analysis(smf.ols("y ~ I(size - size.mean())", DATA).fit(), DATA)


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("catboost, poisson", "positive"),
        ("calibrated forest", "yes"),
        ("vote of regressors", "value"),
        ("bagged trees with ties", "yes"),
        ("stacked regressors", "value"),
        ("logistic", "words"),
    ],
)
def test_a_refit_is_refused(name, task):
    model, X = copy.deepcopy(case(name).model), case(name).X
    analysis = sw.Analysis(model, X)
    analysis.sensitivity("size")
    model.fit(X, response(task)[::-1])
    with pytest.raises(sw.ModelError, match="refitted or changed"):
        analysis.sensitivity("size")


def test_changes_without_a_refit_are_refused():
    X, y = numbers(), response()
    descent, vote = SGDRegressor(random_state=0).fit(X, y), copy.deepcopy(case("soft vote").model)
    stack = copy.deepcopy(case("stacked regressors").model)
    for model, change in [
        (descent, lambda: descent.partial_fit(X, -y)),
        (vote, lambda: vote.weights.reverse()),
        (stack, lambda: stack.final_estimator_.coef_.fill(1)),
    ]:
        analysis = sw.Analysis(model, X)
        analysis.sensitivity("size")
        change()
        with pytest.raises(sw.ModelError, match="refitted or changed"):
            analysis.sensitivity("size")


def test_a_change_that_only_the_last_check_sees_leaves_no_result_behind(monkeypatch):
    model = Ridge().fit(numbers(), response())
    analysis = sw.Analysis(model, numbers(), engine="batched", n_jobs=1)
    engine = analysis._context.sweeper.engine

    def sweep_after_an_edit(plan, rows):  # as if another thread made it
        monkeypatch.undo()
        model.coef_ *= 2
        return engine.sweep(plan, rows)

    monkeypatch.setattr(engine, "sweep", sweep_after_an_edit)
    with pytest.raises(sw.ModelError, match="refitted or changed"):
        analysis.sensitivity("size", grid=[0.0, 1.0])
    model.coef_ /= 2
    assert_allclose(analysis.sensitivity("size", grid=[0.0, 1.0]).total, abs(model.coef_[0]))


@pytest.mark.parametrize(
    "name", ["calibrated xgboost", "stack under a forest", "logistic", "statsmodels, logit"]
)
def test_an_engine_and_its_blocks_travel_to_a_worker(name):
    model, X, *_ = case(name)
    sweeper = sw.Analysis(model, X)._context.sweeper
    engine, request = sweeper.engine, SweepRequest()
    block = engine.store(sweeper.table.rows).take(slice(0, 9))
    there, sent = pickle.loads(pickle.dumps((engine, block)))
    here = engine.sweep(engine.plan(request), block).values
    np.testing.assert_array_equal(there.sweep(there.plan(request), sent).values, here)


def test_rows_that_are_encoded_again_for_each_sweep_give_the_same_numbers(monkeypatch):
    model, X, *_ = case("logistic, sparse")
    kept = sw.Analysis(model, X).ranking(rho=5).to_frame()
    monkeypatch.setattr(additive, "_BATCH_CELLS", 1000)
    monkeypatch.setattr(stored, "_ENCODED_BYTES", 0)
    monkeypatch.setattr(stored, "_ROUTED_BYTES", 0)
    pd.testing.assert_frame_equal(sw.Analysis(model, X).ranking(rho=5).to_frame(), kept)


def test_a_linear_model_must_prove_itself(monkeypatch):
    monkeypatch.setattr(linear, "_link", lambda *_: None)
    analysis = sw.Analysis(PoissonRegressor().fit(numbers(), response("positive")), numbers())
    assert analysis.engine == "batched"
    assert "differ from those of its coefficients" in analysis.engine_reason


def test_an_overflow_of_a_log_link_is_refused():
    analysis = sw.Analysis(PoissonRegressor().fit(numbers(), response("positive")), numbers())
    with pytest.raises(sw.ModelError, match="infinite"):
        analysis.sensitivity("size", grid=[0.0, 1e6])


def test_an_engine_that_was_asked_for_is_never_swapped():
    with pytest.raises(sw.ModelError, match=r"tree engine cannot .* Ridge is a linear model"):
        sw.Analysis(case("linear").model, numbers(), engine="tree")
    with pytest.raises(sw.ModelError, match=r"additive engine cannot .* is not a linear model"):
        sw.Analysis(case("forest").model, numbers(), engine="additive")


@pytest.mark.parametrize(
    "name",
    ["catboost, gaps on top", "calibrated once, isotonic", "stacked forests", "logistic, sparse"],
)
def test_worst_cases_are_proven_and_no_random_move_beats_them(name):
    model, X, values, _ = case(name)
    rows, amounts = X[:8], {"size": 0.4, "with gaps": 0.8}
    found = sw.Analysis(model, rows, reference=X).robustness(within=amounts, n_draws=5)
    frame = found.to_frame()
    assert frame["exact"].all()
    assert (frame["highest"] > frame["lowest"]).any()
    assert_allclose(values(found.at_lowest)[:, 1], frame["lowest"], atol=1e-9)
    assert_allclose(values(found.at_highest)[:, 1], frame["highest"], atol=1e-9)
    moved, random = rows.iloc[np.tile(np.arange(8), 200)].copy(), np.random.default_rng(0)
    for feature, amount in amounts.items():
        cells = moved[feature] + random.uniform(-amount, amount, len(moved))
        moved[feature] = cells.clip(X[feature].min(), X[feature].max())
    drawn = values(moved)[:, 1].reshape(200, 8)
    assert (drawn >= frame["lowest"].to_numpy() - 1e-9).all()
    assert (drawn <= frame["highest"].to_numpy() + 1e-9).all()


@pytest.mark.parametrize("method", ["sigmoid"] + ["temperature"] * (not older("sklearn", "1.8")))
@pytest.mark.parametrize(
    ("member", "n_classes"),
    [
        (RandomForestClassifier(7, random_state=0), 2),
        (RandomForestClassifier(7, random_state=0), 3),
        (LGBMClassifier(n_estimators=40, learning_rate=0.9, n_jobs=1, verbose=-1), 3),
        (XGBClassifier(n_estimators=25, learning_rate=1, reg_lambda=0, min_child_weight=0), 2),
        (LogisticRegression(), 2),
    ],
)
def test_a_calibrated_member_that_is_nearly_certain_is_read_exactly(member, n_classes, method):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(0, 10, (400, 2)), columns=["a", "b"])
    y = pd.qcut(X.a + X.b + random.normal(0, 2, 400), n_classes, labels=False)
    model = CalibratedClassifierCV(member, method=method, cv=2).fit(X, y)
    analysis = sw.Analysis(model, X)
    swept = analysis.sweep("a", rho=12)
    assert analysis.engine != "batched"
    expected = np.stack([model.predict_proba(X.assign(a=at)) for at in swept.grid], axis=1)
    rounding = 1e-5 if isinstance(member, XGBClassifier) else 1e-9
    assert_allclose(swept.predictions, expected, rtol=0, atol=rounding)
