"""The share of the rows for which each step is plausible."""

from typing import TYPE_CHECKING

from sens_widgets.charts.records import Axis, Bars, Chart, Lines
from sens_widgets.methods.pictures.axes import bar_names, grid_axis, is_stepwise

if TYPE_CHECKING:
    from sens_widgets.methods.support import Support

WEAK_SUPPORT = 0.05


def support_chart(result: "Support") -> Chart:
    title, grid = f"Support of {result.feature}", result.points
    share = Axis("plausible for this share of the rows", limits=(0, 1.02))
    if is_stepwise(grid):
        axis, x = grid_axis(grid)
        return Chart(title, axis, share, (Lines(x, result.values, "observational", steps=True),))
    levels = Axis(str(result.feature), "levels", bar_names(grid))
    return Chart(title, share, levels, (Bars(result.values, "observational"),))
