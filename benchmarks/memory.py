"""The peak memory of reading a large file, and of the teaching app on the largest uploads.

Run: python -m benchmarks.memory [PART OF A FILE'S NAME]
Each case runs in a process of its own. The peak is read from /proc, so this needs Linux.
"""

import asyncio
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.timing import print_table
from sens_widgets.app.families import FAMILIES, FOREST

random = np.random.default_rng(0)


def numbers(n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(random.normal(50, 10, (n_rows, n_columns)).round(3)).add_prefix("x")


def levels(n_rows: int, n_columns: int, n_levels: int) -> pd.DataFrame:
    names = np.array([f"k{n}" for n in range(n_levels)])
    return pd.DataFrame(random.choice(names, (n_rows, n_columns))).add_prefix("c")


def loans(n_rows: int) -> pd.DataFrame:
    days = pd.Timestamp("2015-01-01") + pd.to_timedelta(random.integers(0, 3000, n_rows), "D")
    ids = [f"loan-{n:08}" for n in range(n_rows)]
    return levels(n_rows, 3, 8).assign(id=ids, day=days.date).join(numbers(n_rows, 7))


def flags(n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(random.integers(0, 2, (n_rows, n_columns))).add_prefix("f")


def payments(n_rows: int) -> pd.DataFrame:
    times = pd.Timestamp("2015-01-01") + pd.to_timedelta(random.integers(0, 10**7, n_rows), "min")
    amounts = (numbers(n_rows, 3) * random.uniform(1, 1000, (n_rows, 3))).map("${:.2f}".format)
    return amounts.assign(time=times.strftime("%d/%m/%Y %H:%M"))


def decimals(n_rows: int, n_columns: int) -> pd.DataFrame:
    return numbers(n_rows, n_columns).round(1).astype(pd.ArrowDtype(pa.decimal128(9, 1)))


# Each upload is at one of the app's limits, or fills the rows that it keeps.
TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "numbers.csv": lambda: numbers(1_000_000, 20),
    "many loans.csv": lambda: loans(1_500_000),
    "flags.csv": lambda: flags(1_000_000, 50),
    "payments.csv": lambda: payments(2_500_000),
    "noise.csv": lambda: numbers(65_000, 4),
    "loans.csv": lambda: loans(499_000),
    "wide.csv": lambda: numbers(7_000, 1_000),
    "50 classes.csv": lambda: levels(490_000, 20, 50),
    "5,000 levels.csv": lambda: levels(130_000, 60, 5_000).join(numbers(130_000, 2)),
    "decimals.parquet": lambda: decimals(310_000, 20),
    "numbers.xlsx": lambda: numbers(110_000, 20),
}
FILES = ("numbers.csv", "many loans.csv", "flags.csv", "payments.csv")
TREE, LINEAR = "Single decision tree", "Linear model"
# The uploads of one visit, and the model families that are fitted to each.
VISITS = (
    (["noise.csv"], list(FAMILIES)),
    (["50 classes.csv"], [FOREST, LINEAR]),
    (["wide.csv"], [LINEAR]),
    (["5,000 levels.csv"], [LINEAR]),
    (["loans.csv", "decimals.parquet", "numbers.xlsx"], [TREE]),
)
VIEW_SECONDS = 2  # of processor time; a slow view is then left, as a visitor would leave it


def status(field: str) -> float:
    """Megabytes: VmRSS is what this process holds now, and VmHWM the most that it has held."""
    found = re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 10**6


def read(path: Path) -> float:
    from benchmarks.commands import read

    before = status("VmRSS")
    read(path)
    return status("VmHWM") - before


async def visit(paths: list[Path], families: list[str]) -> float:
    """Upload each file and choose another response; then open every view of each family."""
    from sens_widgets.app.pages import teaching_app

    app = teaching_app(upload_megabytes=50)
    app.family_menu.menu.label = families[0]
    for path in paths:
        file = {"name": path.name, "type": "", "size": 0, "last_modified": 0}
        app.upload.button.set_state({"value": [file | {"content": memoryview(path.read_bytes())}]})
        await settled(app)
        app.response_menu.menu.index -= 1
        for family in families:
            app.family_menu.menu.label = family
            await settled(app)
            for view in reversed(app.explorer.view_titles):
                app.explorer.view = view
                await settled(app.explorer, VIEW_SECONDS)
    return status("VmHWM")


async def settled(widget: Any, seconds: float = inf) -> None:
    end = process_time() + seconds
    while widget.busy and process_time() < end:
        await asyncio.sleep(0.05)
    assert widget.error is None, widget.error


def saved(name: str, folder: Path) -> Path:
    frame, path = TABLES[name](), folder / name
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        table = pa.Table.from_pandas(frame, preserve_index=False)
        csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
    return path


def peak_of(call: str) -> float:
    imports = "from benchmarks.memory import *; from pathlib import PosixPath"
    return float(subprocess.check_output([sys.executable, "-c", f"{imports}; print({call})"]))


def readings(folder: Path, wanted: str) -> Iterator[tuple[str, ...]]:
    for path in (saved(name, folder) for name in FILES if wanted in name):
        size, peak = path.stat().st_size / 10**6, peak_of(f"read({path!r})")
        yield path.name, f"{size:.0f} MB", f"{peak:.0f} MB", f"{peak / size:.1f}"


def visits(folder: Path, wanted: str) -> Iterator[tuple[str, ...]]:
    for names, families in VISITS:
        if any(wanted in name for name in names):
            paths = [saved(name, folder) for name in names]
            peak = peak_of(f"asyncio.run(visit({paths}, {families}))")
            yield ", then ".join(names), ", ".join(families), f"{peak:.0f} MB"


def main(wanted: str = "") -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        header = ["Table", "File", "Peak memory", "Times the file"]
        print_table("Reading a CSV", header, readings(folder, wanted))
        header = ["Uploads", "Models", "Peak memory"]
        print_table("The teaching app, whole process", header, visits(folder, wanted))


if __name__ == "__main__":
    main(*sys.argv[1:])
