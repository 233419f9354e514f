"""The engine for tree ensembles: it sweeps the trees that were read from the model, in kernels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.structure.reading import ModelStructure
from sens_widgets.models.trees.ensemble import TreeSum
from sens_widgets.models.trees.links import link_direction
from sens_widgets.sweep.crossings import find_crossings
from sens_widgets.sweep.engine import (
    Crossings,
    Curves,
    SweepRequest,
    blocks_in_batches,
    even_blocks,
)
from sens_widgets.sweep.kernels.layout import Packed
from sens_widgets.sweep.kernels.masks import MASK_ROWS
from sens_widgets.sweep.kernels.reach import Moving, Reach, find_reach
from sens_widgets.sweep.kernels.sides import list_questions
from sens_widgets.sweep.kernels.sweeps import Routed, raw_curves, route
from sens_widgets.sweep.linear_terms import LinearPlan, finite_cells, plan_linear
from sens_widgets.sweep.stored import Block, StoredRows, block_of
from sens_widgets.sweep.structured import StructuredEngine
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import Grid

_BLOCK_CELLS = 2**21
_WORTH_TWO_THREADS = 256  # rows
_OWN_LEAF_CELLS = 2**22
_ALIGNED_ROWS = 8  # so that every line of a sweep starts on a cache line


@dataclass(frozen=True, eq=False)
class _Plan:
    """A request, with its grids encoded."""

    reach: Reach
    shape: tuple[int, int]
    targets: list[Moving]
    pins: Moving | None
    given: list[Moving]
    linear: LinearPlan | None

    def moved(self, rows: np.ndarray, curves: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Move each of some rows of the matrix, in place, to one point of one curve."""
        for curve, (columns, values) in enumerate(self.targets):
            own = np.flatnonzero((curves == curve) | (self.pins is not None))
            rows[np.ix_(own, columns)] = values[np.minimum(points[own], len(values) - 1)]
        if self.pins is not None:
            rows[:, self.pins.columns] = self.pins.values[curves]
        return rows


class TreeEngine(StructuredEngine):
    """Serves any model that holds trees, with the linear members that it may have beside them."""

    name = "tree"
    reads = "trees"

    def __init__(self, model: ModelStructure) -> None:
        super().__init__(model)
        ensemble, encoder = model.ensemble, model.encoder
        if not np.isfinite(ensemble.value[ensemble.column < 0]).all():
            raise Unreadable("some of its leaves are not finite")
        self.packed = Packed(ensemble, encoder.n_columns, encoder.dtype)
        self._questions = list_questions(self.packed)
        self._n_outputs = len(ensemble.base)
        self._own_leaves = self.packed.n_trees * ensemble.value.shape[1]
        self._rechecks = model.rechecks
        # A vote or a stack may have linear members beside its trees.
        self._coefficients = model.coefficients if model.coefficients.any() else None
        coupled = link_direction(model.link, self._n_outputs) is None
        trees = TreeSum(ensemble, encoder, coupled, model.link, model.decide)
        self.trees = trees if self._coefficients is None else None
        self.seconds_per_prediction = 1e-10 * len(ensemble.roots) + 1e-6 * model.calls_model

    def store(self, rows: pd.DataFrame) -> StoredRows:
        size, n_columns = self._batch_rows(len(rows)), self.packed.n_columns
        n_masks = np.minimum(np.diff(self._questions.starts), size).sum() + n_columns
        n_masks += len(self._questions.on_categories)
        routed = self._questions.asked.nbytes + n_masks * MASK_ROWS // 8
        routed += 8 * size * (self._own_leaves + n_columns)
        first_tree = self.packed.first_tree
        return StoredRows(self.encoder, rows, size, int(routed), self._n_outputs, first_tree)

    def blocks(self, n_rows: int, n_points: int, alone: bool) -> list[slice]:
        batch = self._batch_rows(n_rows)
        per_row = n_points * self._n_outputs
        n_parts = -(-batch // max(_BLOCK_CELLS // per_row, 1))
        if alone and n_rows == batch >= _WORTH_TWO_THREADS:
            n_parts += n_parts % 2
        size = -(-batch // n_parts)
        if size >= 8 * _ALIGNED_ROWS:
            size += -size % _ALIGNED_ROWS
        return blocks_in_batches(n_rows, batch, size)

    def plan(self, request: SweepRequest) -> _Plan:
        pins = None if request.pins is None else self._encode(request.pins)
        targets, given = [*map(self._encode, request.grids)], [*map(self._encode, request.given)]
        linear = None
        if self._coefficients is not None:
            intercepts = np.zeros(self._n_outputs)  # they are in the trees' base
            linear = plan_linear(request, self.encoder, self._coefficients, intercepts)
        reach = find_reach(self.packed, targets, pins)
        return _Plan(reach, request.shape, targets, pins, given, linear)

    def sweep(self, plan: _Plan, block: Block) -> Curves:
        if plan.given:
            matrix = block.matrix.copy()
            for columns, values in plan.given:
                matrix[:, columns] = values
            block = block_of(matrix)
        routed = block.batch.get(self._route)
        values = raw_curves(self.packed, plan.reach, routed, block.rows, *plan.shape)
        if plan.linear is not None:
            values += plan.linear.raw_curves(finite_cells(block.matrix))
        for recheck in self._rechecks:
            curves, points, rows = recheck.doubtful(values)
            if len(rows):
                moved = plan.moved(block.matrix[rows], curves, points)[:, recheck.columns]
                values[recheck.raw_output, curves, points, rows] = recheck.predict(moved)
        return self._curves(values)

    def crossings(self, column: Column) -> Crossings | None:
        linear = self._coefficients
        if linear is not None and linear[:, self.encoder.made_from(column.name)].any():
            return None
        return find_crossings(self.packed, self.encoder, column)

    def direction(self, column: Column) -> None:
        return None

    def _batch_rows(self, n_rows: int) -> int:
        most = min(max(_OWN_LEAF_CELLS // self._own_leaves, 1), MASK_ROWS)
        return n_rows if n_rows <= most else even_blocks(n_rows, most)

    def _route(self, matrix: np.ndarray) -> Routed:
        return route(self.packed, self._questions, matrix)

    def _encode(self, grid: Grid) -> Moving:
        name = grid.column.name
        return Moving(self.encoder.made_from(name), self.encoder.encode_column(name, grid.cells))
