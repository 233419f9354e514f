"""Data sets and streams of the two papers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sens_widgets.datasets.catalog import NAMES, describe, load
from sens_widgets.datasets.download import DownloadError

if TYPE_CHECKING:
    from sens_widgets.datasets.streams import agrawal_stream, gaussian_stream

__all__ = ["NAMES", "DownloadError", "agrawal_stream", "describe", "gaussian_stream", "load"]


def __getattr__(name: str) -> Any:
    # The streams need river, which takes seconds to import.
    if name in ("agrawal_stream", "gaussian_stream"):
        return getattr(import_module(f"{__name__}.streams"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
