"""The engine for tree ensembles: it reads the trees and never calls the model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sens_widgets.models.trees.ensemble import Encoder, TreeModel
from sens_widgets.sweep.crossings import find_crossings
from sens_widgets.sweep.engine import Crossings, Curves, Request, Rows, changed_model, even_blocks
from sens_widgets.sweep.kernels.cuts import FIXED, Cuts, find_cuts
from sens_widgets.sweep.kernels.lanes import LANES
from sens_widgets.sweep.kernels.layout import pack
from sens_widgets.sweep.kernels.scratch import raw_curves
from sens_widgets.sweep.kernels.splits import Words, to_words
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import Grid

_BLOCK_LINES = 1024  # of 64 sums each: half a megabyte, to stay in a core's cache
_MOST_BLOCK_WORDS = 32
_TOGETHER_LINES = 12_288
_KEPT_BYTES = 200e6  # past this the rows are encoded again for each sweep, not kept
_ENCODED_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class _Plan:
    cuts: Cuts
    shape: tuple[int, int]
    separate: bool
    given: list[tuple[np.ndarray, np.ndarray]]  # matrix columns, and their values


class _EncodedRows:
    def __init__(self, encoder: Encoder, frame: pd.DataFrame, n_columns: int) -> None:
        self._encoder, self._frame, self._kept = encoder, frame, None
        if len(frame) * n_columns * encoder.dtype.itemsize <= _KEPT_BYTES:
            n_words, step = -(-len(frame) // LANES), max(_ENCODED_CELLS // (n_columns * LANES), 1)
            cells = np.empty((n_words, n_columns, LANES), encoder.dtype)
            missing = np.empty((n_words, n_columns), np.uint64)
            for first in range(0, n_words, step):
                part = self.take(slice(first * LANES, (first + step) * LANES))
                cells[first : first + step], missing[first : first + step], _ = part
            self._kept = Words(cells, missing, len(frame))

    def take(self, rows: Rows) -> Words:
        if self._kept is None:
            return to_words(self._encoder.encode(self._frame.iloc[rows]))
        cells, missing, n_rows = self._kept
        if not isinstance(rows, slice):
            return to_words(cells[rows // LANES, :, rows % LANES])
        words = slice(rows.start // LANES, -(-rows.stop // LANES))
        return Words(cells[words], missing[words], min(rows.stop, n_rows) - rows.start)


class TreeEngine:
    name = "tree"
    multithreaded = False

    def __init__(self, model: TreeModel, model_name: str, n_columns: int) -> None:
        self._model_name, self._n_columns = model_name, n_columns
        self._link, self._decide, self._is_current = model.link, model.decide, model.is_current
        self.encoder = model.encoder
        self.packed = pack(model.ensemble, n_columns, model.encoder.dtype)
        self._n_outputs = len(model.ensemble.base)
        self.seconds_per_prediction = 1e-10 * len(model.ensemble.roots)

    def __getstate__(self) -> dict[str, object]:
        # A worker only sweeps; the refit check would bring the whole original model along.
        return {key: value for key, value in vars(self).items() if key != "_is_current"}

    def check_current(self) -> None:
        if not self._is_current():
            raise changed_model(self._model_name)

    def store(self, rows: pd.DataFrame) -> _EncodedRows:
        return _EncodedRows(self.encoder, rows, self._n_columns)

    def block_rows(self, n_rows: int, n_points: int) -> int:
        most = min(_BLOCK_LINES // (n_points * self._n_outputs), _MOST_BLOCK_WORDS)
        return LANES * even_blocks(-(-n_rows // LANES), most)

    def together(self, grids: Sequence[Grid]) -> list[tuple[Grid, ...]]:
        plain = [grid for grid in grids if self._rises(grid.column)]
        alone = [(grid,) for grid in grids if not self._rises(grid.column)]
        lines = self._n_outputs * max(map(len, plain), default=1)
        size = int(np.clip(_TOGETHER_LINES // lines, 1, FIXED))
        return [tuple(plain[at : at + size]) for at in range(0, len(plain), size)] + alone

    def plan(self, request: Request) -> _Plan:
        moving = [*request.grids] if request.pins is None else [*request.grids, request.pins]
        encoded = [self._encode(grid) for grid in moving]
        counts = [len(columns) for columns, _ in encoded]
        lines = np.empty((sum(counts), max(map(len, moving), default=1)), self.encoder.dtype)
        columns, at = np.empty(len(lines), np.intp), 0
        for made, values in encoded:
            place, at = slice(at, at + len(made)), at + len(made)
            columns[place], lines[place, : len(values)] = made, values.T
            if len(values) < lines.shape[1]:
                lines[place, len(values) :] = values[-1:].T
        separate = len(request.grids) > 1
        features = np.repeat(np.arange(len(moving)) * separate, counts)
        n_pinned = 0 if request.pins is None else counts[-1]
        cuts = find_cuts(self.packed, columns, lines, features, n_pinned)
        return _Plan(cuts, request.shape, separate, [self._encode(g) for g in request.given])

    def sweep(self, plan: _Plan, rows: Words) -> Curves:
        if plan.given:
            rows = Words(rows.cells.copy(), rows.missing.copy(), rows.n_rows)
            for columns, values in plan.given:
                held = to_words(values)
                rows.cells[:, columns], rows.missing[:, columns] = held.cells, held.missing
        values = raw_curves(self.packed.forest, plan.cuts, rows, *plan.shape, plan.separate)
        if self._link is not None:
            values = np.ascontiguousarray(self._link(values), float)
        return Curves(values, None if self._decide is None else self._decide(values))

    def crossings(self, column: Column) -> Crossings | None:
        return find_crossings(self.packed, self.encoder, column)

    def _encode(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        name = grid.column.name
        return self.encoder.made_from(name), self.encoder.encode_column(name, grid.cells)

    def _rises(self, column: Column) -> bool:
        """Whether each split on the feature cuts any grid once, with the lower part going left."""
        made = self.encoder.made_from(column.name)
        if not (column.numeric and len(made) == 1 and self.encoder.is_monotone(column.name)):
            return False
        ends = self.encoder.encode_column(
            column.name, column.decode(np.array([column.low, column.high]))
        )
        return bool(ends[0, 0] <= ends[1, 0]) and not self.packed.categorical[made[0]]
