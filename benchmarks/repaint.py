"""How long the Explorer keeps its user waiting: from a control to the paint, and to open."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import sens_widgets as sw
from benchmarks.timing import duration, print_table
from tests.browser.driving import Screen, chromium, voila, write_notebook

WINE = """
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split
import sens_widgets as sw

X, y = sw.datasets.load("wine-quality")
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
model = RandomForestRegressor(random_state=0).fit(X_train, y_train)
sw.explore(model, X_test, y_test, reference=X)
"""
# A view, a slider, the plots that it redraws, and its steps, each to a value not yet shown.
MOVES = (
    ("Sensitivity", "rho", ".sw-plot", -9),
    ("Sensitivity", "feature", ".sw-plot", 9),
    ("Dependency", "rho", ".sw-plot", 9),
    ("Dependency", "by", ".sw-plot", 8),
    ("Dependency", "feature", ".sw-plot", -7),
    ("Dependency", "pin", ".sw-plot", 7),
    ("Overview", "rho", ".sw-plot-ranking", -5),
    ("Segmentation", "feature", ".sw-plot", 7),
    ("Rows", "within", ".sw-plot", 6),
)
# Milliseconds from a key on a slider to the end of the frame that paints the plots' last change.
STEP = """(handle, [key, plots]) => new Promise((resolve, reject) => {
    let quiet = setTimeout(() => reject("Nothing was drawn."), 20000);
    const observer = new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => {
        const waited = performance.now() - started;
        clearTimeout(quiet);
        quiet = setTimeout(() => { observer.disconnect(); resolve(waited); }, 200);
    })));
    for (const plot of document.querySelectorAll(plots))
        observer.observe(plot.querySelector(".bqplot"), {subtree: true, attributes: true});
    const started = performance.now();
    handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
})"""


def wine_page(folder: Path) -> AbstractContextManager[str]:
    return voila(write_notebook(folder / "wine.ipynb", WINE))


def repaints(screen: Screen) -> Iterator[tuple[str, ...]]:
    for view, control, plots, steps in MOVES:
        screen.open_tab(view)
        screen.rest()
        screen.page.wait_for_timeout(500)  # bqplot fits a new figure to its box late
        handle, times = screen.handle(f".sw-control-{control}"), []
        if control == "pin":
            handle.press("Home")
        for _ in range(abs(steps)):
            screen.rest()
            key = "ArrowRight" if steps > 0 else "ArrowLeft"
            times.append(handle.evaluate(STEP, [key, f".sw-view-{view.lower()} {plots}"]) / 1000)
        yield view, control, duration(median(times)), duration(max(times))


async def openings() -> list[tuple[str, ...]]:
    """A coroutine, so that the widget finds an event loop as it does in a kernel."""
    X, y = sw.datasets.load("crime")
    X_train, X_test, y_train, _ = train_test_split(X, y, test_size=0.2, random_state=0)
    forest = RandomForestRegressor(max_features=0.33, random_state=0, n_jobs=-1)
    rows = pd.DataFrame(np.random.default_rng(0).random((1000, 10)))

    def slow(frame: pd.DataFrame) -> Any:
        time.sleep(1e-4 * len(frame))
        return np.sin(frame.to_numpy()).prod(axis=1)

    _opened(RandomForestRegressor(2).fit(rows, rows[0]), rows)  # warms the imports
    return [
        ("crime forest", *_opened(forest.fit(X_train, y_train), X_test, reference=X)),
        ("a function that needs 10 s for a diagram", *_opened(slow, rows, n_jobs=1)),
    ]


def _opened(model: Any, X: pd.DataFrame, **options: Any) -> tuple[str, ...]:
    started = time.perf_counter()
    with closing(sw.explore(model, X, **options)) as explorer:
        explorer._repr_mimebundle_()
        first, rows = time.perf_counter() - started, explorer.result.n_rows
        explorer.wait()
        return duration(first), f"{rows:,} of {len(X):,}", duration(time.perf_counter() - started)


def main() -> None:
    header = ("Model", "First view sent", "Its rows", "Everything sent")
    print_table("Opening the Explorer, binding included", header, asyncio.run(openings()))
    with TemporaryDirectory() as folder, wine_page(Path(folder)) as address, chromium() as browser:
        title = "From a slider's step to the paint: wine forest, Voila, Chromium"
        header = ("View", "Slider", "Median", "Slowest")
        print_table(title, header, repaints(Screen(browser, address, height=1200)))


if __name__ == "__main__":
    main()
