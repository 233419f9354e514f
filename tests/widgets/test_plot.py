from itertools import permutations

import numpy as np
import pytest

from sens_widgets.charts.records import Axis, Chart, Heat
from sens_widgets.widgets.plot import Plot
from tests.charts.samples import CHARTS, VALUES


@pytest.fixture
def plot():
    made = Plot("test", heat=True, on_pick=print, on_brush=print)
    yield made
    made.close()


def test_any_chart_follows_any_other_on_the_same_marks(plot, new_widgets):
    for first, second in permutations(CHARTS.values(), 2):
        plot.show(first)
        plot.show(second)
    plot.show(CHARTS["diagram"])
    assert new_widgets() == []
    assert np.array_equal(plot.marks["bold"].y[::2], VALUES)
    assert plot.marks["thin"].y.size == plot.marks["dots"].y.size == 0
    assert not plot.heat.visible


def test_close_frees_every_part(new_widgets):
    plot = Plot("test", heat=True, on_pick=print, on_brush=print)
    assert len(new_widgets()) > 10
    plot.close()
    assert new_widgets() == []


def test_a_heat_map_gets_no_nan(plot):
    plot.show(CHARTS["heat"])
    assert np.isfinite(plot.heat.color).all()
    top = plot.heat.color[plot.heat.y.argmax()]
    assert top == pytest.approx((VALUES - VALUES.min()) / np.ptp(VALUES))  # the first level


@pytest.mark.parametrize("edges", [[0, 1], [0, 0.1, 1]])
def test_heat_cells_keep_their_edges_however_few_or_uneven(plot, edges):
    values = np.arange(len(edges) - 1.0)[None]
    plot.show(Chart("", Axis(""), Axis(""), (Heat(np.array(edges), np.zeros(1), values),)))
    assert plot.heat.color.shape == (2, len(plot.heat.x))
    assert np.array_equal(plot.heat.color[0], np.digitize(plot.heat.x, edges) - 1)


def test_tick_labels_are_keyed_as_javascript_writes_numbers(plot):
    plot.show(CHARTS["log"])
    across, up = plot.figure.axes
    assert across.tick_labels["2"] == "100"
    assert up.tick_labels["1e-10"] == "1e-10"


def test_equal_labels_stay_separate_buttons():
    picked = []
    plot = Plot("test", on_pick=picked.append)
    plot.show(Chart("", Axis(""), Axis("", "levels", ("1", "1")), ()))
    assert picked == []
    plot.picks.value = plot.picks.options[1]
    assert picked == [1]
    plot.close()
