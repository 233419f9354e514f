"""A cliff in words: the real rows beside it first, then its size, its rule and the evidence."""

from typing import Any

import numpy as np

from sens_widgets.core.budgets import Budget
from sens_widgets.core.wording import counted, percent
from sens_widgets.methods.cliffs.lines import NEARLY_ALL, Cliff
from sens_widgets.methods.cliffs.moves import Edge
from sens_widgets.models.outputs import Measure

_ONE_WAY = 0.9  # the mean signed jump, as a share of the mean absolute one


def cliff_sentence(cliff: Cliff, edge: Edge, measure: Measure, cutoff_text: str) -> str:
    parts = [
        _real_rows(cliff, edge, cutoff_text),
        f"Across it {_size(cliff, measure)}, on average over all rows.",
        _either_way(cliff, measure),
        f"It {hit_text(cliff)}.",
        "Under 1% of the data lie on one side of it." if cliff.sparse else "",
        _evidence(cliff),
    ]
    return " ".join(filter(None, parts))


def direction_of(cliff: Cliff) -> str:
    """One of "rises", "falls" or "moves up or down"; empty where several classes are measured."""
    if np.isnan(cliff.change):
        return ""
    if abs(cliff.change) < _ONE_WAY * cliff.jump:
        return "moves up or down"
    return "rises" if cliff.change > 0 else "falls"


def hit_text(cliff: Any) -> str:
    """Which rows a cliff hits, for a `Cliff` or a `CliffChange`."""
    if cliff.rule:
        inside, outside = percent(cliff.hit_inside), percent(cliff.hit_outside)
        return f"hits {inside} of the rows with {cliff.rule}, and {outside} of the others"
    if cliff.share == 1:
        return "hits every row"
    no_rule = ", for which no simple rule was found" if cliff.share < NEARLY_ALL else ""
    return f"hits {percent(cliff.share)} of the rows{no_rule}"


def _size(cliff: Cliff, measure: Measure) -> str:
    """Such as "the prediction rises by 0.41"."""
    if not (verb := direction_of(cliff)):
        return f"the change in {measure.subject} is {measure.amount(cliff.jump)}"
    amount = measure.amount(cliff.change if verb in ("rises", "falls") else cliff.jump)
    if measure.scale == "logit":  # the odds rise
        first, *rest = verb.split()
        verb = " ".join([first.removesuffix("s"), *rest])
    return f"the {measure.subject} {verb} by {amount}"


def _either_way(cliff: Cliff, measure: Measure) -> str:
    """Where a few rows go the other way, the table's mean jump exceeds the rise or the fall."""
    jump = measure.amount(cliff.jump)
    if direction_of(cliff) not in ("rises", "falls") or jump == measure.amount(cliff.change):
        return ""
    return f"Some go the other way, so the mean jump is {jump}."


def _real_rows(cliff: Cliff, edge: Edge, cutoff_text: str) -> str:
    reach = Budget(edge.column, edge.reach).text
    where = f"within {reach} of the cliff at {cliff.feature} {cliff.place}"
    if not cliff.near:
        return f"No real row lies {where}."
    text = f"{counted(cliff.near, 'real row')} {'lies' if cliff.near == 1 else 'lie'} {where}"
    if np.isnan(cliff.near_flips):
        return f"{text}."
    flips = f"flips {f'{cliff.near_flips:,.0f}' if cliff.near_flips else 'none'} of their decisions"
    if cliff.near == 1:
        flips = f"{'flips' if cliff.near_flips else 'does not flip'} its decision"
    return f"{text}, and crossing it {flips}, {cutoff_text}."


def _evidence(cliff: Cliff) -> str:
    if not cliff.evidence:
        return ""
    if np.isnan(cliff.observed):
        return (
            "Too few rows lie on one side, or the model changes again too close by, to tell if "
            "the responses jump."
        )
    verdict = {
        "confirmed": "The responses confirm it",
        "contradicted": "The responses contradict it",
        "unclear": "The responses leave it unclear",
    }[cliff.evidence]
    shown, low, high = (
        f"{share:z,.0%}" for share in (cliff.observed, cliff.observed_low, cliff.observed_high)
    )
    return f"{verdict}: they show {shown} of the jump (95% interval: {low} to {high})."
