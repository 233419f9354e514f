"""Answer `Analysis.robustness`: search for the worst cases, and gather them into the result."""

from typing import Any

import numpy as np

from sens_widgets.core.budgets import make_budgets
from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.list_result import counted_rows, row_labels
from sens_widgets.core.means import mean
from sens_widgets.core.own_predictions import own_predictions, rounding_of, shown_name
from sens_widgets.core.result import Provenance
from sens_widgets.methods.losses import Loss
from sens_widgets.methods.robustness.result import NoiseLoss, Robustness, WorstRow
from sens_widgets.methods.robustness.row_curves import cutoff_on
from sens_widgets.methods.robustness.worst_cases import HIGHEST, LOWEST, WorstCases, worst_cases
from sens_widgets.methods.robustness.worst_moves import WorstMoves
from sens_widgets.methods.row_losses import Scoring
from sens_widgets.models.outputs import Measure
from sens_widgets.sweep.engine import slices

MAX_DRAWS = 10_000
_LISTED_ROWS = 20
_TIED_ROWS_AT_ONCE = 5000


def robustness(
    context: AnalysisContext, within: Any, n_draws: int, measure: Measure, provenance: Provenance
) -> Robustness:
    sweeper, weights = context.sweeper, context.sweeper.weights
    budgets = make_budgets(sweeper.table, within)
    scoring, no_loss = _scoring(context)
    (_, cases, totals, others), in_trees = worst_cases(context, budgets, n_draws, measure, scoring)
    moves = WorstMoves(sweeper.table, [budget.column for budget in budgets], cases, others)
    _settle_ties(context, cases, moves)
    listed = _listed(context, cases, measure)
    loss = None
    if scoring is not None:
        own, noisy = (float(mean(each, weights)) for each in (cases.own_loss, cases.noisy_loss))
        loss = NoiseLoss(scoring.loss.label, own, noisy)
    return Robustness(
        provenance=provenance,
        lines=_lines(context, cases, moves, listed, measure, in_trees),
        measured=shown_name(sweeper.outputs, measure),
        prediction=cases.prediction,
        lowest=cases.lowest,
        highest=cases.highest,
        exact=cases.exact,
        can_flip=cases.can_flip,
        # Where nothing could move, nothing was put to the test.
        proven_safe=cases.settled & ~cases.can_flip & (context.decides and bool(budgets)),
        flip_rate=cases.flip_rate,
        positions=listed,
        loss=loss,
        noisy_losses=None if loss is None else cases.noisy_loss,
        _worst=cases.worst,
        _moves=moves,
        _budgets=tuple(budgets),
        _reliance=totals.lost / (totals.change or 1),
        _measure=measure,
        _cutoff=cutoff_on(sweeper.outputs, measure.first) if measure.single else None,
        _weights=weights,
        _unproven=(
            "the search reached its limit, or a tie is too close to call"
            if in_trees
            else "this model can be searched, but not exhaustively"
        ),
        _no_loss=no_loss,
    )


def _scoring(context: AnalysisContext) -> tuple[Scoring | None, str]:
    """How to score the noise, or None and the reason. The worst cases need no loss."""
    try:
        return None if context.y is None else Scoring.of(context, context.y, Loss.of("auto")), ""
    except ValueError as error:
        return None, str(error)


def _settle_ties(context: AnalysisContext, cases: WorstCases, moves: WorstMoves) -> None:
    """Where rounding decides, the model's own predict says what flips, and none is proven safe."""
    tied = np.flatnonzero(cases.tied)
    for rows in (tied[part] for part in slices(0, len(tied), _TIED_ROWS_AT_ONCE)):
        points = moves.own(rows), moves.worst(rows), moves.lowest[rows], moves.highest[rows]
        decisions = moves.predict_at(context, rows, np.stack(points, axis=1))[1].T
        at_worst, at_lowest, at_highest = decisions[1:] != decisions[0]
        for flips, which, values in (
            (at_lowest, LOWEST, cases.lowest),
            (at_highest, HIGHEST, cases.highest),
        ):
            instead = rows[flips & ~at_worst]
            cases.worst_is[instead], cases.worst[instead] = which, values[instead]
        cases.can_flip[rows] = flips = at_worst | at_lowest | at_highest
        cases.exact[rows] &= flips
        cases.settled[rows] = False
        cases.flip_rate[rows] *= flips


def _listed(context: AnalysisContext, cases: WorstCases, measure: Measure) -> np.ndarray:
    own = measure.scaled(cases.prediction)
    changes = np.abs(measure.scaled(cases.worst) - own)
    moves = cases.can_flip | (changes > rounding_of(context, measure, own))
    rows = np.flatnonzero(moves & counted_rows(context.sweeper))
    return rows[np.lexsort((-changes[rows], ~cases.can_flip[rows]))[:_LISTED_ROWS]]


def _lines(
    context: AnalysisContext,
    cases: WorstCases,
    moves: WorstMoves,
    rows: np.ndarray,
    measure: Measure,
    in_trees: bool,
) -> tuple[WorstRow, ...]:
    if not len(rows):
        return ()
    own, points, after = moves.own(rows), moves.worst(rows), cases.worst[rows]
    if not in_trees:
        points, after = moves.shortened(context, rows, points, own_predictions(context, measure))
    labels = row_labels(context.sweeper.table, rows)
    return tuple(
        WorstRow(
            labels[at], float(cases.prediction[row]), float(after[at]), bool(cases.can_flip[row]),
            float(cases.flip_rate[row]), *moves.described(own[at], points[at]),
        )
        for at, row in enumerate(rows)
    )  # fmt: skip
