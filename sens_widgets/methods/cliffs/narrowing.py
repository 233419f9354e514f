"""Narrow a small move to the range that holds its jump, with ends that are short to write."""

from itertools import pairwise

import numpy as np

from sens_widgets.core.decimals import roundest_position
from sens_widgets.methods.cliffs.moves import CliffSides, Edge, Moves
from sens_widgets.table.columns import Column, Kind

_PARTS = 8  # that each round cuts the range into
_MOST_ROUNDS = 12
_PRECISION = 0.01  # of a move
_PLATEAU_SLACK = 0.1  # of a move: how far from a threshold a shorter number is sought
_KEPT_BY_ROUNDING = 0.9  # of the jump


def narrowed(moves: Moves, whole: Edge, min_jump: float) -> Edge:
    """Cut off the ends of a range that are under half as steep as it is, but keep `min_jump`."""
    edge = whole
    fine = moves.column.kind in (Kind.FLOAT, Kind.DATETIME) and not moves.column.daily
    for _ in range(_MOST_ROUNDS):
        points, width = _round_points(moves.column, edge.start, edge.end), edge.end - edge.start
        starts, ends = points[np.array(np.triu_indices(len(points), 1))]
        sizes, signed = moves.jumps(starts, ends)
        merit = sizes - whole.jump / 2 * ((ends - starts) / (whole.end - whole.start))
        best = np.where(sizes >= min(min_jump, sizes.max()), merit, -np.inf).argmax()
        start, end = _at_thresholds(moves, starts[best], ends[best])
        edge = Edge(moves.budget, float(start), float(end), float(sizes[best]), signed[best])
        if end - start >= width or (fine and end - start <= _PRECISION * edge.reach):
            break
    return (_shortened(moves, edge) if fine else edge)._replace(
        sides=CliffSides(edge.start, edge.end)
    )


def _at_thresholds(moves: Moves, start: float, end: float) -> tuple[float, float]:
    """The range cut down to its first and last threshold, outside which nothing changes."""
    if moves.crossings is None:
        return start, end
    before, after = moves.crossings
    first, last = after.searchsorted([start, end], "right")
    return (before[first], after[last - 1]) if first < last else (start, end)


def _shortened(moves: Moves, edge: Edge) -> Edge:
    """The edge with the shortest ends that keep its jump, and that a small move still spans."""
    column, start, end, length = edge.column, edge.start, edge.end, edge.reach
    room = max(length - (end - start), 0) / 2
    if moves.crossings is None:
        slack = _PRECISION * length / 2
        if slack > room:  # a ramp that fills the move is rounded inwards
            slack = -(1 - _KEPT_BY_ROUNDING) * length / 2
        low, high = max(start - slack, column.low), min(end + slack, column.high)
    else:
        before, after = moves.crossings
        first, last = after.searchsorted([start, end], "right")
        slack = min(_PLATEAU_SLACK * length, room)
        low = max(start - slack, after[first - 1] if first else column.low)
        high = min(end + slack, before[last] if last < len(before) else column.high)
    ends = [
        roundest_position(column, min(near, far), max(near, far), near)
        for near, far in ((start, low), (end, high))
    ]
    short = moves.edge(*ends)
    return short if ends[0] < ends[1] and short.jump >= _KEPT_BY_ROUNDING * edge.jump else edge


def _round_points(column: Column, start: float, end: float) -> np.ndarray:
    """Both ends, and the roundest point in each part: a rule such as "over 50" is met exactly."""
    cuts = np.linspace(start, end, _PARTS + 1)
    inner = [roundest_position(column, low, high, (low + high) / 2) for low, high in pairwise(cuts)]
    return np.unique(np.clip(column.snap(np.array([start, *inner, end])), start, end))
