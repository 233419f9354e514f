"""The quicker ways to ask river's adaptive forest and tree, against their own predictions."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from river import forest, metrics, tree

import sens_widgets as sw
from sens_widgets.models.online_forest import ForestVote
from sens_widgets.models.online_river import likeliest
from tests.stream.streams import linear, normal, pairs

X = normal(400).assign(code=np.arange(400) % 3)
WORDS = pd.cut(linear(X), [-99, -1, 1, 99], labels=["low", "mid", "high"]).astype(str)
ROWS = pairs(X, WORDS.mask((X.index > 250) & (X["c"] > 1), "late"))


class Unknown(forest.ARFClassifier):
    """The same forest, which as a subclass is asked row by row."""


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"disable_weighted_vote": True, "leaf_prediction": "mc", "n_models": 2},  # many ties
        {"nominal_attributes": ["code"], "n_models": 3},
        {"metric": metrics.CohenKappa(), "n_models": 4},  # weights at and below zero
    ],
)
def test_every_bit_agrees(options):
    model = forest.ARFClassifier(seed=0, **options)
    vote = ForestVote(model)
    for place, (x, y) in enumerate(ROWS[:-5]):
        rows = [row for row, _ in ROWS[place : place + 5]]
        assert vote.answers(rows, hard=True) == [model.predict_one(row) for row in rows]
        assert vote.answers(rows, hard=False) == [model.predict_proba_one(row) for row in rows]
        model.learn_one(x, y)
    assert vote.agrees


@pytest.mark.parametrize(("method", "loss"), [("pfi", "zero_one"), ("sage", "brier")])
def test_a_stream_finds_the_same_with_fewer_calls_of_the_forest(monkeypatch, method, loss):
    calls, own = [], forest.ARFClassifier.predict_proba_one
    monkeypatch.setattr(
        forest.ARFClassifier, "predict_proba_one", lambda *given: calls.append(1) or own(*given)
    )
    rows = [({**x, "b": None} if place % 7 == 3 else x, y) for place, (x, y) in enumerate(ROWS)]
    histories, counts = [], []
    for kind in (forest.ARFClassifier, Unknown):
        stream = sw.StreamAnalysis(kind(3, seed=0), method=method, loss=loss, n_draws=3)
        histories.append(stream.run(rows).history())
        counts.append(len(calls))
        calls.clear()
    assert_frame_equal(*histories, check_exact=True)
    assert counts[0] < counts[1] / 4


@pytest.mark.parametrize("power", [lambda model: 2, lambda model: 1 + model[0].height])
def test_a_forest_that_votes_in_another_way_answers_for_itself(monkeypatch, power):
    own = forest.ARFClassifier.predict_proba_one

    def sharper(model, x):
        return {label: chance ** power(model) for label, chance in own(model, x).items()}

    model, rows = forest.ARFClassifier(3, seed=0), [x for x, _ in ROWS[:5]]
    for x, y in ROWS[:100]:
        model.learn_one(x, y)
    monkeypatch.setattr(forest.ARFClassifier, "predict_proba_one", sharper)
    assert ForestVote(model).answers(rows, hard=False) == [sharper(model, x) for x in rows]


@pytest.mark.parametrize("leaves", ["mc", "nba"])  # counts tie often
def test_the_adaptive_trees_likeliest_class_is_its_prediction(leaves):
    model = tree.HoeffdingAdaptiveTreeClassifier(30, tau=0.5, leaf_prediction=leaves, seed=0)
    for x, y in ROWS:
        assert likeliest(model.predict_proba_one, [x]) == [model.predict_one(x)]
        model.learn_one(x, y)
    assert model.n_leaves > 1


def test_a_tree_with_a_predict_of_its_own_is_asked_through_it():
    plain, patched = (tree.HoeffdingAdaptiveTreeClassifier(seed=0) for _ in range(2))
    patched.predict_one = lambda x: "low"
    found = [sw.StreamAnalysis(m, loss="zero_one").run(ROWS).history() for m in (plain, patched)]
    assert found[0].to_numpy().any()
    assert not found[1].to_numpy().any()
