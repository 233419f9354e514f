"""What a model needs around it while the package's own threads fill the cores."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from sens_widgets.models.warning_filters import KeptFilters

_SETTING_BLAS = threading.Lock()
KEPT_FILTERS = KeptFilters()


@lru_cache(maxsize=1)
def _pools(n_modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import brings a new one."""
    return ThreadpoolController()


@contextmanager
def one_native_thread() -> Iterator[None]:
    """BLAS and OpenMP get one thread, and the warning filters survive the model's changes."""
    pools = _pools(len(sys.modules))
    with KEPT_FILTERS, ExitStack() as undo:
        # BLAS has one setting for the whole process. If two threads changed it, the second could
        # restore the first one's limit for good. So has OpenMP, on Windows only.
        if _SETTING_BLAS.acquire(blocking=False):
            undo.callback(_SETTING_BLAS.release)
            undo.enter_context(pools.limit(limits=1))
        elif sys.platform != "win32":
            undo.enter_context(pools.select(user_api="openmp").limit(limits=1))
        yield
