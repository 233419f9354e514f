"""Take the pictures again: `python -m docs.images.remake`. Needs Chromium."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import sens_widgets as sw
from benchmarks.repaint import BOOSTER, WINE, page_of
from sens_widgets.charts.static import png
from tests.browser.driving import Screen, chromium
from tests.test_docs import BLOCK

FOREST_VIEWS = {
    "explorer": "Sensitivity",
    "dependency": "Dependency",
    "overview": "Overview",
    "rows": "Rows",
}
BOOSTER_VIEWS = {"robustness": "Robustness", "what-if": "What-if"}
EXAMPLES = {
    "decisions": {"robustness": "found.chart()", "what-if": "asked.chart()"},
    "answers": {
        "cliffs": "cliffs.chart()",
        "fragile": "fragile.row_chart(0)",
        "moving": "analysis.moving_rows('income', 40_000, 42_000).chart()",
        "pairs": "pairs.chart()",
        "support": "analysis.support('loan').chart()",
        "observational": "real.chart()",
        "compare": "changes.chart()",
    },
}
STREAM = """
import sens_widgets as sw
from river.forest import ARFClassifier

stream = sw.StreamAnalysis(
    ARFClassifier(seed=0), removal="both", loss="zero_one", n_draws=2,
    categorical=["elevel", "car", "zipcode"], track=["salary"],
)
rows = sw.datasets.agrawal_stream()
widget = sw.StreamWidget(stream, rows, feature="commission", against="salary")
widget.step(12_000)
widget.wait()
widget
"""
TEACHING = """
from sens_widgets.app.pages import teaching_app

teaching_app()
"""


def save(name: str, screenshot: bytes) -> None:
    """With a palette, which makes the file about a third of the size."""
    image = (
        Image.open(BytesIO(screenshot)).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    )
    image.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


def report() -> None:
    X, y = sw.datasets.load("wine-quality")
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
    model = RandomForestRegressor(random_state=0).fit(X_train, y_train)
    with TemporaryDirectory() as folder, chromium() as browser:
        path, page = Path(folder) / "report.html", browser.new_page()
        analysis = sw.Analysis(model, X_test, y_test, reference=X)
        sw.write_report(analysis, path, title="Wine quality: random forest")
        page.set_viewport_size({"width": 1160, "height": 2000})
        page.goto(path.as_uri())
        figure = page.locator("figure").first.bounding_box()
        top = {"x": 0, "y": 0, "width": 1160, "height": figure["y"] + figure["height"] + 8}
        save("report", page.screenshot(clip=top))


def examples(page: str, charts: dict[str, str]) -> None:
    """The pictures of the examples on a page of the manual."""
    names: dict[str, Any] = {}
    for block in BLOCK.findall(Path(__file__).parent.with_name(f"{page}.md").read_text("utf-8")):
        exec(block, names)
    for name, chart in charts.items():
        save(f"{page}-{name}", png(eval(chart, names)))


@contextmanager
def screen_of(cell: str, width: int, scale: float = 1) -> Iterator[Screen]:
    with (
        TemporaryDirectory() as folder,
        page_of(cell, Path(folder)) as address,
        chromium() as browser,
    ):
        yield Screen(browser, address, width, 1800, scale)


def photograph(name: str, screen: Screen) -> None:
    screen.rest()
    screen.page.mouse.move(0, 0)
    screen.fitted()
    save(name, screen.page.locator(".sw-page").first.screenshot())


def explorer(cell: str, views: dict[str, str]) -> None:
    with screen_of(cell, 1180, scale=1.5) as screen:
        for name, view in views.items():
            screen.open_tab(view)
            if view == "Dependency":
                screen.page.locator(".sw-chips button").first.click()
            photograph(name, screen)


def page(name: str, cell: str, last_plot: str) -> None:
    with screen_of(cell, 1366) as screen:
        screen.page.locator(f".sw-plot-{last_plot} .curve").first.wait_for(state="attached")
        photograph(name, screen)


if __name__ == "__main__":
    explorer(WINE, FOREST_VIEWS)
    explorer(BOOSTER, BOOSTER_VIEWS)
    page("stream", STREAM, "draws-observational")
    page("teaching", TEACHING, "effect")
    report()
    for name, charts in EXAMPLES.items():
        examples(name, charts)
