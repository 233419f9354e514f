"""Pairs, cliffs and fragile rows, as a bar for each line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sens_widgets.charts.records import Axis, Bars, Chart, Role
from sens_widgets.methods.pictures.support import WEAK_SUPPORT

if TYPE_CHECKING:
    from sens_widgets.methods.cliffs import Cliff, Cliffs
    from sens_widgets.methods.fragile import FragileRows
    from sens_widgets.methods.pairs import Pairs

_MOST_BARS = 20


def bars(
    values: Sequence[float], role: Role, label: str = "", faint: Sequence[bool] | None = None
) -> Bars:
    marked = None if faint is None else np.array(faint[:_MOST_BARS], bool)
    return Bars(np.array(values[:_MOST_BARS], float), role, label, faint=marked)


def list_chart(title: str, size: str, names: Sequence[str], *layers: Bars) -> Chart:
    if not names:
        return Chart(title, Axis(size, limits=(0, 1)), Axis("", "levels", ("none found",)), ())
    if len(names) > _MOST_BARS:
        title = f"{title}: the first {_MOST_BARS} of {len(names):,}"
    levels = Axis("", "levels", tuple(names[:_MOST_BARS]))
    return Chart(title, Axis(size, limits=(0, None)), levels, layers)


def pairs_chart(result: "Pairs") -> Chart:
    return list_chart(
        "The strongest dependencies",
        f"change in {result.measured}, summed over the steps",
        [f"{pair.feature} by {pair.by}" for pair in result.lines],
        bars([pair.strength for pair in result.lines], "main", "strength"),
        bars([pair.interaction for pair in result.lines], "baseline", "interaction"),
    )


def is_doubtful(cliff: "Cliff") -> bool:
    """Whether few real rows could meet a cliff, so that it is drawn faint."""
    return cliff.sparse or cliff.support < WEAK_SUPPORT


def cliffs_chart(result: "Cliffs") -> Chart:
    doubtful = [is_doubtful(cliff) for cliff in result.lines]
    return list_chart(
        "Cliffs",
        f"mean jump in {result.measured}",
        [f"{cliff.feature} at {cliff.place}" for cliff in result.lines],
        bars([cliff.jump for cliff in result.lines], "alert", faint=doubtful),
    )


def fragile_chart(result: "FragileRows") -> Chart:
    return list_chart(
        "The most fragile rows",
        f"change in {result.measured}",
        [f"row {line.row}: {line.feature}" for line in result.lines],
        bars([line.change for line in result.lines], "alert"),
    )
