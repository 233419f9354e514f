import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "agg")


@pytest.fixture(scope="session")
def data_file():
    """The path of a file in SENS_WIDGETS_DATA; the test skips where it is missing."""

    def find(name):
        path = Path(os.environ.get("SENS_WIDGETS_DATA", "")) / name
        if not path.is_file():
            pytest.skip(f"{name} is not in the folder that SENS_WIDGETS_DATA names")
        return path

    return find


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SENS_WIDGETS_NO_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, which SENS_WIDGETS_NO_SKIP forbids: {report.longrepr[2]}"
    return report
