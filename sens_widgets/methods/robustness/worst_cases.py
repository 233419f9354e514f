"""Run a search for worst cases over blocks of rows, and keep a few numbers for each row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sens_widgets.core.budgets import Budget, covering
from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.own_predictions import own_predictions
from sens_widgets.methods.robustness.ascent import Ascent, ascent
from sens_widgets.methods.robustness.boxes import Boxes, Noise, SearchOutcome, boxes_of
from sens_widgets.methods.robustness.trees.search import TreeSearch, tree_search
from sens_widgets.methods.row_losses import Scoring
from sens_widgets.models.adapter import Predictions
from sens_widgets.models.outputs import Measure, Outputs
from sens_widgets.sweep.engine import even_blocks, slices
from sens_widgets.sweep.progress import tracked

T = TypeVar("T")
_BLOCK_VALUES = 2**20
_KEPT_VALUES = 2**22  # a quarter of the cache
_CHUNK_CELLS = 2**20  # of rows whose boxes are made at once


class WorstCases(NamedTuple):
    """An entry for each row."""

    prediction: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    exact: np.ndarray
    settled: np.ndarray  # if no flip was found, there is none
    tied: np.ndarray  # so near a tie that the model's own rounding may decide otherwise
    can_flip: np.ndarray
    flip_rate: np.ndarray
    worst: np.ndarray  # the prediction at a point that flips, or else at the further extreme
    worst_is: np.ndarray  # LOWEST, HIGHEST or ANOTHER
    own_loss: np.ndarray  # NaN without responses
    noisy_loss: np.ndarray
    at_lowest: np.ndarray  # (rows, features) of positions
    at_highest: np.ndarray


class Totals(NamedTuple):
    """Weighted sums over the rows."""

    change: np.ndarray  # of each row's worst extreme
    lost: np.ndarray  # (features,): of what that change loses when one feature is put back


LOWEST, HIGHEST, ANOTHER = range(3)


class Block(NamedTuple):
    """What was found for the rows at `positions`."""

    positions: np.ndarray
    cases: WorstCases
    totals: Totals
    others: np.ndarray  # the worst points that are ANOTHER


class _Rows(NamedTuple):
    """Some rows to search."""

    positions: np.ndarray
    places: np.ndarray  # of the output that is shown
    decisions: np.ndarray
    weights: np.ndarray

    def part(self, rows: slice | np.ndarray) -> "_Rows":
        return _Rows(*(each[rows] for each in self))


@dataclass(frozen=True, eq=False)
class _SearchJob:
    """What every block needs. It reaches each worker of a cluster once."""

    search: TreeSearch | Ascent
    measure: Measure
    outputs: Outputs
    scoring: Scoring | None
    tolerance: float

    @property
    def multithreaded(self) -> bool:
        return self.search.multithreaded


def worst_cases(
    context: AnalysisContext,
    budgets: Sequence[Budget],
    n_draws: int,
    measure: Measure,
    scoring: Scoring | None,
) -> tuple[Block, bool]:
    """Every row's worst cases, and whether they were searched for in the trees."""
    sweeper, search = context.sweeper, _search(context, budgets, n_draws)
    in_trees = isinstance(search, TreeSearch)
    if measure.single and not search.needs_decisions:  # this spares a sweep, and its memory
        places, decisions = (np.broadcast_to(each, sweeper.n_rows) for each in (measure.first, 0))
    else:
        places, _, decisions = own_predictions(context, measure)
    job = _SearchJob(search, measure, sweeper.outputs, scoring, context.adapter.tolerance)
    kept: Any = None
    totals, others = Totals(np.zeros(()), np.zeros(len(budgets))), dict[int, np.ndarray]()
    weights = np.broadcast_to(1.0, sweeper.n_rows) if sweeper.weights is None else sweeper.weights
    waiting = every = _Rows(np.arange(sweeper.n_rows), places, decisions, weights)
    while True:
        for rows, cases, sums, points in _blocks(context, budgets, job, waiting):
            if kept is None:
                shapes = (((sweeper.n_rows, *part.shape[1:]), part.dtype) for part in cases)
                kept = WorstCases(*(np.empty(*shape) for shape in shapes))
            for whole, part in zip(kept, cases, strict=True):
                whole[rows] = part
            totals = Totals(totals.change + sums.change, totals.lost + sums.lost)
            others.update(zip(rows[cases.worst_is == ANOTHER].tolist(), points, strict=True))
        if (harder := job.search.harder()) is None or kept.exact.all():
            break
        job, waiting = replace(job, search=harder), every.part(~kept.exact)
    flipping = [others[row] for row in np.flatnonzero(kept.worst_is == ANOTHER).tolist()]
    points = np.reshape(flipping, (len(flipping), len(budgets)))
    return Block(every.positions, kept, totals, points), in_trees


