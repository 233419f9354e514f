"""A second model's picture laid over the first's."""

from dataclasses import replace
from typing import TypeGuard

import numpy as np

from sens_widgets.charts.records import Bars, Chart, Layer, Lines

OWN_LABEL, AGAINST_LABEL = "this model", "other model"


def overlaid(chart: Chart, against: Chart | None) -> Chart:
    """`chart` with the main line or bars of `against`, which is a picture of the same kind."""
    if against is None:
        return chart
    layers: list[Layer] = []
    for layer in chart.layers:
        if not _is_main(layer):
            layers.append(layer)
        elif isinstance(layer, Bars):
            layers += [replace(layer, label=OWN_LABEL), *_matching_bars(chart, against)]
        else:
            layers += [*_matching_lines(chart, against), replace(layer, label=OWN_LABEL)]
    return replace(chart, layers=tuple(layers))


def _is_main(layer: Layer) -> TypeGuard[Lines | Bars]:
    return isinstance(layer, Lines | Bars) and layer.role in ("main", "observational")


def _matching_bars(chart: Chart, against: Chart) -> list[Bars]:
    """The other chart's bars, in the order of this one's levels."""
    places = {name: place for place, name in enumerate(against.y.levels)}
    order = [places.get(name, -1) for name in chart.y.levels]
    return [
        Bars(np.append(layer.values, np.nan)[order], "against", AGAINST_LABEL)
        for layer in against.layers
        if _is_main(layer) and isinstance(layer, Bars)
    ]


def _matching_lines(chart: Chart, against: Chart) -> list[Lines]:
    """The other chart's lines; none if a position there names another level than here."""
    return [
        replace(layer, role="against", label=AGAINST_LABEL)
        for layer in against.layers
        if _is_main(layer) and isinstance(layer, Lines) and chart.x.levels == against.x.levels
    ]
