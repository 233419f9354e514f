"""What the model does when a feature is missing."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.charts.bar_lists import bars, list_chart
from sens_widgets.charts.records import Chart
from sens_widgets.charts.tables import NO_VALUE, TableSpec, figures, names, numbers, tags
from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.list_result import ListResult, frame_of, row_labels
from sens_widgets.core.own_predictions import spread_of
from sens_widgets.core.result import Provenance
from sens_widgets.core.row_points import predict_rows
from sens_widgets.core.wording import counted, fine_percent
from sens_widgets.models.adapter import Adapter
from sens_widgets.models.errors import ModelError
from sens_widgets.models.outputs import BELOW, Cutoff, Measure
from sens_widgets.sweep.changes import change
from sens_widgets.sweep.engine import slices
from sens_widgets.sweep.progress import tracked
from sens_widgets.table.checks import listing
from sens_widgets.table.columns import Column
from sens_widgets.table.frames import cells_of, set_cells
from sens_widgets.table.table import Table
from sens_widgets.table.weights import or_ones

_BLOCK_CELLS = 2**21
_BLOCK_PREDICTIONS = 50_000
_FEWEST_ROWS = 1000  # of a block, which may cost a call of predict for each feature


class Gap(NamedTuple):
    """One line of `Missing`. Where the model refuses, the three numbers are NaN."""

    feature: Hashable
    change: float
    mean_change: float
    flips: float
    unseen: bool
    refused: bool
    row: Any  # the row that changes most, of those that flip if any does
    reason: str  # the model's error, if it refuses
    most_flipped: tuple[str, float] | None  # the decision that flips most often, and how often


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Missing(ListResult[Gap]):
    """How the predictions change when one feature is missing in every row.

    Attributes
    ----------
    lines : tuple of Gap
        The rows of `to_frame()`, by feature, the most flips and then the greatest change first:

        - change, mean_change: the mean absolute and the mean signed change, on the analysis's
          scale. Among three or more classes, the signed one is that of the row's own class.
        - flips: the share of the decisions that change; 0 where nothing is decided.
        - unseen: the reference data have no gap in this feature.
        - refused: the model raises an error, or predicts NaN.
    measured : str
        What the numbers are of, in words, such as "probability of class yes".

    Examples
    --------
    >>> import pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"rate": [2.5, 7.5, 9.5, 3.5]})
    >>> analysis = sw.Analysis(lambda rows: rows["rate"].fillna(0) / 10, X, threshold=0.5)
    >>> line = analysis.missing().lines[0]
    >>> line.flips, line.unseen
    (0.5, True)
    """

    _measure: Measure
    _rounding: float

    def to_frame(self) -> pd.DataFrame:
        """What a missing value does, for each feature.

        Returns
        -------
        DataFrame
            Indexed by feature, with the fields described under `lines`.
        """
        return frame_of(self.lines, Gap, "refused").set_index("feature")

    def chart(self) -> Chart:
        """A bar for each feature: the share of the decisions that flip, or else the mean change.

        Returns
        -------
        Chart
        """
        lines, cutoff = self.lines, self.provenance.cutoff_text
        return list_chart(
            "When a feature is missing",
            f"share of the decisions that flip {cutoff}"
            if cutoff
            else f"change in {self._measure.name}",
            [f"{line.feature}{' (refused)' * line.refused}" for line in lines],
            bars([np.nan_to_num(line.flips if cutoff else line.change) for line in lines], "alert"),
        )

    def table(self) -> TableSpec:
        """Each feature with the changes and flips that its absence causes.

        Returns
        -------
        TableSpec
        """
        lines, cutoff = self.lines, self.provenance.cutoff_text
        changes = [line.change for line in lines]
        flips = (NO_VALUE if line.refused else fine_percent(line.flips) for line in lines)
        columns = (
            names("Feature", (line.feature for line in lines)),
            figures("Flips", (text if cutoff else "" for text in flips)),
            numbers("Change", changes).with_bars(np.nan_to_num(changes), "alert"),
            numbers("Signed", [line.mean_change for line in lines], like=changes),
            tags("Gaps", "unseen", (line.unseen for line in lines), "baseline"),
            tags("Model", "refuses", (line.refused for line in lines)),
        )
        note = (
            f"The mean change in the {self._measure.name} when a feature is missing in every row."
        )
        whose = "" if self._measure.single else " for the row's own class"
        key = (
            f"Change is its size. Signed is the rises less the falls{whose}. "
            f"Unseen: the reference data have no gap there.{cutoff and f' Flips are {cutoff}.'}"
        )
        return TableSpec("Missing values", columns, note, key)

    def _finding(self) -> str:
        refused = [line.feature for line in self.lines if line.refused]
        if len(refused) == len(self.lines):
            which = (
                listing(refused) if len(refused) <= 3 else f"each of the {len(refused):,} features"
            )
            reason = self.lines[0].reason.partition("\n")[0].rstrip(".")  # the rest is advice
            return f"The model refuses a missing value for {which}. {reason}."
        text = self._worst(self.lines[0])
        if refused:
            text += f" The model refuses a gap in {counted(len(refused), 'feature')}: "
            text += f"{listing(refused, 4)}."
        return text

    def _worst(self, line: Gap) -> str:
        cutoff, measure = self.provenance.cutoff_text, self._measure
        if line.change <= self._rounding and not line.flips:
            return f"No missing value that the model takes changes the {measure.subject}."
        moves = f"moves the {measure.subject} by {measure.amount(line.change)} on average"
        unseen = " The reference data have no gap there." * line.unseen
        if line.most_flipped is None:
            none = f"No missing value flips a decision {cutoff}. " * bool(cutoff)
            return f"{none}A missing value of {line.feature} matters most: it {moves}.{unseen}"
        decision, share = line.most_flipped
        return (
            f"A missing value of {line.feature} flips {fine_percent(line.flips)} of the decisions "
            f"{cutoff}, and {fine_percent(share)} of those that were {decision}. "
            f"It {moves}.{unseen}"
        )


_Predicted = tuple[np.ndarray, np.ndarray]  # as `predict_rows` gives them


class _Sums(NamedTuple):
    """What a gap in one feature does to a block of rows."""

    changes: np.ndarray  # the weighted sums of the absolute and of the signed changes
    flips: np.ndarray  # the weight that flips, by the rows' own decision; BELOW is last
    worst: tuple[bool, float, int]  # whether it flips, its change, and the negated position


def missing(
    context: AnalysisContext, columns: Sequence[Column], measure: Measure, provenance: Provenance
) -> Missing:
    sweeper, table = context.sweeper, context.sweeper.table
    weights = or_ones(sweeper.weights, sweeper.n_rows)
    gaps = {column.name: _gap(table, column) for column in columns}
    most = max(_BLOCK_PREDICTIONS // len(columns), _FEWEST_ROWS)
    most = min(most, _BLOCK_CELLS // table.rows.shape[1])
    blocks = slices(0, sweeper.n_rows, min(most, sweeper.n_rows))
    task = partial(_try_gaps, gaps, measure, sweeper.outputs.threshold)
    tasks = (partial(task, rows.start, table.rows.iloc[rows], weights[rows]) for rows in blocks)
    runner: Any = sweeper.runner.holding(context.adapter)
    decided, found = zip(*tracked(runner.run(tasks, len(blocks)), len(blocks)), strict=True)
    lines = [
        _line(context, column, [block[at] for block in found], np.sum(decided, axis=0))
        for at, column in enumerate(columns)
    ]
    lines.sort(
        key=lambda line: (line.refused, -np.nan_to_num(line.flips), -np.nan_to_num(line.change))
    )
    return Missing(
        provenance=provenance,
        lines=tuple(lines),
        measured=measure.name,
        _measure=measure,
        _rounding=spread_of(context, measure).rounding,
    )


def _gap(table: Table, column: Column) -> Any:
    """One missing cell, in the column's own dtype where that can hold it."""
    dtype, code = column.dtype, table.missing_codes.get(column.name)
    if code is not None and (
        not isinstance(dtype, pd.CategoricalDtype) or code in dtype.categories
    ):
        return cells_of(pd.Series([code], dtype=dtype))
    if isinstance(dtype, np.dtype) and dtype.kind in "iub":
        return np.array([np.nan])
    seen = table.reference[column.name]
    # An encoder tells None from NaN, so text gets the kind of gap that the data have.
    known = seen[seen.isna()].iloc[:1].tolist() if dtype == np.dtype(object) else [None]
    return cells_of(pd.Series(known or [np.nan], dtype=dtype))


