"""The findings of the feature-removal paper's two experiments."""

from itertools import islice

import pytest
from river.forest import ARFClassifier
from river.tree import HoeffdingAdaptiveTreeClassifier

import sens_widgets as sw
from tests.stream.streams import values

PAPER = {"removal": "both", "loss": "zero_one", "alpha": 0.001, "reservoir_size": 100}
CODES = ["elevel", "car", "zipcode"]


def test_agrawal_commission_matters_to_the_model_but_not_to_the_data():
    """Shortened: the forest learns its first 6,000 rows unexplained."""
    model, rows = ARFClassifier(seed=0), sw.datasets.agrawal_stream(10_000)
    for x, y in islice(rows, 6_000):
        model.learn_one(x, y)
    stream = sw.StreamAnalysis(model, n_draws=5, categorical=CODES, **PAPER).run(rows)
    used, needed = values(stream, "interventional"), values(stream, "observational")
    assert abs(needed["commission"]) < 0.02
    assert used["commission"] >= needed["commission"] + 0.02
    assert used["salary"] > needed["salary"] > 0.03


@pytest.mark.parametrize("seed", range(3))
def test_agrawal_observational_commission_agrees_with_the_salary(seed):
    stream = sw.StreamAnalysis(lambda X: X["age"] * 0.0, removal="both", categorical=CODES)
    stream.run(sw.datasets.agrawal_stream(3_000, random_state=seed))
    draws = stream.perturbations("commission", "salary", n=1000).to_frame()
    agrees = (draws.drop(columns="against") == 0).eq(draws["against"] >= 75_000, axis=0).mean()
    assert agrees["original"] == 1
    assert agrees["observational"] > 0.97
    assert agrees["interventional"] < 0.6


def test_gaussian_copies_share_the_credit_until_the_drift():
    stream = sw.StreamAnalysis(HoeffdingAdaptiveTreeClassifier(seed=0), method="sage", **PAPER)
    rows = sw.datasets.gaussian_stream(20_000)
    stream.run(islice(rows, 10_000))
    *others, split_on = sorted(values(stream, "interventional"))
    assert 0.45 <= split_on <= 0.49
    assert max(map(abs, others)) < 0.03
    assert values(stream, "observational").max() <= 0.33
    stream.run(rows)
    for removal in stream.removals:
        first, *others = values(stream, removal)
        assert 0.48 <= first <= 0.51
        assert max(map(abs, others)) < 0.03
