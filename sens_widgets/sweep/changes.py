"""How far predictions move: the arithmetic that every question shares, compiled."""

import numpy as np

from sens_widgets.compiling import njit
from sens_widgets.models.outputs import Measure
from sens_widgets.sweep.engine import Curves

# Sums over rows may be regrouped, so that they use the vector unit.
_summing = njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
_EVERY_ROW = np.empty((0, 0), bool)


def change(before: np.ndarray, after: np.ndarray, measure: Measure) -> np.ndarray:
    """The size of the change between two arrays whose first axis is the output axis."""
    moved = measure.scaled(after[measure.outputs]) - measure.scaled(before[measure.outputs])
    return measure.weight * np.abs(moved).sum(axis=0)


def step_sums(curves: Curves, measure: Measure, counted: np.ndarray | None = None) -> np.ndarray:
    """Each step's change (eq. 7) and its square, summed over rows: (2, curves, steps).

    `counted` (steps, rows) leaves out some rows at some steps.
    """
    if curves.from_predict:  # beside predict numpy is quick, and a first picture needs no compiler
        changes = change(curves.values[:, :, :-1], curves.values[:, :, 1:], measure)
        changes = changes if counted is None else changes * counted
        return np.stack([curves.total(changes), curves.total(changes**2)])
    values = measure.scaled(curves.values[measure.outputs])
    sums = np.empty((2, values.shape[1], values.shape[2] - 1))
    counted = _EVERY_ROW if counted is None else np.ascontiguousarray(counted)
    _step_sums(values, measure.weight, counted, _weights(curves), np.empty(values.shape[3]), sums)
    return sums


def _weights(curves: Curves) -> np.ndarray:
    """Always writable, so that numba compiles each kernel for one type."""
    return np.ones(curves.values.shape[3]) if curves.weights is None else curves.weights.copy()


@_summing
def _step_sums(
    values: np.ndarray,
    weight: float,
    counted: np.ndarray,
    weights: np.ndarray,
    changes: np.ndarray,
    sums: np.ndarray,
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
                total += weights[row] * changes[row]
                squares += weights[row] * changes[row] * changes[row]
            sums[0, curve, step], sums[1, curve, step] = weight * total, weight * weight * squares
