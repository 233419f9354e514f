"""The cliffs that one model has and another has not, or has at another size."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.core.budgets import Budget, make_budgets
from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.list_result import MAX_LINES
from sens_widgets.methods.cliffs.lines import Cliff, measured_cliffs
from sens_widgets.methods.cliffs.moves import Edge, Moves
from sens_widgets.methods.cliffs.narrowing import narrowed
from sens_widgets.methods.cliffs.search import WITHIN, CliffSearch, unnamed
from sens_widgets.models.outputs import Measure
from sens_widgets.table.columns import Column, number_text

_SAME_SIZE = 1.25  # two jumps within this ratio are one cliff, unchanged
_NEAR_MISS = 0.5  # of a cliff's jump: a model that jumps so much there has the cliff too


class CliffChange(NamedTuple):
    """A cliff that was added, removed or changed. Both jumps are from `start` to `end`."""

    feature: Hashable
    start: Any
    end: Any
    status: str
    jump_before: float
    jump_after: float
    share: float  # this and the rest describe the later model's cliff, unless it was removed
    sparse: bool
    rule: str
    hit_inside: float
    hit_outside: float
    place: str
    sentence: str


class _Side:
    """One model's cliffs, and what it does where the other has one."""

    def __init__(
        self, context: AnalysisContext, budgets: list[Budget], rho: int, measure: Measure
    ) -> None:
        self.context, self.measure = context, measure
        self._search = CliffSearch(context, measure, None)
        self._budgets = {budget.column.name: budget for budget in budgets}
        self.edges = [edge for budget in budgets for edge in self._search.find(budget, rho).edges]

    def twin_of(self, edge: Edge) -> Edge | None:
        """Its own cliff within one small move of `edge`, or a near miss of one.

        Retraining shifts a threshold a little, and that must not read as a new cliff.
        """
        budget = self._budgets.get(edge.column.name)
        if budget is None or not _same_axis(budget.column, edge.column):
            return None
        low, high = min(edge.start, edge.end - edge.reach), max(edge.end, edge.start + edge.reach)
        for own in sorted(self.edges, key=lambda own: abs(own.middle - edge.middle)):
            close = own.budget is budget and low <= own.start and own.end <= high
            if (close or own.overlaps(edge)) and own.signed @ edge.signed >= 0:
                return own
        column, moves, least = budget.column, self._search.moves(budget), _NEAR_MISS * edge.jump
        around = moves.edge(*column.snap(np.clip([low, high], column.low, column.high)))
        if around.jump < least or around.start == around.end:
            return None
        near = narrowed(moves, around, least)
        sudden = near.end - near.start <= edge.reach
        return near if sudden and near.signed @ edge.signed >= 0 else None

    def own_edge(self, edge: Edge) -> Edge | None:
        """The same values in this model's column; None if it has no such values."""
        column = self.context.sweeper.table.columns.get(edge.column.name)
        if column is None or (column.levels is None and not _same_axis(column, edge.column)):
            return None
        if budget := self._budgets.get(column.name):
            column = budget.column
        start, end = column.encode(pd.Series(edge.column.decode(np.array([edge.start, edge.end]))))
        own = edge._replace(budget=edge.budget._replace(column=column), start=start, end=end)
        return None if np.isnan(own.middle) else own

    def across(self, edges: Sequence[Edge]) -> list[Edge]:
        """Either model's edges, with this model's jumps on every row, a feature at a time."""
        sweeper, own = self.context.sweeper, list(map(self.own_edge, edges))
        # A feature that it does not read moves nothing. For values that it lacks there is no jump.
        found = [
            edge._replace(jump=np.nan if edge.column.name in sweeper.table.columns else 0.0)
            for edge in edges
        ]
        by_feature: dict[Hashable, dict[int, Edge]] = defaultdict(dict)
        for place, edge in enumerate(own):
            if edge is not None:
                by_feature[edge.column.name][place] = edge
        for some in by_feature.values():
            moves = Moves(sweeper, self.measure, next(iter(some.values())).budget, None)
            jumps = moves.jumps(*np.array([(edge.start, edge.end) for edge in some.values()]).T)
            for (place, edge), size, signed in zip(some.items(), *jumps, strict=True):
                found[place] = edge._replace(jump=float(size), signed=signed)
        return found


class _Span(NamedTuple):
    """The range of a cliff of either model, and of its twin if the other model has one."""

    edge: Edge
    status: str  # unless the other model's jump across it says otherwise


class _Difference(NamedTuple):
    before: Edge
    after: Edge
    status: str


