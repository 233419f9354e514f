"""`Monotonicity`: where a prediction moves against the direction that a feature should have."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.charts.bar_lists import bars, list_chart
from sens_widgets.charts.records import Chart
from sens_widgets.charts.tables import NO_VALUE, TableSpec, figures, names, texts
from sens_widgets.core.list_result import ListResult, frame_of
from sens_widgets.core.wording import counted, fine_percent
from sens_widgets.table.checks import listing


class Violation(NamedTuple):
    """One line of `Monotonicity`. Without a violation, `row` to `end` are None, `change` 0."""

    feature: Hashable
    direction: str
    share: float
    near: float
    against: float
    row: Any
    start: Any
    end: Any
    change: float
    exact: bool
    example: str

    def found(self, share: float) -> str:
        """One of its shares, for a sentence. Where only a grid was tried, it is a lower bound."""
        if self.exact or share == 1:
            return fine_percent(share)
        return f"at least {fine_percent(share)}" if share else "none that was found"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Monotonicity(ListResult[Violation]):
    """For each feature, how many rows' curves go the wrong way, with the worst counterexample.

    Attributes
    ----------
    lines : tuple of Violation
        The rows of `to_frame()`, by feature, the greatest `share` first:

        - direction: "up" or "down"; "flat" if none was expected and the feature has no effect.
        - share: of the rows whose curve anywhere goes the wrong way by more than the tolerance.
        - near: the same within a small move of the row's own value; NaN if none is small.
        - against: the share of all the curves' travel that goes the wrong way.
        - row, start, end, change: the worst case. Moving that row's feature up from `start` to
          `end` changes its prediction by `change`, which is signed and on the analysis's scale.
    exact : bool
        Whether every value of each usual range was covered, as for trees, and not only a grid.
    measured : str
        What the numbers are of, in words, such as "probability of class yes".

    Examples
    --------
    >>> import pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"income": [10, 20, 30, 40]})
    >>> analysis = sw.Analysis(lambda rows: (rows["income"] - 35) ** 2, X)
    >>> line = analysis.monotonicity({"income": "down"}).lines[0]
    >>> line.share, line.start, line.end, line.change
    (1.0, 35, 40, 25.0)
    """

    _amounts: str
    _over: str  # the tolerance, in words

    @property
    def exact(self) -> bool:
        """Whether the search covered every value, for every feature."""
        return all(line.exact for line in self.lines)

    def to_frame(self) -> pd.DataFrame:
        """Each feature's share of curves that go the wrong way, and its worst case.

        Returns
        -------
        DataFrame
            Indexed by feature, with the fields described under `lines`.
        """
        frame = frame_of(self.lines, Violation, "change")
        for name in ("row", "start", "end"):  # labels and whole numbers must not become floats
            frame[name] = pd.Series([getattr(line, name) for line in self.lines], dtype=object)
        return frame.set_index("feature")

    def chart(self) -> Chart:
        """For each feature, the share of the rows that go the wrong way, anywhere and nearby.

        Returns
        -------
        Chart
        """
        lines = self.lines
        return list_chart(
            "Curves that go the wrong way",
            "share of the rows",
            [f"{line.feature} ({line.direction})" for line in lines],
            bars([line.share for line in lines], "main", "anywhere"),
            bars([np.nan_to_num(line.near) for line in lines], "alert", "within a small move"),
        )

    def table(self) -> TableSpec:
        """Each feature with its shares and its worst counterexample.

        Returns
        -------
        TableSpec
        """
        lines = self.lines
        shares, ways = [line.share for line in lines], [line.direction for line in lines]
        columns = (
            names("Feature", (line.feature for line in lines)),
            texts("Should go" if self.settings["expected"] else "Mostly goes", ways),
            figures("Anywhere", map(fine_percent, shares)).with_bars(shares, "alert"),
            figures(
                "Near", (NO_VALUE if np.isnan(x.near) else fine_percent(x.near) for x in lines)
            ),
            figures("Travel against", (fine_percent(line.against) for line in lines)),
        )
        note = (
            f"The share of the rows for which the {self.measured} goes the wrong way{self._over}."
        )
        key = (
            "Near counts only what lies within a small move of the row's own value. Travel against "
            "is the share of all the rises and falls, by size, that go the wrong way."
        )
        return TableSpec("Monotonicity", columns, note, key, [line.example for line in lines])

    def _finding(self) -> str:
        if not self.lines:
            return "No feature has an order, so none can go the wrong way."
        broken = [line for line in self.lines if line.share > 0]
        held = "the expected way" if self.settings["expected"] else "one way only"
        if not broken:
            features = [line.feature for line in self.lines]
            which = listing(features) if len(features) <= 3 else f"all {len(features):,} features"
            but = f", but for slips that are not{self._over}" if self._over else ""
            proof = "at every value" if self.exact else "at every value that was tried"
            return f"For every row, the {self.measured} goes {held} with {which}, {proof}{but}."
        first = broken[0]
        wrong = "lowers" if first.direction == "up" else "raises"
        why = (
            "against the expected direction"
            if self.settings["expected"]
            else "against its mean direction"
        )
        text = (
            f"For {first.found(first.share)} of the rows, a higher {first.feature} "
            f"somewhere {wrong} the {self.measured}{self._over}, {why}"
        )
        if not np.isnan(first.near):
            text += f"; for {first.found(first.near)}, within a small move of their own value"
        text += f". At worst, {first.example[0].lower()}{first.example[1:]}"
        if len(self.lines) > 1:
            text += (
                f" {'' if self.exact else 'At least '}{len(broken):,} of the "
                f"{counted(len(self.lines), 'feature')} {'goes' if len(broken) == 1 else 'go'} "
                "the wrong way for some row."
            )
        return f"{text} A small move is {self._amounts}." if self._amounts else text
