"""The small moves whose mean jump is a local maximum and stands out from the moves beside it."""

import numpy as np

from sens_widgets.methods.cliffs.moves import Jumps, Moves
from sens_widgets.sweep.engine import Crossings
from sens_widgets.table.columns import Column
from sens_widgets.table.table import Table

_FIRST_REACH = 512  # moves on either side of a peak
_MOVES_BESIDE = 5
_PROBES = 100  # evenly spaced, and as many again at the quantiles
CLIFF_POINTS = 2 * _PROBES  # about what the search of one feature costs for each row
_PARTS = 4  # that a steep interval is cut into
_MOST_ROUNDS = 12
_MOST_PROBED = 200  # intervals to cut in a round, or maxima to judge, where points cost predictions
_TIED = 1 + 1e-6  # two jumps within this ratio differ by rounding


def probes_of(table: Table, column: Column, extra: np.ndarray) -> np.ndarray:
    """Where to ask a model whose thresholds are not known: evenly, at the quantiles and `extra`."""
    shares, seen = np.linspace(0, 1, _PROBES + 1), table.reference_positions(column)
    quantiles = np.nanquantile(seen, shares, method="nearest")
    points = np.concatenate([column.low + shares * (column.high - column.low), quantiles, extra])
    return np.unique(column.snap(np.clip(points, column.low, column.high)))


def steep_intervals(moves: Moves, probes: np.ndarray, min_jump: float) -> Crossings:
    """The short intervals that could be part of a cliff, found by cutting up those between probes.

    They stand in for a tree model's thresholds.
    """
    starts, ends, found = probes[:-1], probes[1:], []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        sizes, widths, lengths = moves.jumps(starts, ends).sizes, ends - starts, moves.lengths(ends)
        steep = sizes * np.maximum(widths, lengths) >= min_jump / 2 * widths
        wide = np.flatnonzero(steep & (widths > lengths / _PARTS) & (rounds_left > 0))
        wide = wide[np.argsort(-sizes[wide], kind="stable")[:_MOST_PROBED]]
        cuts = np.linspace(starts[wide], ends[wide], _PARTS + 1, axis=1)
        cuts = moves.column.snap(cuts.ravel()).reshape(cuts.shape)
        divisible = (np.diff(cuts) > 0).sum(axis=1) > 1
        steep[wide[divisible]] = False
        found.append([starts[steep], ends[steep]])
        if not divisible.any():
            break
        starts, ends = cuts[divisible, :-1], cuts[divisible, 1:]
        starts, ends = starts[starts < ends], ends[starts < ends]
    return Crossings(*np.concatenate(found, axis=1))


def peaks(moves: Moves, steps: Crossings, min_jump: float) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of each move that is a cliff, given the `steps` where the model changes."""
    # As a move slides along the feature, its jump changes when a step enters it or leaves it.
    starts = np.concatenate([moves.moved(steps.after, -1), steps.after])
    ends = np.concatenate([steps.after, moves.moved(steps.after, 1)])
    order = np.lexsort([ends, starts])
    starts, ends = starts[order], ends[order]
    jumps = moves.jumps(starts, ends)
    maxima = _local_maxima(jumps, min_jump)
    if moves.crossings is None:
        maxima = maxima[:_MOST_PROBED]
    kept, claimed = [], np.zeros(len(starts), bool)
    for peak, usual in zip(maxima, jump_beside(moves, starts[maxima], ends[maxima]), strict=True):
        size = jumps.sizes[peak]
        if size - usual >= min_jump and not claimed[peak]:
            hill = _hill(jumps, peak, (size + usual) / 2)
            if jumps.sizes[hill].max() <= size * _TIED:
                claimed[hill] = True
                kept.append(peak)
    return starts[kept], ends[kept]


def jump_beside(moves: Moves, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each move, the median jump of the next five moves on its steeper side.

    Nothing jumps beyond the range. Where neither side has room for three moves, the side with
    the most gives its least jump. Where neither has room for one, the move's own slope stands in.
    """
    if not len(starts):
        return np.empty(0)
    below, above = [starts], [ends]
    for _ in range(_MOVES_BESIDE):
        below.append(moves.moved(below[-1], -1))
        above.append(moves.moved(above[-1], 1))
    stops = np.array([below, above])  # (sides, moves + 1, ranges)
    near, far = stops[:, :-1].ravel(), stops[:, 1:].ravel()
    whole = np.abs(far - near) > 0.9 * moves.lengths(near)  # a day may have 23 hours
    shape = (2, _MOVES_BESIDE, len(starts))
    sizes = (moves.jumps(near, far).sizes * whole).reshape(shape)
    room = whole.reshape(shape).sum(axis=1).max(axis=0)
    rank = np.clip(room, 1, _MOVES_BESIDE // 2 + 1)
    usual = np.sort(sizes, axis=1)[:, -rank, np.arange(len(starts))].max(axis=0)
    usual[room == 0] = _jump_by_slope(moves, starts[room == 0], ends[room == 0])
    return usual


def _jump_by_slope(moves: Moves, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """What each move would jump if all its parts were like the median one."""
    cuts = moves.column.snap(np.linspace(starts, ends, _MOVES_BESIDE + 1).ravel())
    parts = moves.jumps(cuts[: -len(starts)], cuts[len(starts) :]).sizes
    return _MOVES_BESIDE * np.median(parts.reshape(_MOVES_BESIDE, -1), axis=0)


def _local_maxima(jumps: Jumps, least: float) -> np.ndarray:
    """Largest first. A neighbour that goes the other way does not count: it is another cliff."""
    sizes = jumps.sizes
    alike = (jumps.signed[1:] * jumps.signed[:-1]).sum(axis=1) >= 0
    beaten = sizes < least
    beaten[:-1] |= alike & (sizes[1:] > sizes[:-1] * _TIED)
    beaten[1:] |= alike & (sizes[:-1] > sizes[1:] * _TIED)
    maxima = np.flatnonzero(~beaten)
    return maxima[np.argsort(-sizes[maxima], kind="stable")]


def _hill(jumps: Jumps, peak: int, level: float) -> slice:
    """The unbroken run of moves around a peak that stay above `level` and go its way."""
    reach = _FIRST_REACH
    while True:  # a deep forest has thousands of peaks among a million moves, so look nearby first
        start, stop = max(peak - reach, 0), min(peak + reach, len(jumps.sizes))
        turned = jumps.signed[start:stop] @ jumps.signed[peak] < 0
        outside = start + np.flatnonzero((jumps.sizes[start:stop] < level) | turned)
        bounds, place = np.concatenate([[start - 1], outside, [stop]]), outside.searchsorted(peak)
        if (place > 0 or start == 0) and (place < len(outside) or stop == len(jumps.sizes)):
            return slice(bounds[place] + 1, bounds[place + 1])
        reach *= 8
