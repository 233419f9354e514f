import re
from html import escape

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

import sens_widgets as sw

EXAMPLE = """
threshold = 0.08
within = { income = "10%", utilisation = 3 }
monotone = { income = "down" }
max_flip_rate = 0.2
max_can_flip = 0.5
max_jump = 0.2
max_missing_flips = 0.5
max_changed_decisions = 0.1
max_flip_rate_increase = 0.005
max_loss_increase = 0.0
"""


def loans(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"income": rng.lognormal(10.7, 0.5, n_rows), "utilisation": rng.uniform(0, 100, n_rows)}
    )
    odds = np.exp(-4 + 0.03 * X.utilisation) * 45_000 / X.income
    return X, rng.random(n_rows) < odds / (1 + odds)


def booster(**settings):
    settings = {"max_iter": 20, "max_depth": 2, "min_samples_leaf": 100} | settings
    model = HistGradientBoostingClassifier(**settings).fit(*loans(3000, 0))
    return sw.Analysis(model, *loans(600, 1))


@pytest.fixture(scope="module")
def sound():
    return booster(monotonic_cst={"income": -1})


@pytest.fixture(scope="module")
def overfitted():
    return booster(max_depth=None, min_samples_leaf=2, learning_rate=0.5)


def staircase(**options):
    """It steps by 1 between 49 and 50, on the whole numbers from 0 to 99."""
    X = pd.DataFrame({"a": np.arange(100)})
    model = DecisionTreeRegressor().fit(X, X.a >= 50)
    return sw.Analysis(model, X, **{"threshold": 0.5} | options)


def test_a_sound_model_passes_a_file_of_every_rule(sound, tmp_path):
    (path := tmp_path / "rules.toml").write_text(EXAMPLE)
    found = sw.check(sound, path, against=sound)
    frame = found.to_frame()
    assert found.passed and found and list(frame)[:4] == ["rule", "value", "limit", "passed"]
    assert frame.rule.tolist() == re.findall(r"^(m\w+)", EXAMPLE, re.MULTILINE)
    assert not frame.counterexample.any() and "at a cut-off of 0.08" in found.summary
    assert len(found.table().rows) == 8 and found.plot() is not None
    again = eval(found.code, {"sw": sw, "analysis": sound, "against": sound})
    pd.testing.assert_frame_equal(again.to_frame(), frame)


def test_each_value_is_that_of_its_own_call_and_each_failure_has_an_example(sound, overfitted):
    within = {"income": "10%", "utilisation": 3}
    limits = [
        "flip_rate",
        "can_flip",
        "jump",
        "missing_flips",
        "changed_decisions",
        "loss_increase",
    ]
    rules = {"threshold": 0.08, "within": within, "monotone": {"income": "down"}}
    found = sw.check(overfitted, rules | {f"max_{key}": 0 for key in limits}, against=sound)
    new, old = overfitted.with_threshold(0.08), sound.with_threshold(0.08)
    robust, change = new.robustness(within=within), sw.compare(old, new)
    expected = [
        new.monotonicity({"income": "down"}).lines[0].share,
        robust.flip_rate.mean(),
        robust.can_flip.mean(),
        new.cliffs(within=within).lines[0].jump,
        new.missing().to_frame().flips.max(),
        change.changed_decisions,
        change.metrics.change["loss"],
    ]
    frame = found.to_frame()
    np.testing.assert_allclose(frame.value, expected)
    assert not found and not frame.passed.any() and frame.counterexample.all()
    assert found.summary.startswith("Failed: 7 of 7 checks.")


def test_a_value_at_its_limit_passes_and_weights_count():
    rules = {"within": {"a": 5}, "max_can_flip": 0.1, "max_jump": 1}
    assert sw.check(staircase(), rules).passed
    [flips, _] = sw.check(staircase(sample_weight=1 + (np.arange(100) == 47)), rules).lines
    assert flips.value == pytest.approx(11 / 101) and not flips.passed
    pattern = r"Row (\d+) goes from (\d) to (\d) with this move: a \w+ to (\d+)\."
    row, before, after, moved = map(int, re.fullmatch(pattern, flips.counterexample).groups())
    assert abs(moved - row) <= 5 and (row >= 50) == before != after == (moved >= 50)


def test_a_jump_over_the_limit_fails_though_it_is_small_or_within_does_not_name_it():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    analysis = sw.Analysis(lambda x: 10 * x.a + 0.3 * (x.b > 0.5) + 5 * (x.b >= X.b.max()), X)
    assert all(cliff.sparse for cliff in analysis.cliffs().lines)
    [line] = sw.check(analysis, {"within": {"a": 0.01}, "max_jump": 0.2}).lines
    assert (line.passed, line.feature, line.value) == (False, "b", pytest.approx(0.3))


def test_a_moved_cut_off_is_caught_whatever_the_rules_threshold(sound):
    rules = {"threshold": 0.08, "max_changed_decisions": 0.1}
    [line] = sw.check(sound.with_threshold(0.2), rules, against=sound).lines
    assert not line.passed and "went from class True to class False" in line.counterexample


