"""How each rule is measured and judged, and its counterexample."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from sens_widgets.analysis import Analysis
from sens_widgets.comparison.comparing import accuracy_of, robustness_of
from sens_widgets.comparison.metrics import Metric, decision_changes, paired, points_text
from sens_widgets.comparison.result import LOSS_ROUNDING
from sens_widgets.core.budgets import budgets_text, make_budgets
from sens_widgets.core.decimals import texts_apart
from sens_widgets.core.list_result import counted_rows, row_labels
from sens_widgets.core.own_predictions import own_predictions
from sens_widgets.core.wording import fine_percent
from sens_widgets.gate.result import Judgement
from sens_widgets.methods.accuracy import own_losses
from sens_widgets.methods.cliffs.search import default_jump
from sens_widgets.methods.robustness.result import Robustness
from sens_widgets.table.checks import listing
from sens_widgets.table.columns import number_text

_ROUNDING = 1 + 1e-9  # a value at its limit passes, however its sum was rounded
_LISTED_CLIFFS = 5  # on a large table, only listed cliffs are measured on every row


class Unjudgeable(Exception):
    """A rule cannot be judged; the message says why."""


@dataclass(frozen=True)
class Case:
    """The model to judge, the earlier one if there is one, and the rules."""

    analysis: Analysis
    against: Analysis | None
    rules: Mapping[str, Any]

    @property
    def pair(self) -> tuple[Analysis, Analysis]:
        return cast(Analysis, self.against), self.analysis

    @property
    def within(self) -> dict[str, Any]:
        """The rules' `within` as keywords: empty if not given, so each call keeps its default."""
        return {"within": self.rules["within"]} if "within" in self.rules else {}

    def worst_row(self, scores: np.ndarray) -> tuple[int, Any]:
        """The position and the label of the row with the greatest score."""
        counted = counted_rows(self.analysis._context.sweeper)
        position = int(np.where(counted, scores, -np.inf).argmax())
        return position, row_labels(self.analysis.table, np.array([position]))[0]


def _monotone(case: Case, rule: str, expected: Mapping[Any, str]) -> Iterator[Judgement]:
    for line in case.analysis.monotonicity(expected, **case.within).lines:
        note = f"As {line.feature} rises, the prediction may only go {line.direction}."
        if not line.exact:
            note += " The model was tried at many values, which is no proof."
        example = line.example if line.share else ""
        yield Judgement(rule, line.share, 0.0, not line.share, example, line.feature, note=note)


def _flip_rate(case: Case, rule: str, limit: float) -> Iterator[Judgement]:
    found = _robustness(case)
    position, row = case.worst_row(found.flip_rate)
    example = f"Noise flips the decision for row {row} in {found.flip_rate[position]:.0%} of draws."
    example += f" {_worst_move(found)}"
    yield _limited(rule, found.mean_flip_rate, limit, example, note=_moves(case, found))


def _can_flip(case: Case, rule: str, limit: float) -> Iterator[Judgement]:
    found = _robustness(case)
    note, share, unproven = _moves(case, found), found.can_flip_share, found.unproven_share
    if unproven:
        note += f" For another {fine_percent(unproven)} no flip was found, but none is ruled out."
    if share <= limit * _ROUNDING < share + unproven and not case.rules.get("allow_unproven"):
        raise Unjudgeable(
            f"a flip was found for {fine_percent(share)} of the decisions, but for another "
            f"{fine_percent(unproven)} none is ruled out, as the search is not exhaustive here. "
            "Add allow_unproven = true to judge by the flips that were found."
        )
    yield _limited(rule, share, limit, _worst_move(found), note=note)


def _jump(case: Case, rule: str, limit: float) -> Iterator[Judgement]:
    analysis = case.analysis
    least = default_jump(analysis._context, analysis.outputs.measure())
    # A jump just over the limit stands out from its surroundings by less than the limit.
    least = min(least, limit / 2 or least)
    found = analysis.cliffs(analysis.features, top=_LISTED_CLIFFS, min_jump=least, **case.within)
    if not found.moves:
        raise Unjudgeable("no feature has small steps, so none can have a cliff.")
    note = f"A small move is {found.moves}."
    cliffs = [cliff for cliff in found.lines if not cliff.sparse]
    if (largest := max(cliffs, key=lambda cliff: cliff.jump, default=None)) is None:
        yield Judgement(rule, 0.0, limit, True, note=f"There is no such cliff. {note}")
    else:
        yield _limited(rule, largest.jump, limit, largest.sentence, largest.feature, note)


