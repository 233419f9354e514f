"""What each view draws, and where a click leads."""

import csv
import io
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from ipywidgets import HTML
from sklearn.ensemble import RandomForestClassifier

import sens_widgets as sw
from sens_widgets.compiling import WouldCompile
from sens_widgets.removal import subgroups
from sens_widgets.widgets.base.children import family
from sens_widgets.widgets.explorer.views.sensitivity import SensitivityView
from tests import oracle
from tests.widgets.subjects import (
    HOSTILE,
    VIEWS,
    analysis,
    click,
    downloads,
    drawn,
    panel,
    path,
    rows,
    stepped,
    steps,
    visible_controls,
)

PNG = b"\x89PNG"


def test_a_brushed_range_lists_the_rows_that_move_in_it(explorer):
    brush = panel(explorer, "diagram").figure.interaction
    brush.selected = [0.45123, 0.54987]
    assert explorer.brush == (0.451, 0.55)
    listed = [int(line[0]) for line in panel(explorer, "moving-rows").table.rows]
    assert len(listed) == 20 and (rows().loc[listed, "b"] > 0.3).all()
    explorer.feature = "c"
    assert explorer.brush is brush.selected is panel(explorer, "moving-rows").table is None


@pytest.mark.parametrize(("name", "typed"), [("a", "'a'"), (("a", 1), "(('a', 1),)")])
def test_the_code_names_the_target_as_a_user_would(name, typed):
    X = rows().set_axis(pd.Index([name, "b", "c"], tupleize_cols=False), axis=1)
    widget = sw.explore(stepped, X, feature=name)
    assert f"analysis.cliffs({typed}, within" in widget.views[widget.view].footer.code.text


def test_dependency_draws_the_distances_and_the_pinned_diagram(explorer):
    explorer.update(view="Dependency", feature="a", by="b", rho=10)
    hit = (rows()["b"] > 0.3).mean()
    high = np.linspace(0, 1, 20) > 0.3
    assert drawn(explorer, "distance") == pytest.approx(4 * np.abs(high - hit))
    explorer.views["Dependency"].pin.slider.value = 19
    assert drawn(explorer, "diagrams", "lines:alert")[::2] == pytest.approx(4 * np.eye(10)[5])
    assert panel(explorer, "heat").heat.color == pytest.approx(np.outer(high, np.eye(10)[5]))


def test_a_suggested_influence_feature_is_taken_with_a_click(explorer):
    explorer.update(view="Dependency", feature="a", by="c")
    assert explorer.result.strength == pytest.approx(0, abs=1e-9)
    explorer.views["Dependency"].suggestions.index = 0
    assert explorer.by == "b" and explorer.result.strength > 1


def test_each_click_in_the_overview_opens_its_subject(explorer):
    explorer.view = "Overview"
    assert panel(explorer, "ranking").chart.y.levels == ("a", "b", "c")
    assert panel(explorer, "importance").chart.y.levels[-1] == "c"
    for name in ("ranking", "importance"):
        explorer.update(view="Overview", feature="a")
        click(explorer, name, 2)
        assert (explorer.view, explorer.feature) == ("Sensitivity", "c")
    explorer.view = "Overview"
    click(explorer, "cliffs", 0)
    assert (explorer.view, explorer.feature) == ("Sensitivity", "a")
    assert 0.49 < explorer.brush[0] <= 0.503 < explorer.brush[1] < 0.51
    explorer.view = "Overview"
    click(explorer, "pairs", 0)
    assert explorer.view == "Dependency" and {explorer.feature, explorer.by} == {"a", "b"}


def test_the_overview_ranks_by_peak_and_needs_no_y():
    widget = sw.explore(lambda X: 5 * X["a"] + (X["b"] > 0.503), rows(), view="Overview")
    assert "importance" not in widget.views["Overview"].panels
    assert panel(widget, "ranking").chart.y.levels[0] == "a"
    widget.sort = "peak"
    click(widget, "ranking", 0)
    assert widget.feature == "b"


def test_the_recommended_rho_is_adopted():
    widget = sw.explore(lambda X: np.sin(20 * np.pi * X["a"]), rows(), view="Segmentation", rho=5)
    widget.views["Segmentation"].adopt.click()
    assert widget.rho == widget.result.recommended == 50
    assert drawn(widget, "totals")[-1] == pytest.approx(40)


