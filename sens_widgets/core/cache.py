"""A cache of results that is limited in bytes."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sens_widgets.table.columns import Column

T = TypeVar("T")
CACHE_BYTES = 128_000_000
_SMALL = {int, float, bool, type(None)}


class Cache:
    """Drops the least recently used first."""

    def __init__(self, limit: int = CACHE_BYTES) -> None:
        self.limit, self.nbytes = limit, 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock, self._thread = threading.Lock(), threading.local()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key][0]
        value = compute()
        size = _size((key, value))
        with self._lock:
            if size <= self.limit and key not in self._entries:
                self._entries[key] = value, size
                self.nbytes += size
                while self.nbytes > self.limit:
                    self.nbytes -= self._entries.popitem(last=False)[1][1]
        return value

    @property
    def lasting(self) -> "Cache":
        """Where to keep what does not depend on the model."""
        return self

    @contextmanager
    def during_call(self) -> Iterator[bool]:
        """A context around each public call. It says whether this is not a part of another."""
        if hasattr(self._thread, "cache"):
            yield False
            return
        self._thread.cache = self._for_call()
        try:
            yield True
        finally:
            del self._thread.cache

    def _for_call(self) -> "Cache":
        return self

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.nbytes = 0


class PerCallCache(Cache):
    """For a model that can change unnoticed: results serve only the call that computed them."""

    def __init__(self) -> None:
        super().__init__()
        self._lasting = Cache()

    def __contains__(self, key: Hashable) -> bool:
        return key in getattr(self._thread, "cache", ())

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        cache: Cache | None = getattr(self._thread, "cache", None)
        return compute() if cache is None else cache.get(key, compute)

    @property
    def lasting(self) -> Cache:
        return self._lasting

    def _for_call(self) -> Cache:
        return Cache()


def _size(value: Any) -> int:
    size, parts = 0, [value]
    for part in parts:
        if type(part) in _SMALL:  # most parts are, so this is asked first
            size += 64
        elif isinstance(part, str):
            size += 64 + len(part)
        elif isinstance(part, np.ndarray):
            size += 128 + part.nbytes
        elif isinstance(part, tuple):
            size += 64
            parts += part
        elif isinstance(part, pd.DataFrame):
            size += int(part.memory_usage(deep=True).sum())
        elif hasattr(part, "__dataclass_fields__") and not isinstance(part, Column):
            size += 256  # but not for a column, which belongs to the table
            parts += vars(part).values()
        else:
            size += sys.getsizeof(part)
    return size
