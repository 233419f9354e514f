"""A second model's picture laid over the first's."""

from dataclasses import replace

from sens_widgets.charts.records import Bars, Chart, Layer, Lines

OWN_LABEL, AGAINST_LABEL = "this model", "the other model"


def overlaid(chart: Chart, against: Chart | None) -> Chart:
    """`chart` with the main line or bars of `against`, which has the same axes."""
    if against is None:
        return chart
    added = [
        replace(layer, role="against", label=AGAINST_LABEL)
        for layer in against.layers
        if isinstance(layer, Lines | Bars) and _is_main(layer)
    ]
    layers: list[Layer] = []
    for layer in chart.layers:
        if isinstance(layer, Lines | Bars) and _is_main(layer):
            own = replace(layer, label=OWN_LABEL)
            # The first bars are on top, and the last line is in front.
            layers += [own, *added] if isinstance(layer, Bars) else [*added, own]
            added = []
        else:
            layers.append(layer)
    return replace(chart, layers=tuple(layers))


def _is_main(layer: Lines | Bars) -> bool:
    return layer.role in ("main", "observational") and getattr(layer, "shades", None) is None
