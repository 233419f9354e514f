"""The ordered pairs of features with the strongest dependency."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from sens_widgets.charts.records import Chart
from sens_widgets.methods.listed import Listed, frame_of
from sens_widgets.methods.pair_search import FULL, best_pairs
from sens_widgets.methods.pictures.lists import pairs_chart
from sens_widgets.methods.probes import scale_of
from sens_widgets.methods.result import Origin
from sens_widgets.methods.study import Study
from sens_widgets.models.outputs import Measure
from sens_widgets.table.columns import Column, number_text

SORTS = ("strength", "interaction")


class Pair(NamedTuple):
    feature: Hashable
    by: Hashable
    strength: float
    interaction: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Pairs(Listed[Pair]):
    def to_frame(self) -> pd.DataFrame:
        return frame_of(self.lines, Pair, "interaction")

    def chart(self) -> Chart:
        return pairs_chart(self)

    def _finding(self) -> str:
        if not self.lines:
            return f"No feature was found whose effect on the {self.measured} depends on another."
        best = self.lines[0]
        return (
            f"The strongest dependency is that of {best.feature} on {best.by}. Pinning "
            f"{best.by} changes the diagram of {best.feature} by {number_text(best.strength)} on "
            f"average (strength), and a row's own steps by {number_text(best.interaction)} "
            "(interaction)."
        )


def pairs(
    study: Study, targets: Sequence[Column], top: int, sort: str, measure: Measure, origin: Origin
) -> Pairs:
    scores = best_pairs(study, targets, top, SORTS.index(sort), measure)
    noise = FULL.rho * scale_of(study, measure).rounding
    lines = [
        Pair(target.name, by.name, *both.tolist())
        for (target, by), both in scores.items()
        if max(both) > noise
    ]
    lines.sort(key=lambda pair: -getattr(pair, sort))
    return Pairs(origin=origin, lines=tuple(lines[:top]), measured=measure.name)
