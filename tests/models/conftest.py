import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="package")
def one_openmp_thread():
    """On a few rows, OpenMP threads only wait for each other, and for long on a busy machine."""
    with threadpool_limits(1, "openmp"):
        yield
