"""Rows as real streams bring them: with gaps, surprises and faults."""

import pickle

import numpy as np
import pandas as pd
import pytest
from river import linear_model, preprocessing, stats, tree
from sklearn.linear_model import SGDRegressor

import sens_widgets as sw
from sens_widgets import RowError
from tests.stream.streams import linear, normal, pairs, values

METHODS = ["pfi", "sage"]


def same_history(one, other):
    for removal in one.removals:
        pd.testing.assert_frame_equal(one.history(removal), other.history(removal), rtol=0, atol=0)


def with_gaps(rows, spelling):
    for place, (x, y) in enumerate(rows):
        x = dict(x)
        if place % 5 == 3:
            x["b"] = spelling
            if spelling is ...:
                del x["b"]
        yield x, y


@pytest.mark.parametrize("method", METHODS)
def test_every_spelling_of_a_missing_value_gives_the_same_numbers(method):
    X = normal(450)

    def run(spelling):
        model = preprocessing.StandardScaler() | linear_model.LinearRegression()
        stream = sw.StreamAnalysis(model, method=method, removal="both")
        return stream.run(with_gaps(pairs(X, linear(X)), spelling))

    absent = run(...)
    assert absent.importance().features == ("a", "b", "c")
    for spelling in (None, np.nan, pd.NA):
        same_history(absent, run(spelling))


def test_a_missing_value_is_lent_like_any_other():
    X = normal(4000)
    X.loc[X.index % 2 == 1, "b"] = np.nan
    is_missing = lambda X: X["b"].isna() * 1.0  # noqa: E731
    stream = sw.StreamAnalysis(is_missing).run((X, is_missing(X)))
    np.testing.assert_allclose(values(stream), [0, 0.5, 0], atol=0.04)


@pytest.mark.parametrize("grouped", [False, True])
def test_an_imputer_gets_none_for_a_missing_value_even_in_the_first_row(grouped):
    def model():
        imputer = preprocessing.StatImputer(("b", 0.5))
        return (imputer * "g" if grouped else imputer) | linear_model.LinearRegression()

    X = normal(100).assign(g=1.0)
    y = linear(X)
    X.loc[X.index % 4 == 0, "b"] = np.nan
    stream, alone = sw.StreamAnalysis(model()).run((X, y)), model()
    for x, response in pairs(X.fillna(0.5), y):
        alone.learn_one(x, response)
    assert stream.model["LinearRegression"].weights == pytest.approx(
        alone["LinearRegression"].weights
    )
    swept = stream.snapshot().sweep("a", grid=[0.0, 1.0]).predictions[0, 0, 0]
    assert swept == pytest.approx(alone.predict_one(dict(X.iloc[0], a=0.0, b=None)))


def test_a_running_imputer_learns_as_it_would_alone():
    X = normal(60)
    rows = list(with_gaps(pairs(X, linear(X)), np.nan))
    model = preprocessing.StatImputer(("b", stats.Mean())) | linear_model.LinearRegression()
    sw.StreamAnalysis(model).run(rows)
    known = X["b"][X.index % 5 != 3]
    assert model["StatImputer"].stats["b"].get() == pytest.approx(known.mean())


def test_a_new_category_is_explained_like_the_old_ones():
    generator = np.random.default_rng(0)
    regions = [*generator.choice(["N", "S"], 500), *generator.choice(["N", "S", "W"], 2500)]
    X = pd.DataFrame({"region": regions, "a": generator.normal(size=3000)})
    in_the_west = lambda X: (X["region"] == "W") * 1.0  # noqa: E731
    stream = sw.StreamAnalysis(in_the_west, removal="both", alpha=0.002)
    stream.run(pairs(X, in_the_west(X)))
    for removal in stream.removals:
        assert not stream.history(removal).loc[:500, "region"].any()
        assert values(stream, removal)["region"] == pytest.approx(2 * 1 / 3 * 2 / 3, abs=0.05)


def test_an_identifier_with_endless_levels_is_only_an_ignored_feature():
    X = normal(700).assign(id=[f"row {place}" for place in range(700)])
    stream = sw.StreamAnalysis(linear, removal="both").run((X, linear(X)))
    assert values(stream, "observational")["id"] == 0 < values(stream, "observational")["a"]


@pytest.mark.parametrize("method", METHODS)
def test_a_class_that_appears_late_counts_as_if_it_had_been_known(method):
    X = normal(400)
    X.loc[:250, "a"] = X["a"].clip(upper=0.9)
    y = pd.cut(X["a"], [-9, 0, 1, 9], labels=["low", "mid", "high"]).astype(str)

    def chances(x):
        return {"high": 0.8, "mid": 0.2} if float(x["a"]) > 1 else {"low": 0.6, "mid": 0.4}

    def knowing_all(x):
        return {"high": 0.0, "low": 0.0} | chances(x)

    late, known = (sw.StreamAnalysis(f, method=method).run((X, y)) for f in (chances, knowing_all))
    pd.testing.assert_frame_equal(late.history(), known.history())
    assert values(late)["a"] > 0


