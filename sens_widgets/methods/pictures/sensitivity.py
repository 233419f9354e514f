"""The sensitivity diagram."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.overlay import overlaid
from sens_widgets.charts.records import (
    FEW_ROWS,
    Axis,
    Band,
    Bars,
    Chart,
    Density,
    Lines,
    Role,
    Spans,
)
from sens_widgets.methods.pictures.axes import bar_names, change_axis, grid_axis, is_stepwise
from sens_widgets.methods.pictures.support import WEAK_SUPPORT

if TYPE_CHECKING:
    from sens_widgets.methods.sensitivity import Sensitivity


def diagram_chart(
    result: "Sensitivity", against: "Sensitivity | None", support: np.ndarray | None
) -> Chart:
    title = f"Sensitivity to {result.feature}"
    role: Role = "main"
    if result.support is not None:
        title, role = f"{title}, in plausible rows", "observational"
    weak = np.zeros(len(result.values), bool) if support is None else support < WEAK_SUPPORT
    draw = _steps if is_stepwise(result.points) else _bars
    return overlaid(draw(result, title, role, weak), against.chart() if against else None)


def _steps(result: "Sensitivity", title: str, role: Role, weak: np.ndarray) -> Chart:
    axis, x = grid_axis(result.points)
    starts, ends = result.sensitive_runs()
    weak_runs = np.flatnonzero(np.diff(weak, prepend=False, append=False)).reshape(-1, 2)
    layers = (
        Band(x, result.low, result.high, role, "95% interval", steps=True),
        Lines(x, result.values, role, steps=True),
        Spans(x[starts], x[ends], "alert", "sensitive range"),
        Spans(x[weak_runs[:, 0]], x[weak_runs[:, 1]], "unsupported", FEW_ROWS),
        Density(x, result.row_shares),
    )
    return Chart(title, axis, change_axis(f"{result.measured} per step"), layers)


def _bars(result: "Sensitivity", title: str, role: Role, weak: np.ndarray) -> Chart:
    label = str(result.feature) if result.points.column.ordered else f"{result.feature} set to"
    bars = Bars(result.values, role, "", result.low, result.high, faint=weak)
    levels = Axis(label, "levels", bar_names(result.points))
    return Chart(title, change_axis(result.measured), levels, (bars,))