def _try_gaps(
    gaps: dict[Hashable, Any],
    measure: Measure,
    threshold: Cutoff | None,
    first_row: int,
    rows: pd.DataFrame,
    weights: np.ndarray,
    adapter: Adapter,
) -> tuple[np.ndarray, list[_Sums | str]]:
    """The weight of each decision, and for each feature its sums or the model's error."""
    predict = partial(predict_rows, adapter, threshold=threshold)
    (own, decisions), every, found = predict(rows), np.arange(len(rows)), list[_Sums | str]()
    shown = (np.full(len(rows), measure.first) if measure.single else decisions), every
    by_decision = partial(np.bincount, decisions % (len(own) + 1), minlength=len(own) + 1)
    for answer in _with_each_gap(predict, rows, gaps):
        if isinstance(answer, str):
            found.append(answer)
            continue
        values, decided = answer
        sizes, flips = change(own, values, measure), (decided != decisions) & (weights > 0)
        signed = measure.scaled(values[shown]) - measure.scaled(own[shown])
        at = int(np.lexsort((-sizes, ~flips, weights == 0))[0])
        worst = bool(flips[at]), float(sizes[at] * (weights[at] > 0)), -first_row - at
        found.append(
            _Sums(np.array([sizes, signed]) @ weights, by_decision(weights * flips), worst)
        )
    return by_decision(weights), found