def test_a_river_classifier_learns_a_new_class():
    X = normal(900)
    y = np.where(X["a"] > 0, "yes", "no").astype(object)
    y[(X.index > 400) & (X["b"] > 0.5)] = "maybe"
    stream = sw.StreamAnalysis(tree.HoeffdingTreeClassifier(), alpha=0.01).run((X, y))
    assert set(stream.model.classes) == {"yes", "no", "maybe"}
    assert values(stream)["b"] > 0.05 > abs(stream.history().loc[400, "b"])


def test_a_feature_that_appears_late_has_had_no_importance_before():
    X = normal(1500)
    rows = [({"a": x["a"]} if at < 300 else x, y) for at, (x, y) in enumerate(pairs(X, X["b"]))]
    stream = sw.StreamAnalysis(linear_model.LinearRegression(), removal="both").run(rows)
    assert not stream.history().loc[:300, "b"].any()
    assert stream.importance("observational").features[0] == "b"


FAULTS = {
    "text in a number": (({"a": "n/a", "b": 1.0, "c": 1.0}, 1.0), "'a' has held numbers"),
    "no response": (({"a": 1.0, "b": 1.0, "c": 1.0}, None), "y is missing"),
    "text as response": (({"a": 1.0, "b": 1.0, "c": 1.0}, "high"), "y must hold numbers"),
    "a list as a cell": (({"a": [1.0], "b": 1.0, "c": 1.0}, 1.0), "'a'"),
    "an infinite cell": (({"a": np.inf, "b": 1.0, "c": 1.0}, 1.0), "(?i)inf"),
    "a huge cell": (({"a": 1e200, "b": 1.0, "c": 1.0}, 1.0), "infinite"),
    "a new key, no response": (({"a": 1.0, "b": 1.0, "c": 1.0, "d": 1.0}, np.nan), "y is missing"),
    "no dict": (([1.0, 1.0, 1.0], 1.0), "must be a dict"),
    "no pair": ({"a": 1.0}, "must be a pair"),
}
MODELS = {
    "function": lambda: linear,
    "river": linear_model.LinearRegression,
    "partial_fit": lambda: SGDRegressor(random_state=0),
}


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(("method", "track"), [("pfi", []), ("sage", ["a"])])
def test_an_unusable_row_raises_with_its_position_and_leaves_no_trace(kind, method, track):
    X = normal(230)
    good = pairs(X, linear(X))
    clean, stream = (
        sw.StreamAnalysis(MODELS[kind](), method=method, removal="both", track=track, rho=2)
        for _ in range(2)
    )
    spoilt, positions = list(good), range(10, 10 + 25 * len(FAULTS), 25)
    for position, (row, _) in zip(positions, FAULTS.values(), strict=True):
        spoilt.insert(position, row)
    rows = iter(spoilt)
    for refused, (position, (_, cause)) in enumerate(zip(positions, FAULTS.values(), strict=True)):
        with pytest.raises(RowError, match=f"Row {position} cannot be used") as raised:
            stream.run(rows)
        raised.match(cause)
        assert (raised.value.position, stream.n_rows) == (position, position - refused)
    same_history(stream.run(rows), clean.run(good))
    for name in track:
        assert stream.sensitivity(name).to_frame().equals(clean.sensitivity(name).to_frame())


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("fault", ["no response", "text as response", "an infinite cell"])
def test_an_unusable_first_row_is_refused_too(kind, fault):
    X = normal(30)
    good = pairs(X, linear(X))
    stream, rows = sw.StreamAnalysis(MODELS[kind]()), iter([FAULTS[fault][0], *good])
    with pytest.raises(RowError, match="Row 0 "):
        stream.run(rows)
    same_history(stream.run(rows), sw.StreamAnalysis(MODELS[kind]()).run(good))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("classifies", [False, True])
