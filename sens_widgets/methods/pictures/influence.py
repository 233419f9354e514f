"""The influence diagram, the diagrams behind it, and their heat map."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Bars, Chart, Heat, Layer, Lines, feature_axis

if TYPE_CHECKING:
    from sens_widgets.methods.influence import Influence


def distance_chart(result: "Influence") -> Chart:
    title = f"Influence of {result.by} on the sensitivity to {result.feature}"
    distance, pins = Axis("distance from the baseline", limits=(0, None)), result.pins
    if not pins.column.ordered:
        levels = Axis(str(result.by), "levels", pins.labels)
        return Chart(title, distance, levels, (Bars(result.distance),))
    order = np.argsort(pins.positions)
    line = Lines(pins.positions[order], result.distance[order], markers=True)
    return Chart(title, feature_axis(pins.column), distance, (line,))


def diagrams_chart(result: "Influence", pinned: int | None) -> Chart:
    x, steps = result.points.positions, result.points.column.ordered
    layers: list[Layer] = [
        Lines(x, result.values, steps=steps, shades=result.pins.positions),
        Lines(x, result.baseline, "baseline", "baseline", steps),
    ]
    if pinned is not None:
        label = f"{result.by} = {result.pins.labels[pinned]}"
        layers.append(Lines(x, result.values[pinned], "alert", label, steps))
    return Chart(
        f"Sensitivity to {result.feature} with {result.by} pinned",
        feature_axis(result.points.column),
        Axis(f"mean change in {result.measured}"),
        tuple(layers),
        feature_axis(result.pins.column),
    )


def heat_chart(result: "Influence") -> Chart:
    order = np.argsort(result.pins.positions)
    return Chart(
        f"Sensitivity to {result.feature} by {result.by}",
        feature_axis(result.points.column),
        feature_axis(result.pins.column),
        (Heat(result.points.positions, result.pins.positions[order], result.values[order]),),
        Axis(f"mean change in {result.measured}"),
    )
