"""The ranking as bars."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.overlay import overlaid
from sens_widgets.charts.records import Axis, Bars, Chart, Role

if TYPE_CHECKING:
    from sens_widgets.methods.ranking import Ranking

_MOST_BARS = 15


def ranking_chart(result: "Ranking", by: str, against: "Ranking | None") -> Chart:
    shown = result.order(by)[:_MOST_BARS]
    title = "Features by sensitivity"
    if len(shown) < len(result.features):
        title = f"The {len(shown)} most sensitive of {len(result.features):,} features"
    other = _bars(against, by, against.order(by), title) if against else None
    return overlaid(_bars(result, by, shown, title), other)


def _bars(result: "Ranking", by: str, shown: np.ndarray, title: str) -> Chart:
    names = tuple(str(result.features[place]) for place in shown)
    step = "mean" if by == "score" else "sharpest"
    x = Axis(f"{by}: {step} step in {result.measured}")
    role: Role = "observational" if result.settings["removal"] == "observational" else "main"
    return Chart(title, x, Axis("", "levels", names), (Bars(getattr(result, by)[shown], role),))
