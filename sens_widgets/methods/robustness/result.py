"""`Robustness`: each row's worst case, and its response to noise, as all its features move."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sens_widgets.charts.bar_lists import bars, list_chart
from sens_widgets.charts.records import Axis, Chart, Layer, Points, Role, Rule
from sens_widgets.charts.tables import TableSpec, figures, numbers, tags, texts
from sens_widgets.core.budgets import NOTHING_MOVES, Budget, amounts_by_name, budgets_text
from sens_widgets.core.decimals import texts_apart
from sens_widgets.core.list_result import ListResult
from sens_widgets.core.means import mean
from sens_widgets.core.wording import fine_percent, percent, share_of_rows
from sens_widgets.methods.robustness.worst_moves import WorstMoves
from sens_widgets.models.outputs import Measure

_MOST_POINTS = 2000
_LEAST_RELIANCE = 0.05  # for a feature to be named


class WorstRow(NamedTuple):
    """One line of `Robustness.table()`."""

    row: Any  # the label in the user's index
    prediction: float
    new_prediction: float
    can_flip: bool
    flip_rate: float
    new_values: tuple[tuple[Hashable, Any], ...]  # the features that move, and where to
    move: str


class NoiseLoss(NamedTuple):
    """The mean loss of the rows as they are, and under noise."""

    name: str
    own: float
    noisy: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Robustness(ListResult[WorstRow]):
    """How far each row's prediction can go when all its features move within their budgets.

    Attributes
    ----------
    prediction, lowest, highest : array of shape (rows,)
        The row's own prediction, and its extremes. Among three or more classes that is the
        probability of the row's own class, unless `output` or `threshold` names one.
    exact : array of shape (rows,)
        Whether the search was complete. Elsewhere the true extremes may lie further out.
    can_flip : array of shape (rows,)
        Whether a move was found that changes the decision. All False where nothing is decided.
    proven_safe : array of shape (rows,)
        Whether no move changes the decision: the search was complete, or a bound on the extremes
        stays clear of the cut-off. A row may be neither this nor `can_flip`.
    flip_rate : array of shape (rows,)
        The share of the noise draws that change the decision.
    at_lowest, at_highest, at_worst : DataFrame
        The moved rows, for the model's predict. `at_worst` flips each decision that can flip, and
        is otherwise the extreme that lies further from the prediction.
    reliance : Series
        For each feature, the share of the worst moves' mean change that is lost when that one
        feature is put back. The greatest comes first.
    loss : NoiseLoss or None
        The loss's `name`, and its mean for the rows' `own` values and the `noisy` ones. Needs y.
    noisy_losses : array of shape (rows,) or None
        Each row's mean loss over its draws.
    lines : tuple of WorstRow
        The 20 rows that change most, those that can flip first.
    positions : array
        Where the rows of `lines` are in X.
    measured : str
        What the numbers are of, in words, such as "probability of class yes".

    Examples
    --------
    >>> import pandas as pd, sens_widgets as sw
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = pd.DataFrame({"debt": [10.5, 38.5, 44.5, 70.5]})
    >>> model = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
    >>> found = sw.Analysis(model, X).robustness(within={"debt": 4})
    >>> found.can_flip.tolist(), found.safe_share
    ([False, True, True, False], 0.5)
    >>> found.at_worst["debt"].tolist()
    [10.5, 42.0, 41.0, 70.5]
    >>> found.reliance_chart()
    <Chart: What the worst moves rely on>
    """

    prediction: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    exact: np.ndarray
    can_flip: np.ndarray
    proven_safe: np.ndarray
    flip_rate: np.ndarray
    positions: np.ndarray
    loss: NoiseLoss | None
    noisy_losses: np.ndarray | None
    _worst: np.ndarray  # the prediction at `at_worst`
    _moves: WorstMoves
    _budgets: tuple[Budget, ...]
    _reliance: np.ndarray  # in the order of the budgets
    _measure: Measure
    _cutoff: float | None  # on the output that is shown
    _weights: np.ndarray | None
    _unproven: str  # why some rows may not be exact
    _no_loss: str  # why y gives no loss

    @property
    def decides(self) -> bool:
        """Whether there are decisions to flip: a classifier's, or those of a threshold."""
        return bool(self.provenance.cutoff_text)

    @property
    def mean_flip_rate(self) -> float:
        """The share of the decisions that noise flips, on average."""
        return float(mean(self.flip_rate, self._weights))

    @property
    def can_flip_share(self) -> float:
        """The share of the decisions for which a flip was found."""
        return float(mean(self.can_flip, self._weights))

    @property
    def safe_share(self) -> float:
        """The share of the decisions that are proven safe."""
        return float(mean(self.proven_safe, self._weights))

    @property
    def unproven_share(self) -> float:
        """The share of the decisions for which neither a flip nor a proof was found."""
        return float(mean(self._open, self._weights))

    @property
    def mean_worst_change(self) -> float:
        """The mean absolute change at `at_worst`, on the analysis's scale."""
        return float(mean(self._changes, self._weights))

    @property
    def budgets(self) -> MappingProxyType[Hashable, float | str]:
        """How far each feature could move: an amount in its own units, or such as "10%"."""
        return amounts_by_name(self._budgets)

    @property
    def at_lowest(self) -> pd.DataFrame:
        """Each row, moved to where its prediction is lowest."""
        return self._moves.frame(self._moves.lowest)

    @property
    def at_highest(self) -> pd.DataFrame:
        """Each row, moved to where its prediction is highest."""
        return self._moves.frame(self._moves.highest)

    @property
    def at_worst(self) -> pd.DataFrame:
        """Each row, moved so that its decision flips, or else to its further extreme."""
        return self._moves.frame(self._moves.worst(np.arange(len(self.exact))))

    @property
    def reliance(self) -> pd.Series:
        """Each feature's share of the worst moves' mean change, the greatest first."""
        index = pd.Index(list(self.budgets), name="feature", tupleize_cols=False)
        shares = pd.Series(self._reliance, index, name="reliance")
        return shares.sort_values(ascending=False, kind="stable")

    def to_frame(self) -> pd.DataFrame:
        """Every row's worst case.

        Returns
        -------
        DataFrame
            Indexed like X, with `prediction`, `lowest`, `highest`, `exact`, `can_flip` and
            `flip_rate`.
        """
        names = ("prediction", "lowest", "highest", "exact", "can_flip", "flip_rate")
        return pd.DataFrame({name: getattr(self, name) for name in names}, self._moves.index)

    def table(self) -> TableSpec:
        """The rows that change most, each with its worst move.

        Returns
        -------
        TableSpec
        """
        lines = self.lines
        gaps = [line.new_prediction - line.prediction for line in lines]
        columns = (
            texts("Row", (line.row for line in lines)),
            tags("Decision", "can flip", (line.can_flip for line in lines)),
            figures("Noise flips", (percent(line.flip_rate) * line.can_flip for line in lines)),
            numbers("Before", [line.prediction for line in lines], like=gaps),
            numbers("After", [line.new_prediction for line in lines], like=gaps),
            numbers("Change", gaps).with_bars(map(abs, gaps), "alert"),
        )
        note = f"Real rows, each with its worst small move and its {self.measured}."
        key = "Give the model the row with the new values, and it predicts the number under After."
        if self._measure.scale is not None:
            key += f" The rows are ranked by their change on the {self._measure.scale} scale."
        return TableSpec("Worst cases", columns, note, key, [line.move for line in lines])

    def chart(self) -> Chart:
        """Each row's worst case against its own prediction.

        Returns
        -------
        Chart
        """
        layers: list[Layer] = []
        groups: Sequence[tuple[np.ndarray, np.ndarray, Role, str]]
        if not self.decides:
            every = np.ones(len(self.exact), bool)
            groups = (
                (every, self.highest, "alert", "highest"),
                (every, self.lowest, "main", "lowest"),
            )
        else:
            at_risk = self.lowest
            if self._cutoff is not None:
                at_risk = np.clip(self._cutoff, self.lowest, self.highest)
                layers += [Rule(self._cutoff, label="cut-off"), Rule(self._cutoff, "x")]
            groups = (
                (self.proven_safe, at_risk, "main", "proven safe"),
                (self._open, at_risk, "baseline", "no flip found"),
                (self.can_flip, self._worst, "alert", "can flip"),
            )
        stride = -(-len(self.exact) // _MOST_POINTS)
        for marked, values, role, label in groups:
            if len(rows := np.flatnonzero(marked)[::stride]):
                layers.append(Points(self.prediction[rows], values[rows], role, label))
        title = "Each row's worst case" + (f" (one row in {stride:,})" if stride > 1 else "")
        return Chart(title, Axis(self.measured), Axis("after the worst move"), tuple(layers))

    def reliance_chart(self) -> Chart:
        """A bar for the `reliance` on each feature.

        Returns
        -------
        Chart
        """
        shares = self.reliance[lambda shares: shares > 0]
        return list_chart(
            "What the worst moves rely on",
            "share of the change that is lost without the feature",
            list(map(str, shares.index)),
            bars(shares.tolist(), "alert"),
        )

    @property
    def _open(self) -> np.ndarray:
        return ~self.proven_safe & ~self.can_flip & self.decides

    @property
    def _changes(self) -> np.ndarray:
        return np.abs(self._measure.scaled(self._worst) - self._measure.scaled(self.prediction))

    def _finding(self) -> str:
        if not self._budgets:
            return NOTHING_MOVES
        parts = (
            self._decisions_text() if self.decides else self._changes_text(),
            self._reliance_text(),
            self._loss_text(),
            f"The moves are up to {budgets_text(self._budgets, self.settings['within'])}.",
        )
        return " ".join(filter(None, parts))

    def _decisions_text(self) -> str:
        cutoff, unproven = self.provenance.cutoff_text, self.unproven_share > 0
        if self.safe_share > 0 and not unproven and not self.can_flip_share:
            return (
                f"Every decision {cutoff} is proven safe: no combination of small moves flips it."
            )
        flips, safe, rest = (
            share_of_rows(marked, self._weights)
            for marked in (self.can_flip, self.proven_safe, self._open)
        )
        if self.can_flip_share:
            text = (
                f"Random noise flips {fine_percent(self.mean_flip_rate)} of the decisions "
                f"{cutoff}. In the worst case {'at least ' * unproven}{flips} can flip"
            )
            open_rows = f"For the other {rest} no flip was found, but none is ruled out"
        else:
            text = f"No small move was found to flip a decision {cutoff}"
            open_rows = f"For {rest} a flip is not ruled out"
        text += f", and {safe} are proven safe." if self.safe_share > 0 else "."
        return f"{text} {open_rows}: {self._unproven}." if unproven else text

    def _changes_text(self) -> str:
        exact = mean(~self.exact, self._weights) == 0
        if not self.lines:
            text = f"No combination of small moves {'changes' if exact else 'was found to change'} "
            text += f"the {self.measured} of any row."
        else:
            text = (
                f"The worst combination of small moves changes the {self._measure.subject} by "
                f"{self._measure.amount(self.mean_worst_change)} on average, and by "
                f"{self._measure.amount(self._changes[self.positions[0]])} "
                f"for row {self.lines[0].row}."
            )
        if exact:
            return f"{text} This is exact for every row."
        share = share_of_rows(~self.exact, self._weights)
        return f"{text} For {share} a worse move is not ruled out: {self._unproven}."

    def _reliance_text(self) -> str:
        shares = self.reliance[lambda shares: shares >= _LEAST_RELIANCE].iloc[:3]
        if not len(shares) or len(self._budgets) < 2:
            return ""
        first, *others = ((name, percent(share)) for name, share in shares.items())
        rest = " and ".join(f"{name} ({share})" for name, share in others)
        return (
            f"The worst moves rely most on {first[0]} (without it they lose {first[1]} of their "
            f"effect){', then on ' * bool(rest)}{rest}."
        )

    def _loss_text(self) -> str:
        if self.loss is None:
            return self._no_loss and f"There is no loss under noise: {self._no_loss}"
        own, noisy = texts_apart(self.loss.own, self.loss.noisy, most_digits=4)
        if own == noisy:
            return f"Noise leaves the {self.loss.name} at {own}."
        return f"Noise takes the {self.loss.name} from {own} to {noisy}."
