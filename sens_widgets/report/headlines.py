"""The findings of a report's first page, in order of harm."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sens_widgets.core.wording import counted, fine_percent, percent
from sens_widgets.methods.cliffs.result import UNSEEN_ROWS
from sens_widgets.models.outputs import Measure
from sens_widgets.report.findings import Findings


class Headline(NamedTuple):
    section: str  # the id of the section that has the details
    claim: str
    detail: str
    # The share of the real decisions that change or, where none are made, the mean change in the
    # real rows' predictions. 0 for what does no harm, or none that can be counted so.
    harm: float = 0.0
    alert: bool = False


def headlines(found: Findings, measure: Measure) -> list[Headline]:
    """A model that is no better than a constant comes first; then the greatest harm."""
    lines = [
        _robustness(found, measure),
        _missing(found, measure),
        _cliffs(found),
        *_comparison(found),
        *_wrong_ways(found),
    ]
    if alarm := found.performance.alarm:
        advice = "See that these are the right responses, in the model's units, before reading on."
        claim = "The model does no better than a constant on these rows"
        lines.append(Headline("model", claim, f"{alarm} {advice}", np.inf, True))
    lines.sort(key=lambda line: (-line.harm, not line.alert))
    return lines


def background(found: Findings) -> Iterator[Headline]:
    """What describes the model, and is neither good nor bad."""
    yield Headline("ranking", "What moves it?", found.ranking.summary)
    yield Headline("pairs", "What does that depend on?", found.pairs.summary)
    if not found.diagrams:
        return
    least = min(found.diagrams, key=lambda diagram: diagram.plausible_share)
    detail = "Every step in the diagrams is plausible for every row that it moves."
    if least.plausible_share < 1:
        detail = (
            "Moving one feature alone can make a row unlike those in the data. Plausible rows "
            f"account for {percent(least.plausible_share)} of the "
            f"sensitivity to {least.whole.feature}"
            f"{', the least of the features drawn' * (len(found.diagrams) > 1)}."
        )
    yield Headline("diagrams", "Is it real?", detail)


def _robustness(found: Findings, measure: Measure) -> Headline:
    result = found.robustness
    least = "" if result.exact.all() else "at least "
    if not result.budgets:
        harm, claim = 0.0, "Small changes in the inputs could not be tried"
    elif not result.decides:
        harm = result.mean_worst_change
        claim = (
            f"Small changes in the inputs can move the {measure.subject} by "
            f"{least}{measure.amount(harm)} on average"
        )
    elif harm := result.can_flip_share:
        claim = f"Small changes in the inputs can flip {least}{fine_percent(harm)} of the decisions"
    else:
        claim = f"No small change in the inputs {'was found to flip' if least else 'flips'} "
        claim += "a decision"
    detail, fixed = result.summary, len(found.ranking.features) - len(result.budgets)
    if result.budgets and fixed:  # "proven safe" says nothing of these
        detail += f" The moves leave out {fixed:,} of the {len(found.ranking.features):,} features."
    return Headline("robustness", claim, detail, harm, result.can_flip_share > 0)


def _missing(found: Findings, measure: Measure) -> Headline:
    worst, detail = found.missing.lines[0], found.missing.summary
    if worst.refused:
        return Headline("missing", "The model refuses missing values", detail)
    if worst.flips:
        claim = (
            f"A missing value of {worst.feature} flips {fine_percent(worst.flips)} of the decisions"
        )
        return Headline("missing", claim, detail, worst.flips, True)
    if found.robustness.decides or not worst.change:
        changed = "flips a decision" if found.robustness.decides else "changes a prediction"
        return Headline("missing", f"No missing value that the model takes {changed}", detail)
    claim = (
        f"A missing value of {worst.feature} moves the {measure.subject} by "
        f"{measure.amount(worst.change)} on average"
    )
    return Headline("missing", claim, detail, worst.change)


def _cliffs(found: Findings) -> Headline:
    cliffs = found.cliffs
    if not cliffs.lines:
        return Headline(
            "cliffs", f"No cliff was {'found' if cliffs.moves else 'sought'}", cliffs.summary
        )
    decides = found.robustness.decides
    harms = [c.near_flips if decides else c.jump * c.near for c in cliffs.lines]
    first, most = cliffs.lines[0], cliffs.lines[np.argmax(harms)]
    claim = f"There is a cliff at {most.feature} {most.place}"
    if most.near_flips > 0:
        claim = (
            f"Crossing a cliff at {most.feature} {most.place} flips the decision of "
            f"{counted(int(most.near_flips), 'real row')} beside it"
        )
    detail = cliffs.summary
    if most is not first:
        unseen = "" if np.isnan(most.observed) else f" {UNSEEN_ROWS}"
        detail = (
            f"{most.sentence}{unseen} Of the {len(cliffs.lines):,} listed cliffs, it does most to "
            f"real rows; the list opens with the one at {first.feature} {first.place}."
        )
    alert = not first.sparse or most.near_flips > 0
    return Headline("cliffs", claim, detail, max(harms) / cliffs.n_rows, alert)


def _comparison(found: Findings) -> Iterator[Headline]:
    if (comparison := found.comparison) is None:
        return
    claim, changed = "Compared with the earlier model", np.nan_to_num(comparison.changed_decisions)
    if changed:
        claim = f"{fine_percent(changed)} of the decisions differ from the earlier model's"
    yield Headline("comparison", claim, comparison.summary, changed, changed > 0)


def _wrong_ways(found: Findings) -> Iterator[Headline]:
    result = found.monotonicity
    if not result.lines:
        return
    worst, required = result.lines[0], bool(result.settings["expected"])
    if not worst.share:
        way = "the required way" if required else "one way only"
        claim = f"Each feature that was tried moves the {result.measured} {way}"
    elif not required:
        mixed = counted(sum(line.share > 0 for line in result.lines), "feature")
        claim = f"The {result.measured} goes both ways with {mixed}; no direction was required"
    else:
        claim = (
            f"For {worst.found(worst.share)} of the rows, a "
            f"higher {worst.feature} somewhere {'lowers' if worst.direction == 'up' else 'raises'} "
            f"the {result.measured}"
        )
    # Only a stated direction makes it a fault: demand, say, may rightly rise and then fall.
    broken = required and worst.share > 0
    harm = worst.share if broken and found.robustness.decides else 0.0
    yield Headline("monotonicity", claim, result.summary, harm, broken)