def test_an_increase_fails_only_if_its_whole_interval_is_over_the_limit():
    X = pd.DataFrame({"a": np.linspace(0, 1, 400)})
    calm = sw.Analysis(lambda x: x.a, X, threshold=0.5)
    jumpy = sw.Analysis(lambda x: 0.5 + np.sin(60 * x.a) / 2, X, threshold=0.5)
    [line] = sw.check(jumpy, {"max_flip_rate_increase": 0}, against=calm).lines
    rises = jumpy.robustness().flip_rate - calm.robustness().flip_rate
    margin = 1.96 * rises.std(ddof=1) / 20
    expected = rises.mean(), rises.mean() - margin, rises.mean() + margin
    assert (line.value, line.low, line.high) == pytest.approx(expected, rel=1e-4)
    assert not line.passed
    assert sw.check(jumpy, {"max_flip_rate_increase": line.low + 1e-4}, against=calm).passed
    metrics = sw.compare(calm, jumpy).metrics
    assert tuple(metrics.loc["flip_rate"][2:]) == pytest.approx(expected, rel=1e-4)


def test_a_worst_case_that_is_not_proven_passes_only_on_request():
    X = pd.DataFrame({"a": np.linspace(0, 1, 100)})
    analysis = sw.Analysis(lambda x: x.a, X, threshold=0.5)
    with pytest.raises(ValueError, match=r"max_can_flip cannot be judged.*allow_unproven"):
        sw.check(analysis, {"max_can_flip": 0.1})
    assert sw.check(analysis, {"max_can_flip": 0.1, "allow_unproven": True}).passed
    assert not sw.check(analysis, {"max_can_flip": 0.001}).passed
    linear = sw.Analysis(LogisticRegression().fit(X, X.a > 0.5), X)
    assert sw.check(linear, {"max_can_flip": 0.1}).passed
    with pytest.raises(ValueError, match="refuses a missing value in every feature"):
        sw.check(linear, {"max_missing_flips": 0.1})


def test_text_keys_find_numbered_columns_and_classes():
    X = np.random.default_rng(0).random((90, 2))
    analysis = sw.Analysis(LogisticRegression().fit(X, (3 * X[:, 0]).astype(int)), X)
    found = sw.check(analysis, {"threshold": {"2": 0.4}, "monotone": {"0": "up"}})
    assert found.passed and "class 2" in found.summary


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"max_flip_rat": 0.1}, "Unknown rule 'max_flip_rat'. Did you mean 'max_flip_rate'"),
        ({}, "no rule to check"),
        ({"within": 0.01}, "no rule to check"),
        ({"max_flip_rate": 2}, "max_flip_rate must be a share from 0 to 1"),
        ({"max_can_flip": "2%"}, "max_can_flip must be a share"),
        ({"max_jump": float("nan")}, "max_jump must be a finite number"),
        ({"max_jump": True}, "max_jump must be a finite number"),
        ({"monotone": {}}, "monotone must give at least one feature"),
        ({"monotone": {"a": "rising"}}, r"monotone\['a'\] must be one of 'up', 'down'"),
        ({"monotone": {"aa": "up"}}, "Unknown feature 'aa'"),
        ({"monotone": {"a": "up"}, "within": {"b": 1}}, "Unknown feature 'b'"),
        ({"max_jump": 1, "threshold": "high"}, "threshold must be a finite number"),
        ({"max_jump": 1, "allow_unproven": "no"}, "allow_unproven must be true or false"),
        ({"max_flip_rate": 0.1}, "max_flip_rate cannot be judged.*without a threshold"),
        ({"max_loss_increase": 0}, "max_loss_increase cannot be judged.*earlier model"),
    ],
)
def test_a_bad_rule_is_named_and_never_passes(rules, cause):
    with pytest.raises(ValueError, match=cause):
        sw.check(staircase(threshold=None), rules)


@pytest.mark.parametrize("rule", ["max_flip_rate", "max_can_flip", "max_flip_rate_increase"])
def test_moves_that_change_no_row_are_no_pass(rule):
    analysis = staircase()
    with pytest.raises(ValueError, match="moves of up to a ±1% change no row"):
        sw.check(analysis, {rule: 0, "within": {"a": "1%"}}, against=analysis)
    assert sw.check(analysis, {rule: 1, "within": {"a": "2%"}}, against=analysis).passed


def test_what_the_models_lack_is_named():
    analysis = staircase()
    with pytest.raises(ValueError, match="needs the true responses"):
        sw.check(analysis, {"max_loss_increase": 0}, against=analysis)
    with pytest.raises(ValueError, match="only one of the models has a threshold"):
        sw.check(analysis, {"max_changed_decisions": 0}, against=analysis.with_threshold(None))
    flags = sw.Analysis(lambda x: 1.0 * x.a, pd.DataFrame({"a": [True, False]}), threshold=0.5)
    for rule in ("max_jump", "max_flip_rate"):
        with pytest.raises(ValueError, match=f"{rule} cannot be judged: no feature"):
            sw.check(flags, {rule: 0.5})
    with pytest.raises(TypeError, match="rules must be a dict or the path"):
        sw.check(analysis, ["max_jump"])


def test_a_notebook_shows_every_rule_with_its_counterexample():
    X = pd.DataFrame(np.random.default_rng(0).random((30, 12))).add_prefix("<x>")
    analysis = sw.Analysis(lambda rows: rows.sum(axis="columns"), X)
    found = sw.check(analysis, {"monotone": dict.fromkeys(X, "down")})
    shown = found._repr_html_()
    assert all(escape(line.counterexample) in shown for line in found.lines)
    assert shown.count("<td>failed</td>") == 12 and "<x>" not in shown
