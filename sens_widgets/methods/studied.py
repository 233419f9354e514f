"""What an analysis says about itself, and its analyses of fewer rows."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from sens_widgets.methods.study import MAX_ROWS, Study
from sens_widgets.models.outputs import Outputs
from sens_widgets.table.checks import whole_number
from sens_widgets.table.table import Table


class Studied:
    __slots__ = ("__weakref__", "_study")
    _study: Study

    @property
    def features(self) -> list[Hashable]:
        """The columns that can be swept."""
        return list(self.table.columns)

    @property
    def skipped(self) -> dict[Hashable, str]:
        """Every other column, and why not."""
        return dict(self.table.skipped)

    @property
    def engine(self) -> str:
        """Either "tree" or "batched"."""
        return self._study.sweeper.engine.name

    @property
    def engine_reason(self) -> str:
        return self._study.engine_reason

    @property
    def model_name(self) -> str:
        return self._study.adapter.name

    @property
    def n_rows(self) -> int:
        return self._study.sweeper.n_rows

    @property
    def y(self) -> np.ndarray | None:
        return self._study.y

    @property
    def outputs(self) -> Outputs:
        return self._study.sweeper.outputs

    @property
    def table(self) -> Table:
        return self._study.sweeper.table

    @property
    def seconds_per_prediction(self) -> float:
        """An estimate of what one row at one grid point costs."""
        return self._study.sweeper.engine.seconds_per_prediction

    def sample(self, n: int) -> Self:
        """The same analysis on `n` random rows, with the same grids. Its results say so."""
        n = whole_number("n", n, 1, MAX_ROWS)
        return self._on(self._study.sample(n, f"{self._study.name}.sample({n})"))

    def take(self, positions: Sequence[int] | np.ndarray | pd.Series) -> Self:
        """The same analysis on the rows at these positions, or where a mask is True."""
        rows = np.asarray(positions)
        if rows.dtype.kind == "b":
            return self._segment(positions)
        whole = rows.ndim == 1 and len(rows) > 0 and rows.dtype.kind in "iu"
        if not whole or rows.min() < 0 or rows.max() >= self.n_rows:
            raise ValueError(
                f"positions must be a list of whole numbers from 0 to {self.n_rows - 1:,}, "
                "or a mask with no gaps."
            )
        name = f"{self._study.name}.take({rows.tolist() if len(rows) <= 20 else 'positions'})"
        return self._on(self._study.take(rows.astype(np.intp), name))

    def _segment(self, mask: Any) -> Self:
        index = self.table.rows.index
        if isinstance(mask, pd.Series) and not mask.index.equals(index):
            if not (mask.index.is_unique and index.isin(mask.index).all()):
                raise ValueError("The mask's index must hold the label of each row, once.")
            mask = mask.loc[index]
        if np.shape(mask) != (self.n_rows,):
            raise ValueError(
                f"The mask must have an entry for each of the {self.n_rows:,} rows; "
                f"got shape {np.shape(mask)}."
            )
        if not len(rows := np.flatnonzero(mask)):
            raise ValueError("The mask is False for every row.")
        study = self._study.take(rows, f"{self._study.name}.take(mask)")
        if self.n_rows == self.table.given_rows:  # a whole segment is no sample
            study.sweeper.table = replace(study.sweeper.table, given_rows=len(rows))
        return self._on(study)

    def _on(self, study: Study) -> Self:
        if study is self._study:
            return self
        other = copy(self)
        other._study = study
        return other

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of {self.model_name}: {self.n_rows:,} rows, "
            f"{len(self.features):,} features, {len(self.skipped):,} skipped, {self.engine} engine>"
        )
