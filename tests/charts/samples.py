"""One chart of each kind, with awkward text."""

import numpy as np

from sens_widgets.charts.records import Axis, Band, Bars, Chart, Density, Heat, Lines, Points, Spans

AWKWARD = ("<img src=x onerror=window.hacked=1>", "price ($) to cost ($)", "=1+1", r"_a $\bad{$")
EDGES = np.linspace(0, 2, 21)
VALUES = np.abs(np.sin(EDGES[1:] * 3))
YEAR = 365 * 86_400_000

CHARTS = {
    "diagram": Chart(
        AWKWARD[3],
        Axis(AWKWARD[1]),
        Axis(AWKWARD[0]),
        (
            Spans(np.array([0.4, 1.4]), np.array([0.6, 1.7]), label="sensitive range"),
            Density(EDGES, VALUES / VALUES.sum()),
            Band(EDGES, VALUES * 0.8, VALUES * 1.2, label="95% interval", steps=True),
            Lines(EDGES, VALUES, label=AWKWARD[3], steps=True),
        ),
    ),
    "bars": Chart(
        "Bars",
        Axis("score"),
        Axis("", "levels", AWKWARD),
        (
            Bars(np.array([3e9, 2e9, np.nan, -1e9]), label="after"),
            Bars(np.full(4, 1e9), "against", "before", np.full(4, 8e8), np.full(4, 12e8)),
        ),
    ),
    "shades": Chart(
        "Shades",
        Axis("day", "time"),
        Axis("change"),
        (
            Lines(
                EDGES * YEAR, np.outer(np.arange(12), VALUES), steps=True, shades=np.arange(12.0)
            ),
            Lines(EDGES * YEAR, VALUES * 5, "baseline", "baseline", steps=True),
        ),
        colour=Axis(AWKWARD[3]),
    ),
    "heat": Chart(
        "Heat",
        Axis("x"),
        Axis("kind", "levels", AWKWARD[:2]),
        (Heat(EDGES, np.arange(2.0), np.stack([VALUES, np.where(VALUES > 0.9, np.nan, 0.5)])),),
        colour=Axis("change"),
    ),
    "log": Chart(
        "Log",
        Axis("ρ", "log"),
        Axis("total"),
        (
            Lines(np.array([5.0, 50, 1000]), np.array([1e-10, 3e-10, 4e-10]), markers=True),
            Points(np.array([50.0]), np.array([3e-10]), "alert", "recommended"),
        ),
    ),
    "empty": Chart("Empty", Axis("x"), Axis("", "levels"), (Bars(np.empty(0)),)),
}