def test_rows_from_a_list_and_from_a_generator_give_the_same_numbers_and_errors(method, classifies):
    class Picky(tree.HoeffdingTreeClassifier if classifies else tree.HoeffdingTreeRegressor):
        def learn_one(self, x, y):
            if x["a"] > 2:
                raise RuntimeError("too large")
            super().learn_one(x, y)

    X = normal(450).assign(kind=[f"level {place // 20}" for place in range(450)])
    y = (X["a"] > 0) * (1 + X.index // 300) if classifies else linear(X)
    rows = list(with_gaps(pairs(X, y), None))
    rows[320][0]["late"] = 1.0
    for place, (row, _) in enumerate(FAULTS.values()):
        if row is not FAULTS["an infinite cell"][0] and row is not FAULTS["a huge cell"][0]:
            rows.insert(30 + 40 * place, row)

    def run(source):
        model = Picky(leaf_prediction="mc" if classifies else "mean")
        stream, errors = sw.StreamAnalysis(model, method=method, removal="both", n_draws=2), []
        while True:
            try:
                return stream.run(source), errors
            except RowError as error:
                errors.append(str(error))

    (ahead, errors), (singly, same_errors) = run(iter(rows)), run(row for row in rows)
    assert errors == same_errors
    assert sum("too large" in error for error in errors) == (X["a"] > 2).sum() > 3
    same_history(ahead, singly)


def test_a_generator_that_uses_the_model_finds_it_up_to_date():
    X, model, lags = normal(100), tree.HoeffdingTreeRegressor(), []
    stream = sw.StreamAnalysis(model)

    def rows():
        for place, row in enumerate(pairs(X, linear(X))):
            lags.append(place - model.summary["total_observed_weight"])
            yield row

    stream.run(rows())
    assert lags == [0] * 100


def test_update_names_the_position_and_never_trains():
    X, model = normal(20), linear_model.LinearRegression()
    stream = sw.StreamAnalysis(model)
    for (_, x), y in zip(X.iterrows(), linear(X), strict=True):
        stream.update(x, y)
    with pytest.raises(RowError, match="Row 20 "):
        stream.update(X.iloc[0], np.nan)
    assert (stream.n_rows, stream.n_explained, model.weights) == (20, 19, {})


def test_rows_are_copied_so_a_source_may_reuse_its_dict():
    X = normal(50)
    rows = pairs(X, linear(X))

    def reusing():
        shared = {}
        for x, y in rows:
            shared.update(x)
            yield shared, y

    same_history(sw.StreamAnalysis(linear).run(reusing()), sw.StreamAnalysis(linear).run(rows))


def test_after_ctrl_c_the_same_rows_go_on_with_none_lost():
    X, calls = normal(300), []

    def interrupted(X):
        calls.append(len(X))
        if len(X) > 100 and "stopped" not in calls:
            calls.append("stopped")
            raise KeyboardInterrupt
        return linear(X)

    stream, rows = sw.StreamAnalysis(interrupted, removal="both"), iter(pairs(X, linear(X)))
    with pytest.raises(KeyboardInterrupt):
        stream.run(rows)
    same_history(stream.run(rows), sw.StreamAnalysis(linear, removal="both").run((X, linear(X))))


def test_a_pickled_stream_goes_on_as_the_original_does():
    rows = list(sw.datasets.agrawal_stream(1000))
    stream = sw.StreamAnalysis(tree.HoeffdingTreeClassifier(), removal="both").run(rows[:700])
    restored = pickle.loads(pickle.dumps(stream))
    same_history(restored.run(rows[700:]), stream.run(rows[700:]))


def test_the_state_and_the_history_stop_growing():
    X = normal(40_000)
    X["b"] += 3 * X["a"] * (X.index // 4000 % 2)
    stream, sizes = sw.StreamAnalysis(linear, removal="both"), []
    for part in (X[:16_000], X[16_000:]):
        sizes.append(len(pickle.dumps(stream.run((part, linear(part))))))
    assert sizes[1] < 1.5 * sizes[0]
    assert 500 <= len(stream.history()) <= 1001
    assert stream.history().index[-1] == 40_000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "shap"}, "method must be"),
        ({"removal": "marginal"}, "removal must be"),
        ({"loss": "hinge"}, "loss must be"),
        ({"alpha": 0}, "alpha"),
        ({"alpha": 2}, "alpha"),
        ({"n_draws": 0}, "n_draws"),
        ({"reservoir_size": 0.5}, "reservoir_size"),
        ({"routing": "nearest"}, "routing must be"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        sw.StreamAnalysis(linear, **options)


def test_questions_that_come_too_early_or_name_the_unknown_say_so():
    X, stream = normal(10), sw.StreamAnalysis(linear)
    with pytest.raises(ValueError, match="No row has been explained"):
        stream.importance()
    with pytest.raises(TypeError, match=r"iterable of \(x, y\)"):
        stream.run(X)
    with pytest.raises(ValueError, match="10 rows, but y has 3"):
        stream.run((X, [1, 2, 3]))
    with pytest.raises(ValueError, match="removal must be"):
        stream.run((X, linear(X))).importance("observational")
    with pytest.raises(ValueError, match="track names 'aa'"):
        sw.StreamAnalysis(linear, track=["aa"]).run((X, linear(X)))
