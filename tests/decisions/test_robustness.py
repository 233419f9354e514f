import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import brier_score_loss
from sklearn.neural_network import MLPClassifier

import sens_widgets as sw
from sens_widgets.methods.robustness.trees import search
from sens_widgets.sweep.progress import watching
from tests.answers import planted
from tests.decisions import worlds

TREES = [kind for kind in worlds.MODELS if kind != "logistic"]


def whole_world(kind, seed, n_classes):
    """Whole numbers only, so that a box can be listed in full."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 25, (400, 4)), columns=list("abcd"))
    score = np.sin(X.a / 3) * X.b / 12 + (X.c - X.d) / 15 + rng.normal(0, 0.6, len(X))
    y = np.digitize(score, np.quantile(score, np.arange(1, n_classes) / n_classes))
    return worlds.MODELS[kind](seed).fit(X, y), X


def enumerated(model, X, reach):
    """(rows, points, classes): the probabilities at every point of each row's box."""
    steps = np.indices([2 * reach + 1] * X.shape[1]).reshape(X.shape[1], -1).T - reach
    points = np.clip(X.to_numpy()[:, None] + steps, 0, 24).reshape(-1, X.shape[1])
    return model.predict_proba(pd.DataFrame(points, columns=X.columns)).reshape(
        len(X), len(steps), -1
    )


def assert_proven_or_tied(found, flips, kind):
    """Eight trees with leaves such as 1/3 often tie, and then only rounding decides."""
    assert found.exact.mean() >= (0.9 if kind == "forest" else 1)
    assert_array_equal(found.can_flip[found.exact], flips[found.exact])
    assert not found.can_flip[~found.exact].any()


def test_ties_between_whole_votes_are_proven():
    _, X = whole_world("logistic", 0, 2)
    model = RandomForestClassifier(4, random_state=0).fit(X, (X.a + X.b) % 7 > 2)
    found = sw.Analysis(model, X[:60], reference=X).robustness(within=dict.fromkeys(X, 1))
    assert found.exact.all() and (found.highest[found.proven_safe] == 0.5).any()
    assert_array_equal(found.can_flip, np.ptp(enumerated(model, X[:60], 1).argmax(axis=2), axis=1))


@pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (1, 2), (2, 3), (3, 4)])
@pytest.mark.parametrize("kind", TREES)
def test_worst_cases_equal_full_enumeration(kind, seed, n_classes):
    model, reference = whole_world(kind, seed, n_classes)
    X, every = reference[:40], np.arange(40)
    found = sw.Analysis(model, X, reference=reference).robustness(
        within=dict.fromkeys(X, 2), n_draws=3
    )
    boxes, own = enumerated(model, X, 2), model.predict(X)
    shown = own if n_classes > 2 else np.ones(len(X), int)
    assert_proven_or_tied(found, (boxes.argmax(axis=2) != own[:, None]).any(axis=1), kind)
    assert_allclose(found.lowest, boxes[every, :, shown].min(axis=1), atol=1e-6)
    assert_allclose(found.highest, boxes[every, :, shown].max(axis=1), atol=1e-6)
    assert_array_equal(model.predict(found.at_worst) != own, found.can_flip)
    assert 0 < found.can_flip.sum() < len(X)
    for frame, value in [(found.at_lowest, found.lowest), (found.at_highest, found.highest)]:
        assert_allclose(model.predict_proba(frame)[every, shown], value, atol=1e-6)
        assert (frame - X).abs().to_numpy().max() <= 2 and frame.dtypes.equals(X.dtypes)


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm"])
def test_worst_cases_follow_splits_on_gaps_and_categories(kind):
    rng, (_, X) = np.random.default_rng(0), whole_world("logistic", 0, 2)
    X["c"], X["d"] = (X.c % 4).astype("category"), X.d.where(X.d % 3 > 0)
    y = np.sin(X.a / 2) * X.c.isin([0, 2]) + np.cos(X.b) * X.d.isna() > rng.normal(0, 0.3, len(X))
    model = worlds.MODELS[kind](0)
    if kind == "xgboost":
        model.set_params(enable_categorical=True)
    found = sw.Analysis(model.fit(X, y), X[:40], reference=X).robustness(within={"a": 2, "b": 2})
    steps = np.tile(np.indices([5, 5]).reshape(2, -1).T - 2, (40, 1))
    moved = X[:40].loc[np.arange(40).repeat(25)]
    moved[["a", "b"]] = (moved[["a", "b"]] + steps).clip(0, 24)
    boxes = model.predict_proba(moved)[:, 1].reshape(40, 25)
    assert found.exact.all()
    assert_allclose([found.lowest, found.highest], [boxes.min(1), boxes.max(1)], atol=1e-6)


