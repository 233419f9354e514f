from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from sens_widgets.charts.static import draw, image_tag, png
from tests.charts.samples import AWKWARD, CHARTS, VALUES


@pytest.mark.parametrize("name", CHARTS)
def test_every_kind_of_chart_becomes_a_png_without_pyplot(name):
    before = pyplot.get_fignums()
    assert png(CHARTS[name]).startswith(b"\x89PNG")
    assert pyplot.get_fignums() == before


def test_threads_draw_the_same_picture():
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(png, [CHARTS["diagram"]] * 3)) == {png(CHARTS["diagram"])}


def test_draw_uses_the_given_axes_and_keeps_text_as_typed():
    ax = Figure().add_subplot()
    assert draw(CHARTS["diagram"], ax) is ax
    assert np.array_equal(ax.lines[0].get_ydata()[::2], VALUES)
    texts = [ax.xaxis.label, ax.get_legend().get_texts()[0]]
    assert [text.get_text() for text in texts] == [AWKWARD[1], AWKWARD[3]]
    assert not any(text.get_parse_math() for text in texts)


def test_draw_makes_a_figure_where_none_is_given():
    ax = draw(CHARTS["log"])
    assert ax.figure.number in pyplot.get_fignums()
    pyplot.close(ax.figure)


def test_an_image_tag_escapes_its_title_in_any_script():
    tag = image_tag(replace(CHARTS["log"], title='"><b>年齢'))
    assert tag.count("<") == 1
    assert "年齢" in tag
