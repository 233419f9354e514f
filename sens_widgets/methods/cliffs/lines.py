"""Measure each cliff on every row: its size, the rows that it hits, and the evidence for it."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.decimals import cell_text, typed_value
from sens_widgets.core.means import mean
from sens_widgets.core.own_predictions import own_predictions
from sens_widgets.methods.cliffs.evidence import Evidence, evidence_of
from sens_widgets.methods.cliffs.moves import Edge
from sens_widgets.methods.cliffs.rules import RuleFinder
from sens_widgets.methods.losses import Loss
from sens_widgets.methods.row_losses import Scoring
from sens_widgets.models.outputs import Measure
from sens_widgets.sweep.changes import change
from sens_widgets.sweep.engine import Curves, SweepRequest
from sens_widgets.sweep.sweeper import Sweeper, SweepJob
from sens_widgets.table.grids import Grid
from sens_widgets.table.table import Table

NEARLY_ALL = 0.9  # of the rows: a cliff that hits so many needs no rule
_SPARSE = 0.01  # of the reference, on one side


class Cliff(NamedTuple):
    """One cliff. `Cliffs` explains each field that is a column of its frame."""

    feature: Hashable
    start: Any
    end: Any
    jump: float
    share: float
    flips: float
    support: float
    sparse: bool
    rule: str
    hit_inside: float
    hit_outside: float
    change: float
    near: int
    near_flips: float
    observed: float
    observed_low: float
    observed_high: float
    evidence: str
    place: str  # "64 to 65"
    sentence: str = ""


class RowJumps(NamedTuple):
    """What each row does on its way from a cliff's start to its end."""

    sizes: np.ndarray
    signed: np.ndarray  # of the output that moves most, on the measure's scale
    unscaled: np.ndarray  # the same in the prediction's own units
    at_start: np.ndarray  # that output's prediction
    flipped: np.ndarray


def measured_cliffs(
    context: AnalysisContext, edges: Sequence[Edge], measure: Measure, truth: np.ndarray | None
) -> list[Cliff]:
    """The edges as lines without their sentences. `truth` comes from `responses_of`."""
    if not edges:
        return []
    finder = RuleFinder(context.sweeper.table, context.random_state)
    return [_measured(context, edge, measure, truth, finder) for edge in edges]


def responses_of(context: AnalysisContext) -> tuple[np.ndarray | None, str]:
    """`y` as a regressor's numbers or as places of classes; or None, and why it cannot be used."""
    if context.y is None:
        return None, ""
    if context.sweeper.outputs.kind == "score":
        return None, "decision scores are not in the units of y."
    try:
        return Scoring.of(context, context.y, Loss.of("auto")).truth, ""
    except ValueError as error:  # the cliffs themselves do not need y
        return None, str(error)


def is_sparse(table: Table, edge: Edge) -> bool:
    """Whether under 1% of the reference lies on one side of a cliff."""
    seen, weights = table.reference_positions(edge.column), table.reference_weights
    sides = mean(np.array([seen <= edge.middle, seen > edge.middle]), weights)
    return bool(sides.min() < _SPARSE * sides.sum())


def _row_jumps(sweeper: Sweeper, edge: Edge, measure: Measure) -> RowJumps:
    request = SweepRequest((Grid(edge.column, np.array([edge.start, edge.end])),))
    job = SweepJob((request,), partial(_jumps, measure, _leading_output(edge, measure)))
    found = np.empty((len(RowJumps._fields), sweeper.n_rows))
    for _, rows, block in sweeper.blocks([job]):
        found[:, rows] = block
    return RowJumps(*found)


def _measured(
    context: AnalysisContext,
    edge: Edge,
    measure: Measure,
    truth: np.ndarray | None,
    finder: RuleFinder,
) -> Cliff:
    sweeper, column = context.sweeper, edge.column
    table, weights = sweeper.table, sweeper.weights
    rows, values = _row_jumps(sweeper, edge, measure), table.positions(column)
    jump = float(mean(rows.sizes, weights))
    hit = rows.sizes >= jump / 2
    share = _share(hit, weights)
    rule = finder.rule(hit, without=column.name) if share < NEARLY_ALL else None
    inside = outside = np.nan
    if rule is not None:
        covered = rule.covers(table.positions)
        inside, outside = (_share(hit, weights, side) for side in (covered, ~covered))
    near = (np.abs(values - edge.middle) <= edge.reach) & (True if weights is None else weights > 0)
    evidence = Evidence()
    if truth is not None:
        own, responses = _own_and_true(context, truth, _leading_output(edge, measure), measure)
        shifts, residuals = own - rows.at_start, responses - own
        evidence = evidence_of(values, edge, rows.unscaled, shifts, residuals, weights)
    subgroups = context.subgroups(column)
    plausible = subgroups.overlaps(np.array([edge.start]), np.array([edge.end]))[:, 0]
    return Cliff(
        feature=column.name,
        start=typed_value(column, edge.start),
        end=typed_value(column, edge.end),
        jump=jump,
        share=share,
        flips=_share(rows.flipped > 0, weights) if context.decides else np.nan,
        support=_share(plausible[subgroups.groups], weights),
        sparse=is_sparse(table, edge),
        rule="" if rule is None else rule.text,
        hit_inside=inside,
        hit_outside=outside,
        change=float(mean(rows.signed, weights)) if measure.single else np.nan,
        near=int(near.sum()),
        near_flips=float(rows.flipped[near].sum()) if context.decides else np.nan,
        observed=evidence.observed,
        observed_low=evidence.low,
        observed_high=evidence.high,
        evidence="" if truth is None else evidence.verdict,
        place=f"{cell_text(column, edge.start)} to {cell_text(column, edge.end)}",
    )


def _share(marked: np.ndarray, weights: np.ndarray | None, among: Any = slice(None)) -> float:
    """The weighted share of marked rows: exactly 1 if all are, which `mean` may miss."""
    weights = None if weights is None else weights[among]
    yes, no = (mean(side[among], weights) for side in (marked, ~marked))
    return float(yes / (yes + no))


def _leading_output(edge: Edge, measure: Measure) -> int:
    return measure.first + int(np.abs(edge.signed).argmax())


def _jumps(measure: Measure, output: int, curves: Curves) -> np.ndarray:
    start, end = curves.values[:, 0, 0], curves.values[:, 0, 1]
    decisions = np.zeros((2, start.shape[1])) if curves.decisions is None else curves.decisions[0]
    signed = measure.scaled(end[output]) - measure.scaled(start[output])
    sizes, flipped = change(start, end, measure), decisions[0] != decisions[1]
    return np.array([sizes, signed, end[output] - start[output], start[output], flipped])


def _own_and_true(
    context: AnalysisContext, truth: np.ndarray, output: int, measure: Measure
) -> tuple[np.ndarray, np.ndarray]:
    """One output's predictions for the rows as they are, and its responses."""
    alone = replace(measure, first=output, last=output + 1, weight=1.0)
    if truth.ndim == 2:
        responses = truth[:, output]
    else:  # classes; a function's only column is the probability of class 1
        responses = truth == (output if len(context.sweeper.outputs.labels) > 1 else 1)
    return own_predictions(context, alone).predictions, responses
