"""Where along a feature the rows could really be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sens_widgets.charts.records import Chart
from sens_widgets.methods.listed import percent
from sens_widgets.methods.pictures.support import support_chart
from sens_widgets.methods.result import OnGrid, Origin
from sens_widgets.methods.study import Study
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import Grid

if TYPE_CHECKING:
    from sens_widgets.removal.subgroups import Subgroups


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Support(OnGrid):
    """For each step or level, the share of the rows for which it is plausible."""

    values: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.step_columns() | {"support": self.values})

    def chart(self) -> Chart:
        return support_chart(self)

    def _finding(self) -> str:
        step = "step" if self.points.column.ordered else "level"
        if (self.values == 1).all():
            return f"Every {step} of {self.feature} is plausible for every row."
        empty = np.count_nonzero(self.values == 0)
        rest = f", and {empty:,} of the {len(self.values):,} for none" if empty else ""
        return (
            f"Given their other features, the average {step} of {self.feature} is plausible for "
            f"{percent(self.values.mean())} of the rows{rest}."
        )


def support(study: Study, grid: Grid, origin: Origin) -> Support:
    subgroups = study.subgroups(grid.column)
    values = subgroups.share_of_rows(subgroups.plausible_steps(grid)[1])
    return Support(origin=origin, points=grid, values=values)


def given_subgroups(study: Study, given: Sequence[Grid], column: Column) -> "Subgroups":
    """What is plausible for a row follows the values that it is held at, not those it had."""
    return study.subgroups(column).holding(study.sweeper.table, given, study.random_state)