@pytest.mark.parametrize("kind", ["forest", "lightgbm"])
@pytest.mark.parametrize("threshold", [None, {2: 0.3}])
def test_flips_follow_the_decision_whichever_output_is_shown(kind, threshold):
    model, reference = whole_world(kind, 5, 3)
    X = reference[:40]
    analysis = sw.Analysis(model, X, reference=reference, threshold=threshold)
    found, boxes = (
        analysis.robustness(within=dict.fromkeys(X, 1), output=0),
        enumerated(model, X, 1),
    )
    decisions = boxes.argmax(axis=2) if threshold is None else boxes[..., 2] >= 0.3
    assert_proven_or_tied(found, np.ptp(decisions.astype(int), axis=1) > 0, kind)
    assert_allclose(found.highest, boxes[..., 0].max(axis=1))


@pytest.mark.parametrize("seed", range(3))
def test_real_numbers_are_exact_to_the_last_float(seed):
    """The box's ends and its own value stand on a threshold as often as not."""
    rng = np.random.default_rng(seed)
    reference = pd.DataFrame(rng.integers(0, 30, (300, 2)) / 10, columns=["a", "b"])
    forest = RandomForestRegressor(5, random_state=seed).fit(reference, rng.normal(size=300))
    X, trees = reference[:30], [tree.tree_ for tree in forest.estimators_]
    found = sw.Analysis(forest, X, reference=reference).robustness(within={"a": 0.15, "b": 0.05})
    for at in range(len(X)):
        choices = {}
        for place, (name, amount) in enumerate(found.budgets.items()):
            cuts = np.float32(np.concatenate([t.threshold[t.feature == place] for t in trees]))
            tried = np.concatenate([cuts, np.nextafter(cuts, 9), np.nextafter(cuts, -9), [0, 9]])
            own = X[name].iloc[at]
            choices[name] = np.unique(tried.clip(max(own - amount, 0), min(own + amount, 2.9)))
        swept = forest.predict(worlds.every_combination(X.iloc[[at]], choices))
        assert_allclose([found.lowest[at], found.highest[at]], [swept.min(), swept.max()])
    assert_allclose(forest.predict(found.at_lowest), found.lowest)


@pytest.mark.parametrize("kind", worlds.MODELS)
def test_both_engines_get_the_same_draws_and_only_one_proves(kind):
    model, reference = worlds.fitted(kind, 0)
    X, y = (each[:80] for each in worlds.loans(1))
    read, called = (
        sw.Analysis(model, X, y, reference=reference, threshold=0.4, engine=engine).robustness(
            within=0.04
        )
        for engine in ("auto", "batched")
    )
    assert_array_equal(read.flip_rate, called.flip_rate)
    assert_allclose(read.noisy_losses, called.noisy_losses, atol=1e-6)
    assert read.loss.own == pytest.approx(brier_score_loss(y, model.predict_proba(X)[:, 1]))
    assert read.exact.all() and not called.exact.any() and "proven safe" not in called.summary
    assert (read.lowest <= called.lowest + 1e-6).all() and (called.can_flip <= read.can_flip).all()
    assert (called.highest - called.lowest).sum() > 0.9 * (read.highest - read.lowest).sum()
    for found in (read, called):
        assert found.can_flip[found.flip_rate > 0].all() and found.flip_rate.any()
        assert_allclose(model.predict_proba(found.at_highest)[:, 1], found.highest, atol=1e-6)
        flipped = (model.predict_proba(found.at_worst)[:, 1] >= 0.4) != (found.prediction >= 0.4)
        assert_array_equal(flipped, found.can_flip)


