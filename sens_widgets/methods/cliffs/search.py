"""Find a feature's cliffs: screen on a few rows, then judge and narrow on more."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from sens_widgets.core.budgets import Budget
from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.means import mean
from sens_widgets.core.own_predictions import own_predictions, spread_of
from sens_widgets.methods.cliffs.evidence import up_to_neighbours
from sens_widgets.methods.cliffs.moves import Edge, Moves
from sens_widgets.methods.cliffs.narrowing import narrowed
from sens_widgets.methods.cliffs.peaks import jump_beside, peaks, probes_of, steep_intervals
from sens_widgets.models.outputs import Measure
from sens_widgets.table.grids import make_grid
from sens_widgets.table.weights import quantile

WITHIN = 0.02
_DEFAULT_JUMP = 0.25  # of the predictions' standard deviation
_WIDEST_SPREAD = 2  # in standard deviations of the predictions without their extremes
_JUDGED_ROWS = 4096
_SCREENED_ROWS = (4096, 1024, 256)  # the most of these that a feature's points allow
_SCREENED_PREDICTIONS = 2**22
_ROWS_FOR_MODEL_CALLS = 512


class FeatureCliffs(NamedTuple):
    """One feature's cliffs."""

    edges: tuple[Edge, ...]  # the largest jump first
    n_screened: int  # rows


class CliffSearch:
    """The search for cliffs. A feature's cliffs do not depend on which others are searched."""

    def __init__(self, context: AnalysisContext, measure: Measure, min_jump: float | None) -> None:
        self.context, self.measure = context, measure
        self.min_jump = default_jump(context, measure) if min_jump is None else min_jump
        self._sample = cache(lambda n_rows: context.sample(n_rows, context.name).sweeper)

    def moves(self, budget: Budget) -> Moves:
        """A feature's small moves, on the rows that judge its cliffs."""
        crossings = self.context.sweeper.engine.crossings(budget.column)
        return Moves(self._sample(_JUDGED_ROWS), self.measure, budget, crossings)

    def find(self, budget: Budget, rho: int = 100, grid: Any = "auto") -> FeatureCliffs:
        """`rho` and `grid` only add probes, for a model whose thresholds are not known."""
        column = budget.column
        feature = column.name, column.kind, column.low, column.high, *budget[1:]
        extra_probes = np.empty(0)
        if not (rho == 100 and isinstance(grid, str)):  # probed anyway
            extra_probes = make_grid(self.context.sweeper.table, column, rho, grid).positions
        settings = self.measure, self.min_jump, extra_probes.tobytes()
        key = self.context.values_key, "cliffs", feature, settings
        return self.context.cache.get(key, partial(self._find, budget, extra_probes))

    def _find(self, budget: Budget, extra_probes: np.ndarray) -> FeatureCliffs:
        moves = self.moves(budget)
        if (steps := moves.crossings) is None:
            probes = probes_of(self.context.sweeper.table, budget.column, extra_probes)
            screen, least = self._screen(moves, len(probes))
            steps = steep_intervals(screen, probes, least)
        else:
            screen, least = self._screen(moves, len(steps.after))
        starts, ends = peaks(screen, steps, least)
        sizes, signed = moves.jumps(starts, ends)
        edges: list[Edge] = []
        for at in np.flatnonzero(sizes - jump_beside(moves, starts, ends) >= self.min_jump):
            whole = Edge(budget, starts[at], ends[at], sizes[at], signed[at])
            edge = narrowed(moves, whole, self.min_jump)
            if not any(map(edge.overlaps, edges)):
                edges.append(edge)
        edges = [up_to_neighbours(edge, edges) for edge in edges]
        return FeatureCliffs(
            tuple(sorted(edges, key=lambda edge: -edge.jump)), screen.sweeper.n_rows
        )

    def _screen(self, moves: Moves, n_points: int) -> tuple[Moves, float]:
        """The moves on the rows to screen, and the least jump that passes: half, on a sample."""
        affordable = (n for n in _SCREENED_ROWS if n * n_points <= _SCREENED_PREDICTIONS)
        n_rows = next(affordable, _SCREENED_ROWS[-1])
        if moves.sweeper.engine.calls_model:
            n_rows = _ROWS_FOR_MODEL_CALLS
        if n_rows >= moves.sweeper.n_rows:
            return moves, self.min_jump
        return replace(moves, sweeper=self._sample(n_rows)), self.min_jump / 2


def unnamed(defaults: list[Budget], within: Any, named: list[Budget]) -> list[Budget]:
    """The default moves of the features that a dict `within` leaves out."""
    if not isinstance(within, Mapping):
        return []
    taken = {budget.column.name for budget in named}
    return [budget for budget in defaults if budget.column.name not in taken]


def default_jump(context: AnalysisContext, measure: Measure) -> float:
    """A quarter of the predictions' standard deviation."""
    spread, rounding = spread_of(context, measure)
    if not context.sweeper.outputs.classifies:  # one wild prediction must not hide every cliff
        own, weights = own_predictions(context, measure).predictions, context.sweeper.weights
        own = measure.scaled(own)
        own = np.clip(own, *quantile(own, [0.01, 0.99], weights))
        usual = float(np.sqrt(mean((own - mean(own, weights)) ** 2, weights)))
        spread = min(spread, _WIDEST_SPREAD * usual) if usual > rounding else spread
    return max(_DEFAULT_JUMP * spread, 100 * rounding, float(np.finfo(float).tiny))
