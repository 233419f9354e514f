import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import sens_widgets as sw
from sens_widgets.methods.robustness import whole_curves
from tests.answers import planted
from tests.decisions import worlds


@pytest.mark.parametrize("kind", worlds.MODELS)
@pytest.mark.parametrize("engine", ["auto", "batched"])
def test_the_nearest_flip_is_that_of_a_fine_scan_and_replays(kind, engine):
    model, X = worlds.fitted(kind, 0)
    analysis, checked = sw.Analysis(model, X, threshold=0.35, engine=engine), 0
    for label in X.index[:2]:
        found, row = analysis.what_if(label), X.loc[[label]]
        declined = model.predict_proba(row)[0, 1] >= 0.35
        frame = found.to_frame().set_index("feature")
        assert frame.distance.is_monotonic_increasing and found.decision == f"class {declined:d}"
        for name in X:
            scan = np.linspace(X[name].min(), X[name].max(), 62 if name == "age" else 400)
            risks = model.predict_proba(worlds.every_combination(row, {name: scan}))[:, 1]
            far = np.abs(scan - row[name].item())[(risks >= 0.35) != declined]
            if len(far) and (found.exact or kind == "logistic"):
                span = X[name].quantile(0.95) - X[name].quantile(0.05)
                assert frame.distance[name] <= far.min() / span + 0.001
                checked += 1
        for line, cells in zip(found.lines, found.table().rows, strict=True):
            typed = worlds.typed_in(X, label, **{line.feature: cells[1].split(" → ")[1]})
            risk = model.predict_proba(typed)[0, 1]
            assert (risk >= 0.35) != declined and worlds.reads_as(risk, cells[3])
            assert risk == pytest.approx(line.new_prediction, abs=1e-6)
            checked += 1
    assert checked


def score(x):
    late = x.joined.dt.year >= 2022
    return x.income.fillna(0) / 1e5 + 0.6 * (x.town == "S") + 0.6 * x.member + 0.6 * late


@pytest.fixture(scope="module")
def people():
    X = planted.messy().reset_index(drop=True)
    own = {"income": 20_000.0, "town": "N", "member": False, "joined": "2021-12-01"}
    return X, sw.Analysis(score, X, threshold=0.7), own


def test_an_edited_row_with_every_kind_of_feature(people):
    X, analysis, own = people
    found = analysis.what_if(5, values=own)
    moves = {line.feature: line.move for line in found.lines}
    assert found.prediction == pytest.approx(0.2) and "as edited" in found.summary
    assert list(moves) == ["joined", "income", "member", "town"]
    assert moves["income"] == "20,000 → 70,000" and moves["town"] == "N → S"
    assert moves["member"] == "False → True" and "→ 2022-01-01" in moves["joined"]
    assert analysis.what_if(5).prediction == pytest.approx(score(X)[5])
    for feature in found.features:
        assert "cut-off" in [layer.label for layer in found.curve_chart(feature).layers]
    assert eval(found.code, {"analysis": analysis}).summary == found.summary


def test_a_missing_cell_is_filled_with_a_value_that_flips(people):
    _, analysis, own = people
    [line] = analysis.what_if(5, "income", values=own | {"income": None}).lines
    assert np.isnan(line.distance) and line.new_prediction >= 0.7 and np.isnan(line.value)


def test_a_value_that_no_similar_row_has_is_implausible():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.uniform(0, 10, 2000), "free": rng.uniform(0, 10, 2000)})
    X["weight"] = X["size"] + rng.normal(0, 0.1, len(X))
    analysis = sw.Analysis(lambda x: x.weight + x.free, X, threshold=9)
    found = analysis.what_if(0, values={"size": 2, "weight": 2, "free": 2}).to_frame()
    assert found.set_index("feature").plausible.to_dict() == {"weight": False, "free": True}


def test_with_no_decision_it_gives_the_curves():
    X = planted.rows(50, 0)
    found = sw.Analysis(planted.smooth, X).what_if(7, ["x0", "x1"])
    for name, curve in found.to_frame().groupby("feature"):
        rows = worlds.every_combination(X.loc[[7]], {name: curve.new_value})
        assert len(curve) > 100
        assert_allclose(curve.new_prediction, planted.smooth(rows))
    assert "The largest change" in found.summary and len(found.chart().layers) == 3


def test_a_curve_too_long_for_one_sweep_is_joined(monkeypatch):
    model, X = worlds.fitted("forest", 0)
    whole = sw.Analysis(model, X)
    expected = whole.what_if(1003).to_frame(), whole.monotonicity().to_frame()
    monkeypatch.setattr(whole_curves, "MAX_ROW_PREDICTIONS", 50)
    pieces = sw.Analysis(model, X)
    pd.testing.assert_frame_equal(pieces.what_if(1003).to_frame(), expected[0])
    pd.testing.assert_frame_equal(pieces.monotonicity().to_frame(), expected[1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"row": "nobody"}, "row must be a label in X's index, such as 'r0'"),
        ({"row": ["r1", "r2"]}, "row must be a label"),
        ({"row": "r1"}, r"2 rows have the label 'r1'.*take\(\[2\]\)"),
        ({"row": "r2", "values": {"age": 30.5}}, "values for 'age' holds 30.5"),
        ({"row": "r2", "values": {"town": "X"}}, "not one of its levels"),
        ({"row": "r2", "values": 3}, "values must be a dict"),
        ({"row": "r2", "features": "agee"}, "Did you mean 'age'"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        sw.Analysis(score, planted.messy()[:5], reference=planted.messy()).what_if(**arguments)


def test_the_summary_shows_the_side_of_the_cutoff_and_claims_no_weights():
    X = pd.DataFrame({"debt": [0, 4998, 10_000, np.nan]})
    analysis = sw.Analysis(
        lambda rows: rows["debt"].fillna(7000) / 10_000,
        X,
        threshold=0.5,
        sample_weight=[1, 2, 3, 4],
    )
    far, near = analysis.what_if(0).summary, analysis.what_if(1).summary
    assert "is 0.4998, which is below" in near and "weighted" not in near + far
    flat = sw.Analysis(lambda rows: 0.4998 + 0 * rows["debt"], X[:3], threshold=0.5)
    assert "is 0.4998, which is below" in flat.what_if(0).summary
    assert analysis.what_if(3).curve_chart("debt").layers[-2].value == 0.7


def test_the_summary_names_the_cutoffs_class_when_another_is_shown():
    model, X = worlds.fitted("logistic", 0)
    found = sw.Analysis(model, X, threshold=0.25).what_if(X.index[0], "age", output=0)
    assert "at a cut-off of 0.25 on the probability of class 1." in found.summary
