"""The report's first page, against scikit-learn's metrics and the model's own predict."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import brier_score_loss, mean_absolute_error, r2_score, roc_auc_score

import sens_widgets as sw
from sens_widgets.app.cli import main
from sens_widgets.methods.robustness import answer
from sens_widgets.report.performance import performance
from tests.report.test_page import lines, written

RNG = np.random.default_rng(0)
X = pd.DataFrame({"rate": RNG.uniform(0, 20, 300), "income": RNG.uniform(10, 90, 300)})
DEFAULT = pd.Series(np.where(RNG.random(300) < X.rate / 40, "bad", "good"), name="default")


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr("sens_widgets.charts.static.png", lambda chart: b"")


def risk(rows):
    return rows["rate"].fillna(0) / 40 + rows["income"].fillna(50) / 10_000


def claims(page):
    return [link.text for link in page.select(".headlines a")]


def figure(pattern, text):
    return float(re.search(pattern.replace("#", r"(-?[\d,]+\.?\d*)"), text)[1].replace(",", ""))


@pytest.mark.parametrize("weights", [None, RNG.integers(0, 4, 300)])
def test_a_classifier_is_scored_at_its_cut_off(weights):
    model = LogisticRegression().fit(X, DEFAULT)
    analysis = sw.Analysis(model, X, DEFAULT, threshold={"bad": 0.2}, sample_weight=weights)
    told, bad, given = performance(analysis._context), DEFAULT == "bad", {"sample_weight": weights}
    chance = model.predict_proba(X)[:, 0]
    base, flagged = np.average(bad, weights=weights), np.average(chance >= 0.2, weights=weights)
    caught = np.average(bad & (chance >= 0.2), weights=weights) / base
    assert told.predicts.startswith("default: ") and not told.alarm
    assert [figure(p, told.accuracy) for p in ("AUC is #", "score is #", "against #")] == (
        pytest.approx(
            [roc_auc_score(bad, chance, **given), brier_score_loss(bad, chance, **given),
             base * (1 - base)], abs=6e-4,
        )
    )  # fmt: skip
    shares = [figure(p, told.decisions) / 100 for p in ("^#%", "finds #%", "In truth #%")]
    assert shares == pytest.approx([flagged, caught, base], abs=6e-4)
    assert "decided as class bad, at a cut-off of 0.2" in told.decisions


def test_the_rules_small_move_holds_for_every_list_of_cliffs(tmp_path):
    def ramp(rows):  # no cliff for the default move, which is about 0.4
        return np.clip(rows["rate"] - 8, 0, 2) / 2 + 2 * (rows["income"] > 50)

    analysis, flat = sw.Analysis(ramp, X), sw.Analysis(lambda rows: rows["rate"] * 0, X)
    rules = {"within": {"rate": 2}, "max_jump": 3}
    assert [cliff.feature for cliff in analysis.cliffs().lines] == ["income"]
    page = written(analysis, tmp_path, rules=rules, against=flat)
    for section in ("#cliffs", "#comparison"):
        rows = [line.get_text(" ") for line in page.select(f"{section} tr:has(.rule)")]
        assert sorted(row.split()[0] for row in rows) == ["income", "rate"]
    assert "A small move is rate ±2, and otherwise 2%" in page.select_one("#cliffs").text


@pytest.mark.parametrize("within", [{}, {"within": {"rate": 1}}])
def test_a_report_reuses_the_gates_search_of_a_function(within, tmp_path, monkeypatch):
    searched, search = [], answer.worst_cases

    def counting(context, *rest):
        searched.append((context.adapter.model, context.sweeper.n_rows))
        return search(context, *rest)

    monkeypatch.setattr(answer, "worst_cases", counting)
    monkeypatch.setattr("sens_widgets.report.findings._ROWS_FOR_INFLUENCES", 10)
    new, old = (sw.Analysis(f, X[:20], threshold=0.2) for f in (risk, lambda rows: risk(rows) / 2))
    rules = {"max_flip_rate": 1, "max_flip_rate_increase": 1} | within
    written(new, tmp_path, rules=rules, against=old)
    assert [n_rows for model, n_rows in searched if model is risk] == [20]


def test_required_directions_stay_with_the_gates_class(tmp_path):
    analysis = sw.Analysis(LogisticRegression().fit(X, DEFAULT), X, threshold={"bad": 0.2})
    page = written(analysis, tmp_path, rules={"monotone": {"rate": "up"}}, output="good")
    assert any(c.endswith("probability of class bad the required way") for c in claims(page))


def test_three_classes_without_probabilities_get_their_error_rate():
    y = np.digitize(X.rate + RNG.normal(size=300), [5, 12])
    model = RidgeClassifier().fit(X, y)
    told = performance(sw.Analysis(model, X, y)._context)
    assert figure("rate is #", told.accuracy) == pytest.approx(1 - model.score(X, y), abs=6e-4)
    assert figure("right for #%", told.decisions) == pytest.approx(
        100 * model.score(X, y), abs=0.06
    )


def test_a_regression_names_its_response_and_a_useless_one_is_the_first_finding(tmp_path):
    y = (risk(X) * 100).rename("loss in euros")
    page = written(sw.Analysis(risk, X, y), tmp_path)
    told = page.select_one("#model").text
    assert "loss in euros: a number for each row" in told
    assert figure("R² is #", told) == pytest.approx(r2_score(y, risk(X)), rel=5e-3)
    assert figure("misses by #", told) == pytest.approx(mean_absolute_error(y, risk(X)), rel=5e-3)
    assert claims(page)[0] == "The model does no better than a constant on these rows"


def test_the_findings_come_in_order_of_harm(tmp_path):
    analysis, declined = sw.Analysis(risk, X, threshold=0.08), (risk(X) >= 0.08).mean()
    gap, worst, *_ = claims(written(analysis, tmp_path))
    assert gap == f"A missing value of rate flips {declined:.1%} of the decisions".replace(
        ".0%", "%"
    )
    assert worst.startswith("Small changes in the inputs can flip at least")
    worst, gap, *_ = claims(written(analysis, tmp_path, within={"rate": 20}))
    assert worst.endswith("100% of the decisions") and gap.startswith("A missing value of rate")


def test_rules_open_the_report_and_hold_for_all_of_it(tmp_path):
    rules = {"threshold": 0.08, "monotone": {"income": "down"}, "max_missing_flips": 0.95}
    page = written(sw.Analysis(risk, X), tmp_path, rules=rules)
    assert [line[:4] for line in lines(page, "checks")] == [
        ["monotone: income", "100%", "0%", "failed"],
        ["max_missing_flips", f"{(risk(X) >= 0.08).mean():.1%}".replace(".0", ""), "95%", "passed"],
    ]
    assert [section["id"] for section in page.select("section")][:3] == [
        "model", "checks", "findings",
    ]  # fmt: skip
    assert "a higher income somewhere raises" in claims(page)[0]
    assert "above a cut-off of 0.08" in page.select_one("#model").text
    exec(page.pre.text, names := {"model": risk, "X": X, "reference": X})
    call = next(line for line in page.pre.text.splitlines() if ".robustness(" in line)
    assert eval(call, names).summary in page.select_one("#findings").text


def test_the_command_takes_rules(tmp_path, capsys):
    X.assign(default=DEFAULT).to_csv(data := tmp_path / "loans.csv", index=False)
    (rules := tmp_path / "rules.toml").write_text("threshold = 0.7\nmax_can_flip = 1\n")
    command = ["report", str(data), "--rules", str(rules), "-o", str(tmp_path / "out.html")]
    assert main(command) == 0
    assert "Passed: 1 of 1 check" in (tmp_path / "out.html").read_text("utf-8")
    rules.write_text("max_can_flop = 1\n")
    assert main(command) != 0
    assert "Did you mean 'max_can_flip'" in capsys.readouterr().err
