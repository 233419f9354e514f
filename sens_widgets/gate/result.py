"""The result of `sw.check`."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.charts.bar_lists import bars, list_chart
from sens_widgets.charts.records import Chart, Role
from sens_widgets.charts.tables import TableColumn, TableSpec, figures, texts
from sens_widgets.core.decimals import texts_apart
from sens_widgets.core.list_result import ListResult, frame_of
from sens_widgets.core.wording import counted
from sens_widgets.gate.rules import SHARES


class Judgement(NamedTuple):
    """One rule's outcome. `Check` explains each field."""

    rule: str
    value: float
    limit: float
    passed: bool
    counterexample: str = ""
    feature: Hashable | None = None
    low: float = np.nan
    high: float = np.nan
    note: str = ""

    @property
    def label(self) -> str:
        return f"{self.rule}: {self.feature}" if self.rule == "monotone" else self.rule

    @property
    def figures(self) -> tuple[str, str]:
        """The value and the limit, with enough digits to tell them apart."""
        if self.rule not in ("monotone", *SHARES):
            return texts_apart(self.value, self.limit)
        value, limit = texts_apart(100 * self.value, 100 * self.limit)
        unit = " points" if self.rule == "max_flip_rate_increase" else "%"
        return value + unit, limit + unit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Check(ListResult[Judgement]):
    """Whether a model keeps to its rules.

    `to_frame()` has a row for each rule, and for each feature of "monotone", with these columns.

    rule, value, limit, passed
        The rule's key, what was measured, what is allowed, and the verdict.
    counterexample
        For a failure, a row or a cliff that shows it.
    feature
        The feature that the value is about, if it is about one.
    low, high
        For a rule on an increase, its paired 95% interval. It fails only if `low` exceeds `limit`.
    note
        What the value rests on, such as the sizes of the small moves.

    Attributes
    ----------
    lines : tuple of Judgement
        The frame's rows as named tuples.
    measured : str
        What the numbers are of, in words, such as "probability of class yes".

    Examples
    --------
    >>> import numpy as np, pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"age": np.arange(18, 80)})
    >>> analysis = sw.Analysis(lambda rows: 0.5 * (rows["age"] >= 65), X)
    >>> sw.check(analysis, {"max_jump": 0.2}).to_frame()[["rule", "value", "limit", "passed"]]
           rule  value  limit  passed
    0  max_jump    0.5    0.2   False
    """

    _context_text: str  # the models and their cut-offs

    @property
    def passed(self) -> bool:
        """Whether every rule passed. The result itself is true or false in the same way."""
        return all(line.passed for line in self.lines)

    def __bool__(self) -> bool:
        """So that `assert sw.check(...)` cannot pass by mistake."""
        return self.passed

    @property
    def code(self) -> str:
        """The line of Python that repeats this check."""
        against = ", against=against" if self.settings["against"] else ""
        return f"sw.check(analysis, {self.settings['rules']!r}{against})"

    def to_frame(self) -> pd.DataFrame:
        """The verdict on each rule.

        Returns
        -------
        DataFrame
            A row for each of `lines`, with the columns listed above.
        """
        return frame_of(self.lines, Judgement, "note")

    def chart(self) -> Chart:
        """Each value as a share of the greater of itself and its limit, as their units differ.

        Returns
        -------
        Chart
        """
        values = np.array([[max(line.value, 0), line.limit] for line in self.lines])
        sizes = values.max(axis=1, keepdims=True)
        shown, limits = (values / np.where(sizes > 0, sizes, 1)).T.tolist()
        return list_chart(
            "Checks",
            "relative to the greater of the value and its limit",
            [
                f"{'FAILED ' * (not line.passed)}{line.label.removeprefix('max_')}"
                for line in self.lines
            ],
            bars(shown, "main", "value"),
            bars(limits, "against", "limit"),
        )

    def table(self) -> TableSpec:
        """Each rule with its value, its limit and any counterexample.

        Returns
        -------
        TableSpec
        """
        lines = self.lines
        results = tuple("passed" if line.passed else "failed" for line in lines)
        roles: list[Role] = ["main" if line.passed else "alert" for line in lines]
        columns = (
            texts("Rule", (line.label for line in lines)),
            figures("Value", (line.figures[0] for line in lines)),
            figures("Limit", (line.figures[1] for line in lines)),
            TableColumn("Result", results, "tag", roles=tuple(roles)),
        )
        remarks = [f"{line.counterexample} {line.note}".strip() for line in lines]
        return TableSpec("Checks", columns, self.summary, remarks=remarks)

    def _details_html(self) -> str:
        """Every rule: a shortened frame could hide one that failed."""
        return self.table()._repr_html_()

    def _finding(self) -> str:
        failed, checks = [line for line in self.lines if not line.passed], len(self.lines)
        if not failed:
            return f"Passed: {checks:,} of {counted(checks, 'check')}. {self._context_text}"
        parts = map(_failure, failed)
        return (
            f"Failed: {len(failed):,} of {counted(checks, 'check')}. {'; '.join(parts)}. "
            f"{self._context_text}"
        )


def _failure(line: Judgement) -> str:
    value, limit = line.figures
    if line.rule == "monotone":
        return f"{line.feature} moves {value} of the rows the wrong way"
    return f"{line.rule} is {value}, over its limit of {limit}"