@pytest.mark.parametrize("kind", worlds.MODELS)
def test_every_printed_move_replays(kind):
    model, X = worlds.fitted(kind, 2)
    table = sw.Analysis(model, X, threshold=0.3).robustness(within=0.02).table()
    assert len(table.rows) == 20
    for (row, flips, _, before, after, _), move in zip(table.rows, table.remarks, strict=True):
        cells = dict(re.findall(r"(\w+) (?:up|down) to ([\d,.]+)", move))
        own, moved = (
            model.predict_proba(worlds.typed_in(X, int(row), **c))[0, 1] for c in ({}, cells)
        )
        assert worlds.reads_as(own, before) and worlds.reads_as(moved, after)
        assert bool(flips) == ((own >= 0.3) != (moved >= 0.3))
        assert max(len(text.replace(",", "").strip("0.")) for text in cells.values()) <= 9


def test_noise_is_uniform_and_independent():
    X = pd.DataFrame(np.random.default_rng(0).uniform(4.2, 5, (60, 2)), columns=["a", "b"])
    X["n"], reference = (
        10,
        pd.DataFrame({"a": np.linspace(0, 9, 20), "b": np.linspace(0, 9, 20), "n": range(20)}),
    )
    analysis = sw.Analysis(
        lambda x: 1.0 * ((x.a > 5) & (x.b > 5) & (x.n > 11)),
        X,
        np.zeros(60),
        reference=reference,
        threshold=0.5,
    )
    found = analysis.robustness(within={"a": 1, "b": 1, "n": 2}, n_draws=4000)
    expected = (X.a - 4) / 2 * (X.b - 4) / 2 / 5
    assert_allclose(found.flip_rate, expected, atol=0.012)
    assert found.mean_flip_rate == pytest.approx(expected.mean(), abs=0.002)
    assert found.loss == ("squared error", 0, pytest.approx(found.mean_flip_rate))


def test_draws_do_not_depend_on_the_order_of_rows_or_columns():
    _, X = worlds.fitted("logistic", 0)
    first, second = (
        sw.Analysis(lambda x: x.rate + x.share / 5, rows, threshold=0.2).robustness(within=0.05)
        for rows in (X, X.iloc[::-1, ::-1])
    )
    assert first.flip_rate.any()
    assert_array_equal(first.flip_rate, second.flip_rate[::-1])


@pytest.mark.parametrize("kind", ["forest", "logistic"])
def test_weights_count_as_repeated_rows(kind):
    (model, X), y = worlds.fitted(kind, 1), worlds.loans(1)[1]
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    copies = np.arange(len(X)).repeat(weights)
    weighted = sw.Analysis(model, X, y, reference=X, sample_weight=weights).robustness()
    repeated = sw.Analysis(model, X.iloc[copies].reset_index(drop=True), y[copies], reference=X)
    repeated = repeated.robustness(within=dict(weighted.budgets))
    for name in ("mean_flip_rate", "can_flip_share", "safe_share"):
        assert getattr(weighted, name) == pytest.approx(getattr(repeated, name))
    assert weighted.loss.noisy == pytest.approx(repeated.loss.noisy)
    assert_allclose(weighted.reliance, repeated.reliance)
    assert weights[weighted.positions].all()


