"""The ranking as bars."""

from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Bars, Chart

if TYPE_CHECKING:
    from sens_widgets.methods.ranking import Ranking

_MOST_BARS = 15


def ranking_chart(result: "Ranking", by: str) -> Chart:
    shown = result.order(by)[:_MOST_BARS]
    names = tuple(str(result.features[place]) for place in shown)
    title = "Features by sensitivity"
    if len(shown) < len(result.features):
        title = f"The {len(shown)} most sensitive of {len(result.features):,} features"
    step = "mean" if by == "score" else "sharpest"
    x = Axis(f"{by}: change in {result.measured} at the {step} step")
    bars = Bars(np.nan_to_num(getattr(result, by)[shown]))
    return Chart(title, x, Axis("", "levels", names), (bars,))
