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
    slack = 2e-4 if form == "function" else 0.015
    for feature, where in (("x0", place), ("x2", 1 - place)):
        cliff = by_feature[feature]
        assert where - slack <= cliff.start < cliff.end <= where + slack
        assert cliff.support == 1 and not cliff.sparse and np.isnan(cliff.flips)
        ends = oracle.curves(getattr(fitted, "predict", model), X, feature, cliff[1:3])
        changes = np.abs(ends[:, 1] - ends[:, 0])
        assert cliff.jump == pytest.approx(changes.mean())
        assert cliff.share == np.mean(changes >= changes.mean() / 2)
    assert by_feature["x2"].rule == ""
    *first, second = sorted(by_feature["x0"].rule.split(" and "))
    if form == "function" or first:
        assert first == ["region ≠ 1"]
    else:  # the forest has blurred the regions, and the line says so
        assert 0.8 <= by_feature["x0"].hit_inside < 0.9 and by_feature["x0"].hit_outside < 0.05
    assert float(re.fullmatch(r"x1 > (.*)", second)[1]) == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize(
    "shape",
    [
        planted.smooth,
        lambda x: x.x0**3,
        lambda x: np.exp(4 * x.x0),
        lambda x: np.maximum(x.x0 - 0.8, 0),
        lambda x: np.sin(12 * x.x0),
        lambda x: 1 / (1 + np.exp(-25 * (x.x0 - 0.5))),
        lambda x: 0 * x.x0 + 1e6,
    ],
)
def test_a_smooth_function_has_none(shape):
    found = planted.analysis_of(shape, "function", 0).cliffs()
    assert found.lines == () and found.summary.startswith("No cliff")


@pytest.mark.parametrize("within", [0.02, 0.3, {"a": 0.001}])
def test_a_slope_is_no_cliff_however_long_the_tail_or_the_move(within):
    X = pd.DataFrame({"a": np.random.default_rng(0).standard_t(2, 500)})
    assert sw.Analysis(lambda x: x.a, X).cliffs(within=within, min_jump=1e-3).lines == ()


def excess_by_definition(predict, X, feature, move):
    """For each whole number, the mean jump of a move from it, and by how much that stands out."""
    values = np.arange(X[feature].min(), X[feature].max() + 1)
    curves = oracle.curves(predict, X, feature, values).reshape(len(X), -1)
    jumps = np.abs(curves[:, move:] - curves[:, :-move]).mean(axis=0)
    padded, steps = np.pad(jumps, 5 * move), move * np.arange(1, 6)
    usual = [
        max(np.median(padded[5 * move + at + side * steps]) for side in (-1, 1))
        for at in range(len(jumps))
    ]
    return values[:-move], jumps, jumps - usual


@pytest.mark.parametrize("engine", ["tree", "batched"])
@pytest.mark.parametrize("seed", range(5))
def test_the_list_follows_the_definition_on_a_rough_forest(seed, engine):
    rng, move, least = np.random.default_rng(seed), 3, 0.25
    X = pd.DataFrame({"a": rng.integers(0, 100, 150), "b": rng.random(150)})
    y = np.cumsum(rng.standard_t(2, 100) / 8)[X.a] * (1 + X.b)
    model = RandomForestRegressor(3, random_state=seed).fit(X, y)
    found = sw.Analysis(model, X, engine=engine).cliffs(within={"a": move}, min_jump=least, top=99)
    starts, jumps, excess = excess_by_definition(model.predict, X, "a", move)
    spans = [(starts <= c.start) & (c.end <= starts + move) for c in found.lines]
    assert found.lines and all(excess[span].max() >= least for span in spans)
    for at in np.flatnonzero(excess >= least):
        if jumps[at] >= jumps[max(at - 2 * move, 0) : at + 2 * move + 1].max():
            assert any(starts[at] < c.end and c.start < starts[at] + move for c in found.lines)


def test_the_list_depends_neither_on_named_features_nor_on_the_grid():
    X = planted.rows(400, 0)
    y = planted.smooth(X) + np.random.default_rng(0).normal(0, 0.5, len(X))
    forest = RandomForestRegressor(5, random_state=0).fit(X, y)
    every = sw.Analysis(forest, X, y).cliffs(top=1000).to_frame()
    assert every.feature.nunique() > 1
    for feature, own in every.groupby("feature"):
        named = sw.Analysis(forest, X, y).cliffs(feature, top=1000, rho=2, grid="quantile")
        pd.testing.assert_frame_equal(named.to_frame(), own.reset_index(drop=True))


@pytest.mark.parametrize("form", ["function", "forest"])
def test_a_narrow_band_in_a_skewed_column_has_two_cliffs_and_the_largest_comes_first(form):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"amount": rng.lognormal(7, 1.3, 4000), "other": rng.random(4000)})
    X.loc[:80, "amount"] = rng.uniform(9700, 10_000, 81)

    def model(x):
        return 3.0 * (x.amount >= 9700) - 2 * (x.amount > 10_000) + (x.other > 0.5)

    if form == "forest":
        model = RandomForestRegressor(5, random_state=0).fit(X, model(X))
    found = sw.Analysis(model, X[-300:], reference=X).cliffs().to_frame()
    assert found.feature.tolist() == ["amount", "amount", "other"]
    np.testing.assert_allclose(found.start[:2], [9700, 10_000], atol=100)
    np.testing.assert_allclose(found.change, [3, -2, 1], rtol=0.15)