def cliff_changes(
    contexts: tuple[AnalysisContext, AnalysisContext],
    names: tuple[str, str],
    within: Any,
    rho: int,
    measure: Measure,
) -> tuple[tuple[CliffChange, ...], int]:
    """The changes by size, but the added first and the sparse last; and how many cliffs stayed.

    `contexts` and `names` are the earlier model's and the later one's.
    """
    given, defaults = shared_budgets(contexts, within), shared_budgets(contexts, WITHIN)
    old, new = (
        _Side(context, own + unnamed(default, within, own), rho, measure)
        for context, own, default in zip(contexts, given, defaults, strict=True)
    )
    spans = _spans(old, new)
    edges = [span.edge for span in spans]
    compared = map(_difference, spans, old.across(edges), new.across(edges))
    differences = [each for each in compared if each is not None]
    gone = [each for each in differences if each.status == "removed"]
    others = [each for each in differences if each.status != "removed"]
    cliffs = measured_cliffs(old.context, [each.before for each in gone], measure, None)
    cliffs += measured_cliffs(new.context, [each.after for each in others], measure, None)
    lines = [_line(*both, names) for both in zip(cliffs, gone + others, strict=True)]
    lines.sort(key=lambda c: (c.sparse, c.status != "added", -abs(c.jump_after - c.jump_before)))
    return tuple(lines), len(spans) - len(lines)


def shared_budgets(
    contexts: tuple[AnalysisContext, AnalysisContext], within: Any
) -> tuple[list[Budget], list[Budget]]:
    """Each model's small moves. A feature that both read moves as far as in the later one."""
    tables = [context.sweeper.table for context in contexts]
    budgets = []
    for table, other in (tables, tables[::-1]):
        own = within
        if isinstance(within, Mapping) and within:  # a name that neither knows stays, to be refused
            own = {n: a for n, a in within.items() if n in table.columns or n not in other.columns}
        nothing_left = own != within and not own
        budgets.append([] if nothing_left else make_budgets(table, own, table.chosen(None)))
    old, new = budgets
    amounts = {budget.column.name: budget.amount for budget in new}
    return [each._replace(amount=amounts.get(each.column.name, each.amount)) for each in old], new


def _spans(old: _Side, new: _Side) -> list[_Span]:
    spans: list[_Span] = []
    for side, other, alone in ((new, old, "added"), (old, new, "removed")):
        for edge in sorted(side.edges, key=lambda edge: -edge.jump)[:MAX_LINES]:
            if any(edge.overlaps(span.edge) for span in spans):
                continue
            if twin := other.twin_of(edge):
                edge = edge._replace(start=min(edge.start, twin.start), end=max(edge.end, twin.end))
            spans.append(_Span(edge, "changed" if twin else alone))
    return spans


def _difference(span: _Span, before: Edge, after: Edge) -> _Difference | None:
    """None if the cliff is much the same in both models."""
    alike = before.jump <= _SAME_SIZE * after.jump and after.jump <= _SAME_SIZE * before.jump
    if alike and not _reversed(before, after):
        return None
    own, other = (before, after) if span.status == "removed" else (after, before)
    status = "changed" if other.jump >= _NEAR_MISS * own.jump else span.status
    return _Difference(before, after, status)


def _reversed(before: Edge, after: Edge) -> bool:
    """Whether most rows went one way before, and go the other way now."""
    return bool(before.signed @ after.signed < -(_NEAR_MISS**2) * before.jump * after.jump)


def _same_axis(first: Column, second: Column) -> bool:
    """Whether a position means the same value in both columns."""
    if first.levels is None or second.levels is None:
        return first.levels is second.levels and first.numeric == second.numeric
    return first.levels.tolist() == second.levels.tolist()


def _line(cliff: Cliff, difference: _Difference, names: tuple[str, str]) -> CliffChange:
    (before, after, status), (earlier, later) = difference, names
    verb = "grew" if after.jump > before.jump else "shrank"
    fates = {"added": "is new", "removed": "is gone"}
    fate = fates.get(status, "reversed" if _reversed(before, after) else verb)
    sentence = (
        f"The cliff at {cliff.feature} {cliff.place} {fate}: its mean jump is "
        f"{number_text(after.jump)} for {later}, against {number_text(before.jump)} for {earlier}."
    )
    return CliffChange(
        cliff.feature, cliff.start, cliff.end, status, before.jump, after.jump, cliff.share,
        cliff.sparse, cliff.rule, cliff.hit_inside, cliff.hit_outside, cliff.place, sentence,
    )  # fmt: skip
