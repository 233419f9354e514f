"""How far predictions move: the arithmetic that every question shares, compiled."""

import numpy as np

from sens_widgets.compiling import njit
from sens_widgets.models.outputs import Measure

# Sums over rows may be regrouped, so that they use the vector unit.
_summing = njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
_EVERY_ROW = np.empty((0, 0), bool)


def change(before: np.ndarray, after: np.ndarray, measure: Measure) -> np.ndarray:
    """The size of the change between two arrays whose first axis is the output axis."""
    return measure.weight * np.abs(after[measure.outputs] - before[measure.outputs]).sum(axis=0)


def step_sums(
    values: np.ndarray, measure: Measure, counted: np.ndarray | None = None
) -> np.ndarray:
    """Each step's change (eq. 7) and its square, summed over rows: (2, curves, steps).

    `counted` (steps, rows) leaves out some rows at some steps.
    """
    sums = np.empty((2, values.shape[1], values.shape[2] - 1))
    counted = _EVERY_ROW if counted is None else np.ascontiguousarray(counted)
    _step_sums(values[measure.outputs], measure.weight, counted, np.empty(values.shape[3]), sums)
    return sums


def steps_beside(values: np.ndarray, own: np.ndarray, measure: Measure) -> np.ndarray:
    """For each curve, summed over rows: each step's change, and last how far all its signed steps
    are from those of `own`. One pass gives both, since many curves do not fit the cache."""
    sums = np.zeros(values.shape[1:3])
    _steps_beside(values[measure.outputs], own[measure.outputs], sums)
    return measure.weight * sums


@_summing
def _step_sums(
    values: np.ndarray, weight: float, counted: np.ndarray, changes: np.ndarray, sums: np.ndarray
) -> None:
    n_outputs, n_curves, n_points, n_rows = values.shape
    for curve in range(n_curves):
        for step in range(n_points - 1):
            for output in range(n_outputs):
                before, after = values[output, curve, step], values[output, curve, step + 1]
                for row in range(n_rows):
                    changes[row] = abs(after[row] - before[row]) + (changes[row] if output else 0.0)
            if len(counted):
                for row in range(n_rows):
                    changes[row] *= counted[step, row]
            total = squares = 0.0
            for row in range(n_rows):
                total += changes[row]
                squares += changes[row] * changes[row]
            sums[0, curve, step], sums[1, curve, step] = weight * total, weight * weight * squares


@njit(fastmath=False)
def _difference(first: float, second: float) -> float:
    """Never regrouped, which would spoil exact zeros."""
    return first - second


@_summing
def _steps_beside(values: np.ndarray, own: np.ndarray, sums: np.ndarray) -> None:
    n_outputs, n_curves, n_points, n_rows = values.shape
    for output in range(n_outputs):
        for curve in range(n_curves):
            pinned, free = values[output, curve], own[output, 0]
            for step in range(n_points - 1):
                total = apart = 0.0
                for row in range(n_rows):
                    moved = _difference(pinned[step + 1, row], pinned[step, row])
                    own_step = _difference(free[step + 1, row], free[step, row])
                    total += abs(moved)
                    apart += abs(_difference(moved, own_step))
                sums[curve, step] += total
                sums[curve, -1] += apart
