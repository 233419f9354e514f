from contextlib import closing

import pytest
from ipywidgets.widgets.widget import _instances

import sens_widgets as sw
from tests.widgets.subjects import analysis


@pytest.fixture
def new_widgets():
    """A function that lists the widgets made since the test began that are still open."""
    before = set(_instances)
    return lambda: [widget for key, widget in _instances.items() if key not in before]


@pytest.fixture
def explorer():
    with closing(sw.Explorer(analysis())) as made:
        yield made
