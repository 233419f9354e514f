"""An axis made concrete: its ends, its ticks and their labels."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

import numpy as np
from matplotlib.dates import AutoDateLocator, date2num, num2date
from matplotlib.ticker import MaxNLocator

from sens_widgets.charts.names import abbreviated
from sens_widgets.charts.records import Axis
from sens_widgets.table.columns import number_text

Place = TypeVar("Place", float, np.ndarray)

_DAY = 86_400_000
_LONGEST_LEVEL = 26
_LETTERS_ACROSS = 44  # what fits under a plot on a phone
_MOST_LEVEL_TICKS = 40


@dataclass(frozen=True)
class Ruler:
    """Every ruler is linear: a log axis holds logarithms, and a time axis milliseconds."""

    label: str
    low: float
    high: float
    ticks: tuple[float, ...]
    labels: tuple[str, ...]
    levels: bool = False
    slanted: bool = False  # the labels do not fit side by side

    def share(self, places: Place) -> Place:
        """How far along the ruler places lie, from 0 to 1."""
        return (places - self.low) / (self.high - self.low)

    def place(self, shares: Place) -> Place:
        """The inverse of `share`."""
        return self.low + shares * (self.high - self.low)


def placed(axis: Axis, positions: np.ndarray) -> np.ndarray:
    """Where positions lie on the axis's ruler; NaN for those that lie nowhere."""
    places = np.asarray(positions, dtype=float)
    if axis.kind == "log":
        places = np.log10(np.where(places > 0, places, np.nan))
    return np.where(np.isfinite(places), places, np.nan)


def make_ruler(axis: Axis, places: np.ndarray, *, upright: bool, pad: float = 0.0) -> Ruler:
    """A ruler that covers `places`, with `pad` of its length to spare at each free end."""
    if axis.kind == "levels":
        return _level_ruler(axis, upright)
    low, high = _ends(axis, places[np.isfinite(places)], pad)
    for count in (8, 6, 4, 3, 2):
        ticks, labels = _TICKS[axis.kind](low, high, count)
        if upright or _fit_across(labels, np.diff(ticks).min(initial=high - low) / (high - low)):
            break
    kept = [place for place, tick in enumerate(ticks) if not axis.whole or tick.is_integer()]
    return Ruler(axis.label, low, high, tuple(ticks[kept].tolist()), tuple(labels[k] for k in kept))


def _fit_across(labels: list[str], spacing: float) -> bool:
    """`spacing` is the share of the axis between two ticks."""
    return max(map(len, labels), default=0) + 1 <= spacing * _LETTERS_ACROSS


def _ends(axis: Axis, places: np.ndarray, pad: float) -> tuple[float, float]:
    fixed = placed(axis, np.array(axis.limits, dtype=float))
    seen = np.append(places, fixed[np.isfinite(fixed)])
    low, high = (seen.min(), seen.max()) if len(seen) else (0.0, 1.0)
    if high - low <= 1e-13 * abs(high):
        room = _DAY if axis.kind == "time" else abs(high) / 10
        low, high = (low - room, high + room) if room else (0.0, 1.0)
    spare = pad * (high - low)
    free = (low - spare if low else 0.0, high + spare)
    low, high = np.where(np.isnan(fixed), free, fixed)
    return (float(low), float(high)) if low < high else (float(free[0]), float(free[1]))


def _level_ruler(axis: Axis, upright: bool) -> Ruler:
    count = max(len(axis.levels), 1)
    every = -(-count // (_MOST_LEVEL_TICKS if upright else _MOST_LEVEL_TICKS // 2))
    ticks = range(0, len(axis.levels), every)
    labels = abbreviated(axis.levels, _LONGEST_LEVEL if upright else 16)[::every]
    # The first level of an upright axis is on top.
    low, high = (count - 0.5, -0.5) if upright else (-0.5, count - 0.5)
    slanted = not upright and not _fit_across(labels, every / count)
    return Ruler(axis.label, low, high, tuple(map(float, ticks)), tuple(labels), True, slanted)


def _within(ticks: np.ndarray, low: float, high: float) -> np.ndarray:
    slack = (high - low) * 1e-9
    return ticks[(ticks >= low - slack) & (ticks <= high + slack)]


def _number_ticks(low: float, high: float, count: int) -> tuple[np.ndarray, list[str]]:
    # The locator takes a range under 1e-13 for empty, so it works in units of the range.
    unit = 10.0 ** np.floor(np.log10(high - low))
    ticks = np.asarray(MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low / unit, high / unit))
    step = (ticks[1] - ticks[0]) * unit
    ticks = _within(
        np.array([float(f"{tick * unit:.15g}") for tick in np.round(ticks, 6)]) + 0.0, low, high
    )
    digits = int(np.log10(max(abs(low), abs(high)) / step)) + 2
    return ticks, [number_text(tick, digits) for tick in ticks]


def _log_ticks(low: float, high: float, count: int) -> tuple[np.ndarray, list[str]]:
    powers = 10.0 ** np.arange(np.floor(low), np.ceil(high) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        ticks = _within(np.log10(np.outer(powers, multiples).ravel()), low, high)
        if len(ticks) <= count + 2:
            break
    return ticks, [number_text(10**tick) for tick in ticks]


def _time_ticks(low: float, high: float, count: int) -> tuple[np.ndarray, list[str]]:
    epoch = date2num(datetime(1970, 1, 1))
    if high - low < 10_000:  # finer than the calendar's locator goes without a warning
        ticks, _ = _number_ticks(low, high, count)
        return ticks, [f"{num2date(epoch + tick / _DAY, UTC):%M:%S.%f}"[:-3] for tick in ticks]
    locator = AutoDateLocator(UTC, minticks=4, maxticks=12)
    days = locator.tick_values(*num2date(epoch + np.array([low, high]) / _DAY, UTC))
    ticks = _within(np.round((np.asarray(days) - epoch) * _DAY), low, high)
    ticks = ticks[:: max(1, -(-len(ticks) // count))]
    step = np.diff(ticks).min(initial=high - low) / _DAY
    patterns = ((365, "%Y"), (28, "%b %Y"), (1, "%Y-%m-%d"), (1 / 1440, "%d %b %H:%M"), (0, "%T"))
    pattern = next(pattern for least, pattern in patterns if step >= least)
    return ticks, [num2date(epoch + tick / _DAY, UTC).strftime(pattern) for tick in ticks]


_TICKS = {"number": _number_ticks, "log": _log_ticks, "time": _time_ticks}
