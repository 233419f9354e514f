"""numba's `njit`, for machines on which nothing can be written too."""

from collections.abc import Callable
from typing import Any

import numba


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """numba caches beside the source or in the user's cache; with neither, compile each time."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError:  # "no locator available"
            uncached: dict[str, Any] = options | {"cache": False}
            return numba.njit(**uncached)(function)

    return compiled