def _missing_flips(case: Case, rule: str, limit: float) -> Iterator[Judgement]:
    lines = case.analysis.missing().lines
    if not (taken := [line for line in lines if not line.refused]):
        raise Unjudgeable("the model refuses a missing value in every feature.")
    worst = max(taken, key=lambda line: line.flips)
    note = f"A missing {worst.feature} flips the most decisions."
    if refused := [line.feature for line in lines if line.refused]:
        note += f" The model refuses a missing value in {listing(refused)}."
    example = f"With {worst.feature} missing, the decision for row {worst.row} flips."
    yield _limited(rule, worst.flips, limit, example, worst.feature, note)


def _changed_decisions(case: Case, rule: str, limit: float) -> Iterator[Judgement]:
    contexts = case.pair[0]._context, case.pair[1]._context
    found, outputs = decision_changes(contexts), case.analysis.outputs
    old, new = (own_predictions(context, outputs.measure()) for context in contexts)
    moved = np.abs(new.predictions - old.predictions)
    at, row = case.worst_row(np.where(old.decisions != new.decisions, moved, -1))
    before, after = (outputs.decision_name(each.decisions[at]) for each in (old, new))
    example = f"Row {row} went from {before} to {after}."
    yield _limited(rule, found.changed.value, limit, example, note=found.ways_text)


def _flip_rate_increase(case: Case, rule: str, limit: float) -> Iterator[Judgement]:
    if (both := robustness_of(*case.pair, **case.within)) is None:
        raise Unjudgeable("no feature of one of the models can move by a small amount.")
    old, new = both[0].flip_rate, _robustness(case).flip_rate
    at, row = case.worst_row(new - old)
    example = f"Noise flips row {row} in {new[at]:.0%} of draws, against {old[at]:.0%} before."
    change = paired(old, new, case.analysis.table.weights)
    note = f"The flip rate went from {fine_percent(change.before)} to {fine_percent(change.after)}"
    yield _increase(rule, change, limit, example, note, points_text)


def _loss_increase(case: Case, rule: str, limit: float) -> Iterator[Judgement]:
    before, after = case.pair
    try:
        loss, old, new, low, high = cast(tuple[Any, ...], accuracy_of(before, after))
    except ValueError as error:
        raise Unjudgeable(error) from None
    y = cast(np.ndarray, before.y if after.y is None else after.y)
    earlier, later = (own_losses(each._context, y)[1] for each in case.pair)
    at, row = case.worst_row(later - earlier)
    example = "The loss of row {} rose from {} to {}.".format(
        row, *texts_apart(earlier[at], later[at])
    )
    note = "The {} went from {} to {}".format(loss, *texts_apart(old, new))
    line = _increase(
        rule, Metric(old, new, new - old, low, high), limit, example, note, number_text
    )
    rounding = low <= limit + LOSS_ROUNDING * old
    yield line._replace(passed=True, counterexample="") if rounding else line


JUDGES: dict[str, Callable[[Case, str, Any], Iterator[Judgement]]] = {
    "monotone": _monotone,
    "max_flip_rate": _flip_rate,
    "max_can_flip": _can_flip,
    "max_jump": _jump,
    "max_missing_flips": _missing_flips,
    "max_changed_decisions": _changed_decisions,
    "max_flip_rate_increase": _flip_rate_increase,
    "max_loss_increase": _loss_increase,
}


def _limited(
    rule: str, value: float, limit: float, example: str, feature: Any = None, note: str = ""
) -> Judgement:
    passed = bool(value <= limit * _ROUNDING)
    return Judgement(rule, value, limit, passed, "" if passed else example, feature, note=note)


def _increase(
    rule: str, found: Metric, limit: float, example: str, note: str, text: Callable[[float], str]
) -> Judgement:
    """An increase fails only if its whole interval lies above the limit."""
    if np.isnan(found.low):
        raise Unjudgeable("an interval needs more than one row.")
    note += f"; the 95% interval of the change is {text(found.low)} to {text(found.high)}."
    line = _limited(rule, found.low, limit, example, note=note)
    return line._replace(value=found.change, low=found.low, high=found.high)


def _robustness(case: Case) -> Robustness:
    found, table = case.analysis.robustness(**case.within), case.analysis.table
    budgets = make_budgets(table, found.settings["within"])
    if not budgets:
        raise Unjudgeable("no feature can move by a small amount.")
    if not any(np.less(*each.bounds(table.positions(each.column))).any() for each in budgets):
        raise Unjudgeable(
            f"moves of up to {budgets_text(budgets)} change no row. Whole numbers move in whole "
            "steps, and missing cells do not move."
        )
    return found


def _moves(case: Case, found: Robustness) -> str:
    within = found.settings["within"]
    return f"The moves are up to {budgets_text(make_budgets(case.analysis.table, within), within)}."


def _worst_move(found: Robustness) -> str:
    if not found.lines:
        return ""
    line = found.lines[0]
    before, after = texts_apart(line.prediction, line.new_prediction)
    return f"Row {line.row} goes from {before} to {after} with this move: {line.move}."
