"""Notebook servers on loopback, and a Chromium that reads and works the widgets on their pages."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import nbformat
import numpy as np

PATIENCE = 90  # seconds; a kernel may have to compile first
_DRAWN = """([plot, name]) => {
    const parts = selector => [...document.querySelectorAll(`.sw-plot-${plot} ${selector}`)];
    const paths = parts(".curve").filter(curve => curve.__data__.name === name);
    const ticks = axis => [...axis.querySelectorAll(".tick")].map(t => [t.__data__, t.textContent]);
    return JSON.stringify([
        paths.map(curve => Array.from(curve.__data__.values, point => [point.x, point.y])),
        parts(".svg-background .axis").map(ticks),
    ]);
}"""
_FITTED = """() => [...document.querySelectorAll(".sw-page .bqplot")].every(figure => {
    const box = figure.getBoundingClientRect();
    if (!box.width || box.top > innerHeight || box.bottom < 0) return true;
    const area = figure.querySelector(".plotarea_background")?.getBoundingClientRect();
    return area && area.width > 0 && [20, 40].includes(Math.round(box.right - area.right));
})"""


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def write_notebook(path, *cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(notebook, path)
    return path


@contextmanager
def serving(arguments, folder):
    """Run `python ARGUMENTS --port N` in `folder`, and yield its address once it listens."""
    port, log = free_port(), folder / "server.log"
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(folder / f".{name.lower()}") for name in homes}
    command = [sys.executable, *arguments, "--port", str(port)]
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE
        while not _listens(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(15)
        server.kill()
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def voila(notebook):
    options = ["--no-browser", "--Voila.ip=127.0.0.1", "--show_tracebacks=True"]
    return serving(["-m", "voila", str(notebook), *options], notebook.parent)


@contextmanager
def jupyterlab(notebook):
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--IdentityProvider.token=test",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with serving(["-m", "jupyterlab", *options], notebook.parent) as address:
        yield f"{address}/lab/tree/{notebook.name}?token=test"


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        yield browser
        browser.close()


def _read_off(ticks, shares):
    """The values at these shares of a linear axis, by its first and last ticks."""
    assert len(ticks) > 1 and all(label for _, label in ticks), "the axis is not drawn yet"
    (start, low), (end, high) = min(ticks), max(ticks)
    low, high = (float(label.replace(",", "")) for label in (low, high))
    return low + (shares - start) / (end - start) * (high - low)


class Screen:
    """One page. `page` is Playwright's; `problems` holds its uncaught errors."""

    def __init__(self, browser, address, width=1366, height=900, scale=1):
        size = {"width": width, "height": height}
        self.page = browser.new_page(viewport=size, device_scale_factor=scale)
        self.page.set_default_timeout(PATIENCE * 1000)
        self.problems = []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda r: r.abort())
        self.page.goto(address)

    def run_all_cells(self):
        """In JupyterLab."""
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )
        self.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")

    def execute(self, code):
        """In JupyterLab."""
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        self.page.evaluate(f"code => void {kernel}.requestExecute({{code}})", code)

    def drawn(self, plot, name):
        """The (x, y) of each path called `name` ("lines:main") in the `Plot` called `plot`.

        They are read off the axes, as a user reads them, so wrong tick labels give wrong values.
        """
        paths, axes = json.loads(self.page.evaluate(_DRAWN, [plot, name]))
        points = [np.array(path, dtype=float).reshape(-1, 2) for path in paths]
        shares = [path[np.isfinite(path[:, 1])].T for path in points]
        return [tuple(map(_read_off, axes, path)) for path in shares]

    def tick_labels(self, plot):
        """Those of the x axis and of the y axis, from the left and from the bottom."""
        _, axes = json.loads(self.page.evaluate(_DRAWN, [plot, ""]))
        return [[label for _, label in sorted(ticks)] for ticks in axes]

    def until(self, check, seconds=PATIENCE):
        """Repeat `check` until it raises no AssertionError, and return what it returns."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                return check()
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
                self.page.wait_for_timeout(50)

    def shows(self, text):
        self.page.locator(".sw-page").get_by_text(text).locator("visible=true").first.wait_for()

    def shows_steps(self, plot, values, name="lines:main"):
        self.shows_line(plot, np.repeat(values, 2), name)

    def shows_line(self, plot, values, name="lines:main"):
        """Wait until a line has these heights."""

        def check():
            paths = self.drawn(plot, name)
            assert paths, f"{plot} draws no {name}"
            np.testing.assert_allclose(paths[-1][1], values, rtol=1e-9, atol=1e-12)

        self.until(check)

    def text(self, selector):
        return self.page.locator(f"{selector}:visible").first.inner_text()

    def open_tab(self, title):
        self.page.locator(".sw-page .lm-TabBar-tab", has_text=title).click()
        self.page.locator(f".sw-view-{title.lower()} .curve").first.wait_for(state="attached")

    def rest(self):
        """Wait until the widget is no longer busy."""
        self.page.locator(".sw-page.sw-busy").wait_for(state="detached")

    def fitted(self):
        """Wait until each figure in sight fills its box, which bqplot sees to late."""
        self.page.wait_for_function(_FITTED)

    def handle(self, control):
        return self.page.locator(f"{control} .noUi-handle")

    def step(self, control, steps=1):
        """Move the slider inside the element `control` with the arrow keys."""
        for _ in range(abs(steps)):
            self.handle(control).press("ArrowRight" if steps > 0 else "ArrowLeft")

    def drag(self, control, *shares):
        """Drag a slider through these shares of its length, without a pause."""
        track = self.page.locator(f"{control} .noUi-base").bounding_box()
        self.handle(control).hover()
        self.page.mouse.down()
        for share in shares:
            self.page.mouse.move(track["x"] + share * track["width"], track["y"], steps=12)
        self.page.mouse.up()