@pytest.mark.parametrize(("width", "fall"), [(0.04, 1), (0.012, 1), (0.012, 0.4)])
def test_a_rise_and_the_fall_just_after_it_are_two_cliffs(width, fall):
    X, end = planted.rows(300, 0), 0.505 + width
    analysis = sw.Analysis(lambda x: x.x1 + (x.x0 > 0.505) - fall * (x.x0 > end), X)
    found = analysis.cliffs().to_frame().sort_values("start")
    np.testing.assert_allclose(found[["start", "change"]], [[0.505, 1], [end, -fall]], atol=2e-4)


def test_a_finer_grid_finds_a_spike_between_the_probes():
    analysis = sw.Analysis(lambda x: x.x1 + x.x0.between(0.3002, 0.3003), planted.rows(100, 0))
    assert analysis.cliffs("x0").lines == ()
    assert len(analysis.cliffs("x0", grid=[0, 0.30025]).lines) == 2


@pytest.mark.parametrize("move", [0.4, 0.7, 2])
def test_a_move_with_no_room_beside_it_tells_a_step_from_a_slope(move):
    analysis = sw.Analysis(lambda x: 3 * x.x0 + 2 * (x.x1 > 0.5), planted.rows(100, 0))
    [cliff] = analysis.cliffs(within={"x0": move, "x1": move}).lines
    assert (cliff.feature, cliff.jump) == ("x1", pytest.approx(2))


def test_a_move_may_be_a_share_of_the_value_and_the_summary_states_it():
    X = pd.DataFrame({"income": np.geomspace(100, 1e6, 300), "other": np.arange(300.0)})
    analysis = sw.Analysis(lambda x: np.log(x.income) + 2 * (x.income > 5000) + x.other // 150, X)
    found = analysis.cliffs(within={"income": "10%"})
    [cliff] = found.lines
    assert (cliff.start, cliff.near) == (5000, X.income.between(4500, 5500).sum())
    assert found.summary.endswith("A small move is income ±10%.")
    both = analysis.cliffs(["income", "other"], within={"income": "10%"}, min_jump=0.5)
    assert [(cliff.feature, cliff.start) for cliff in both.lines] == [
        ("income", 5000),
        ("other", 149),
    ]
    assert both.moves == "income ±10%, and otherwise 2% of each feature's span (other ±5)"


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
    assert day - pd.Timedelta("6h") < found["joined"].start < day == found["joined"].end
    assert found["tiny"].start == pytest.approx(4e-11, rel=1e-3, abs=0)
    assert found["income"].start == 41_200 and found["income"].end <= 41_220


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


def test_sparse_cliffs_come_last():
    analysis = sw.Analysis(lambda x: 9 * (x.x0 > 0.996) + (x.x1 > 0.5), planted.rows(1000, 0))
    found = analysis.cliffs()
    assert [(c.feature, c.sparse) for c in found.lines] == [("x1", False), ("x0", True)]
    summary = analysis.cliffs(top=1).summary
    assert summary.startswith("2 cliffs, 1 of them where data are sparse; the list has 1.")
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
    assert "on average over the rows" in analysis.cliffs("x1").summary


def test_the_search_calls_the_model_on_a_bounded_sample():
    predicted, X = [], planted.rows(50_000, 0)

    def model(x):
        predicted.append(len(x))
        return planted.smooth(x) + (x.x0 > 0.5)

    analysis = sw.Analysis(model, X)
    [cliff] = analysis.cliffs().lines
    assert cliff.jump == pytest.approx(1, abs=1e-3) and sum(predicted) < 25 * len(X)
    assert "a sample of the rows" in analysis.cliffs("x1").summary


def test_no_rule_is_given_where_nearly_every_row_is_hit_or_many_outside_it_are():
    X = planted.rows(2000, 0)
    scattered = np.sin(1e4 * X.x2) > 0
    for hit in (X.x1 > 0.05, (X.region > 0) | scattered):
        rows = X.assign(key=X.index)
        analysis = sw.Analysis(lambda x, hit=hit: (x.x0 > 0.5) * 1.0 * hit.to_numpy()[x.key], rows)
        [cliff] = analysis.cliffs("x0").lines
        assert cliff.share == hit.mean() and cliff.rule == "" and np.isnan(cliff.hit_inside)


def test_weights_equal_repeated_rows():
    rng = np.random.default_rng(0)
    X, weights = planted.rows(400, 0), rng.integers(0, 4, 400)
    X["x1"] = X.x1.round(1)

    def model(x):
        return x.x2 + (x.x0 > 0.5) * (x.x1 > 0.4) * (1 + x.x3)

    y, again = model(X) + rng.normal(0, 0.3, 400), np.arange(400).repeat(weights)
    options = {"reference": X, "threshold": 1.2}
    weighted = sw.Analysis(model, X, y, sample_weight=weights, **options).cliffs("x0")
    repeated = sw.Analysis(model, X.iloc[again], y.iloc[again], **options).cliffs("x0")
    counts_rows = ["near", "near_flips", "observed_low", "observed_high"]
    first, second = (each.to_frame().drop(columns=counts_rows) for each in (weighted, repeated))
    pd.testing.assert_frame_equal(first, second)
    assert len(first) == 1 and weighted.min_jump == pytest.approx(repeated.min_jump)
    [cliff], [other] = weighted.lines, repeated.lines
    assert cliff.near == ((abs(X.x0 - 0.5) < 0.018) & (weights > 0)).sum()
    assert cliff.observed_low < other.observed_low  # a repeated row is no new evidence


def test_on_the_log_scale_a_cliff_is_a_ratio():
    X = planted.rows(300, 0)
    analysis = sw.Analysis(lambda x: np.exp(x.x1) * np.where(x.x0 > 0.5, 1, 2), X, scale="log")
    found = analysis.cliffs()
    assert [(c.jump, c.change) for c in found.lines] == [pytest.approx((np.log(2), -np.log(2)))]
    assert "the prediction falls by a factor of 2," in found.summary
