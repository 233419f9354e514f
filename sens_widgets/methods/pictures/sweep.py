"""Single rows' curves."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Chart, Lines, feature_axis

if TYPE_CHECKING:
    from sens_widgets.methods.sweep import Sweep

_MOST_CURVES = 50


def curves_chart(result: "Sweep") -> Chart:
    x, curves = result.points.positions, result.predictions[:, :, result.shown]
    shown = curves[:: -(-len(curves) // _MOST_CURVES)]
    layers = (
        Lines(x, shown, "rows", f"{len(shown)} single rows"),
        Lines(x, np.mean(curves, axis=0), "main", "mean"),
    )
    y = Axis(result.outputs[result.shown])
    return Chart(
        f"Single rows along {result.feature}", feature_axis(result.points.column), y, layers
    )
