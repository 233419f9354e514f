"""Every row's predictions along a grid (eq. 6)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from sens_widgets.charts.records import Chart
from sens_widgets.methods.pictures.sweep import curves_chart
from sens_widgets.methods.result import OnGrid, Origin
from sens_widgets.sweep.engine import Curves, Request
from sens_widgets.sweep.sweeper import Job, Sweeper
from sens_widgets.table.columns import number_text
from sens_widgets.table.grids import Grid

MAX_SWEEP_BYTES = 2e9


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sweep(OnGrid):
    predictions: np.ndarray  # (rows, grid, outputs)
    rows: pd.Index  # the user's labels
    outputs: tuple[str, ...]
    shown: int  # the output that the picture shows
    own_positions: np.ndarray  # where each row really is

    def to_frame(self) -> pd.DataFrame:
        """A line for each row and grid point, and a column for each output."""
        n_rows, n_points, _ = self.predictions.shape
        frame = pd.DataFrame(
            self.predictions.reshape(n_rows * n_points, -1), columns=self.outputs, copy=True
        )
        frame.insert(0, "value", np.tile(self.grid, n_rows))
        frame.insert(0, "row", self.rows.to_flat_index().repeat(n_points))
        return frame

    def chart(self) -> Chart:
        return curves_chart(self)

    def _finding(self) -> str:
        spans = np.ptp(self.predictions[:, :, self.shown], axis=1)
        return (
            f"Across {self.feature}, a row's {self.outputs[self.shown]} spans "
            f"{number_text(spans.mean())} on average and {number_text(spans.max())} at most."
        )


def sweep(sweeper: Sweeper, grid: Grid, output: object, origin: Origin) -> Sweep:
    measure = sweeper.outputs.measure(output)
    places = (
        range(len(sweeper.outputs.labels)) if output is None else range(measure.first, measure.last)
    )
    shape = (sweeper.n_rows, len(grid), len(places))
    if (size := 8.0 * np.prod(shape, dtype=float)) > MAX_SWEEP_BYTES:
        raise ValueError(
            f"This sweep would hold {size / 1e9:.1f} GB of predictions; the limit is "
            f"{MAX_SWEEP_BYTES / 1e9:g} GB. Use analysis.sample(n), a smaller rho or one output."
        )
    predictions = np.empty(shape)
    job = Job((Request((grid,)),), partial(_kept, slice(places.start, places.stop)))
    for _, rows, block in sweeper.blocks([job]):
        predictions[rows] = block.T
    return Sweep(
        origin=origin,
        points=grid,
        predictions=predictions,
        rows=sweeper.table.rows.index,
        outputs=tuple(sweeper.outputs.name(place) for place in places),
        shown=measure.first - places.start,
        own_positions=sweeper.table.positions(grid.column),
    )


def _kept(outputs: slice, curves: Curves) -> np.ndarray:
    return curves.values[outputs, 0]
