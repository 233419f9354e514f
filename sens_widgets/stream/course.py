"""Importance over time: the feature-removal paper's Figure 2."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from sens_widgets.charts.records import Axis, Band, Chart, Layer, Lines
from sens_widgets.methods.importance_result import Importance
from sens_widgets.stream.smoothing import thinned
from sens_widgets.table.columns import number_text

_MOST_LINES = 6
_MOST_TIMES = 200
_TRUE_TO = {"interventional": "model", "observational": "data"}


@dataclass(frozen=True, eq=False)
class Course:
    """One removal's importance over time."""

    now: Importance
    features: list[Hashable]
    times: np.ndarray
    values: np.ndarray  # (times, features)
    margins: np.ndarray

    def chart(self, features: Sequence[Hashable], limits: tuple[float, float] | None) -> Chart:
        """A line and a band for each of a few `features`."""
        shown = thinned(len(self.times), _MOST_TIMES)
        places = [self.features.index(name) for name in features]
        times = self.times[shown].astype(float)
        values, margins = self.values[shown][:, places].T, self.margins[shown][:, places].T
        shades = np.arange(float(len(places)))
        layers: list[Layer] = [
            Band(times, line - margin, line + margin, shade=shade)
            for line, margin, shade in zip(values, margins, shades, strict=True)
        ]
        layers.append(Lines(times, values, shades=shades))
        x = Axis("rows seen", limits=(0, None), whole=True)
        y = Axis(self.now.quantity, limits=limits or (None, None))
        names = Axis("feature", "levels", tuple(map(str, features)))
        return Chart(course_title(self.now.method, self.now.removal), x, y, tuple(layers), names)

    @property
    def settled(self) -> slice:
        """The times after the first twentieth, in which a few rows swing the estimates widely."""
        return slice(int(np.searchsorted(self.times, self.times[-1] / 20)), None)


def course_title(method: str, removal: str) -> str:
    return f"{removal.capitalize()} i{method.upper()}: true to the {_TRUE_TO[removal]}"


def leading_features(courses: Sequence[Course], before: Sequence[Hashable]) -> list[Hashable]:
    """The features that have mattered most at some time. Those among `before` keep their place."""
    peaks = np.max([course.values[course.settled].max(axis=0) for course in courses], axis=0)
    places = np.sort(np.argsort(-peaks, kind="stable")[:_MOST_LINES])
    leading = [courses[0].features[place] for place in places]
    new = (name for name in leading if name not in before)
    return [name if name in leading else next(new) for name in before] + list(new)


def shared_limits(courses: Sequence[Course]) -> tuple[float, float] | None:
    """One range for all the removals, so that their pictures can be compared."""
    low = min((c.values - c.margins)[c.settled].min(initial=0) for c in courses)
    high = max((c.values + c.margins)[c.settled].max(initial=0) for c in courses)
    return (low - (high - low) / 30, high + (high - low) / 20) if high > low else None


def contrast(model: Course, data: Course) -> str:
    """What the interventional and the observational values say together, now."""
    if not (model.now.low > 0).any():
        return model.now.summary
    leader = f"The model relies most on {model.now.features[0]}."
    used, needed = model.values[-1], data.values[-1]
    beyond_noise = used - needed - model.margins[-1] - data.margins[-1]
    if beyond_noise[place := int(beyond_noise.argmax())] <= 0:
        return f"{leader} No feature that it uses has a clear stand-in among the others."
    sizes = [number_text(float(f"{values[place]:.2g}")) for values in (used, needed)]
    return (
        f"{leader} The removals differ most on {model.features[place]} ({sizes[0]} against "
        f"{sizes[1]}): the model uses it, but other features can stand in for "
        f"{'much' if needed[place] < used[place] / 2 else 'some'} of it."
    )