def _with_each_gap(
    predict: Callable[[pd.DataFrame], _Predicted], rows: pd.DataFrame, gaps: dict[Hashable, Any]
) -> Iterator[_Predicted | str]:
    """The predictions with each feature missing, or the model's error.

    A call can cost much for each column of a frame, so features share one where they can.
    """
    most, dtypes = min(_BLOCK_CELLS // rows.size, _BLOCK_PREDICTIONS // len(rows)), rows.dtypes
    for shares, run in groupby(gaps, lambda name: gaps[name].dtype == dtypes[name]):
        names, size = list(run), max(most, 1) if shares else 1
        for start in range(0, len(names), size):
            yield from _in_one_call(
                predict, rows, {n: gaps[n] for n in names[start : start + size]}
            )


def _in_one_call(
    predict: Callable[[pd.DataFrame], _Predicted], rows: pd.DataFrame, gaps: dict[Hashable, Any]
) -> Iterator[_Predicted | str]:
    copy, row = np.indices((len(gaps), len(rows))).reshape(2, -1)
    gapped = rows.take(row)
    for place, (name, gap) in enumerate(gaps.items()):
        cells = gap.take(0 * row)
        if len(gaps) > 1:
            cells = cells_of(gapped[name]).copy()
            cells[copy == place] = gap[0]
        set_cells(gapped, name, cells)
    try:
        values, decisions = predict(gapped)
    except ModelError as error:
        if len(gaps) == 1:
            yield str(error)
            return
        for name, gap in gaps.items():  # to learn which of them it refuses
            yield from _in_one_call(predict, rows, {name: gap})
    else:
        yield from zip(np.hsplit(values, len(gaps)), np.hsplit(decisions, len(gaps)), strict=True)


def _line(
    context: AnalysisContext, column: Column, blocks: Sequence[_Sums | str], decided: np.ndarray
) -> Gap:
    table, outputs = context.sweeper.table, context.sweeper.outputs
    cells, code = table.reference[column.name], table.missing_codes.get(column.name)
    unseen = not (cells.isna().any() or (code is not None and (cells == code).any()))
    sums = [block for block in blocks if isinstance(block, _Sums)]
    if reasons := [block for block in blocks if isinstance(block, str)]:
        return Gap(column.name, np.nan, np.nan, np.nan, unseen, True, None, reasons[0], None)
    size, signed = np.sum([block.changes for block in sums], axis=0) / decided.sum()
    flips = np.sum([block.flips for block in sums], axis=0)
    most_flipped = None
    if flips.any():
        most = int(flips.argmax())
        name = outputs.decision_name(BELOW if most == len(flips) - 1 else most)
        most_flipped = name, float(flips[most] / decided[most])
    [row] = row_labels(table, np.array([-max(block.worst for block in sums)[2]]))
    share = float(flips.sum() / decided.sum())
    return Gap(column.name, float(size), float(signed), share, unseen, False, row, "", most_flipped)
