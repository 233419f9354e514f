"""The diagram at several rho, and its total against rho."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Chart, Layer, Lines, Points, feature_axis

if TYPE_CHECKING:
    from sens_widgets.methods.segmentation import Segmentation


def totals_chart(result: "Segmentation") -> Chart:
    first, rhos = result.diagrams[0], result.rhos.astype(float)
    limit = "exact limit" if result.exact else "finest total"
    layers: list[Layer] = [
        Lines(rhos[[0, -1]], np.full(2, result.limit), "baseline", limit),
        Lines(rhos, result.totals, markers=True),
    ]
    if result.recommended is not None:
        chosen = result.rhos == result.recommended
        layers.append(Points(rhos[chosen], result.totals[chosen], "alert", "recommended"))
    y = Axis(f"total change in {first.measured}", limits=(0, None))
    return Chart(f"Total of {first.feature} against ρ", Axis("ρ", "log"), y, tuple(layers))


def diagrams_chart(result: "Segmentation") -> Chart:
    first = result.diagrams[0]
    if not first.points.column.ordered:
        return first.chart()
    layers = tuple(
        Lines(
            diagram.points.positions,
            diagram.values[None],
            steps=True,
            shades=np.array([float(place)]),
        )
        for place, diagram in enumerate(result.diagrams)
    )
    return Chart(
        f"Sensitivity to {first.feature} at each ρ",
        feature_axis(first.points.column),
        Axis(f"mean change in {first.measured}"),
        layers,
        Axis("ρ", "levels", tuple(f"ρ = {rho}" for rho in result.rhos)),
    )
