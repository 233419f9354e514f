"""The engine for linear models and GLMs: it reads the coefficients and never calls the model."""

import numpy as np
import pandas as pd

from sens_widgets.models.errors import ModelError
from sens_widgets.models.structure.reading import ModelStructure
from sens_widgets.models.trees.links import link_direction
from sens_widgets.sweep.engine import (
    Curves,
    Rows,
    SweepRequest,
    blocks_in_batches,
    even_blocks,
)
from sens_widgets.sweep.linear_terms import LinearPlan, plan_linear
from sens_widgets.sweep.stored import StoredRows
from sens_widgets.sweep.structured import StructuredEngine
from sens_widgets.table.columns import Column

_BLOCK_CELLS = 2**18  # so that a block stays in the cache from one step to the next
_WORTH_TWO_THREADS = 2**17  # cells
_BATCH_CELLS = 2**20  # of the matrix, encoded in one go


class _MatrixRows(StoredRows):
    """Gives the rows as a plain matrix, since there is nothing to route."""

    def take(self, rows: Rows) -> np.ndarray:
        return super().take(rows).matrix


class AdditiveEngine(StructuredEngine):
    """A curve is the link of the row's own sum plus one shape that all rows share."""

    name = "additive"
    reads = "coefficients"
    trees = None

    def __init__(self, model: ModelStructure, model_name: str) -> None:
        super().__init__(model)
        self._model_name = model_name
        self._coefficients, self._intercepts = model.coefficients, model.ensemble.base
        self.seconds_per_prediction = (1e-8 if model.link else 2e-9) * len(self._intercepts)

    def store(self, rows: pd.DataFrame) -> StoredRows:
        size = self._batch_rows(len(rows))
        batch_bytes = 8 * size * self.encoder.n_columns
        return _MatrixRows(self.encoder, rows, size, batch_bytes, len(self._intercepts))

    def blocks(self, n_rows: int, n_points: int, alone: bool) -> list[slice]:
        batch, per_row = self._batch_rows(n_rows), n_points * max(len(self._intercepts), 2)
        small = n_rows * per_row < (_WORTH_TWO_THREADS if alone else _BLOCK_CELLS)
        size = batch if small else even_blocks(batch, _BLOCK_CELLS // per_row)
        return blocks_in_batches(n_rows, batch, size)

    def plan(self, request: SweepRequest) -> LinearPlan:
        return plan_linear(request, self.encoder, self._coefficients, self._intercepts)

    def sweep(self, plan: LinearPlan, matrix: np.ndarray) -> Curves:
        with np.errstate(over="ignore"):
            curves = self._curves(plan.raw_curves(matrix))
        # Unlike a sum of leaves, a linear term has no bound, and a log link can overflow on it.
        if self._link is not None and self._decide is None and not np.isfinite(curves.values).all():
            raise ModelError(f"{self._model_name} predicts an infinite value for some swept rows.")
        return curves

    def crossings(self, column: Column) -> None:
        return None

    def direction(self, column: Column) -> int | None:
        of_link = link_direction(self._link, len(self._intercepts))
        if of_link is None or len(self._intercepts) > 1:
            return None
        coefficients = self._coefficients[0, self.encoder.made_from(column.name)]
        if not coefficients.any():
            return 0
        if not column.numeric or not self.encoder.is_monotone(column):
            return None
        ends = column.decode(np.array([column.low, column.high]))
        low, high = self.encoder.encode_column(column.name, ends)
        signs = set(np.sign(coefficients * (high - low)).tolist()) - {0.0}
        return None if len(signs) > 1 else of_link * int(sum(signs))

    def _batch_rows(self, n_rows: int) -> int:
        return min(n_rows, max(_BATCH_CELLS // self.encoder.n_columns, 1))
