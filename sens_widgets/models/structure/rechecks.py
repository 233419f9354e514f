"""Ask XGBoost itself wherever a calibrator would magnify its rounding.

XGBoost adds its leaves in float32, so its log-odds are off the exact sum by about 1e-6. An isotonic
calibrator is flat but for a few short ramps, on which that can move a probability by 1e-4 or more.
Under one swept cell in 100 lies on such a ramp. Rounding also matters at the end of any ramp, where
it decides whether a calibration row gets exactly the level, such as 1/2, that a cut-off may equal.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from sens_widgets.models.trees.links import Isotonic

_FLOAT32_STEP = float(np.finfo(np.float32).eps)
_HARMLESS = 2e-6  # a change of the calibrated probability
_SAFETY = 10  # times the usual rounding: how far from a ramp a cell is still rechecked
# For a calibrator that takes the logit of a float32 probability: near 1 it has few digits left.
NEAR_CERTAINTY = np.array([5.0, np.inf])


class Recheck(NamedTuple):
    """The ranges of one raw output in which a sweep asks the library for the value."""

    raw_output: int
    columns: np.ndarray  # those of the shared matrix that `predict` takes
    predict: Callable[[np.ndarray], np.ndarray]  # the library's own raw output for each row
    edges: np.ndarray  # sorted: the start and end of each range of raw values to recheck

    def doubtful(self, raw: np.ndarray) -> tuple[np.ndarray, ...]:
        """The indices of the cells of `raw[raw_output]` to recheck."""
        return np.nonzero(self.edges.searchsorted(raw[self.raw_output]) & 1)


def doubtful_ranges(calibrator: Isotonic, n_trees: int) -> np.ndarray:
    """`Recheck.edges`, in log-odds, for the calibrator of a booster with `n_trees` trees."""
    chances = np.clip(calibrator.x, np.finfo(np.float32).tiny, 1 - _FLOAT32_STEP / 2)
    knots = special.logit(chances)
    # Each addition rounds the sum, and a probability near 1 has few digits left.
    rounding = _FLOAT32_STEP * (2 * np.sqrt(n_trees) + 1 / (1 - chances))
    steep = np.diff(calibrator.y) * rounding[1:] > _HARMLESS * np.diff(knots)
    # A range around each knot, which reaches back over the ramp before it if that is steep.
    starts = np.r_[knots[0], np.where(steep, knots[:-1], knots[1:])] - _SAFETY * rounding
    ends = knots + _SAFETY * rounding
    # Ranges that overlap become one. `ends` rises already.
    starts = np.minimum.accumulate(starts[::-1])[::-1]
    apart = np.flatnonzero(starts[1:] > ends[:-1])
    return np.sort(np.concatenate([starts[:1], ends[apart], starts[apart + 1], ends[-1:]]))