def test_a_lane_has_the_corners_of_its_diagram_and_no_others():
    widget = sw.explore(lambda X: 1.0 * (X["a"] > 0.503), rows(), view="Segmentation", feature="a")
    x, y = path(widget, "segments", "lines:alert")
    assert widget.result.recommended == 5
    assert x == pytest.approx([0, 0.4, 0.4, 0.6, 0.6, 1])
    assert y == pytest.approx(0.42 * np.array([1, 1, -1, -1, 1, 1]))


def test_a_fragile_row_shows_its_own_curve(explorer):
    explorer.update(view="Rows", within=0.05)
    click(explorer, "fragile-rows", 3)
    line = explorer.result.lines[3]
    x, y = path(explorer, "row")
    moved = rows().loc[[line.row] * len(x)].assign(**{line.feature: x})
    assert explorer.row == 3 and y == pytest.approx(stepped(moved))
    explorer.within = 0.02
    assert explorer.row == 0


def test_every_view_overlays_the_other_model():
    widget = sw.Explorer(analysis(), against=analysis(jump=2))
    assert steps(widget, "lines:against") == pytest.approx(steps(widget) / 2)
    for widget.view, plot in (("Dependency", "distance"), ("Segmentation", "totals")):
        assert drawn(widget, plot, "lines:against") == pytest.approx(drawn(widget, plot) / 2)
    widget.view = "Rows"
    assert np.ptp(drawn(widget, "row", "lines:against")) == pytest.approx(2)
    widget.view = "Overview"
    assert "bars:against" in panel(widget, "ranking").marks["fill"].labels
    assert {line[0] for line in panel(widget, "comparison").table.rows} == {"a", "b"}


def test_the_class_is_chosen_from_a_menu():
    X = rows(60)
    model = RandomForestClassifier(5, random_state=0).fit(X, pd.cut(X["a"], 3, labels=[*"xyz"]))
    widget = sw.explore(model, X, feature="a", rho=10)
    menu = widget.toolbar.controls["output"].menu
    assert menu.options == ("All classes", "x", "y", "z")
    menu.index = 2
    grid = np.linspace(0, 1, 11)
    expected = oracle.diagram(lambda frame: model.predict_proba(frame)[:, 1], X, "a", grid)
    assert widget.output == "y" and steps(widget) == pytest.approx(expected)


def test_every_kind_of_feature_has_its_pictures():
    place = np.arange(40)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(place * 7 % 40, "D"),
            "member": place % 3 == 0,
            "size": pd.Categorical.from_codes(place % 3, ["S", "M", "L"], ordered=True),
            "town": np.array(["north", "south", None, "east"])[place % 4],
            "count": place % 17,
        }
    )

    def model(frame):
        late, north = frame["day"] > "2021-01-20", frame["town"].isin(["north"])
        return (
            (20 * late + frame["count"])
            * (1 + frame["member"] + frame["size"].cat.codes)
            * (1 + north)
        )

    widget, pictures = sw.explore(model, X, rho=10), {}
    for place, feature in enumerate(X):
        for view in ("Dependency", "Segmentation", "Sensitivity"):
            widget.update(view=view, feature=feature, by=X.columns[place - 1])
            assert widget.error is None
        chart = panel(widget, "diagram").chart
        pictures[feature] = "bars" if chart.y.levels else f"steps over {chart.x.kind}"
        assert ("rho" in visible_controls(widget)) != bool(chart.y.levels)
    assert pictures == {
        "day": "steps over time",
        "member": "bars",
        "size": "steps over levels",
        "town": "bars",
        "count": "steps over number",
    }
    widget.update(view="Overview")
    cliff = [line[0] for line in panel(widget, "cliffs").table.rows].index("day")
    click(widget, "cliffs", cliff)
    assert widget.error is None and widget.brush[0] <= pd.Timestamp("2021-01-20") < widget.brush[1]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("names", ["a", "ab"])
def test_a_model_that_never_moves_has_every_view(view, names):
    X = rows(5, names)
    with closing(sw.explore(lambda frame: np.ones(len(frame)), X, X["a"], view=view)) as widget:
        assert widget.error is None and widget.views[view].finding.text


