"""A cache of results that is limited in bytes."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sens_widgets.table.columns import Column

T = TypeVar("T")
CACHE_BYTES = 128_000_000


class Cache:
    """Drops the least recently used first."""

    def __init__(self, limit: int = CACHE_BYTES) -> None:
        self.limit, self.nbytes = limit, 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key][0]
        value = compute()
        size = _size(value) + _size(key)
        with self._lock:
            if size <= self.limit and key not in self._entries:
                self._entries[key] = value, size
                self.nbytes += size
                while self.nbytes > self.limit:
                    self.nbytes -= self._entries.popitem(last=False)[1][1]
        return value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.nbytes = 0


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return 128 + value.nbytes
    if isinstance(value, tuple):
        return 64 + sum(map(_size, value))
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage(deep=True).sum())
    if is_dataclass(value) and not isinstance(value, Column):  # columns belong to the table
        return 256 + sum(map(_size, vars(value).values()))
    return sys.getsizeof(value)