def test_reliance_is_what_a_feature_adds_to_the_worst_move():
    X = planted.rows(300, 0).iloc[:, :3]
    reference = pd.concat([X - 1, X + 1])
    found = sw.Analysis(lambda x: 3 * x.x0 - x.x1, X, reference=reference)
    found = found.robustness(within=dict.fromkeys(X, 0.01))
    assert found.reliance.to_dict() == pytest.approx({"x0": 0.75, "x1": 0.25, "x2": 0})
    assert found.at_highest.x2.equals(X.x2) and "rely most on x0" in found.summary
    forest = RandomForestRegressor(5, max_depth=6, random_state=0).fit(X, 3 * X.x0 - X.x1)
    found = sw.Analysis(forest, X).robustness(within=0.05)
    worst, own = found.at_worst, forest.predict(X)
    change = forest.predict(worst) - own
    for name in X:
        without = forest.predict(worst.assign(**{name: X[name]})) - own
        lost = (np.sign(change) * (change - without)).sum() / np.abs(change).sum()
        assert found.reliance[name] == pytest.approx(lost)


@pytest.mark.parametrize(
    ("kind", "n_classes", "threshold"),
    [
        ("lightgbm", 2, None),
        ("forest", 2, {0: 0.85}),
        ("xgboost", 3, {1: 0.6}),
        ("lightgbm", 3, None),
    ],
)
def test_a_stopped_search_keeps_what_it_found_and_claims_no_more(
    kind, n_classes, threshold, monkeypatch
):
    model, X = whole_world(kind, 0, n_classes)

    def searched(**visits):
        for name, count in visits.items():
            monkeypatch.setattr(search, name, count)
        analysis = sw.Analysis(model, X, threshold=threshold)
        return analysis.robustness(within=dict.fromkeys(X, 3), n_draws=2)

    full, second_try = searched(), searched(QUICK_VISITS=1, _FEWEST_TREES=1, _HOPEFUL_NODES=1000)
    pd.testing.assert_frame_equal(second_try.to_frame(), full.to_frame())
    assert_allclose(second_try.reliance[X.columns], full.reliance[X.columns])
    cut = searched(FEWEST_VISITS=1, MOST_VISITS=1)
    assert full.exact.mean() > 0.97 and cut.exact.mean() < 0.5
    assert not (cut.proven_safe & full.can_flip).any() and (cut.proven_safe & ~cut.exact).any()
    assert_allclose(cut.lowest[cut.exact], full.lowest[cut.exact])
    assert (cut.highest - cut.lowest).sum() > 0.9 * (full.highest - full.lowest).sum()
    at_lowest = model.predict_proba(cut.at_lowest)
    assert np.abs(at_lowest - cut.lowest[:, None]).min(axis=1).max() < 1e-6
    assert "at least" in cut.summary and "none is ruled out" in cut.summary


