"""`WhatIf`: one row's curves, and the nearest value of each feature that changes its decision."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.charts.records import Axis, Chart, Layer, Lines, Points, Rule
from sens_widgets.charts.tables import NO_VALUE, TableSpec, figures, names, numbers, tags, texts
from sens_widgets.core.decimals import texts_apart, user_value
from sens_widgets.core.list_result import ListResult, frame_of
from sens_widgets.core.wording import counted
from sens_widgets.methods.robustness.row_curves import RowCurve
from sens_widgets.table.checks import suggestion
from sens_widgets.table.columns import number_text

_DRAWN_TOGETHER = 5


class Alternative(NamedTuple):
    """One line of `WhatIf`."""

    feature: Hashable
    value: Any
    new_value: Any
    prediction: float
    new_prediction: float
    distance: float
    plausible: bool
    move: str
    new_decision: str = ""  # where there are more than two to choose from


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WhatIf(ListResult[Alternative]):
    """What one feature at a time would have to be for one row to get another decision.

    Attributes
    ----------
    row : label
    output : class label or position of an output
        The one that is shown. Among three or more classes it is by default the row's own.
    prediction : float
        Of the row as it was asked about, with any edited `values`.
    decision : str
        In words, such as "class bad". Empty where nothing is decided.
    features : tuple
        Those that were asked about. `curve_chart(feature)` draws each one's curve.
    lines : tuple of Alternative
        The rows of `to_frame()`, one for each feature that can change the decision, nearest first:
        feature, value, new_value, prediction, new_prediction, distance and plausible. Distance is
        in spans from the 5th to the 95th percentile; it is 1 for another level of a category, and
        NaN from a missing value. A plausible value is one that similar reference rows span.
        Where nothing is decided, the lines hold each feature's largest change, and `to_frame()`
        has every point of the curves.
    exact : bool
        Whether every value of each usual range was covered, as for trees, and not only a grid.
    measured : str
        What the numbers are of, in words, such as "probability of class yes".

    Examples
    --------
    >>> import pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"debt": [10, 35, 60, 90]}, index=["ann", "bo", "cy", "di"])
    >>> analysis = sw.Analysis(lambda rows: rows["debt"] / 100, X, threshold=0.5)
    >>> analysis.what_if("cy").lines[0].move
    '60 → 49'
    >>> analysis.what_if("cy").curve_chart("debt")
    <Chart: Row cy as debt changes>
    """

    row: Any
    output: Any
    prediction: float
    decision: str
    exact: bool
    _curves: dict[Hashable, RowCurve]
    _spans: dict[Hashable, float]
    _plausible: dict[Hashable, np.ndarray]  # along each curve, where nothing is decided

    @property
    def features(self) -> tuple[Hashable, ...]:
        """The features that were asked about."""
        return tuple(self._curves)

    def to_frame(self) -> pd.DataFrame:
        """Each feature's nearest flip or, where nothing is decided, every point of the curves.

        Returns
        -------
        DataFrame
            The columns are described under `lines`.
        """
        lines = self.lines if self.decision else tuple(self._every_point())
        return frame_of(lines, Alternative, "plausible")

    def curve_chart(self, feature: Hashable) -> Chart:
        """The row's curve along one feature, with the row, its line's move and the cut-off.

        Parameters
        ----------
        feature : column name
            One of `features`.

        Returns
        -------
        Chart
        """
        if not isinstance(feature, Hashable) or feature not in self._curves:
            raise ValueError(
                f"There is no curve for {feature!r}. {suggestion(feature, self._curves)}"
            )
        move = "nearest flip" if self.decision else "largest change"
        return self._curves[feature].chart(self.row, self.measured, move)

    def chart(self) -> Chart:
        """The curves of the first few ordered features, which all pass through the row.

        Returns
        -------
        Chart
        """
        order = dict.fromkeys([*(line.feature for line in self.lines), *self._curves])
        curves = [self._curves[feature] for feature in order]
        drawn = [c for c in curves if c.column.ordered and c.column.movable(np.array(c.own[0]))]
        if len(drawn := drawn[:_DRAWN_TOGETHER]) < 2:
            return self.curve_chart(next(iter(order)))
        layers: list[Layer] = []
        moved = []
        for shade, curve in enumerate(drawn):
            start, span = curve.own[0], self._spans[curve.column.name]
            x = (curve.positions - start) / span
            layers.append(Lines(x, curve.predictions[None], shades=np.array([float(shade)])))
            if curve.moved is not None:
                moved.append(((curve.moved[0] - start) / span, curve.moved[1]))
        if drawn[0].cutoff is not None:
            layers.append(Rule(drawn[0].cutoff, label="cut-off"))
        if moved and self.decision:
            x, y = np.array(moved).T
            layers.append(Points(x, y, "alert", "nearest flip"))
        layers.append(Points(np.zeros(1), np.array([self.prediction]), "baseline", "the row"))
        legend = Axis("feature", "levels", tuple(str(curve.column.name) for curve in drawn))
        x_axis = Axis("move from the row's own value, in spans of the feature")
        title = f"Row {self.row} as one feature changes"
        return Chart(title, x_axis, Axis(self.measured), tuple(layers), legend)

    def table(self) -> TableSpec:
        """Each feature with its move and the prediction after it.

        Returns
        -------
        TableSpec
        """
        lines, distances = self.lines, [line.distance for line in self.lines]
        gaps = [line.new_prediction - line.prediction for line in lines]
        columns = (
            names("Feature", (line.feature for line in lines)),
            texts("Move", (line.move for line in lines)),
            figures(
                "Distance",
                (NO_VALUE if np.isnan(far) else number_text(far, 2) for far in distances),
            ),
            numbers("After", [line.new_prediction for line in lines], like=gaps),
            texts("Becomes", (line.new_decision for line in lines)),
            tags("Similar rows", "implausible", (not line.plausible for line in lines), "baseline"),
        )
        what = (
            "the nearest value that changes the decision" if self.decision else "its largest effect"
        )
        key = (
            f"After is the {self.measured} with that one value. Distance is in spans from the 5th "
            "to the 95th percentile."
        )
        if not all(line.plausible for line in lines):
            key += " A value is implausible outside the range of similar rows."
        return TableSpec(f"What if, for row {self.row}", columns, f"For each feature, {what}.", key)

    def _every_point(self) -> list[Alternative]:
        found = []
        for name, curve in self._curves.items():
            column, own = curve.column, curve.own[0]
            value = None if np.isnan(own) else user_value(column, own)
            distances = distance_of(curve, curve.positions, self._spans[name])
            points = column.decode(curve.positions).tolist(), curve.predictions, distances
            for new, after, far, plausible in zip(*points, self._plausible[name], strict=True):
                found.append(
                    Alternative(name, value, new, self.prediction, after, far, plausible, "")
                )
        return found

    def _finding(self) -> str:
        edited = ", as edited," if self.settings["values"] else ""
        own = number_text(self.prediction)
        if self.lines:
            own, after = texts_apart(self.prediction, self.lines[0].new_prediction)
            after = self._clear_of_cutoff(self.lines[0].new_prediction, after)
        own = self._clear_of_cutoff(self.prediction, own)
        text = f"For row {self.row}{edited} the {self.measured} is {own}"
        cutoff = self.provenance.cutoff_text
        if self.decision.endswith("the cut-off"):  # a regressor's decision has no other name
            text += f", which is {self.decision}{cutoff.removeprefix('at a cut-off')}."
        else:
            text += f": {self.decision}, {cutoff}." if self.decision else "."
        if not self.lines:
            verb = "changes" if self.exact else "was found to change"
            which = "any one feature" if len(self._curves) > 1 else str(self.features[0])
            return f"{text} No value of {which} in its usual range {verb} that."
        first = self.lines[0]
        lead = "The nearest change of the decision" if self.decision else "The largest change"
        text += (
            f" {lead}{'' if self.exact else ' that was found'} is to move {first.feature} from "
            f"{first.move.replace(' → ', ' to ')}, which gives {after}"
            f"{first.new_decision and f' and {first.new_decision}'}"
            f"{'' if first.plausible else ', though no similar row has such a value'}."
        )
        if self.decision and len(self._curves) > 1:
            text += (
                f" Within their usual ranges, {'' if self.exact else 'at least '}"
                f"{len(self.lines):,} of the {counted(len(self._curves), 'feature')} can change "
                "the decision alone."
            )
        return text

    def _clear_of_cutoff(self, prediction: float, text: str) -> str:
        """`text`, with more digits if it would not show on which side of the cut-off it lies."""
        cutoff = next(iter(self._curves.values())).cutoff
        if cutoff is None or text != number_text(cutoff):
            return text
        return texts_apart(prediction, cutoff, most_digits=8)[0]


def distance_of(curve: RowCurve, positions: np.ndarray, span: float) -> np.ndarray:
    """How far `positions` are from the row's own value, in spans; 1 for another level."""
    if curve.column.ordered:
        return np.abs(positions - curve.own[0]) / span
    return (positions != curve.own[0]).astype(float)
