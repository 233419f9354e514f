"""The feature-removal paper's two figures: perturbed points, and importance over time."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sens_widgets.charts.records import Axis, Band, Chart, Layer, Lines, Points, feature_axis
from sens_widgets.charts.theme import LEVEL_COLOURS
from sens_widgets.methods.importance_result import ROLES, Importance
from sens_widgets.methods.result import Origin, Result
from sens_widgets.stream.explainer import Explainer
from sens_widgets.table.columns import Column
from sens_widgets.table.profile import NotAFeature, profile

MOST_LINES = len(LEVEL_COLOURS)
_MOST_TIMES = 250


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Perturbations(Result):
    """Recent rows, and where each removal puts them when it removes `feature`.

    Attributes
    ----------
    feature, against : hashable
    """

    feature: Hashable
    against: Hashable
    columns: tuple[Column, Column]  # of `feature` and `against`
    removals: tuple[str, ...]
    positions: np.ndarray  # (2 + removals, rows): `against`, `feature`, and each removal's draw

    def to_frame(self) -> pd.DataFrame:
        """A row per recent row: the value of `against`, the `original` value, and each draw."""
        names = ["against", "original", *self.removals]
        columns = [self.columns[1], *[self.columns[0]] * (len(names) - 1)]
        parts = zip(names, columns, self.positions, strict=True)
        return pd.DataFrame({name: _cells(column, places) for name, column, places in parts})

    def chart(self, removal: str | None = None) -> Chart:
        """All the removals in one picture, or one of them."""
        x, original, *drawn = self.positions
        layers = [Points(x, original, "baseline", "recent rows")] + [
            Points(x, y, ROLES[name], f"{name} draws")
            for name, y in zip(self.removals, drawn, strict=True)
            if removal in (None, name)
        ]
        title = f"Where {removal + ' ' if removal else ''}removal puts {self.feature}"
        y_axis, x_axis = map(feature_axis, self.columns)
        return Chart(title, x_axis, y_axis, tuple(layers))

    def _finding(self) -> str:
        return (
            f"Stand-ins for {self.feature} in {self.positions.shape[1]:,} recent rows, against "
            f"{self.against}. Draws that lie away from the rows are inputs that do not occur."
        )


def perturbations(
    explainer: Explainer, feature: Hashable, against: Hashable, count: int, origin: Origin
) -> Perturbations:
    schema, sampler = explainer.schema, explainer.sampler
    rows = [row for row, _ in explainer.recent][-count:]
    values = np.array([schema.encode(row) for row in rows], float)
    donors = sampler.draw_alone(values, schema.names.index(feature))
    lenders = [sampler.pool.rows[place] for place in donors.T.ravel().tolist()]
    column, positions = _described(explainer, feature, rows + lenders)
    other, across = _described(explainer, against, rows)
    return Perturbations(
        origin=origin, feature=feature, against=against, columns=(column, other),
        removals=sampler.design.removals,
        positions=np.vstack([across, positions.reshape(-1, len(rows))]),
    )  # fmt: skip


def _described(explainer: Explainer, name: Hashable, rows: list) -> tuple[Column, np.ndarray]:
    cells = explainer.schema.frame(rows, [name]).iloc[:, 0]
    try:
        column = profile(
            name, cells, cells.dtype, as_codes=explainer.schema.codes[name] is not None
        )
    except NotAFeature as reason:
        raise ValueError(f"{name!r} cannot be drawn for the recent rows: {reason}.") from None
    return column, column.encode(cells)


def _cells(column: Column, positions: np.ndarray) -> pd.Series:
    known = np.flatnonzero(~np.isnan(positions))
    return pd.Series(column.decode(positions[known]), known).reindex(range(len(positions)))


@dataclass(frozen=True, eq=False)
class Course:
    """One removal's importance over time."""

    now: Importance
    features: list[Hashable]
    times: np.ndarray
    values: np.ndarray  # (times, features)
    margins: np.ndarray

    def chart(self, features: Sequence[Hashable], limits: tuple[float, float] | None) -> Chart:
        """A line and a band for each of at most MOST_LINES `features`."""
        count, places = len(self.times), [self.features.index(name) for name in features]
        shown = np.unique(np.linspace(count - 1, 0, min(count, _MOST_TIMES)).round().astype(int))
        times = self.times[shown].astype(float)
        values, margins = self.values[shown][:, places].T, self.margins[shown][:, places].T
        shades = np.arange(float(len(places)))
        layers: list[Layer] = [
            Band(times, line - margin, line + margin, shade=shade)
            for line, margin, shade in zip(values, margins, shades, strict=True)
        ]
        layers.append(Lines(times, values, shades=shades))
        title = f"{self.now.removal.capitalize()} i{self.now.method.upper()}"
        y = Axis(self.now.quantity, limits=limits or (None, None))
        names = Axis("feature", "levels", tuple(map(str, features)))
        return Chart(title, Axis("rows seen", limits=(0, None)), y, tuple(layers), names)

    @property
    def settled(self) -> slice:
        """The times after the first twentieth, in which a few rows swing the estimates widely."""
        return slice(int(np.searchsorted(self.times, self.times[-1] / 20)), None)


def leading_features(courses: Sequence[Course]) -> list[Hashable]:
    """The features that have mattered most at some time, in the stream's order."""
    peaks = np.max([course.values[course.settled].max(axis=0) for course in courses], axis=0)
    places = np.sort(np.argsort(-peaks, kind="stable")[:MOST_LINES])
    return [courses[0].features[place] for place in places]


def shared_limits(courses: Sequence[Course]) -> tuple[float, float] | None:
    """One range for all the removals, so that their pictures can be compared."""
    low = min((c.values - c.margins)[c.settled].min(initial=0) for c in courses)
    high = max((c.values + c.margins)[c.settled].max(initial=0) for c in courses)
    return (low - (high - low) / 30, high + (high - low) / 20) if high > low else None
