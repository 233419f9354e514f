import pytest
from ipywidgets.widgets.widget import _instances


@pytest.fixture
def new_widgets():
    """A function that lists the widgets made since the test began that are still open."""
    before = set(_instances)
    return lambda: [widget for key, widget in _instances.items() if key not in before]
