"""The tree engine against the slow oracle, with values exactly on thresholds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import sens_widgets as sw
from sens_widgets.sweep import tree
from sens_widgets.sweep.kernels import scratch
from tests import oracle

CLOSE = {"rtol": 1e-9, "atol": 1e-12}
MODELS = [
    lambda seed: DecisionTreeRegressor(random_state=seed),
    lambda seed: RandomForestRegressor(7, random_state=seed),
    lambda seed: ExtraTreesRegressor(40, max_depth=3, random_state=seed),
    lambda seed: RandomForestClassifier(6, random_state=seed),
]


def thresholds(model, place):
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    found = np.concatenate([tree.threshold[tree.feature == place] for tree in trees])
    return found[np.isfinite(found)]


def case(seed):
    """A model, and rows of which half sit on its thresholds or one float32 away."""
    random = np.random.default_rng(seed)
    train = pd.DataFrame(random.normal(size=(120, 4)).round(seed % 3 + 1), columns=list("abcd"))
    y = train.a * train.b + np.sin(3 * train.c) + 0.3 * train.d
    if seed % 3 == 0:
        train = train.mask(random.random(train.shape) < 0.1)
    model = MODELS[seed % 4](seed)
    model.fit(train, pd.qcut(y, 3, labels=False) if hasattr(model, "predict_proba") else y)
    rows = train.sample(random.choice([1, 63, 64, 65, 130]), replace=True, random_state=seed)
    rows, grids = rows.reset_index(drop=True), {}
    for place, name in enumerate(train):
        exact = random.choice(thresholds(model, place), 4)
        near = [np.nextafter(exact.astype("float32"), way) for way in (-np.inf, np.inf)]
        grids[name] = np.unique(np.concatenate([exact, *near]))
        rows.loc[::2, name] = random.choice(grids[name], len(rows[::2]))
    analysis = sw.Analysis(model, rows, reference=train, engine="tree")
    return analysis, getattr(model, "predict_proba", model.predict), rows, grids


@pytest.mark.parametrize("seed", range(12))
def test_one_feature(seed):
    analysis, predict, rows, grids = case(seed)
    swept = analysis.sweep("a", grid=grids["a"]).predictions
    assert_allclose(swept, oracle.curves(predict, rows, "a", grids["a"]), **CLOSE)
    held = analysis.sensitivity("b", grid=grids["b"], given={"a": grids["a"][3]})
    pinned = oracle.set_value(rows, "a", grids["a"][3])
    assert_allclose(held.values, oracle.diagram(predict, pinned, "b", grids["b"]), **CLOSE)


@pytest.mark.parametrize("seed", range(8))
def test_two_features(seed):
    analysis, predict, rows, grids = case(seed)
    pins = [*grids["b"][[5, 0, 2]], np.nan][: 1 + seed % 4]
    result = analysis.influence("a", by="b", n=pins, grid=grids["a"])
    values, distance, interaction = oracle.influence(predict, rows, "a", grids["a"], "b", pins)
    assert_allclose(result.values, values, **CLOSE)
    assert_allclose(result.distance, distance, **CLOSE)
    assert_allclose(result.interaction, interaction, **CLOSE)


@pytest.mark.parametrize("seed", range(12))
def test_all_features_at_once(seed):
    analysis, predict, rows, grids = case(seed)
    grid = np.unique([points[place] for points in grids.values() for place in (1, 4, 5)])
    ranking = analysis.ranking(grid=grid).to_frame()
    for name in rows:
        values = oracle.diagram(predict, rows, name, grid)
        assert_allclose(ranking.loc[name, ["total", "peak"]], [values.sum(), values.max()], **CLOSE)


def test_short_queues_grow_and_change_nothing(monkeypatch):
    def answers():
        analysis = case(1)[0].sample(60)
        return analysis.ranking().total, analysis.influence("a", by="b").values

    expected = answers()
    monkeypatch.setattr(scratch._scratch, "queues", scratch._queues(40))
    for found, wanted in zip(answers(), expected, strict=True):
        assert_array_equal(found, wanted)
    assert len(scratch._scratch.queues.boxes) > 40


def test_rows_too_many_to_keep_give_the_same_numbers(monkeypatch):
    expected = case(2)[0].sensitivity("a").values
    monkeypatch.setattr(tree, "_KEPT_BYTES", 0)
    assert_array_equal(case(2)[0].sensitivity("a").values, expected)


def test_a_model_whose_predict_is_not_its_trees_falls_back():
    rows = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["a", "b"])
    model = RandomForestRegressor(3, random_state=0).fit(rows, rows.a)
    member = model.estimators_[0]
    member.predict = lambda X, **_: 2 * DecisionTreeRegressor.predict(member, X)
    analysis = sw.Analysis(model, rows)
    assert analysis.engine == "batched"
    result = analysis.sensitivity("a", rho=5)
    assert_allclose(result.values, oracle.diagram(model.predict, rows, "a", result.grid))
    with pytest.raises(ValueError, match="tree engine cannot read"):
        sw.Analysis(model, rows, engine="tree")
