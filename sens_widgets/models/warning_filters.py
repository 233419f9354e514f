"""Keep the user's warning filters while models predict in several threads at once.

scikit-learn empties and refills the process's one list of filters for each tree and each column
step. Two threads that do so lose the list for good, and it then warns at every call that the list
is empty.
"""

import threading
import warnings
from contextlib import ExitStack
from functools import partial
from typing import Any

_ABOUT_EMPTY_FILTERS = "`sklearn.utils.parallel.delayed` should be used with"
# The progress bar is imported during a sweep, and counts on a filter of its own for this one.
_ABOUT_THE_BAR = "Using `tqdm.autonotebook.tqdm`"


class KeptFilters:
    """A context for any number of threads. The last to leave restores what the first found."""

    def __init__(self) -> None:
        self._lock, self._undo = threading.Lock(), ExitStack()
        self._inside = 0
        self._filters: list[Any] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._undo.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", _ABOUT_EMPTY_FILTERS)
                warnings.showwarning = partial(_show_others, warnings.showwarning)
                self._filters = list(warnings.filters)
            warnings.filters = list(self._filters)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


def _show_others(show: Any, message: Any, *details: Any, **named: Any) -> None:
    if not str(message).startswith((_ABOUT_EMPTY_FILTERS, _ABOUT_THE_BAR)):
        show(message, *details, **named)