def keeps_search(context: AnalysisContext, budgets: Sequence[Budget], n_draws: int) -> bool:
    """Whether the search of these rows is cached, so that another cut-off need not repeat it."""
    return _fits_cache(context, budgets, n_draws) and isinstance(
        _search(context, budgets, n_draws), TreeSearch
    )


def _search(
    context: AnalysisContext, budgets: Sequence[Budget], n_draws: int
) -> TreeSearch | Ascent:
    table = context.sweeper.table
    columns = [covering(budget.column, table.positions(budget.column)) for budget in budgets]
    noise = Noise.of(columns, n_draws, context.random_state)
    return tree_search(context, columns, noise) or ascent(context, columns, noise)


def _fits_cache(context: AnalysisContext, budgets: Sequence[Budget], n_draws: int) -> bool:
    sweeper = context.sweeper
    return sweeper.n_rows * _row_values(sweeper.outputs, n_draws, len(budgets)) <= _KEPT_VALUES


def _row_values(outputs: Outputs, n_draws: int, n_features: int) -> int:
    """About how many numbers a `SearchOutcome` holds for each row."""
    return len(outputs.labels) * (n_draws + 2 * n_features + len(outputs.labels) + 5)


def _blocks(
    context: AnalysisContext, budgets: Sequence[Budget], job: _SearchJob, rows: _Rows
) -> Iterator[Block]:
    search, cutoff = job.search, job.outputs.cutoff
    if not (isinstance(search, TreeSearch) and _fits_cache(context, budgets, search.noise.n_draws)):
        return _searched(context, budgets, job, rows, _summarised)
    amounts = tuple((budget.column.name, budget.amount, budget.relative) for budget in budgets)
    shown = rows.places.tobytes(), rows.decisions.tobytes()
    goals = cutoff and cutoff.place, search.needs_decisions, shown
    key = context.values_key, "search", amounts, search.noise.n_draws, search.effort, goals
    outcomes = context.cache.get(
        key, lambda: tuple(_searched(context, budgets, job, rows, _as_found))
    )
    return (_summarised(found, some, job) for found, some in outcomes)


