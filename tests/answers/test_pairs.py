import numpy as np
import pandas as pd
import pytest

import sens_widgets as sw
from tests import oracle
from tests.answers import planted


def uniform(n_rows, n_features, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((n_rows, n_features)))


@pytest.mark.parametrize("form", ["function", "forest"])
@pytest.mark.parametrize(("seed", "a", "b"), [(0, "x0", "x6"), (1, "x5", "x4"), (2, "x7", "x2")])
def test_the_planted_pair_comes_first(form, seed, a, b):
    def model(x):
        return planted.smooth(x) + 5 * x[a] * (x[b] > 0.6)

    best = planted.analysis_of(model, form, seed, 8, max_rows=80).pairs(top=2).lines[0]
    assert {best.feature, best.by} == {a, b}


def test_the_numbers_are_those_of_the_influence_diagram():
    def model(x):
        return x.age * (x.town == "S") + 9 * x.member * np.sin(x.hour) + x.joined.dt.year * x.tiny

    X = planted.messy(40)
    analysis = sw.Analysis(model, X)
    found = analysis.pairs(top=4)
    assert {frozenset(p[:2]) for p in found.lines} == {
        frozenset(("age", "town")),
        frozenset(("member", "hour")),
    }
    for feature, by, strength, interaction in found.lines:
        influence = analysis.influence(feature, by=by)
        assert (strength, interaction) == (influence.strength, influence.interaction)
    [pair] = analysis.pairs("hour").lines
    grid = oracle.uniform_grid(X.hour, 100)
    _, distances, moved = oracle.influence(model, X, "hour", grid, "member", [False, True])
    assert pair == ("hour", "member", pytest.approx(distances.mean()), pytest.approx(moved))


def test_a_change_of_direction_is_found_by_interaction():
    X = uniform(100, 12)
    X[1] = np.where(X[1] > 0.5, 1, -1)
    analysis = sw.Analysis(lambda x: 3 * x[0] * x[1] + x[2] * x[3], X)
    assert analysis.pairs(0, sort="interaction").lines == (
        (0, 1, pytest.approx(0, abs=1e-12), pytest.approx(3 * np.ptp(X[0]))),
    )
    assert {*analysis.pairs(sort="interaction").lines[0][:2]} == {0, 1}


def test_a_sum_has_no_pairs():
    found = sw.Analysis(lambda x: np.sin(x).sum(axis=1) + 100, uniform(20, 4)).pairs()
    assert found.lines == () and found.summary.startswith("No feature was found")
    assert sw.Analysis(lambda x: x[0], uniform(20, 1)).pairs().lines == ()


@pytest.mark.parametrize("n_rows", [30, 90])
def test_fifty_features_cost_under_a_twentieth_of_trying_every_pair(n_rows):
    """Each feature has one partner, so that no feature stands out alone."""
    weights, predicted = np.linspace(1, 1.5, 25), []

    def model(x):
        predicted.append(len(x))
        return (x[:, :25] * x[:, 25:]) @ weights

    analysis = sw.Analysis(model, uniform(n_rows, 50).to_numpy())
    predicted.clear()
    found = analysis.pairs()
    assert sum(predicted) < 0.05 * (50 * 49 * n_rows * 20 * 101)
    assert [abs(pair.feature - pair.by) for pair in found.lines] == [25] * 10


def test_a_partner_that_matters_in_few_rows_is_found_among_many():
    def model(x):
        return x.sum(axis=1) + 50 * x[:, 40] * (x[:, 7] > 0.97)

    X = uniform(40, 60, seed=1).to_numpy(copy=True)
    X[:, 7] = np.append(0.9 * X[1:, 7], 1)
    found = sw.Analysis(model, X).pairs(top=2)
    assert {pair[:2] for pair in found.lines} == {(40, 7), (7, 40)}


def counted_products(weights, n_rows):
    """An analysis of weighted products of features, and the sizes of its calls from now on."""
    predicted = []

    def model(x):
        predicted.append(len(x))
        return ((x @ weights) * x).sum(axis=1)

    analysis = sw.Analysis(model, uniform(n_rows, len(weights)).to_numpy())
    predicted.clear()
    return analysis, predicted


def test_a_tall_table_measures_few_pairs_on_all_its_rows_and_misses_none():
    analysis, predicted = counted_products(np.triu(np.arange(16.0).reshape(4, 4) ** 2, 1), 2100)
    found = analysis.pairs(top=2)
    assert sum(predicted) < 4 * 2100 * 21 * 101  # there are 12 pairs
    assert {pair[:2] for pair in found.lines} == {(2, 3), (3, 2)}
    assert all(p.strength == analysis.influence(p.feature, by=p.by).strength for p in found.lines)


def test_pairs_that_cannot_reach_the_top_are_not_measured_in_full():
    analysis, predicted = counted_products(np.triu(1.3 ** np.arange(64.0).reshape(8, 8), 1), 500)
    found = analysis.pairs(top=4)
    assert sum(predicted) < 9 * 500 * 21 * 101  # the screening keeps 12
    assert {pair[:2] for pair in found.lines} == {(6, 7), (7, 6), (5, 7), (7, 5)}