def test_a_tie_within_the_models_rounding_is_not_called_safe():
    model, X = worlds.fitted("xgboost", 0)
    edge = sw.Analysis(model, X).robustness().highest[0]
    for cutoff in (edge + 1e-10, edge + 1e-7):
        found = sw.Analysis(model, X, threshold=cutoff).robustness()
        reached = float(model.predict_proba(found.at_highest)[0, 1]) >= cutoff
        assert found.can_flip[0] == reached and not found.proven_safe[0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_ascent_finds_the_flips_among_several_classes():
    _, reference = whole_world("logistic", 0, 3)
    y = (reference.a + reference.b) // 10 % 3
    model, X = MLPClassifier((12,), max_iter=60, random_state=0).fit(reference, y), reference[:60]
    found = sw.Analysis(model, X, reference=reference).robustness(
        within=dict.fromkeys(X, 2), n_draws=1
    )
    flips = np.ptp(enumerated(model, X, 2).argmax(axis=2), axis=1) > 0
    assert (found.can_flip <= flips).all() and found.can_flip.sum() >= 0.95 * flips.sum() > 5
    assert_array_equal(model.predict(found.at_worst) != model.predict(X), found.can_flip)


def test_cells_that_cannot_move_stay_as_they_are():
    X = planted.messy()
    X.iloc[3, X.columns.get_loc("age")] = 9999
    found = sw.Analysis(
        lambda x: x.income.fillna(0) / 1e3 + x.age + x.visits.fillna(0), X
    ).robustness()
    moved = found.at_highest
    assert moved.dtypes.equals(X.dtypes) and moved.isna().equals(X.isna())
    assert moved[["member", "town", "grade", "joined"]].equals(
        X[["member", "town", "grade", "joined"]]
    )
    assert (
        moved.age.iloc[3] == 9999
        and (moved.age.iloc[4:] == (X.age.iloc[4:] + 1).clip(upper=79)).all()
    )
    assert found.to_frame().index.equals(X.index) and not found.proven_safe.any()


def test_dummies_come_back_as_the_model_takes_them():
    X, y = worlds.loans(0)
    X = pd.get_dummies(X.assign(port=np.array(list("CQS"))[X.age % 3]))
    model = worlds.MODELS["forest"](0).fit(X, y)
    found = sw.Analysis(model, X).robustness()
    assert_allclose(model.predict_proba(found.at_lowest)[:, 1], found.lowest)


def test_a_table_without_a_small_move_says_so():
    X = pd.DataFrame({"town": list("abab"), "flag": [0, 1, 1, 0]})
    found = sw.Analysis(lambda x: x.flag * 1.0, X, threshold=0.5).robustness()
    assert "No feature can move" in found.summary and found.at_lowest.equals(X)
    assert not found.proven_safe.any()


def test_blocks_report_progress_and_can_be_cancelled():
    model, X = worlds.fitted("forest", 0)
    analysis, seen = sw.Analysis(model, X, n_jobs=2), []
    alone = sw.Analysis(model, X, n_jobs=1).robustness(within=0.1)
    analysis.robustness()

    def interrupt(done, total):
        seen.append(total)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), watching(interrupt):
        analysis.robustness(within=0.1)
    assert seen[0] > 2 and analysis.robustness(within=0.1).to_frame().equals(alone.to_frame())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n_draws": 0}, "n_draws must be"),
        ({"within": {"rate": "a lot"}}, r"within\['rate'\]"),
        ({"output": 7}, "output must be"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        sw.Analysis(*worlds.fitted("logistic", 0)).robustness(**arguments)


def test_a_smooth_models_move_is_printed_without_noise_digits():
    X = pd.DataFrame({"a": [6.9, 5.5, 8.5], "b": [2.3, 1.5, 3.5]})
    found = sw.Analysis(lambda x: x.a + x.b, X, threshold=9.25)
    found = found.robustness(within={"a": 0.059, "b": 0.035})
    assert found.lines[0].move == "a up to 6.959; b up to 2.335"


@pytest.mark.parametrize("n_classes", [2, 3])
def test_another_cutoff_does_not_repeat_the_search(n_classes, monkeypatch):
    model, X = whole_world("lightgbm", 0, n_classes)
    asked, shared = {"within": dict.fromkeys(X, 2), "n_draws": 5}, sw.Analysis(model, X[:60])
    cutoffs = [None, {0: 0.3}, {1: 0.6}, {1: 0.2}]
    *expected, last = (sw.Analysis(model, X[:60], threshold=t).robustness(**asked) for t in cutoffs)
    for cutoff, alone in zip(cutoffs, expected, strict=False):
        assert shared.with_threshold(cutoff).robustness(**asked).summary == alone.summary
    monkeypatch.delattr(search, "search_rows")
    found = shared.with_threshold(cutoffs[-1]).robustness(**asked)
    assert found.to_frame().equals(last.to_frame()) and found.summary == last.summary


def test_a_search_that_finds_no_flip_claims_neither_a_flip_nor_a_proof():
    X = pd.DataFrame({"x": [0.0, 0.1, 0.2, 0.8, 0.9, 1.0]})
    summary = sw.Analysis(lambda rows: rows["x"], X, threshold=0.5).robustness().summary
    assert summary.startswith("No small move was found to flip a decision at a cut-off of 0.5.")
    assert "For 100% (6 rows) a flip is not ruled out" in summary and "proven" not in summary
