import warnings

import pytest
from threadpoolctl import threadpool_limits

from tests.versions import older


@pytest.fixture(autouse=True, scope="package")
def one_openmp_thread():
    """On a few rows, OpenMP threads only wait for each other, and for long on a busy machine."""
    with threadpool_limits(1, "openmp"):
        yield


@pytest.fixture(autouse=True)
def made_up_feature_names():
    """An older LightGBM makes up names for an array, and then misses them in its own predict."""
    if older("lightgbm", "4.7"):
        warnings.filterwarnings("ignore", "X does not have valid feature names, but LGBM")
