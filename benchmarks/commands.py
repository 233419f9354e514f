"""Time every command, from its start to its result, and the report on its own.

Run: python -m benchmarks.commands
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import urlsplit

import joblib
import numpy as np
import pandas as pd

import sens_widgets as sw
from benchmarks.timing import duration, print_table, seconds
from sens_widgets.app.files.conventions import Conventions
from sens_widgets.app.files.reading import read_cells
from sens_widgets.app.files.tables import typed_table
from sens_widgets.app.fitting import fit

COMMAND = [sys.executable, "-m", "sens_widgets"]
SHAPES = {"small": (1_000, 10), "wide": (1_000, 100), "tall": (5_000, 10)}


def table(n_rows: int, n_features: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((n_rows, n_features - 1)).round(4)).add_prefix("x")
    frame["region"] = random.choice(["north", "east", "south", "west"], n_rows)
    step = (frame["x0"] > 0.6) & (frame["region"] == "south")
    frame["y"] = (frame["x1"] * frame["x2"] + step + random.normal(0, 0.05, n_rows)).round(4)
    return frame


def finished(*arguments: object) -> float:
    command = [*COMMAND, *map(str, arguments)]
    started = perf_counter()
    done = subprocess.run(command, capture_output=True, check=False)
    if (arguments[0], done.returncode) != ("check", 1):  # a rule may fail
        done.check_returncode()
    return perf_counter() - started


def first_page(*arguments: object) -> float:
    """Until the server has run the page's code and sent all of the page; no browser draws it."""
    started = perf_counter()
    command = [*COMMAND, *map(str, arguments), "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            address = urlsplit(server.stdout.readline().split()[1].decode())
            connection = HTTPConnection(address.netloc, timeout=600)
            connection.request("GET", f"/?{address.query}")
            if b"widget-view" not in connection.getresponse().read():
                raise RuntimeError(f"{arguments} showed no widget")
            return perf_counter() - started
        finally:
            server.terminate()


def read(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        return typed_table(read_cells(path.name, file, [], Conventions()), [], Conventions())


def timings(folder: Path) -> Iterator[tuple[str, str, float]]:
    data, model, report = folder / "data.csv", folder / "model.joblib", folder / "report.html"
    rules = folder / "rules.toml"
    rules.write_text('max_jump = 10\nmonotone = { x1 = "up" }\n', "utf-8")
    table(200, 5).to_csv(data, index=False)
    finished("report", data, "-o", report)  # compiles the kernels, once for good
    imports = [sys.executable, "-c", "import pandas, sklearn.ensemble"]
    yield "Importing pandas and scikit-learn alone", "", seconds(partial(subprocess.run, imports))
    yield "`--help`", "", finished("--help")
    yield "`demo`, to the first page", "diabetes", first_page("demo")
    yield "`demo stream`, to the first page", "Agrawal", first_page("demo", "stream")
    for name, shape in SHAPES.items():
        frame, case = table(*shape), f"{name}, {shape[0]:,} × {shape[1]}"
        frame.to_csv(data, index=False)
        subject = fit(frame.drop(columns="y"), frame["y"])
        joblib.dump(subject.model, model)
        given = (data, "--model", model)
        yield "`rank --model`", case, finished("rank", *given)
        yield "`report --model`", case, finished("report", *given, "-o", report)
        yield "`check`", case, finished("check", *given, "--rules", rules)
        if name != "wide":
            yield "`serve --model`, to the first page", case, first_page("serve", *given)
        if name == "small":
            yield "`rank`, with fitting", case, finished("rank", data)
            writing = partial(sw.write_report, sw.Analysis(subject.model, frame), report)
            yield "`sw.write_report`", case, seconds(writing)
    table(200_000, 10).to_csv(data, index=False)
    sampled = finished("rank", *given, "--max-rows", 2000)
    yield "`rank --model --max-rows 2000`", "200,000 × 10", sampled
    yield "Reading a CSV", "200,000 × 10", seconds(partial(read, data))
    yield "`pandas.read_csv` alone", "200,000 × 10", seconds(partial(pd.read_csv, data))


def main() -> None:
    with TemporaryDirectory() as folder:
        lines = ((*case, duration(taken)) for *case, taken in timings(Path(folder)))
        print_table("Commands, with a 100-tree forest", ["Command", "Data", "Time"], lines)


if __name__ == "__main__":
    main()
