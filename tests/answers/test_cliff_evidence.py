import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import sens_widgets as sw
from tests.answers import planted


def stepped(x):
    return x.x1 + (x.x0 > 0.5) * (1 + x.x2)


def noisy(values, seed=0):
    return values + np.random.default_rng(seed).normal(0, 0.3, len(values))


@pytest.mark.parametrize(
    ("truth", "shown", "verdict"),
    [
        (stepped, 1, "confirmed"),
        (lambda x: x.x1, 0, "contradicted"),
        (lambda x: x.x1 + 2 * x.x0 * (1 + x.x2), 0, "contradicted"),  # a step in place of a slope
    ],
)
def test_the_responses_judge_a_cliff(truth, shown, verdict):
    X = planted.rows(2000, 0)
    found = sw.Analysis(stepped, X, noisy(truth(X))).cliffs()
    [cliff] = found.lines
    assert cliff.evidence == verdict and cliff.observed_low < shown < cliff.observed_high
    assert "not fitted on these rows" in found.summary


def test_the_estimate_is_least_squares_on_the_nearest_rows_with_robust_errors():
    X = planted.rows(1000, 1)
    y = noisy(X.x1 + 0.7 * (X.x0 > 0.5))
    [cliff] = sw.Analysis(stepped, X, y).cliffs().lines
    distance = X.x0 - (cliff.start + cliff.end) / 2
    rows = [
        *distance[distance < 0].nlargest(150).index,
        *distance[distance > 0].nsmallest(150).index,
    ]
    jump, distance, residual = 1 + X.x2[rows], distance[rows], (y - stepped(X))[rows].to_numpy()
    design = np.column_stack([jump * np.sign(distance) / 2, jump**0, jump, jump * distance])
    hat = np.linalg.solve(design.T @ design, design.T)
    errors = (residual - design @ hat @ residual) / (1 - np.diag(design @ hat))
    observed, margin = 1 + hat[0] @ residual, 1.96 * np.sqrt(hat[0] ** 2 @ errors**2)
    found = cliff.observed, cliff.observed_low, cliff.observed_high
    assert found == pytest.approx((observed, observed - margin, observed + margin), rel=1e-4)


def test_a_slope_over_few_whole_numbers_is_not_taken_for_a_step():
    X = pd.DataFrame({"rooms": np.tile([*range(12), *[5, 6] * 10], 40)})
    [cliff] = sw.Analysis(lambda x: 1.0 * (x.rooms > 5), X, noisy(1.0 * X.rooms)).cliffs().lines
    assert cliff.evidence == "contradicted"


@pytest.mark.parametrize("labels", [["no", "yes"], ["a", "b", "c"]])
def test_a_classifiers_cliff_is_judged_by_its_labels(labels):
    X = planted.rows(1500, 0)
    y = np.where(X.x0 > 0.5, labels[-1], np.where(X.region > 0, labels[0], labels[-2]))
    tree = DecisionTreeClassifier(max_depth=2).fit(X, y)
    shuffled = np.random.default_rng(0).permutation(y)
    verdicts = [sw.Analysis(tree, X, each).cliffs().lines[0].evidence for each in (y, shuffled)]
    assert verdicts == ["confirmed", "contradicted"]


def test_without_enough_responses_there_is_no_verdict_and_the_summary_says_why():
    X = planted.rows(200, 0)
    [blind] = sw.Analysis(stepped, X).cliffs().lines
    assert blind.evidence == "" and np.isnan(blind.observed)
    [few] = sw.Analysis(stepped, X[:40], stepped(X[:40])).cliffs().lines
    assert few.evidence == "unclear" and "Too few rows" in few.sentence
    gaps = sw.Analysis(stepped, X, stepped(X).mask(X.x3 > 0.9)).cliffs()
    assert len(gaps.lines) == 1 and "not used as evidence: y is missing" in gaps.summary


@pytest.mark.parametrize(
    ("width", "real", "verdict"),
    [(0.01, False, "unclear"), (0.04, False, "contradicted"), (0.04, True, "confirmed")],
)
def test_only_the_rows_on_a_spike_can_confirm_it(width, real, verdict):
    def spiked(x):
        return x.x1 + x.x0.between(0.5, 0.5 + width)

    X = planted.rows(2000, 0)
    found = sw.Analysis(spiked, X, noisy(spiked(X) if real else X.x1)).cliffs()
    assert [cliff.evidence for cliff in found.lines] == [verdict, verdict]


@pytest.mark.parametrize(
    ("width", "real", "verdict"),
    [(0.05, False, "unclear"), (0.2, False, "contradicted"), (0.2, True, "confirmed")],
)
def test_a_spike_that_fades_is_not_confirmed_by_the_rows_past_it(width, real, verdict):
    def spiked(x):
        return x.x1 + (x.x0 > 0.5) * np.clip(1 - (x.x0 - 0.5) / width, 0, 1) ** 2

    X = planted.rows(4000, 0)
    analysis = sw.Analysis(spiked, X, noisy(spiked(X) if real else X.x1))
    [cliff] = analysis.cliffs(within=0.005).lines
    assert cliff.evidence == verdict
    assert verdict == "unclear" or cliff.observed_low < real < cliff.observed_high


def test_rows_that_a_rounded_end_passes_still_count():
    X = pd.DataFrame({"heat": [*np.linspace(0, 399.5, 200), *[399.97] * 100, 430]})
    y = 1.0 * (X.heat > 399.6)
    [cliff] = sw.Analysis(DecisionTreeRegressor().fit(X, y), X, noisy(y)).cliffs().lines
    assert cliff.end > 399.97 and cliff.evidence == "confirmed"
