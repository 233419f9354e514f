"""The batched engine's shortcuts: splicing, and its hold on native threads."""

import sys
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

import sens_widgets as sw
from sens_widgets.models.threads import one_native_thread
from sens_widgets.sweep import changes
from sens_widgets.sweep.batched import BatchedEngine
from tests import oracle
from tests.models.builders import forest, prepare
from tests.models.data import messy, numbers, response

PIPELINES = {
    "dense": [prepare(sparse_threshold=0)],
    "sparse": [prepare(sparse_threshold=1)],
    "mixed later": [prepare(sparse_threshold=0), PCA(4), StandardScaler()],
}


@pytest.mark.parametrize("name", PIPELINES)
def test_column_wise_steps_see_each_row_and_each_point_once(name, monkeypatch):
    X, rows = messy(), messy()[:20]
    model = make_pipeline(*PIPELINES[name], LogisticRegression()).fit(X, response("words"))
    analysis, transform, sizes = sw.Analysis(model, rows, reference=X), OneHotEncoder.transform, []

    def counted(self, table):
        sizes.append(len(table))
        return transform(self, table)

    with monkeypatch.context() as patch:
        patch.setattr(OneHotEncoder, "transform", counted)
        # The interaction is drawn from new rows, and is no sweep.
        patch.setattr("sens_widgets.methods.influence._interaction", lambda *_: 0.0)
        result = analysis.influence("with gaps", by="shape", rho=9)
        pinned = analysis.sensitivity("count", given={"with gaps": np.nan, "colour": "red"})
    assert max(sizes) <= 20 + 12

    grid, predict = analysis.sweep("with gaps", rho=9).grid, model.predict_proba
    expected = oracle.influence(predict, rows, "with gaps", grid, "shape", result.by_values)
    np.testing.assert_allclose(result.values, expected[0], atol=1e-12)
    held = oracle.set_value(oracle.set_value(rows, "with gaps", np.nan), "colour", "red")
    np.testing.assert_allclose(pinned.values, oracle.diagram(predict, held, "count", pinned.grid))


def test_scalers_are_followed_without_calling_them_unless_a_cell_is_missing(monkeypatch):
    X = numbers().astype(float)
    steps = SimpleImputer(add_indicator=True), StandardScaler(), KNeighborsRegressor()
    model = make_pipeline(*steps).fit(X.mask(X > 2), response())
    analysis, transform, sizes = sw.Analysis(model, X[:20]), StandardScaler.transform, []

    def counted(self, table):
        sizes.append(len(table))
        return transform(self, table)

    with monkeypatch.context() as patch:
        patch.setattr(StandardScaler, "transform", counted)
        result = analysis.sensitivity("size", rho=9)
        assert not sizes
        pinned = analysis.sensitivity("size", rho=9, given={"count": np.nan})
        assert sizes
    for found, rows in [(result, X[:20]), (pinned, X[:20].assign(count=np.nan))]:
        expected = oracle.diagram(model.predict, rows, "size", found.grid)
        np.testing.assert_allclose(found.values, expected)


def test_a_value_that_a_spliced_step_refuses_is_named():
    X = numbers().assign(count=2 * numbers()["count"])
    steps = make_column_transformer((OneHotEncoder(), ["count"]), remainder="passthrough")
    model = make_pipeline(steps, Ridge()).fit(X, response())
    analysis = sw.Analysis(
        model, X, reference=X.assign(count=X["count"].replace(2, 1)), engine="batched"
    )
    with pytest.raises(sw.ModelError, match=r"unknown categories.*count = 1\)"):
        analysis.sensitivity("count")


def test_the_users_own_step_gets_every_swept_row():
    seen = []

    def doubled(rows):
        seen.append(len(rows))
        return 2 * rows.to_numpy()

    X = numbers()[["size"]]
    model = make_pipeline(FunctionTransformer(doubled), Ridge()).fit(X, X)
    analysis = sw.Analysis(model, X, engine="batched")
    seen.clear()
    analysis.sensitivity("size", rho=4)
    assert sum(seen) >= 5 * len(X)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_has_one_thread_while_the_sweep_shares_a_model_between_threads(monkeypatch):
    seen, predict, X = [], BatchedEngine._predict, numbers()[["size"]]

    def spy(engine, moved):
        seen.append(blas_threads())
        return predict(engine, moved)

    monkeypatch.setattr(BatchedEngine, "_predict", spy)
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        sw.Analysis(Ridge().fit(X, X["size"]), X, engine="batched", n_jobs=1).sensitivity("size")
        assert seen[-1] == {1} and blas_threads() == before
        # The user's own code is called by one thread, so it may use the cores itself.
        sw.Analysis(lambda rows: rows["size"], X).sensitivity("size")
        assert seen[-1] == before


def test_blas_gets_its_threads_back_when_sweeps_overlap():
    inside, may_leave = threading.Event(), threading.Event()

    def second():
        with one_native_thread():
            inside.set()
            may_leave.wait()

    with threadpool_limits(2, "blas"):
        before, thread = blas_threads(), threading.Thread(target=second)
        with one_native_thread():
            thread.start()
            inside.wait()
        may_leave.set()
        thread.join()
        assert blas_threads() == before


def test_a_forest_in_several_threads_leaves_the_warning_filters_as_they_were():
    model, X = forest().fit(numbers(), response()), numbers()
    analysis, interval = sw.Analysis(model, X, engine="batched", n_jobs=4), sys.getswitchinterval()
    with warnings.catch_warnings(record=True) as shown:
        before = list(warnings.filters)
        sys.setswitchinterval(1e-5)  # so that the threads interleave
        try:
            for rho in range(2, 12):
                analysis.ranking(rho=rho)
        finally:
            sys.setswitchinterval(interval)
        assert (warnings.filters, shown) == (before, [])


def test_a_wide_encoding_is_predicted_a_few_rows_at_a_time(monkeypatch):
    X, sizes, predict = messy(), [], Ridge._decision_function
    model = make_pipeline(*PIPELINES["dense"], Ridge()).fit(X, np.arange(len(X)))
    whole = sw.Analysis(model, X[:20], engine="batched").sweep("with gaps", rho=9)
    monkeypatch.setattr("sens_widgets.models.fitted.binding._ENCODED_CELLS", 1000)

    def counted(self, table):
        sizes.append(table.size)
        return predict(self, table)

    monkeypatch.setattr(Ridge, "_decision_function", counted)
    parts = sw.Analysis(model, X[:20], engine="batched").sweep("with gaps", rho=9)
    np.testing.assert_allclose(parts.predictions, whole.predictions)
    assert max(sizes) <= 1000


def test_a_diagram_from_predict_needs_no_compiled_kernel(monkeypatch):
    monkeypatch.delattr(changes, "_step_sums")
    X = pd.DataFrame({"x": [0.0, 1, 2, 3, 4], "slope": [1.0, 2, 3, 4, 10]})
    analysis = sw.Analysis(lambda rows: rows["x"] ** 2 * rows["slope"], X)
    diagram = analysis.sensitivity("x", rho=4, grid="uniform")
    np.testing.assert_allclose(diagram.values, [4, 12, 20, 28])
