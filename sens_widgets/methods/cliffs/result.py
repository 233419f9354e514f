"""The places where a small move makes the prediction jump."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.charts.bar_lists import bars, list_chart
from sens_widgets.charts.records import Chart
from sens_widgets.charts.tables import TableSpec, figures, names, numbers, texts
from sens_widgets.core.budgets import Budget, budgets_text, make_budgets
from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.list_result import ListResult, frame_of
from sens_widgets.core.result import Provenance
from sens_widgets.core.wording import counted
from sens_widgets.methods.cliffs.lines import Cliff, is_sparse, measured_cliffs, responses_of
from sens_widgets.methods.cliffs.search import WITHIN, CliffSearch, unnamed
from sens_widgets.methods.cliffs.sentences import cliff_sentence, direction_of, hit_text
from sens_widgets.methods.support import WEAK_SUPPORT
from sens_widgets.models.outputs import Measure
from sens_widgets.table.columns import Column, number_text

UNSEEN_ROWS = "That holds only if the model was not fitted on these rows."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cliffs(ListResult[Cliff]):
    """The cliffs of a model: the largest jump first, but the sparse ones last.

    `to_frame()` has a row for each cliff, with these columns.

    feature, start, end
        Where it lies. Both ends are short numbers that give the same predictions when typed in.
    jump, change
        The mean absolute and the mean signed change in prediction from `start` to `end`, over all
        rows. `change` is NaN when all of three or more classes are measured.
    share
        The share of the rows that are hit: they move by at least half of `jump`.
    flips
        The share of all rows whose decision differs at `start` and `end`. NaN without decisions.
    near, near_flips
        The number of real rows within a small move of its middle, and how many of those flip.
    support, sparse
        The share of the rows for which that value is plausible, and whether under 1% of the
        reference lies on one side.
    rule, hit_inside, hit_outside
        Which rows are hit, and the share hit among those that meet the rule and among the others.
        Empty and NaN where nearly all are hit, or no rule of two conditions holds.
    observed, observed_low, observed_high, evidence
        How much of the jump the responses show, from 0 to 1, its 95% interval, and the verdict:
        "confirmed", "contradicted" or "unclear". NaN and empty without `y`. They only mean
        something on rows that the model was not fitted on.

    Attributes
    ----------
    lines : tuple of Cliff
        The frame's rows as named tuples, each with its `sentence`.
    min_jump : float
        By how much a jump had to exceed those beside it.
    n_found, n_sparse : int
        The cliffs that were found, listed or not, and the sparse ones among them.
    moves : str
        The small moves in words. Empty if no feature has one.
    n_screened : int
        The fewest rows on which a feature was screened for cliffs.
    measured : str
        What the numbers are of, in words, such as "probability of class yes".

    Examples
    --------
    >>> import numpy as np, pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"age": np.arange(18, 80)})
    >>> cliffs = sw.Analysis(lambda rows: 100.0 * (rows["age"] < 25), X).cliffs()
    >>> cliffs.to_frame()[["feature", "start", "end", "change", "near"]]
      feature  start  end  change  near
    0     age     24   25  -100.0     2
    """

    min_jump: float
    n_found: int
    n_sparse: int
    moves: str
    n_screened: int
    _no_evidence: str = ""  # why `y` could not be used

    def to_frame(self) -> pd.DataFrame:
        """The listed cliffs.

        Returns
        -------
        DataFrame
            A row for each of `lines`, with the columns listed above.
        """
        return frame_of(self.lines, Cliff, "evidence")

    def chart(self) -> Chart:
        """A bar for the jump of each cliff, faint where few real rows could meet it.

        Returns
        -------
        Chart
        """
        doubtful = list(map(_is_doubtful, self.lines))
        return list_chart(
            "Cliffs",
            f"mean jump in {self.measured}",
            [f"{cliff.feature} at {cliff.place}" for cliff in self.lines],
            bars([cliff.jump for cliff in self.lines], "alert", faint=doubtful),
        )

    def table(self) -> TableSpec:
        """Each cliff with its jump, the real rows near it, and the evidence.

        Returns
        -------
        TableSpec
        """
        lines, jumps = self.lines, [cliff.jump for cliff in self.lines]
        flips = ("" if np.isnan(c.near_flips) else f"{c.near_flips:,.0f}" for c in lines)
        columns = (
            names("Feature", (c.feature for c in lines)),
            texts("At", (c.place for c in lines)),
            numbers("Mean jump", jumps).with_bars(jumps, "alert"),
            figures("Rows near", (f"{c.near:,}" for c in lines)),
            figures("They flip", flips),
            texts("Evidence", (c.evidence for c in lines)),
        )
        key = "The mean jump is over all rows. Rows near: the real rows within a small move of it."
        if self.provenance.cutoff_text:
            key += f" They flip: those whose decision it changes, {self.provenance.cutoff_text}."
        if any(cliff.evidence for cliff in lines):
            key += f" Evidence: whether the responses jump there too. {UNSEEN_ROWS}"
        faint = [place for place, cliff in enumerate(lines) if _is_doubtful(cliff)]
        return TableSpec("Cliffs", columns, self.summary, key, list(map(_remark, lines)), faint)

    def _finding(self) -> str:
        if not self.moves:
            return (
                "No cliff was sought: a flag, a category or a column with few values has no small "
                "steps. Its diagram shows what each change does."
            )
        moves = f"A small move is {self.moves}."
        if not self.lines:
            rows = "the rows" if self.n_screened == self.n_rows else "a sample of the rows"
            return (
                f"No cliff: no small move stands out from those beside it by "
                f"{number_text(self.min_jump)} or more in the {self.measured}, on average over "
                f"{rows}. {moves}"
            )
        found = counted(self.n_found, "cliff")
        if self.n_sparse and self.n_found > 1:
            found += f", {self.n_sparse:,} of them where data are sparse"
        if len(self.lines) < self.n_found:
            found += f"; the list has {len(self.lines):,}"
        parts = [f"{found}.", self.lines[0].sentence]
        if not np.isnan(self.lines[0].observed):
            parts.append(UNSEEN_ROWS)
        if self._no_evidence:
            parts.append(f"The responses are not used as evidence: {self._no_evidence}")
        return " ".join([*parts, moves])


def cliffs(
    context: AnalysisContext,
    columns: Sequence[Column],
    measure: Measure,
    provenance: Provenance,
    *,
    every_column: bool,
    within: Any,
    top: int,
    min_jump: float | None,
    rho: int,
    grid: Any,
) -> Cliffs:
    """With `every_column`, those that a dict `within` does not name are searched too."""
    table, search = context.sweeper.table, CliffSearch(context, measure, min_jump)
    budgets, others = make_budgets(table, within, columns), []
    if every_column:
        others = unnamed(make_budgets(table, WITHIN, columns), within, budgets)
    found = [search.find(budget, rho, grid) for budget in budgets + others]
    edges = [edge for each in found for edge in each.edges]
    sparse = [is_sparse(table, edge) for edge in edges]
    order = sorted(range(len(edges)), key=lambda at: (sparse[at], -edges[at].jump))
    truth, no_evidence = responses_of(context)
    listed = [edges[at] for at in order[:top]]
    lines = [
        cliff._replace(sentence=cliff_sentence(cliff, edge, measure, context.cutoff_text))
        for edge, cliff in zip(
            listed, measured_cliffs(context, listed, measure, truth), strict=True
        )
    ]
    lines.sort(key=lambda cliff: (cliff.sparse, -cliff.jump))  # now on every row
    moves = (
        budgets_text(_listed_first(some, lines), given, most=4)
        for some, given in ((budgets, within), (others, WITHIN))
        if some
    )
    return Cliffs(
        provenance=provenance,
        lines=tuple(lines),
        measured=measure.name,
        min_jump=search.min_jump,
        n_found=len(edges),
        n_sparse=sum(sparse),
        moves=", and otherwise ".join(moves),
        n_screened=min((each.n_screened for each in found), default=0),
        _no_evidence=no_evidence,
    )


def _listed_first(budgets: Sequence[Budget], lines: Sequence[Cliff]) -> list[Budget]:
    listed = {cliff.feature for cliff in lines}
    return sorted(budgets, key=lambda budget: budget.column.name not in listed)


def _is_doubtful(cliff: Cliff) -> bool:
    """Whether few real rows could meet a cliff, so that it is drawn faint."""
    return cliff.sparse or cliff.support < WEAK_SUPPORT


def _remark(cliff: Cliff) -> str:
    parts = [direction_of(cliff), hit_text(cliff)]
    if cliff.sparse:
        parts.append("under 1% of the data lie on one side")
    elif _is_doubtful(cliff):
        parts.append("plausible for under 5% of the rows")
    return "; ".join(filter(None, parts))
