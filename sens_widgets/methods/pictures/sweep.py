"""Single rows' curves."""

from typing import TYPE_CHECKING

from sens_widgets.charts.records import Axis, Chart, Layer, Lines
from sens_widgets.methods.pictures.axes import grid_axis, is_stepwise

if TYPE_CHECKING:
    from sens_widgets.methods.sweep import Sweep

MOST_CURVES = 50


def curves_chart(result: "Sweep") -> Chart:
    (axis, x), curves = grid_axis(result.points), result.predictions[:, :, result.shown]
    shown = curves[:: -(-len(curves) // MOST_CURVES)]
    markers = not is_stepwise(result.points)
    layers: tuple[Layer, ...] = (Lines(x, curves[0], markers=markers),)
    if len(curves) > 1:
        mean = "their mean" if len(shown) == len(curves) else f"mean of {len(curves):,} rows"
        layers = (
            Lines(x, shown, "rows", f"{len(shown)} rows"),
            Lines(x, curves.mean(axis=0), "main", mean, markers=markers),
        )
    title = f"Single rows as {result.feature} changes"
    return Chart(title, axis, Axis(result.outputs[result.shown]), layers)
