import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestRegressor

from sens_widgets.app.families import FAMILIES
from sens_widgets.app.fitting import fit


def messy(n=80):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": np.where(random.random(n) < 0.1, np.nan, random.random(n)),
            "region": random.choice(np.array(["N", "S", "E", np.nan], dtype=object), n),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, n), "D"),
            "member": pd.array(random.choice([True, False, None], n), dtype="boolean"),
            "name": [f"shop {place}" for place in range(n)],
        }
    )
    X.loc[3, "day"] = pd.NaT
    return X, pd.Series(10.0 * (X["day"] > "2024-06-01") + random.random(n), name="sales")


def test_numbers_get_the_papers_bare_forest_on_four_fifths():
    X = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["b", "a"])
    subject = fit(X, (X["a"] * 2).rename("y"))
    assert type(subject.model) is RandomForestRegressor
    assert (len(subject.model.estimators_), len(subject.X), len(subject.reference)) == (100, 10, 50)
    assert subject.model.estimators_[0].tree_.weighted_n_node_samples[0] == 40
    swapped = fit(X[["a", "b"]], (X["a"] * 2).rename("y"))
    assert swapped.analysis.ranking().total.tolist() == subject.analysis.ranking().total.tolist()


def test_categories_and_dates_keep_the_tree_engine():
    subject = fit(*messy())
    assert subject.analysis.engine == "tree", subject.analysis.engine_reason
    top = subject.analysis.ranking().to_frame().iloc[0]
    assert top.name == "day"
    assert abs(top["peak_at"] - pd.Timestamp("2024-06-01")) < pd.Timedelta(days=10)
    assert subject.notes[0].startswith("Left out 'name': it is an identifier")


@pytest.mark.parametrize("family", list(FAMILIES)[1:])
@pytest.mark.parametrize("classes", [False, True])
def test_every_family_finds_the_feature_that_matters(family, classes):
    X, y = messy()
    subject = fit(X, y.gt(5).map({True: "high", False: "low"}) if classes else y, family)
    assert is_classifier(subject.model) == classes
    assert subject.analysis.ranking(rho=10).features[0] == "day"


def test_rows_without_a_response_are_counted_and_a_flag_is_a_class():
    X, y = messy()
    subject = fit(X, (y > 5).astype(float).mask(X.index < 5), "Single decision tree")
    assert subject.notes[0] == "Left out 5 of 80 rows, which have no 'sales'."
    assert subject.model.classes_.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("response", "rows", "message"),
    [("name", 80, "too many for classes"), ("day", 80, "holds dates"), ("size", 5, "at least 10")],
)
def test_a_response_that_cannot_be_learned_is_refused(response, rows, message):
    X, _ = messy(rows)
    with pytest.raises(ValueError, match=message):
        fit(X.drop(columns=response), X[response])


@pytest.mark.parametrize(
    ("name", "numbers", "counts"),
    [
        ("instant", np.arange(1, 81), True),
        ("rownames", np.arange(80) * 3 + 7, True),
        ("No.", np.arange(80)[::-1], True),
        ("Unnamed: 0", np.arange(80), True),
        ("year", np.arange(1940, 2020), False),
        ("number", np.arange(80) // 2, False),
    ],
)
def test_a_column_that_counts_the_rows_is_no_feature(name, numbers, counts):
    X, y = messy()
    inputs = fit(X.assign(**{name: numbers}), y.mask(y.index == 4), "Single decision tree")
    assert (name not in inputs.analysis.features) == counts
    assert ("which counts the rows" in inputs.notes[0]) == counts


@pytest.mark.parametrize("dtype", [object, "category"])
def test_rare_levels_are_pooled_and_an_identifier_is_still_left_out(dtype):
    X, y = messy()
    towns = pd.Series(["a"] * 40 + ["b"] * 20 + [*"cde"] * 5 + [np.nan] * 5, dtype=dtype)
    inputs = fit(X[["size", "name"]].assign(town=towns), y, "Linear model", most_levels=2)
    assert inputs.analysis.features == ["size", "town"]
    counts = inputs.reference["town"].value_counts().to_dict()
    assert counts == {"a": 40, "b": 20, "(other levels)": 15}
    assert "In 'town', all but the 2 commonest levels are '(other levels)'." in inputs.notes


def test_a_duration_is_skipped():
    X, y = messy()
    inputs = fit(X.assign(wait=X["day"] - X["day"].min()), y, "Single decision tree")
    assert "wait" not in inputs.analysis.features
    assert any(note.startswith("Left out 'wait'") for note in inputs.notes)


def test_the_forest_does_not_grow_with_the_table():
    random = np.random.default_rng(0)
    X, y = random.random((30_000, 2)), random.integers(0, 50, 30_000)
    for classes, leaves in {0: 2_000, 50: 200}.items():
        forest = FAMILIES["Random forest"](classes, len(X)).set_params(n_estimators=1).fit(X, y)
        tree = forest.estimators_[0].tree_
        assert (tree.n_leaves, tree.weighted_n_node_samples[0]) == (leaves, 20_000)
