"""The influence diagram, the diagrams behind it, and their heat map."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Bars, Chart, Heat, Layer, Lines, Points, Role
from sens_widgets.charts.theme import has_own_colours
from sens_widgets.methods.pictures.axes import change_axis, grid_axis, is_stepwise
from sens_widgets.table.checks import whole_number

if TYPE_CHECKING:
    from sens_widgets.methods.influence import Influence


def distance_chart(result: "Influence", pinned: int | None) -> Chart:
    title = f"Influence of {result.by}"
    distance = Axis("distance from the baseline diagram", limits=(0, None))
    axis, pins = grid_axis(result.pins)
    marked = [] if pinned is None else [_checked(result, pinned)]
    if not is_stepwise(result.pins):
        mark = Points(result.distance[marked], pins[marked], "alert", "pinned")
        return Chart(title, distance, axis, (Bars(result.distance), mark))
    order = _drawable(pins)
    line = Lines(pins[order], result.distance[order], markers=True)
    mark = Points(pins[marked], result.distance[marked], "alert", "pinned")
    return Chart(title, axis, distance, (line, mark))


def diagrams_chart(result: "Influence", pinned: int | None) -> Chart:
    (axis, x), (colour, pins) = grid_axis(result.points), grid_axis(result.pins)
    steps = result.points.column.ordered
    # A ramp of colours would suggest an order that categories lack.
    coloured = result.pins.column.ordered or has_own_colours(colour)
    role: Role = "main" if pinned is None and coloured else "rows"
    layers: list[Layer] = [
        Lines(x, result.values, role, "each level", steps, shades=pins if coloured else None),
        Lines(x, result.baseline, "baseline", "baseline", steps),
    ]
    if pinned is not None:
        label = f"pinned at {result.pins.labels[_checked(result, pinned)]}"
        own = pins[[pinned]] if has_own_colours(colour) else None  # as the legend has it
        layers.append(Lines(x, result.values[pinned], "alert", label, steps, not steps, own))
    title = f"Sensitivity to {result.feature}, with {result.by} pinned"
    return Chart(title, axis, change_axis(result.measured), tuple(layers), colour)


def heat_chart(result: "Influence") -> Chart:
    (across, x), (up, pins) = grid_axis(result.points), grid_axis(result.pins)
    order = _drawable(pins)
    layers = (Heat(x, pins[order], result.values[order]),)
    return Chart(
        "The same diagrams, seen from above", across, up, layers, change_axis(result.measured)
    )


def _checked(result: "Influence", pinned: int) -> int:
    return whole_number("pinned, a place among by_values,", pinned, 0, len(result.pins) - 1)


def _drawable(pins: np.ndarray) -> np.ndarray:
    """The places of the pins in rising order. A missing value has no place on a number line."""
    return np.unique(pins, return_index=True)[1][: len(np.unique(pins[np.isfinite(pins)]))]
