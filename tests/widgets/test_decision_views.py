"""The Robustness and What-if views, on models whose answers are known."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeRegressor

import sens_widgets as sw
from tests.widgets.subjects import click, panel, path, rows, stepped

X = rows().set_axis([f"r{number}" for number in range(120)])


def plane(frame):
    return frame["a"].fillna(2) - 0.5 * frame["b"].fillna(0)


@pytest.fixture
def widget():
    with closing(sw.explore(plane, X, threshold=0.25, view="Robustness")) as made:
        yield made


def tiles(widget, name):
    table = panel(widget, name).table
    return [column.cells[0] for column in table.columns]


def test_the_budget_slider_moves_the_share_that_can_flip(widget):
    budget = widget.toolbar.controls["within"]
    for within in (0.02, 0.1):
        budget.slider.value = budget.values.index(within)
        reach = np.array([[-1], [1]]) * 0.9 * within  # each span is 0.9
        a, b = (np.clip(X[name].to_numpy() + reach, 0, 1) for name in "ab")
        can_flip = (a[0] - 0.5 * b[1] < 0.25) & (a[1] - 0.5 * b[0] >= 0.25)
        noise, worst, *_ = (float(text.rstrip("%")) for text in tiles(widget, "shares"))
        assert 0 < noise < worst == pytest.approx(100 * can_flip.mean(), abs=0.05)
        assert len(path(widget, "worst-cases", "points:alert")[0]) == can_flip.sum()
    assert panel(widget, "reliance").chart.y.levels == ("a", "b")


def test_missing_values_and_wrong_ways_are_listed(widget):
    below = (plane(X) < 0.25).mean()
    assert panel(widget, "missing").table.rows[0][:2] == ("a", f"{below:.1%}".replace(".0", ""))
    bumpy = sw.explore(lambda frame: np.sin(2 * frame["a"]) + frame["b"], X, view="Robustness")
    assert panel(bumpy, "monotonicity").table.rows[0][:3] == ("a", "up", "100%")
    assert panel(bumpy, "shares").table is None


@pytest.mark.parametrize("name", ["robustness", "monotonicity", "missing"])
def test_a_click_on_a_listed_row_opens_it(name):
    def model(frame):
        return np.sin(2 * frame["a"].fillna(0.9)) + frame["b"].fillna(0)

    widget = sw.explore(model, X, threshold=1, view="Robustness")
    line = widget.views["Robustness"].results[name].lines[0]
    click(widget, name, 0)
    assert (widget.view, widget.result.row, widget.error) == ("What-if", line.row, None)


def test_fragile_and_moving_rows_open_too():
    widget = sw.explore(stepped, X, feature="a", brush=(0.4, 0.6))
    row = panel(widget, "moving-rows").table.rows[2][0]
    click(widget, "moving-rows", 2)
    assert (widget.view, widget.result.row) == ("What-if", row)
    widget.update(view="Rows", within=0.05, what_if_values={"c": 0.5})
    click(widget, "fragile-rows", 1)
    line = widget.result.lines[1]
    widget.views["Rows"].open.click()
    assert (widget.result.row, widget.feature) == (line.row, line.feature)
    assert widget.what_if_values is None


def test_moving_a_value_moves_the_other_curves_and_the_nearest_flip(widget):
    widget.update(view="What-if", feature="a", what_if_row="r5")
    view, row = widget.views["What-if"], X.loc["r5"]
    x, y = path(widget, "curve-1")
    assert y == pytest.approx(x - 0.5 * row["b"])
    assert len({panel(widget, f"curve-{n}").scene.y.labels for n in (1, 2, 3)}) == 1
    slider = view.sliders[1]
    assert slider.label.text == "Move b"
    slider.slider.value = slider.values.index(1.0)
    assert widget.what_if_values == {"b": 1.0}
    x, y = path(widget, "curve-1")
    assert y == pytest.approx(x - 0.5)
    assert path(widget, "curve-1", "points:alert")[0] == pytest.approx([0.75], abs=0.011)
    before, after, _ = tiles(widget, "outcome")
    assert [float(before), float(after)] == pytest.approx(
        [plane(X)["r5"], row["a"] - 0.5], abs=1e-3
    )
    assert panel(widget, "values").table.rows[1][::2] == ("b", "1")
    view.reset.click()
    assert widget.what_if_values is None and slider.values[slider.slider.value] == row["b"]


def test_a_row_is_chosen_by_its_label_even_outside_the_segment(widget):
    widget.update(view="What-if", segment=("a", 0, 0.01), what_if_values={"a": 0.5})
    picker = widget.toolbar.controls["what_if_row"]
    picker.search.value = "r77"
    assert (widget.result.row, widget.what_if_values, picker.slider.value) == ("r77", None, 77)
    picker.slider.value = 3
    assert widget.result.prediction == pytest.approx(plane(X)["r3"])
    picker.search.value = "r500"
    assert "No row is labelled 'r500'" in str(widget.error)


def test_every_kind_of_value_can_be_moved():
    place = np.arange(40)
    table = pd.DataFrame(
        {
            "day": pd.date_range("2021-01-01", periods=40, tz="Europe/Paris"),
            "member": place % 3 == 0,
            "town": np.array([None, "south", "north", "east"])[place % 4],
            "income": np.where(place % 5, place * 1.37, np.nan),
            "count": place % 17,
        }
    )

    def model(frame):
        north, late = frame["town"].isin(["north"]), frame["day"].dt.day > 20
        return 1.0 * north + late + frame["member"] + frame["income"].fillna(0) + frame["count"]

    widget = sw.explore(model, table, threshold=1.5, view="What-if")
    slider = widget.views["What-if"].sliders[0]
    for widget.feature in table:
        own = slider.slider.value
        slider.slider.value = 1 if own != 1 else 0
        edited = table.iloc[:1].assign(**widget.what_if_values)
        assert widget.error is None and widget.result.prediction == model(edited).item()
        assert widget.options_from(widget.option_texts()).keys() >= {"what_if_values"}
        slider.slider.value = own
        assert widget.what_if_values is None


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2021-01-01", periods=120),
        pd.MultiIndex.from_product([["x", "y"], range(60)]),
        pd.Index(np.arange(120) // 2),
    ],
    ids=["dates", "levels", "repeats"],
)
def test_rows_open_under_any_index(index):
    table = X.set_axis(index)
    widget = sw.explore(plane, table, threshold=0.25, view="Robustness")
    expected = widget.result.lines[0].prediction
    click(widget, "robustness", 0)
    assert widget.error is None and widget.result.prediction == expected
    again = sw.Explorer(widget.analysis, **widget.options_from(widget.option_texts()))
    assert again.result.prediction == expected
    for place in (7, 6):
        widget.toolbar.controls["what_if_row"].slider.value = place
        assert widget.result.prediction == plane(table).iloc[place]


def test_among_many_classes_edits_and_the_other_model_stay_with_the_rows_class():
    data = X[["a", "b"]].dropna()
    y = np.digitize(data["a"], [0.33, 0.66])
    model, other = (LinearDiscriminantAnalysis().fit(data, labels) for labels in (y, 2 - y))
    row = data.loc[[data["a"].idxmin()]]
    options = {"view": "What-if", "what_if_row": row.index[0], "feature": "a"}
    with closing(sw.explore(model, data, against=other, **options)) as widget:
        x, heights = path(widget, "curve-1", "lines:against")
        swept = pd.DataFrame({"a": x, "b": row["b"].item()})
        np.testing.assert_allclose(heights, other.predict_proba(swept)[:, 0], atol=1e-9)
        assert widget.result.lines[0].new_decision == "class 1"
        widget.what_if_values = {"a": 0.5}
        edited = model.predict_proba(row.assign(a=0.5))[0]
        assert widget.result.decision == "class 1"
        assert widget.result.prediction == pytest.approx(edited[0])


def test_another_cutoff_takes_no_first_look_at_trees_that_were_searched():
    data = X[["a", "b"]].dropna()
    model = DecisionTreeRegressor(max_depth=4).fit(data, plane(data))
    many = data.sample(3000, replace=True, random_state=0)
    with closing(sw.explore(model, many, view="Robustness", within=0.2)) as widget:
        shown = []
        widget.observe(lambda change: shown.append(change.new.n_rows), "result")
        widget.threshold = 0.3
        assert shown == [3000]
        widget.within = 0.15
        assert shown[1] < 3000
