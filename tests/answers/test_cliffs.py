import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import sens_widgets as sw
from tests import oracle
from tests.answers import planted

PLACES = [(0, 0.13), (1, 0.5), (2, 0.617), (3, 0.88)]


@pytest.mark.parametrize("form", ["function", "forest"])
@pytest.mark.parametrize(("seed", "place"), PLACES)
def test_planted_cliffs_are_found_once_in_place_with_their_rules(form, seed, place):
    def model(x):
        some = 4.0 * (x.x0 > place) * (x.x1 > 0.6) * (x.region != 1)
        return planted.smooth(x) + some + 1.5 * (x.x2 > 1 - place)

    X, fitted = (
        planted.rows(500, seed),
        model if form == "function" else planted.forest_of(model, seed),
    )
    found = sw.Analysis(fitted, X, categorical=["region"]).cliffs()
    by_feature = {cliff.feature: cliff for cliff in found.lines}
    assert len(by_feature) == len(found.lines) and "x3" not in by_feature
    slack = 1e-6 if form == "function" else 0.015
    for feature, where in (("x0", place), ("x2", 1 - place)):
        cliff = by_feature[feature]
        assert where - slack <= cliff.start < cliff.end <= where + slack
        assert cliff.support == 1 and not cliff.sparse and np.isnan(cliff.flips)
        ends = oracle.curves(getattr(fitted, "predict", model), X, feature, cliff[1:3])
        changes = np.abs(ends[:, 1] - ends[:, 0])
        assert cliff.jump == pytest.approx(changes.mean())
        assert cliff.share == np.mean(changes >= changes.mean() / 2)
    assert by_feature["x2"].rule == ""
    first, second = sorted(by_feature["x0"].rule.split(" and "))
    assert first == "region ≠ 1"
    assert float(re.fullmatch(r"x1 > (.*)", second)[1]) == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize("grid", ["uniform", "quantile"])
@pytest.mark.parametrize(
    "shape",
    [
        planted.smooth,
        lambda x: np.sqrt(x.x0),
        lambda x: np.log(x.x0 + 0.005),
        lambda x: np.exp(12 * x.x0),
        lambda x: np.maximum(x.x0 - 0.93, 0),
        lambda x: np.exp(-((x.x0 - 0.4) ** 2) / 0.005),
        lambda x: np.sin(25 * x.x0),
        lambda x: 1 / (1 + np.exp(-25 * (x.x0 - 0.5))),
        lambda x: 0 * x.x0 + 1e6,
    ],
)
def test_a_smooth_function_has_none(shape, grid):
    found = planted.analysis_of(shape, "function", 0).cliffs(grid=grid)
    assert found.lines == () and found.summary.startswith("No cliff")


@pytest.mark.parametrize("seed", range(4))
def test_a_forest_fitted_to_a_smooth_function_has_at_most_one(seed):
    assert planted.analysis_of(planted.smooth, "forest", seed).cliffs().n_found <= 1


def test_the_wide_steps_of_a_quantile_grid_are_no_cliffs():
    X = pd.DataFrame({"a": np.random.default_rng(0).standard_t(2, 2000)})
    assert sw.Analysis(lambda x: x.a, X).cliffs(grid="quantile").lines == ()


@pytest.mark.parametrize("engine", ["tree", "batched"])
@pytest.mark.parametrize("output", [None, 2])
def test_the_numbers_of_a_classifier_are_those_of_its_own_predictions(engine, output):
    X = planted.rows(600, 0)
    y = np.where(X.x0 > 0.4, 1 + (X.x1 > 0.3), 0)
    model = RandomForestClassifier(9, max_features=None, random_state=0).fit(X, y)
    X = planted.rows(200, 1)
    found = sw.Analysis(model, X, engine=engine).cliffs(output=output)
    assert [cliff.feature for cliff in found.lines] == ["x0", "x1"]
    for cliff in found.lines:
        ends = [cliff.start, cliff.end]
        swept = oracle.curves(model.predict_proba, X, cliff.feature, ends)
        changes = np.array([oracle.change(*c) for c in swept[..., slice(output, None)]])
        decisions = oracle.curves(model.predict, X, cliff.feature, ends)
        assert cliff.jump == pytest.approx(changes.mean())
        assert cliff.share == pytest.approx(np.mean(changes >= changes.mean() / 2))
        assert cliff.flips == pytest.approx(np.mean(decisions[:, 0] != decisions[:, 1]))


