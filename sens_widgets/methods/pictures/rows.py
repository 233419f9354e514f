"""The curves of the rows that a list names."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Chart, Layer, Lines, Points, Spans, feature_axis
from sens_widgets.methods.pictures.axes import grid_axis, is_stepwise
from sens_widgets.methods.pictures.sweep import MOST_CURVES

if TYPE_CHECKING:
    from sens_widgets.methods.fragile import FragileRow, RowCurve
    from sens_widgets.methods.moving import MovingRows


def moving_chart(result: "MovingRows") -> Chart:
    (axis, x), curves = grid_axis(result.points), result.curves[:MOST_CURVES]
    layers: list[Layer] = []
    if len(curves) > 1:
        layers.append(Lines(x, curves[1:], "rows", f"the next {len(curves) - 1}"))
    if len(curves):
        markers = not is_stepwise(result.points)
        layers.append(Lines(x, curves[0], "alert", f"row {result.lines[0].row}", markers=markers))
    title = f"The rows that move most with {result.points.column.name}"
    return Chart(title, axis, Axis(result.shown), tuple(layers))


def row_chart(line: "FragileRow", curve: "RowCurve", measured: str, budgets: float) -> Chart:
    """The curve up to `budgets` budgets on each side of the row."""
    column, amount = curve.budget
    near = np.abs(curve.positions - line.value) <= budgets * amount
    reach = np.clip([[line.value - amount], [line.value + amount]], column.low, column.high)
    layers = (
        Spans(reach[0], reach[1], "alert", "within the budget"),
        Lines(curve.positions[near], curve.predictions[near]),
        Points(np.array([line.value], float), np.array([line.prediction]), "main", "the row"),
        Points(
            np.array([line.new_value], float), np.array([line.new_prediction]), "alert", "moved"
        ),
    )
    title = f"Row {line.row} as {line.feature} changes"
    return Chart(title, feature_axis(column), Axis(measured), layers)