@pytest.mark.parametrize("view", VIEWS)
def test_names_stay_text_and_the_code_gives_the_downloaded_numbers(view):
    both = {"analysis": analysis(HOSTILE), "against": analysis(HOSTILE, jump=2)}
    with closing(sw.Explorer(**both, view=view, rho=20)) as widget:
        widget.update(brush=(0.4, 0.6), within=0.05)
        files, shown = downloads(widget), widget.views[view]
        pages = [part.value for part in family(widget) if isinstance(part, HTML)]
        assert any("&lt;img" in page for page in pages)
        assert not any("<img src=x" in page for page in pages)
        lines = shown.footer.code.text.splitlines()
    charts = [name for name, part in shown.panels.items() if getattr(part, "chart", None)]
    assert [files[f"{name}.png"][:4] for name in charts] == [PNG] * len(charts) != []
    for name, line in zip(shown.results, lines, strict=True):
        text = files[f"{name}.csv"].decode("utf-8-sig")
        assert not any(
            cell.startswith("=") for row in csv.reader(io.StringIO(text)) for cell in row
        )
        expected = eval(line, {"sw": sw, **both}).to_frame().select_dtypes(float)
        saved = pd.read_csv(io.StringIO(text))[expected.columns]
        np.testing.assert_allclose(saved.to_numpy(float), expected)


def test_500_long_names_can_be_told_apart():
    names = [f"account_balance_rolling_mean_{days}_days_before_application" for days in range(500)]
    weights = np.arange(500.0)
    widget = sw.explore(lambda X: X.to_numpy() @ weights, rows(12, names), rho=2)
    assert widget.feature == names[-1]
    picker = widget.toolbar.controls["feature"]
    picker.search.value = "mean_37_"
    assert widget.feature == names[37] and "37_days" in picker.search.placeholder
    assert len({widget.subject.short_name(name) for name in names}) == 500


def test_the_overview_shows_either_importance_with_either_removal(explorer):
    explorer.update(view="Overview", removal="observational")
    explorer.views["Overview"].method.buttons.index = 1
    expected = analysis().importance(method="sage", removal="observational")
    chart = panel(explorer, "importance").chart
    assert "SAGE" in chart.title and chart.layers[0].values == pytest.approx(expected.values)


def test_labels_name_the_spike_and_read_as_their_values():
    place = np.arange(164)
    X = pd.DataFrame(
        {
            "country": [f"country {number % 41}" for number in place],
            "year": 2005 + place % 7,
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(place % 3, "D"),
            "sex": np.where(place % 10, "male", "female"),
        }
    )

    def model(frame):
        spike = 1 + 9 * (frame["country"] == "country 37")
        return spike * (frame["year"] - 2000) + frame["day"].dt.day + 2 * (frame["sex"] == "male")

    widget = sw.explore(model, X, view="Dependency", feature="country", by="year")
    assert all("country 37" in panel(widget, name).scene.x.labels for name in ("diagrams", "heat"))
    assert panel(widget, "distance").scene.x.labels[:2] == ("2005", "2006")
    widget.by = "country"
    assert "country 37" in panel(widget, "distance").scene.y.labels
    widget.update(view="Sensitivity", feature="day")
    assert panel(widget, "diagram").scene.x.labels == ("2021-01-01", "2021-01-02", "2021-01-03")
    widget.view = "What-if"
    assert ("year", "2005") in panel(widget, "values").table.rows
    widget.update(view="Sensitivity", feature="sex")
    assert panel(widget, "diagram").chart.layers[0].values == pytest.approx([2])


def test_the_first_picture_does_not_wait_for_the_subgroup_kernels(monkeypatch):
    shown, show = [], SensitivityView.show

    def not_compiled(*_):
        monkeypatch.setattr(subgroups, "fit_subgroups", fit)
        raise WouldCompile

    def recorded(view, request, stage, answer):
        shown.append(answer)
        show(view, request, stage, answer)

    x = np.r_[np.linspace(0, 1, 3950), np.linspace(3, 4, 50)]
    squares = pd.DataFrame({"x": x, "twin": 2 * x})
    fit, fresh = subgroups.fit_subgroups, sw.Analysis(lambda table: table["x"] ** 2, squares)
    monkeypatch.setattr(subgroups, "fit_subgroups", not_compiled)
    monkeypatch.setattr(SensitivityView, "show", recorded)
    with closing(sw.Explorer(fresh, feature="x", rho=4, grid="uniform")) as explorer:
        assert explorer.error is None
    sketch, whole = (answer for answer in shown if "diagram" in answer.panels)
    np.testing.assert_allclose(sketch.results["sensitivity"].values, [1, 3, 5, 7])
    assert "plausible for" in whole.finding and "plausible for" not in sketch.finding
