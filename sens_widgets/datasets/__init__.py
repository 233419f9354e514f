"""Data sets and streams of the two papers."""

from sens_widgets.datasets.catalog import NAMES, describe, load
from sens_widgets.datasets.download import DownloadError
from sens_widgets.datasets.streams import agrawal_stream, gaussian_stream

__all__ = ["NAMES", "DownloadError", "agrawal_stream", "describe", "gaussian_stream", "load"]
