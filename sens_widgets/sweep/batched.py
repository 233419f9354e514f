"""The engine for any model: build the swept rows and call its own predict."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from timeit import timeit

import numpy as np
import pandas as pd

from sens_widgets.models.adapter import Adapter, Predictions, agree, predict_given_rows
from sens_widgets.models.errors import ModelError, noisy_model
from sens_widgets.models.moves import Move, MovedRows
from sens_widgets.models.threads import one_native_thread
from sens_widgets.models.trees.links import LinkName
from sens_widgets.sweep.engine import (
    Curves,
    Rows,
    SweepRequest,
    changed_model,
    even_blocks,
    slices,
)
from sens_widgets.table.columns import Column
from sens_widgets.table.frames import cells_of, spread_rows
from sens_widgets.table.grids import Grid

_WITNESS_ROWS = 12
_GAPPY_WITNESSES = 4
_SPLICED_COLUMNS = slice(0, 64, 2)  # those that move when splicing is checked
_TIMED_ROWS = 512
_ROW_BUILDING_SECONDS = 1e-7
_CALLS_WORTH_HALVING = 3
_BLOCK_PREDICTIONS = 2**16
_BLOCK_CELLS = 2**22
_BLOCK_SECONDS = 0.25  # a block is the unit of progress and of cancellation


@dataclass(frozen=True, eq=False)
class _Frame:
    """The rows as this engine stores them: unchanged."""

    frame: pd.DataFrame
    order = None

    def take(self, rows: Rows) -> pd.DataFrame:
        return self.frame.iloc[rows]

    def together(self, grids: Sequence[Grid]) -> list[tuple[Grid, ...]]:
        return [(grid,) for grid in grids]


class BatchedEngine:
    """Sweeps by calling the model's predict on blocks of moved rows.

    It keeps a dozen *witness* rows with their predictions, to time the model and to notice when
    it has changed.
    """

    name = "batched"
    calls_model = True
    self_contained = False
    trees = None

    def __init__(self, adapter: Adapter, rows: pd.DataFrame) -> None:
        self._adapter = adapter
        self.multithreaded = adapter.multithreaded
        self._witnesses = _witnesses(rows)
        self._expected = predict_given_rows(adapter, self._witnesses)
        started = time.perf_counter()
        if not self._predicts_as_before():
            raise noisy_model(adapter.name)
        self._call_seconds = call_seconds = time.perf_counter() - started
        self._spliced = self._proven_splice()
        self.seconds_per_prediction = self._time_predictions(call_seconds)
        affordable = max(_BLOCK_SECONDS, 20 * call_seconds) / self.seconds_per_prediction
        widest = max(rows.shape[1], len(adapter.outputs.labels))
        self._block_predictions = int(min(_BLOCK_PREDICTIONS, _BLOCK_CELLS / widest, affordable))

    @cached_property
    def link(self) -> LinkName:
        return self._adapter.read_link()

    def check_predictions(self) -> None:
        try:
            current = self._predicts_as_before()
        except ModelError as error:
            raise ModelError(
                f"{error} It predicted these rows when the Analysis was made; "
                "if it was refitted since, make a new Analysis."
            ) from error
        if not current:
            raise changed_model(self._adapter.name)

    def store(self, rows: pd.DataFrame) -> _Frame:
        return _Frame(rows)

    def blocks(self, n_rows: int, n_points: int, alone: bool) -> list[slice]:
        most = self._block_predictions // n_points
        # A second block costs a second call, most of which holds the GIL. It must be worth that.
        calls = n_rows * n_points * self.seconds_per_prediction / self._call_seconds
        quick = calls < _CALLS_WORTH_HALVING * (1 if alone else 4)
        whole = (self.multithreaded or quick) and n_rows <= most
        return slices(0, n_rows, n_rows if whole else even_blocks(n_rows, most))

    def plan(self, request: SweepRequest) -> SweepRequest:
        return request

    def crossings(self, column: Column) -> None:
        return None

    def direction(self, column: Column) -> None:
        return None

    def sweep(self, plan: SweepRequest, rows: pd.DataFrame) -> Curves:
        n_curves, n_points = plan.shape
        # Each row's points stay together: a model predicts runs of like rows faster.
        row, curve, point = np.indices((len(rows), n_curves, n_points)).reshape(3, -1)
        moves = [(grid, point) for grid in plan.grids]
        moves += [(grid, np.zeros_like(row)) for grid in plan.given]
        moves += [] if plan.pins is None else [(plan.pins, curve)]
        moved = MovedRows(rows, row, [Move(g.column.name, g.cells, at) for g, at in moves])
        try:
            with nullcontext() if self.multithreaded else one_native_thread():
                values, decisions = self._predict(moved)
        except ModelError as error:
            bad = self._first_refused(moved.frame()) if error.row is None else error.row
            if bad is None:
                raise
            where = [f"{g.column.name} = {g.labels[places[bad]]}" for g, places in moves]
            raise ModelError(
                f"{str(error).rstrip('.')} (for row {rows.index[[row[bad]]].tolist()[0]!r}"
                f"{' with ' * bool(where)}{' and '.join(where)}).{_codes_hint(plan)}"
            ) from error
        shape = (len(rows), n_curves, n_points)
        return Curves(
            np.ascontiguousarray(values.reshape(*shape, -1).transpose(3, 1, 2, 0)),
            None if decisions is None else lambda _: decisions.reshape(shape).transpose(1, 2, 0),
            from_predict=True,
        )

    def _predict(self, moved: MovedRows) -> Predictions:
        if self._spliced is not None and moved.moves:
            with suppress(ModelError):  # the whole model has the last word on what it refuses
                return self._spliced(moved)
        return self._adapter.predict(moved.frame())

    def _proven_splice(self) -> Callable[[MovedRows], Predictions] | None:
        """The model's quicker way with moved rows, if it gives the answers of the plain one."""
        rows = self._witnesses
        row, other = np.indices((len(rows), 2)).reshape(2, -1)
        donors = (row + 1 + 2 * other) % len(rows)
        moves = [
            Move(name, cells_of(rows[name]), donors) for name in rows.columns[_SPLICED_COLUMNS]
        ]
        moved = MovedRows(rows, row, moves)
        with suppress(ModelError):
            if (spliced := self._adapter.spliced()) is not None:
                plain = self._adapter.predict(moved.frame()).values
                if agree(plain, spliced(moved).values, self._adapter.tolerance):
                    return spliced
        return None

    def _first_refused(self, swept: pd.DataFrame) -> int | None:
        """Halve a batch that made the model raise down to the row at fault, if one is."""
        start, end = 0, len(swept)
        while end - start > 1:
            middle = (start + end) // 2
            start, end = (start, middle) if self._refuses(swept[start:middle]) else (middle, end)
        return start if self._refuses(swept[start:end]) else None

    def _refuses(self, rows: pd.DataFrame) -> bool:
        try:
            self._adapter.predict(rows)
        except ModelError:
            return True
        return False

    def _predicts_as_before(self) -> bool:
        now = self._adapter.predict(self._witnesses)
        return agree(self._expected.values, now.values, self._adapter.tolerance)

    def _time_predictions(self, call_seconds: float) -> float:
        """The cost of one more row in a batch, from a batch that takes at most a moment."""
        few = len(self._witnesses)
        count = int(np.clip(few * 0.2 / call_seconds, 2 * few, _TIMED_ROWS))
        batch = self._witnesses.take(np.arange(count) % few)
        predict = partial(self._adapter.predict, batch)
        with nullcontext() if self.multithreaded else one_native_thread():
            seconds = timeit(predict, number=1)
            if seconds < _BLOCK_SECONDS:  # one hiccup must not shrink every later block
                seconds = min(seconds, timeit(predict, number=1))
        extra = (seconds - call_seconds) / (count - few)
        return max(extra, _ROW_BUILDING_SECONDS)


def _codes_hint(request: SweepRequest) -> str:
    """A model that refuses a whole number may take the column for codes, without saying so."""
    moved = [*request.grids, *([] if request.pins is None else [request.pins])]
    names = [grid.column.name for grid in moved if grid.column.numeric and grid.column.whole]
    return f" If these numbers are codes, pass categorical={names!r}." if names else ""


def _witnesses(rows: pd.DataFrame) -> pd.DataFrame:
    """A few rows with gaps, if there are any, and then some from all over the table."""
    pool = spread_rows(rows, min(_TIMED_ROWS, len(rows)))
    gappy = np.flatnonzero(pool.isna().to_numpy().any(axis=1))[:_GAPPY_WITNESSES]
    count = min(_WITNESS_ROWS, len(pool))
    return pool.take([*gappy, *np.arange(count) * len(pool) // count])
