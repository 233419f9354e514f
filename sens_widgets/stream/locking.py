"""A widget feeds a stream on one thread while a notebook cell may read it on another."""

from _thread import RLock
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


class Lock(RLock):  # type: ignore[misc]
    """Copying or pickling it gives a new one, so a stream can be saved."""

    def __reduce__(self) -> tuple:
        return Lock, ()


def locked(method: Method) -> Method:
    """The method, run while holding its object's `_lock`."""

    @wraps(method)
    def call(self: Any, *arguments: Any, **options: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **options)

    return cast(Method, call)
