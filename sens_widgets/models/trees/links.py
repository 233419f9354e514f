"""Links: the functions from a model's raw outputs, such as log-odds, to what it predicts.

The first axis of each array is the output axis. No link edits its input, and None stands for the
identity. They are classes rather than closures, so that they can be pickled for a cluster.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from math import prod
from typing import Any, Literal

import numpy as np

from sens_widgets.models.errors import ModelError
from sens_widgets.models.preprocessing.column_traces import RISING_FUNCTIONS

Link = Callable[[np.ndarray], np.ndarray]
LinkName = Literal["identity", "logit", "log", "softmax"]  # "identity" also where none is known
_SUM_ROUNDING = 1e-10  # more than the order of adding float64 leaves can change their sum


def apply(link: Link | None, raw: np.ndarray) -> np.ndarray:
    return raw if link is None else link(raw)


@dataclass(frozen=True)
class Logistic:
    """The logistic function of `slope * raw + shift`."""

    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, raw: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = np.multiply(raw, -self.slope, out=out)
        if self.shift:
            out -= self.shift
        with np.errstate(over="ignore"):
            np.exp(out, out=out)
        out += 1
        return np.reciprocal(out, out=out)


@dataclass(frozen=True)
class Divided:
    """Turns a forest's sum of leaves into their mean."""

    divisor: float

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return raw / self.divisor


@dataclass(frozen=True, eq=False)
class Isotonic:
    """A rising line through some knots, which is flat beyond them.

    The knots are the scores of calibration rows, and their heights are shares such as 1/2, which
    are common cut-offs too. So a score within rounding of a knot gets exactly the knot's height.
    """

    x: np.ndarray
    y: np.ndarray

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return np.interp(raw, *self._points)

    @cached_property
    def _points(self) -> tuple[np.ndarray, np.ndarray]:
        """The line with a short level stretch at each knot."""
        gaps = np.diff(self.x, prepend=-np.inf, append=np.inf)
        reach = np.minimum(np.minimum(gaps[:-1], gaps[1:]) / 5, _SUM_ROUNDING)
        x = self.x[:, None] + np.outer(reach, [-2, -1, 1, 2])
        y = np.interp(x, self.x, self.y)
        y[:, 1:3] = self.y[:, None]
        x, y = x.ravel(), y.ravel()
        corner = np.r_[True, y[:-2] != y[2:], True]
        return x[corner], y[corner]


@dataclass(frozen=True)
class Clipped:
    """Keeps probabilities `margin` away from 0 and 1, and takes any within `rounding` for those."""

    margin: float
    rounding: float = 0.0

    def __call__(self, chances: np.ndarray) -> np.ndarray:
        if self.rounding:
            extreme = np.abs(chances - 0.5) > 0.5 - self.rounding
            chances = np.where(extreme, chances > 0.5, chances)
        return np.clip(chances, self.margin, 1 - self.margin)


@dataclass(frozen=True)
class Chain:
    """Several links, one after the other. Make one with `chain`."""

    links: tuple[Link, ...]

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return reduce(lambda values, link: link(values), self.links, raw)


def chain(*links: Link | None) -> Link | None:
    kept = tuple(link for link in links if link is not None)
    return Chain(kept) if len(kept) > 1 else kept[0] if kept else None


@dataclass(frozen=True)
class BothClasses:
    """The probabilities of two classes, where `link` gives that of the second."""

    link: Link | None

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        both = np.empty((2, *raw.shape[1:]))
        if isinstance(self.link, Logistic):
            self.link(raw, out=both[1:])
        else:
            both[1:] = apply(self.link, raw)
        np.subtract(1, both[1:], out=both[:1])
        return both


@dataclass(frozen=True)
class BothScores:
    """The decision scores of two classes, where `link` gives that of the second."""

    link: Link | None

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        score = apply(self.link, raw)
        return np.concatenate([-score, score])


@dataclass(frozen=True)
class Decided:
    """1 for the class that `rule` picks from the outputs of `link`, and 0 for the others."""

    link: Link | None
    rule: Link

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        outputs = apply(self.link, raw)
        return np.equal.outer(np.arange(len(outputs)), self.rule(outputs)).astype(float)


@dataclass(frozen=True)
class Restored:
    """Undoes the transform of the response in a `TransformedTargetRegressor`."""

    link: Link | None
    inverse: Link

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        values = self.inverse(apply(self.link, raw))
        if not np.isfinite(values).all():
            raise ModelError(
                f"The model's inverse_func, {self.inverse.__name__}, gives NaN or an infinite "
                "value for some of the swept rows."
            )
        return values


def softmax(raw: np.ndarray) -> np.ndarray:
    shares = raw - raw.max(axis=0)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares


def normalised(chances: np.ndarray) -> np.ndarray:
    """One-against-rest probabilities, scaled to add up to 1; equal shares where all are 0."""
    total = chances.sum(axis=0)
    return np.divide(chances, total, out=np.full_like(chances, 1 / len(chances)), where=total != 0)


def logit(chances: np.ndarray) -> np.ndarray:
    return np.log(chances / (1 - chances))


def softplus(raw: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, raw)


def signed_square(raw: np.ndarray) -> np.ndarray:
    return raw * np.abs(raw)


def link_name(link: Link | None) -> LinkName:
    """The name of the scale that `link` maps from, as a generalised linear model would call it."""
    if isinstance(link, BothClasses):
        return link_name(link.link)
    if isinstance(link, Restored):
        return link_name(link.inverse) if link.link is None else "identity"
    if isinstance(link, Logistic):
        return "logit"
    return "log" if link is np.exp else "softmax" if link is softmax else "identity"


def link_direction(link: Link | None, n_raw_outputs: int) -> int | None:
    """1 if the last output never falls as the last raw output rises, and -1 if it never rises.

    None unless every output is such a monotone function of a single raw output.
    """
    inner: Any
    match link:
        case Logistic(slope):
            return -1 if slope < 0 else 1
        case BothClasses(inner) | BothScores(inner):
            return link_direction(inner, n_raw_outputs)
        case Decided(inner) if n_raw_outputs == 1:
            return link_direction(inner, 1)
        case Restored(inner, inverse) if inverse in RISING_FUNCTIONS:
            return link_direction(inner, n_raw_outputs)
        case Chain(links):
            return prod(link_direction(each, n_raw_outputs) or 0 for each in links) or None
    rising = (None, logit, softplus, signed_square, *RISING_FUNCTIONS)
    return 1 if isinstance(link, Clipped | Divided | Isotonic) or link in rising else None
