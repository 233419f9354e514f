"""The Sensitivity view: the diagram, single rows' curves, and the rows that move in a range."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from ipywidgets import DOMWidget

from sens_widgets.charts.overlay import overlaid
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import SPACINGS
from sens_widgets.widgets.controls import Switch
from sens_widgets.widgets.options import LISTED_ROWS
from sens_widgets.widgets.parts import Text, box, styled
from sens_widgets.widgets.plot import Range
from sens_widgets.widgets.request import Request
from sens_widgets.widgets.subject import Stage
from sens_widgets.widgets.views.view import Answer, View, named, told

_CURVES = 50
_GRID_HINTS = ("Steps of equal width, as in the paper.", "Steps that hold equally many rows.")


class SensitivityView(View):
    title = "Sensitivity"
    uses = frozenset({"feature", "rho", "removal", "output", "grid", "brush"})
    main = "sensitivity"

    def build(self) -> Sequence[DOMWidget]:
        diagram = self.plot("diagram", height=330, on_brush=self.owner.guarded(self._brushed))
        self.grid = styled(Switch("Grid", self.owner.setter("grid"), _GRID_HINTS), "sw-inline")
        self.grid.offer(SPACINGS, [name.capitalize() for name in SPACINGS], SPACINGS[0])
        self._hint = Text("sw-note")
        return (
            box("sw-grid", styled(diagram, "sw-wide"), self.plot("curves", height=330)),
            box("sw-row", self.grid, self._hint),
            self.listing("moving"),
        )

    def show_options(self, request: Request) -> None:
        column, brush = self.subject.column(request.feature), request.brush
        stepwise = column.ordered and not column.two_valued
        self.grid.show(request.grid)
        self.grid.enable(stepwise)
        ends = brush and self.subject.positions(request.feature, brush)
        self.panels["diagram"].set_brush(ends, enabled=stepwise)
        hint = "Drag across the diagram to list the rows that move most in a range."
        if brush:
            hint = "Click the diagram outside the range to clear it."
        self._hint.show(hint if stepwise else "")

    def answers(self, request: Request) -> Iterator[Answer]:
        for stage in self.subject.stages(request.rho + 1):
            yield self._diagram(stage, request)

    def _diagram(self, stage: Stage, request: Request) -> Answer:
        feature, grid = request.feature, {"rho": request.rho, "grid": request.grid}
        settings = grid | {"output": request.output}
        own, other = stage.both(
            lambda analysis: analysis.sensitivity(feature, removal=request.removal, **settings),
            feature,
        )
        support = stage.analysis.sensitivity(feature, removal="observational", **grid).support
        few = self.subject.sample(min(_CURVES, stage.analysis.n_rows))
        curves, other_curves = few.both(
            lambda rows: rows.sweep(feature, **settings).chart(), feature
        )
        panels = {"diagram": own.chart(other, support), "curves": overlaid(curves, other_curves)}
        hidden = {} if request.brush else {"moving": None}
        return Answer(named(self.main, own, other), panels | hidden, told(own, other))

    def _brushed(self, ends: Range | None) -> None:
        column = self.subject.column(self.owner.request.feature)
        self.owner.update(brush=ends and _rounded_outwards(column, ends))


def _rounded_outwards(column: Column, ends: Range) -> tuple[Any, Any] | None:
    """A range of pixels as two of the column's values, short enough to read and to type."""
    unit = 10.0 ** np.floor(np.log10((column.high - column.low) / 200))
    if column.whole or column.levels is not None:
        unit = max(unit, 1.0)
    places = np.array([np.floor(ends[0] / unit), np.ceil(ends[1] / unit)]) * unit
    places = np.array([float(f"{place:.15g}") for place in places]).clip(column.low, column.high)
    start, end = column.snap(places)
    return tuple(column.decode(np.array([start, end])).tolist()) if start < end else None
