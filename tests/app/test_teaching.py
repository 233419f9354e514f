"""The teaching app without a browser: what it shows after each choice, and after a failure."""

import pytest
from ipywidgets.widgets import widget

from sens_widgets.app.pages import teaching_app

TABLE = "y,x,day\n" + "".join(f"{2 * n + 0.5},{n / 7},2024-01-{n + 1:02}\n" for n in range(30))


@pytest.fixture
def app():
    before = set(widget._instances)
    page = teaching_app(upload_megabytes=0.01)
    yield page
    page.close()
    assert set(widget._instances) <= before


def upload(app, name, text):
    file = {"name": name, "type": "", "size": len(text), "last_modified": 0}
    app.upload.button.set_state({"value": [file | {"content": memoryview(text.encode())}]})
    app.wait()


def choose(app, menu, option):
    (dropdown,) = (child for child in menu.children if hasattr(child, "options"))
    dropdown.label = option
    app.wait()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("model.pkl", TABLE, "is no table"),
        ("long.csv", TABLE * 20, "over 0.01 MB"),
        ("empty.csv", "", "empty.csv: the file is empty"),
        ("broken.parquet", TABLE, "broken.parquet: "),
    ],
    ids=["model", "long", "empty", "broken"],
)
def test_a_refused_upload_leaves_the_explorer_as_it_was(app, name, text, message):
    explorer = app.explorer
    upload(app, name, text)
    assert message in str(app.error)
    assert app.explorer is explorer and explorer.comm is not None


def test_a_response_that_cannot_be_fitted_shows_no_stale_model(app):
    upload(app, "mine.csv", TABLE)
    assert "holds dates or times" in str(app.error)
    assert app.explorer is None
    choose(app, app.response_menu, "y")
    assert app.error is None
    assert set(app.explorer.analysis.features) == {"x", "day"}
    choose(app, app.data_menu, "diabetes")
    assert "body mass index" in app.explorer.analysis.features


def test_a_data_set_that_cannot_be_fetched_is_told(app, monkeypatch, tmp_path):
    def offline(url, **_):
        raise OSError("no network")

    monkeypatch.delenv("SENS_WIDGETS_DATA", raising=False)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setattr("sens_widgets.datasets.download.urlopen", offline)
    choose(app, app.data_menu, "wine-quality")
    assert "winequality-red.csv" in str(app.error)
    assert "body mass index" in app.explorer.analysis.features
