"""The diagram at several rho, and its total against rho."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Chart, Layer, Lines, Points, Role
from sens_widgets.methods.pictures.axes import grid_axis, is_stepwise
from sens_widgets.table.columns import number_text

if TYPE_CHECKING:
    from sens_widgets.methods.segmentation import Segmentation

_LANE_HEIGHT = 0.84


def totals_chart(result: "Segmentation") -> Chart:
    rhos = result.rhos.astype(float)
    limit = "exact limit" if result.exact else "finest total"
    chosen = _recommended(result)
    layers = (
        Lines(rhos[[0, -1]], np.full(2, result.limit), "baseline", limit),
        Lines(rhos, result.totals, markers=True),
        Points(rhos[chosen], result.totals[chosen], "alert", "recommended"),
    )
    y = Axis(f"total change in {result.diagrams[0].measured}", limits=(0, None))
    return Chart("The total as ρ grows", Axis("ρ, the number of steps", "log"), y, layers)


def diagrams_chart(result: "Segmentation") -> Chart:
    """A lane for each rho: on one scale, the coarse steps would flatten the fine ones."""
    first = result.diagrams[0]
    if not is_stepwise(first.points):
        return first.chart()
    chosen = _recommended(result)
    layers = [_lanes(result, ~chosen, "main", ""), _lanes(result, chosen, "alert", "recommended")]
    names = tuple(
        f"ρ = {rho:,} (peak {number_text(diagram.values.max(), 2)})"
        for rho, diagram in zip(result.rhos, result.diagrams, strict=True)
    )
    y = Axis(f"mean change in {first.measured}, each scaled to its peak", "levels", names)
    title = f"Sensitivity to {first.feature} at each ρ"
    return Chart(title, grid_axis(first.points)[0], y, tuple(filter(None, layers)))


def _recommended(result: "Segmentation") -> np.ndarray:
    matters = result.settled and is_stepwise(result.diagrams[0].points)
    return (result.rhos == result.recommended) & matters


def _lanes(result: "Segmentation", which: np.ndarray, role: Role, label: str) -> Layer | None:
    edges, heights = [], []
    for lane in np.flatnonzero(which):
        diagram = result.diagrams[lane]
        shares = diagram.values / (diagram.values.max() or 1)
        # Most of a tree's fine steps are level with the last, and a browser pays for each one.
        turns = np.diff(shares, prepend=np.nan) != 0
        edges.append(diagram.points.positions[np.append(turns, True)])
        shares = shares[turns]
        heights.append(np.append(lane + _LANE_HEIGHT * (0.5 - shares), np.nan))  # levels run down
    if not edges:
        return None
    return Lines(np.concatenate(edges), np.concatenate(heights)[:-1], role, label, steps=True)