def test_every_ordered_kind_has_cliffs_and_flags_and_categories_have_none():
    X, day = planted.messy(), pd.Timestamp("2021-03-01", tz="CET")

    def model(x):
        steps = [x.income > 41_200, x.tiny > 4e-11, x.age >= 65, x.visits.fillna(0) > 100]
        steps += [x.hour >= 7, x.grade >= "f", x.joined >= day, x.member, x.town == "S"]
        return sum(np.asarray(step, float) for step in steps)

    result = sw.Analysis(model, X).cliffs()
    found = {cliff.feature: cliff for cliff in result.lines}
    assert len(result.to_frame()) == 7 and set(found) == set(X) - {"member", "town"}
    assert all(cliff.jump == 1 and cliff.share == 1 for cliff in found.values())
    exact = {"age": (64, 65), "visits": (100, 101), "hour": (6, 7), "grade": ("e", "f")}
    assert {name: found[name][1:3] for name in exact} == exact
    assert found["joined"].start < day <= found["joined"].end < day + pd.Timedelta("5min")
    assert found["tiny"].start == pytest.approx(4e-11, rel=1e-5, abs=0)
    assert found["income"].place == "41,200"


@pytest.mark.parametrize(
    ("hit", "rule"),
    [
        (lambda x: x.age < 30, "age ≤ 29"),
        (lambda x: x.town == "S", "town = S"),
        (lambda x: x.town.isin(["S", "W"]), "town in (S, W)"),
        (lambda x: x.town.isna(), "town = (missing)"),
        (lambda x: x.member, "member = True"),
        (lambda x: x.visits.isna(), "visits is missing"),
        (lambda x: x.grade > "c", "grade > c"),
        (lambda x: (x.hour > 5) & (x.hour < 12), "hour ≤ 11 and hour > 5"),
        (lambda x: (x.hour > 17) | (x.town == "N"), "hour > 17 or town = N"),
        (lambda x: np.sin(x.visits.fillna(0) * 977.0 + x.age * 31.0) > 0, ""),
    ],
)
def test_rules_name_the_rows_in_the_users_terms_or_are_withheld(hit, rule):
    analysis = sw.Analysis(
        lambda x: (x.income > 5e4) * np.asarray(hit(x), float), planted.messy(1500)
    )
    [cliff] = analysis.cliffs("income", min_jump=0.05).lines
    assert sorted(re.split(" (and|or) ", cliff.rule)) == sorted(re.split(" (and|or) ", rule))


def test_a_cliff_that_only_impossible_rows_cross_has_little_support():
    X = planted.rows(2000, 0).assign(x1=lambda x: x.x0 + 0.02 * x.x1)
    found = sw.Analysis(lambda x: 1.0 * (x.x0 > 0.5) + (x.x2 > 0.5), X).cliffs().to_frame()
    support = found.set_index("feature").support
    assert support["x0"] < 0.15 and support["x2"] == 1