def _searched(
    context: AnalysisContext,
    budgets: Sequence[Budget],
    job: _SearchJob,
    rows: _Rows,
    reduce: Callable[[SearchOutcome, _Rows, _SearchJob], T],
) -> Iterator[T]:
    """Search the rows in blocks. Each outcome is reduced where it was found."""
    sweeper, search, count = context.sweeper, job.search, len(rows.positions)
    row_values = _row_values(job.outputs, search.noise.n_draws, len(budgets))
    size = even_blocks(count, min(search.block_rows, _BLOCK_VALUES // row_values))
    chunk_rows = size * max(_CHUNK_CELLS // (size * max(search.row_cells, len(budgets))), 1)

    def tasks() -> Iterator[Callable[[Any], T]]:
        for chunk in map(rows.part, slices(0, count, chunk_rows)):
            frame = sweeper.table.rows.iloc[chunk.positions]
            prepared, boxes = search.prepare(frame), boxes_of(frame, budgets, search.noise)
            for part in slices(0, len(frame), size):
                inputs = getattr(prepared, "iloc", prepared)[part]
                yield partial(_search_block, reduce, chunk.part(part), inputs, boxes.part(part))

    n_blocks = -(-count // size)
    return tracked(sweeper.runner.holding(job).run(tasks(), n_blocks), n_blocks)


def _search_block(
    reduce: Callable[[SearchOutcome, _Rows, _SearchJob], T],
    rows: _Rows,
    inputs: Any,
    boxes: Boxes,
    job: _SearchJob,
) -> T:
    return reduce(job.search.run(inputs, boxes, rows.places, rows.decisions), rows, job)


def _as_found(found: SearchOutcome, rows: _Rows, _: _SearchJob) -> tuple[SearchOutcome, _Rows]:
    return found, rows


def _summarised(found: SearchOutcome, rows: _Rows, job: _SearchJob) -> Block:
    places, weights, every = rows.places, rows.weights, np.arange(len(rows.places))
    n_draws, (n_goals, n_features) = job.search.noise.n_draws, found.points.shape[1:]
    goals = slice(1 + n_draws, 1 + n_draws + n_goals)
    shown, decided = found.values[places, every], _decisions(found, job.outputs)
    flips = decided != decided[:, :1]
    at_goals, goal_flips = shown[:, goals], flips[:, goals]
    lowest = (at_goals[:, 0] > at_goals[:, 1]).astype(np.intp)

    scaled = job.measure.scaled(np.column_stack([shown[:, 0], at_goals[:, :2]]))
    moves = scaled[:, 1:] - scaled[:, :1]
    only_one_flips = goal_flips[:, 0] != goal_flips[:, 1]
    further = np.where(only_one_flips, goal_flips[:, 1], np.abs(moves).argmax(axis=1))
    move = moves[every, further]
    undone = shown[:, goals.stop :].reshape(len(every), 2, n_features)[every, further]
    lost = np.sign(move)[:, None] * (scaled[every, 1 + further, None] - job.measure.scaled(undone))

    can_flip = goal_flips.any(axis=1)
    another = can_flip & ~goal_flips[every, further]
    worst = np.where(another, goal_flips.argmax(axis=1), further)
    cases = WorstCases(
        prediction=shown[:, 0],
        lowest=at_goals[every, lowest],
        highest=at_goals[every, 1 - lowest],
        exact=found.exact,
        settled=_settled(found, job.outputs),
        tied=found.rounded & _near_tie(found.values[..., np.r_[0, goals]], found.leeway, job),
        can_flip=can_flip,
        flip_rate=flips[:, 1 : 1 + n_draws].mean(axis=1),
        worst=at_goals[every, worst],
        worst_is=np.where(another, ANOTHER, further != lowest).astype(np.int8),
        **_losses(found, rows.positions, n_draws, job.scoring),
        at_lowest=found.points[every, lowest],
        at_highest=found.points[every, 1 - lowest],
    )
    if job.search.harder() is not None:  # the other rows are counted when they are searched again
        weights = weights * found.exact
    totals = Totals(weights @ np.abs(move), weights @ lost)
    return Block(rows.positions, cases, totals, found.points[every, worst][another])


def _settled(found: SearchOutcome, outputs: Outputs) -> np.ndarray:
    """Whether a flip would have been found, even if the extremes are not proven."""
    if found.bounds is None or outputs.cutoff is None:
        return found.settled
    low, high = found.bounds.T
    return np.asarray(found.settled | (low > outputs.cutoff.value) | (high < outputs.cutoff.value))


def _decisions(found: SearchOutcome, outputs: Outputs) -> np.ndarray:
    if outputs.threshold is not None:
        return outputs.threshold(found.values)
    return np.zeros(found.values.shape[1:], np.int8) if found.decisions is None else found.decisions


def _near_tie(values: np.ndarray, leeway: np.ndarray | float, job: _SearchJob) -> np.ndarray:
    """For each row of (outputs, rows, points), whether some point is within rounding of a tie."""
    cutoff = job.outputs.cutoff
    if not job.outputs.decides:
        return np.zeros(values.shape[1], bool)
    if cutoff is None:
        rival, value = np.sort(values, axis=0)[-2:]
    else:
        rival, value = cutoff.value, values[cutoff.place]
    gaps, sizes = np.abs(value - rival), np.abs(values).max(axis=(0, 2))
    return np.asarray(gaps.min(axis=1) <= np.maximum(job.tolerance / 10 * sizes, leeway))


def _losses(
    found: SearchOutcome, rows: np.ndarray, n_draws: int, scoring: Scoring | None
) -> dict[str, np.ndarray]:
    losses = np.full((found.values.shape[1], 2), np.nan)
    if scoring is not None:
        values = found.values[..., : 1 + n_draws].reshape(len(found.values), -1).T
        decisions = None if found.decisions is None else found.decisions[:, : 1 + n_draws].ravel()
        copies = rows.repeat(1 + n_draws)
        losses = scoring.losses(copies, Predictions(values, decisions)).reshape(-1, 1 + n_draws)
    return {"own_loss": losses[:, 0], "noisy_loss": losses[:, 1:].mean(axis=1)}
