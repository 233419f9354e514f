"""Do the true responses jump where the model does? A regression discontinuity on the residuals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sens_widgets.core.means import NORMAL_95
from sens_widgets.methods.cliffs.moves import CliffSides, Edge
from sens_widgets.table.weights import or_ones

_NEAREST = 0.15  # of the rows, on each side
LEAST_ROWS = 30  # on each side
_LEAST_KEPT = 0.5  # of the jump, by the model itself on the rows that test it
_NEGLIGIBLE = 1e-9


class Evidence(NamedTuple):
    """How much of a jump the responses show, with a 95% interval: 1 is all of it, 0 is none."""

    observed: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @property
    def verdict(self) -> str:
        if self.observed > 0.5 and self.low > 0:
            return "confirmed"
        return "contradicted" if self.observed < 0.5 and self.high < 1 else "unclear"


def up_to_neighbours(edge: Edge, edges: Sequence[Edge]) -> Edge:
    """The edge, with its sides ending at the next cliffs that are at least half as high.

    Past a spike the model is right again, so rows from there would confirm both of its edges.
    """
    own = _sides(edge)
    others = [_sides(other) for other in edges if other.jump >= edge.jump / 2]
    first = max((other.above for other in others if other.below < own.below), default=-np.inf)
    last = min((other.below for other in others if other.above > own.above), default=np.inf)
    return edge._replace(sides=own._replace(first=first, last=last))


def evidence_of(
    values: np.ndarray,
    edge: Edge,
    jumps: np.ndarray,
    shifts: np.ndarray,
    residuals: np.ndarray,
    weights: np.ndarray | None,
) -> Evidence:
    """The evidence for a cliff, from each row's value, signed jump across it, and residual.

    A row's shift is its own prediction, less the one at the cliff's start.
    Rows on the cliff itself are left out, since part of the jump is already in their prediction.
    """
    weights = or_ones(weights, len(values))
    known, (below, above, first, last) = np.isfinite(values) & (weights > 0), _sides(edge)
    distances = values - (below + above) / 2
    wanted = _NEAREST * weights[known].sum()
    sides = [
        np.flatnonzero(known & (low <= values) & (values <= high))
        for low, high in ((first, below), (above, last))
    ]
    if min(map(len, sides)) < LEAST_ROWS:
        return Evidence()
    rows = np.concatenate([_nearest(side, np.abs(distances), weights, wanted) for side in sides])
    jump, distance = jumps[rows], distances[rows]
    step = jump * np.sign(distance) / 2
    design = np.column_stack([step, np.ones(len(rows)), jump, jump * distance])
    # Where the model turns back among these rows, they see only a part of its jump. Responses with
    # no jump then miss only that part, and the rest must not count as shown.
    kept, _ = _first_coefficient(design, shifts[rows], weights[rows])
    if kept < _LEAST_KEPT:
        return Evidence()
    missed, error = _first_coefficient(design, residuals[rows] / min(1, kept), weights[rows])
    return Evidence(1 + missed, 1 + missed - NORMAL_95 * error, 1 + missed + NORMAL_95 * error)


def _sides(edge: Edge) -> CliffSides:
    return edge.sides or CliffSides(edge.start, edge.end)


def _nearest(
    rows: np.ndarray, distances: np.ndarray, weights: np.ndarray, wanted: float
) -> np.ndarray:
    """The nearest of `rows` that weigh `wanted` together, and all that are as near as the last."""
    rows = rows[np.argsort(distances[rows])]
    last = np.clip(weights[rows].cumsum().searchsorted(wanted), LEAST_ROWS - 1, len(rows) - 1)
    # With one value on each side, a step could not be told from a slope.
    second = distances[rows].searchsorted(distances[rows[0]], "right")
    return rows[distances[rows] <= distances[rows[min(max(last, second), len(rows) - 1)]]]


def _first_coefficient(
    design: np.ndarray, response: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """A weighted regression's first coefficient and HC3 standard error; NaN if not identified."""
    root = np.sqrt(weights)
    design, response = design * root[:, None], response * root
    norms = np.linalg.norm(design, axis=0)
    design /= np.where(norms > 0, norms, 1)
    inverse = np.linalg.pinv(design, 1e-6)  # jumps that differ only by rounding are constant
    leverages = np.einsum("ij,ji->i", design, inverse)
    if abs(inverse[0] @ design[:, 0] - 1) > 1e-3:
        return np.nan, np.nan
    coefficients = inverse @ response
    if (np.abs(inverse[0, leverages > 1 - _NEGLIGIBLE]) > _NEGLIGIBLE).any():
        return np.nan, np.nan  # it rests on a single row
    left_out = (response - design @ coefficients) / np.maximum(1 - leverages, _NEGLIGIBLE)
    error = np.linalg.norm(inverse[0] * left_out)
    return float(coefficients[0] / norms[0]), float(error / norms[0])