def test_sparse_cliffs_come_last_and_few_unless_their_feature_is_named():
    X = planted.rows(1000, 0)
    X.loc[0, "x0"] = 100
    analysis = sw.Analysis(lambda x: 9 * (x.x0 // 20) + (x.x1 > 0.5), X)
    found = analysis.cliffs(min_jump=0.5)
    assert [(c.feature, c.sparse) for c in found.lines] == [("x1", False), ("x0", True)]
    assert found.summary.startswith("6 cliffs, 5 of them where data are sparse; the list has 2.")
    assert len(analysis.cliffs("x0").lines) == 5
    assert len(analysis.cliffs("x0", top=2).lines) == 2
    assert analysis.cliffs(min_jump=9.5).lines == ()


@pytest.mark.parametrize("form", ["function", "forest"])
@pytest.mark.parametrize("outlier", [150, 1e4, -1e9])
@pytest.mark.parametrize("places", [(), (0.3, 0.7)])
def test_an_outlier_neither_makes_a_cliff_of_a_slope_nor_hides_real_ones(form, outlier, places):
    def model(x):
        return x.x0.clip(0, 1) + x.x1 + sum(1.0 * (x.x0 > place) for place in places)

    X = planted.rows(500, 0)
    X.loc[0, "x0"] = outlier
    found = sw.Analysis(model if form == "function" else planted.forest_of(model, 0), X).cliffs()
    assert [cliff.feature for cliff in found.lines] == ["x0"] * len(places)
    ends = sorted(cliff[1:3] for cliff in found.lines)
    np.testing.assert_allclose(np.ravel(ends), np.repeat(places, 2), atol=0.015)


def test_both_walls_of_a_narrow_notch_are_cliffs():
    X = planted.rows(300, 0)
    found = sw.Analysis(lambda x: x.x1 - x.x0.between(0.505, 0.545), X).cliffs()
    assert sorted(cliff.start for cliff in found.lines) == pytest.approx([0.505, 0.545], abs=1e-5)


@pytest.mark.parametrize("zone", [None, "CET", "America/Havana"])
def test_a_column_of_whole_days_has_its_cliff_between_two_days(zone):
    days = pd.date_range("2022-01-01", periods=400).tz_localize(
        zone, ambiguous=False, nonexistent="shift_forward"
    )
    analysis = sw.Analysis(lambda x: 1.0 * (x.day >= days[59]), pd.DataFrame({"day": days}))
    [cliff] = analysis.cliffs().lines
    assert (cliff.start, cliff.end, cliff.place) == (days[58], days[59], "2022-02-28 to 2022-03-01")


def test_the_slope_around_a_step_does_not_count_towards_min_jump():
    X = pd.DataFrame({"age": np.arange(18, 80)})
    analysis = sw.Analysis(lambda x: 0.1 * x.age + (x.age >= 65), X)
    assert [cliff.jump for cliff in analysis.cliffs(min_jump=0.95).lines] == [pytest.approx(1.1)]
    assert analysis.cliffs(min_jump=1.05).lines == ()


@pytest.mark.parametrize("seed", range(8))
def test_a_forest_on_500_rows_has_at_most_one_cliff_unless_one_is_planted(seed):
    X = planted.rows(500, seed + 100)
    y = planted.smooth(X) + np.random.default_rng(seed).normal(0, 0.05, len(X))

    def fitted(response):
        forest = RandomForestRegressor(20, min_samples_leaf=3, max_features=0.7, random_state=seed)
        return sw.Analysis(forest.fit(X, response), planted.rows(300, seed), reference=X)

    analysis = fitted(y)
    found, named = analysis.cliffs(), analysis.cliffs(analysis.features)
    assert found.n_found <= 1 and found.n_found + len(found.marginal) == named.n_found
    assert ("Left out" in found.summary) == (named.n_found > 1)
    assert fitted(y + 0.5 * (X.x2 > 0.6)).cliffs().lines[0].feature == "x2"


def test_one_wild_prediction_does_not_hide_a_cliff():
    X = planted.rows(1000, 0)
    X.loc[0, "region"] = 3

    def model(x):
        return x.x0 + 0.5 * (x.x1 > 0.5) + 1000.0 * (x.region == 3)

    [cliff] = sw.Analysis(model, X).cliffs().lines
    assert (cliff.feature, cliff.jump) == ("x1", pytest.approx(0.5))


def test_a_search_that_could_find_nothing_does_not_say_that_nothing_jumps():
    analysis = sw.Analysis(lambda x: 1.0 * (x.region == 1) + (x.x0 > 0.5), planted.rows(100, 0))
    assert "sought: a flag, a category" in analysis.cliffs("region").summary
    assert "at least 3 steps" in analysis.cliffs(rho=2).summary
    assert "on average over the rows" in analysis.cliffs("x1").summary


@pytest.mark.parametrize("first", ["sensitivity", "ranking", "cliffs"])
def test_a_model_is_swept_once_for_its_diagram_ranking_and_cliffs(first):
    predicted, X = [], planted.rows(200, 0)

    def model(x):
        predicted.append(len(x))
        return planted.smooth(x) + (x.x0 > 0.5)

    analysis = sw.Analysis(model, X)
    getattr(analysis, first)("x0")
    predicted.clear()
    diagram, ranking = analysis.sensitivity("x0"), analysis.ranking("x0")
    [cliff] = analysis.cliffs("x0").lines
    assert sum(predicted) < 200 * 101
    steps = np.abs(np.diff(oracle.curves(model, X, "x0", diagram.grid), axis=1)).mean(axis=0)
    np.testing.assert_allclose(diagram.values, steps.ravel())
    assert (ranking.total[0], cliff.jump) == pytest.approx((steps.sum(), 1), abs=1e-4)
