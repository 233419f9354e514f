"""Answer `Analysis.what_if`: sweep one row along each feature to where its decision flips."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.core.budgets import covering, span_of, stepped
from sens_widgets.core.cache import Cache
from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.decimals import user_value
from sens_widgets.core.own_predictions import own_predictions, spread_of
from sens_widgets.core.result import Provenance
from sens_widgets.core.row_points import predict_moved
from sens_widgets.methods.robustness.counterexamples import (
    Point,
    candidates,
    first_alike,
    own_texts,
    tolerances_of,
)
from sens_widgets.methods.robustness.row_curves import RowCurve, cutoff_on, sorted_curve
from sens_widgets.methods.robustness.what_if import Alternative, WhatIf, distance_of
from sens_widgets.methods.robustness.whole_curves import Stretches, stretches_of, whole_curve_job
from sens_widgets.models.outputs import Measure
from sens_widgets.sweep.engine import Curves
from sens_widgets.sweep.progress import unwatched
from sens_widgets.sweep.sweeper import Sweeper
from sens_widgets.table.checks import listing
from sens_widgets.table.columns import Column, Kind
from sens_widgets.table.frames import set_cells
from sens_widgets.table.grids import Grid, positions_of
from sens_widgets.table.table import Table

_ONLY_ROW = np.zeros(1, np.intp)
_NARROWINGS, _PARTS = 4, 32  # the gap between two probes shrinks to a millionth
# To be short, a value may lie beyond the nearest by this share of its move, and of the span.
_OVER_MOVE, _OVER_SPAN = 0.02, 0.001
_DRAWN_POINTS = 1000


def what_if(
    context: AnalysisContext,
    row: Any,
    columns: Sequence[Column],
    values: Any,
    measure: Measure,
    provenance: Provenance,
) -> WhatIf:
    asked = _OneRow(context, _position_of(context.sweeper.table, row), values, measure)
    table = asked.sweeper.table
    ranges = [
        stretches_of(context, covering(stepped(table, column), table.positions(column)))
        for column in columns
    ]
    jobs = [whole_curve_job(context, each, partial(_curve, asked.place)) for each in ranges]
    swept = [found for _, _, found in asked.sweeper.blocks(jobs)]
    lines, curves, spans, plausible = [], {}, {}, {}
    with unwatched():
        for stretches, (predictions, decisions) in zip(ranges, swept, strict=True):
            column = stretches.column
            spans[column.name] = span = span_of(context.sweeper.table, column)
            curve = asked.curve(stretches, predictions)
            if context.decides:
                moved = asked.nearest_flip(stretches, decisions != asked.decision, span)
            else:
                moved = asked.largest_change(stretches, predictions)
                plausible[column.name] = asked.plausible(column, curve.positions)
            if moved is not None:
                lines.append(asked.line(curve, moved, span))
                curve = curve._replace(moved=(moved.position, moved.prediction))
            curves[column.name] = curve
    if context.decides:
        lines.sort(key=lambda line: np.nan_to_num(line.distance, nan=np.inf))
    else:
        lines.sort(key=lambda line: -abs(line.new_prediction - line.prediction))
    outputs, rule = context.sweeper.outputs, context.cutoff_text
    if outputs.cutoff is not None and outputs.cutoff.place != asked.place:
        named = f" on the {outputs.name(outputs.cutoff.place)}"  # or it reads as the shown output's
        rule = rule.removesuffix(named) + named
    return WhatIf(
        provenance=replace(provenance, n_rows=1, given_rows=1, weighted=False, cutoff_text=rule),
        lines=tuple(lines),
        measured=outputs.name(asked.place),
        row=row,
        output=outputs.labels[asked.place],
        prediction=asked.prediction,
        decision=outputs.decision_name(asked.decision) if context.decides else "",
        exact=all(each.exact for each in ranges),
        _curves=curves,
        _spans=spans,
        _plausible=plausible,
    )


def _position_of(table: Table, row: Any) -> int:
    try:
        found = np.atleast_1d(np.arange(len(table.rows))[table.rows.index.get_loc(row)])
    except (KeyError, TypeError, pd.errors.InvalidIndexError):
        among = "the sampled rows" if len(table.rows) < table.given_rows else "X's index"
        examples = listing(table.rows.index[:3].tolist())
        raise ValueError(
            f"row must be a label in {among}, such as {examples}; got {row!r}."
        ) from None
    if len(found) != 1:
        raise ValueError(
            f"{len(found):,} rows have the label {row!r}. Choose one by its position, as in "
            f"analysis.take([{found[0]}]).what_if(...)."
        )
    return int(found[0])


def _curve(place: int, curves: Curves) -> tuple[np.ndarray, np.ndarray | None]:
    decisions = curves.decisions
    return curves.values[place, 0, :, 0], None if decisions is None else decisions[0, :, 0]


class _OneRow:
    """The row that is asked about, with the user's edits, and the searches along its curves."""

    def __init__(
        self, context: AnalysisContext, position: int, values: Any, measure: Measure
    ) -> None:
        self._context, self._position = context, position
        whole, self._edits = context.sweeper, _edits(context.sweeper.table, values)
        rows = whole.table.rows.iloc[[position]].copy()
        for edit in self._edits:
            set_cells(rows, edit.column.name, edit.cells)
        table = replace(whole.table, rows=rows, weights=None)
        self.sweeper = Sweeper(whole.engine, whole.runner, table, whole.outputs)
        alone = replace(context, sweeper=self.sweeper, y=None, cache=Cache())
        own = own_predictions(alone, measure)
        self._rounding = spread_of(alone, replace(measure, scale=None)).rounding
        self._places, self.place = own.places, int(own.places[0])
        self.prediction, self.decision = float(own.predictions[0]), int(own.decisions[0])

    def curve(self, stretches: Stretches, predictions: np.ndarray) -> RowCurve:
        """The curve to draw: where it has very many steps, the largest and an even spread."""
        column, starts, ends, _ = stretches
        value, steps = self._value(column), np.abs(np.diff(predictions))
        kept = np.ones(len(starts), bool)
        if column.ordered and len(starts) > _DRAWN_POINTS:
            largest = np.argsort(-steps)[: _DRAWN_POINTS // 4]
            kept[1:-1] = False
            kept[largest] = kept[largest + 1] = kept[:: 2 * len(starts) // _DRAWN_POINTS] = True
        positions, heights = np.append(starts[kept], ends[kept]), np.tile(predictions[kept], 2)
        if column.movable(np.array(value)):
            positions, heights = np.append(value, positions), np.append(self.prediction, heights)
        cutoff = cutoff_on(self.sweeper.outputs, self.place)
        own = value, self.prediction
        return RowCurve(column, *sorted_curve(positions, heights), own, None, cutoff)

    def nearest_flip(self, stretches: Stretches, flips: np.ndarray, span: float) -> Point | None:
        column, starts, ends, exact = stretches
        if not flips.any():
            return None
        value, table = self._value(column), self.sweeper.table
        if not column.ordered:  # every level is as far, so take a plausible and common one
            levels = starts[flips]
            shares = Grid(column, levels).shares(table.reference_positions(column))
            return self._settled(
                column, [levels[(shares + self.plausible(column, levels)).argmax()]]
            )
        if np.isnan(value):
            value = float(np.nanmedian(table.reference_positions(column)))
            exact = True  # there is no edge to approach from the row's own value
        nearest = np.clip(value, starts, ends)
        sides = flips & (nearest <= value), flips & (nearest > value)
        ats = [
            np.flatnonzero(side)[end]
            for side, end in zip(sides, (-1, 0), strict=True)
            if side.any()
        ]
        targets = nearest[ats] if exact else self._edges(column, value, starts, np.array(ats))
        target = float(targets[np.abs(targets - value).argmin()])
        over = min(_OVER_MOVE * abs(target - value), _OVER_SPAN * span) or _OVER_SPAN * span
        low, high = (target, target + over) if target > value else (target - over, target)
        low, high = max(low, column.low), min(high, column.high)
        return self._settled(column, candidates(column, target, low, high, span), np.inf)

    def largest_change(self, stretches: Stretches, predictions: np.ndarray) -> Point | None:
        column, starts, ends, _ = stretches
        changes = np.abs(predictions - self.prediction)
        if changes.max() <= self._rounding:
            return None
        nearest = np.clip(np.nan_to_num(self._value(column)), starts, ends)
        at = np.lexsort((np.abs(nearest - self._value(column)), -changes))[0]
        step = column.high - column.low
        return self._settled(column, candidates(column, nearest[at], starts[at], ends[at], step))

    def plausible(self, column: Column, positions: np.ndarray) -> np.ndarray:
        """Whether reference rows that are alike in the other features span each position."""
        context, table = self._context, self._context.sweeper.table
        subgroups = context.subgroups(table.column(column.name))
        group = subgroups.groups[self._position]
        if self._edits:
            group = subgroups.groups_of(table, self.sweeper.table.rows, context.random_state)[0]
        seen = subgroups.seen[group]
        if column.ordered:
            return (seen[0] <= positions) & (positions <= seen[1])
        return seen[positions.astype(np.intp)]

    def line(self, curve: RowCurve, moved: Point, span: float) -> Alternative:
        column, (value, before), new = curve.column, curve.own, np.array([moved.position])
        tolerance = tolerances_of(self._context, np.array([before]), np.array([moved.prediction]))
        [start] = own_texts(
            self.sweeper, column, _ONLY_ROW, self._places, np.array([value]), tolerance
        )
        outputs = self.sweeper.outputs
        several = outputs.classifies and outputs.cutoff is None
        return Alternative(
            column.name,
            self.sweeper.table.rows[column.name].tolist()[0]
            if np.isnan(value)
            else user_value(column, value),
            user_value(column, moved.position),
            before,
            moved.prediction,
            float(distance_of(curve, new, span)[0]),
            bool(self.plausible(column, new)[0]),
            f"{start} → {moved.text}",
            outputs.decision_name(moved.decision) if several else "",
        )

    def _edges(
        self, column: Column, value: float, probes: np.ndarray, flipping: np.ndarray
    ) -> np.ndarray:
        """From each flipping probe towards the row's own value, the last position that flips."""
        far, rows = probes[flipping], np.zeros(len(flipping), np.intp)
        inner = probes[np.clip(flipping + np.where(far > value, -1, 1), 0, len(probes) - 1)]
        near = np.where(far > value, np.maximum(inner, value), np.minimum(inner, value))
        for _ in range(_NARROWINGS):
            points = np.linspace(near, far, _PARTS + 1, axis=1)
            points = column.snap(points.ravel()).reshape(points.shape)
            _, decisions = predict_moved(self.sweeper, rows, column, points, self._places[rows])
            flips, each = decisions != self.decision, np.arange(len(rows))
            first = np.where(flips.any(axis=1), flips.argmax(axis=1), _PARTS)
            near, far = points[each, np.maximum(first - 1, 0)], points[each, first]
            if column.kind is Kind.INTEGER and (np.abs(far - near) <= 1).all():
                break
        return far

    def _settled(self, column: Column, choices: list[float], tolerance: float = 0.0) -> Point:
        tolerances = np.array([max(tolerance, self._rounding)])
        return first_alike(self.sweeper, column, _ONLY_ROW, self._places, [choices], tolerances)[0]

    def _value(self, column: Column) -> float:
        return float(self.sweeper.table.positions(column)[0])


def _edits(table: Table, values: Any) -> list[Grid]:
    if values is None:
        return []
    if not isinstance(values, Mapping):
        raise ValueError(f"values must be a dict of features and their new values; got {values!r}.")
    edited = {table.column(name): value for name, value in values.items()}
    return [Grid(c, positions_of(c, [value], "values", 1)) for c, value in edited.items()]
