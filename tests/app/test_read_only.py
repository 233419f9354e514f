"""An installation that cannot be written to still works, and caches its kernels where it can."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sens_widgets

IMPORT_EVERYTHING = """
import importlib, pkgutil, sens_widgets
for module in pkgutil.walk_packages(sens_widgets.__path__, "sens_widgets."):
    if "njit" in open(importlib.util.find_spec(module.name).origin, encoding="utf-8").read():
        importlib.import_module(module.name)
"""
RUN_A_KERNEL = """
from sens_widgets.probe import double
assert double(21) == 42
print(sum(double.stats.cache_hits.values()))
"""
PROBE = """
from sens_widgets.compiling import njit
@njit(cache=True)
def double(x):
    return 2 * x
"""


@pytest.fixture
def run(tmp_path):
    """Root may write anywhere, so a file stands wherever numba would make its folder."""
    if sys.platform != "linux":
        pytest.skip("numba's cache lies elsewhere")
    package, skipped = tmp_path / "sens_widgets", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(sens_widgets.__file__).parent, package, ignore=skipped)
    (package / "probe.py").write_text(PROBE)
    for source in package.rglob("__init__.py"):
        source.with_name("__pycache__").touch()

    def in_a_new_process(code):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env).strip()

    return in_a_new_process


def test_kernels_are_cached_in_the_users_own_folder(run):
    assert [run(RUN_A_KERNEL), run(RUN_A_KERNEL)] == [b"0", b"1"]


def test_every_kernel_loads_where_nothing_can_be_written(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run(IMPORT_EVERYTHING + RUN_A_KERNEL) == b"0"
