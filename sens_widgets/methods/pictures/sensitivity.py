"""The sensitivity diagram."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import (
    Axis,
    Band,
    Bars,
    Chart,
    Density,
    Layer,
    Lines,
    Role,
    Spans,
    feature_axis,
)

if TYPE_CHECKING:
    from sens_widgets.methods.sensitivity import Sensitivity

WEAK_SUPPORT = 0.05


def diagram_chart(
    result: "Sensitivity", against: "Sensitivity | None", support: np.ndarray | None
) -> Chart:
    grid, title = result.points, f"Sensitivity to {result.feature}"
    role: Role = "main" if result.support is None else "observational"
    change = Axis(f"mean change in {result.measured}")
    label = "" if against is None else "this model"
    layers: list[Layer] = []
    if not grid.column.ordered:
        layers.append(Bars(result.values, role, label, result.low, result.high))
        if against is not None:
            layers.append(Bars(against.values, "against", "other model"))
        return Chart(title, change, Axis(str(result.feature), "levels", grid.labels), tuple(layers))
    x = grid.positions
    starts, ends = result.sensitive_runs()
    if support is not None and (weak := np.flatnonzero(support < WEAK_SUPPORT)).size:
        layers.append(Spans(x[weak], x[weak + 1], "unsupported", "weak support"))
    if len(starts):
        layers.append(Spans(x[starts], x[ends], "alert", "sensitive range"))
    layers += [Density(x, result.row_shares), Band(x, result.low, result.high, role, steps=True)]
    if against is not None:
        layers.append(
            Lines(against.points.positions, against.values, "against", "other model", True)
        )
    layers.append(Lines(x, result.values, role, label, steps=True))
    return Chart(title, feature_axis(grid.column), change, tuple(layers))
