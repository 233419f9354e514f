"""One row's prediction along one feature, with the row, a move and the cut-off marked."""

from typing import NamedTuple

import numpy as np

from sens_widgets.charts.records import (
    Axis,
    Chart,
    Layer,
    Lines,
    Points,
    Role,
    Rule,
    Spans,
    feature_axis,
)
from sens_widgets.models.outputs import Outputs
from sens_widgets.table.columns import Column


class RowCurve(NamedTuple):
    """A row's predictions at `positions` of a feature, and the points on it that matter."""

    column: Column
    positions: np.ndarray
    predictions: np.ndarray
    own: tuple[float, float]  # (position, prediction); the position is NaN for a missing cell
    moved: tuple[float, float] | None
    cutoff: float | None
    reach: tuple[float, float] | None = None  # the positions within the row's budget

    def between(self, low: float, high: float) -> "RowCurve":
        near = (low <= self.positions) & (self.positions <= high)
        return self._replace(positions=self.positions[near], predictions=self.predictions[near])

    def chart(self, row: object, predicted: str, move: str) -> Chart:
        """The curve, whose moved point is `move`. With a budget, a far cut-off is left out."""
        layers: list[Layer] = []
        if self.reach is not None:
            low, high = np.array(self.reach)[:, None]
            layers.append(Spans(low, high, "alert", "within the budget"))
        if self.column.ordered:
            layers.append(Lines(self.positions, self.predictions))
        else:
            layers.append(Points(self.positions, self.predictions, "baseline", "other levels"))
        if self.cutoff is not None and (
            self.reach is None or self.predictions.min() <= self.cutoff <= self.predictions.max()
        ):
            layers.append(Rule(self.cutoff, label="cut-off"))
        if np.isfinite(self.own[0]):
            layers.append(_point(self.own, "main", "the row"))
        else:  # it has a prediction, but no place on the axis
            layers.append(Rule(self.own[1], role="main", label="the row, with no value"))
        if self.moved is not None:
            layers.append(_point(self.moved, "alert", move))
        title = f"Row {row} as {self.column.name} changes"
        return Chart(title, feature_axis(self.column), Axis(predicted), tuple(layers))


def sorted_curve(positions: np.ndarray, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each position once, in order, as read-only arrays."""
    positions, first = np.unique(positions, return_index=True)
    predictions = predictions[first]
    positions.flags.writeable = predictions.flags.writeable = False
    return positions, predictions


def cutoff_on(outputs: Outputs, place: int) -> float | None:
    """The value of the output at `place` at which the decision changes, if there is one."""
    cutoff = outputs.cutoff
    if cutoff is None or cutoff.place == place:
        return None if cutoff is None else cutoff.value
    if outputs.classifies and len(outputs.labels) == 2:
        return -cutoff.value if outputs.kind == "score" else 1 - cutoff.value
    return None


def _point(at: tuple[float, float], role: Role, label: str) -> Points:
    return Points(np.array(at[:1], float), np.array(at[1:], float), role, label)
