"""Where each split on a swept column changes sides along its grid."""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as word

from sens_widgets.sweep.kernels.lanes import LANES, ONE, kernel
from sens_widgets.sweep.kernels.layout import NO_SPLIT, Forest, Packed, SplitIndex
from sens_widgets.sweep.kernels.splits import goes_left, to_words

FIXED, LEAF = 254, 255  # in `Cuts.feature`, for a column that is not swept and for leaves


class Cuts(NamedTuple):
    feature: np.ndarray  # (columns + 1,) uint8
    pinned: np.ndarray  # (columns,) uint8: 1 where the column moves along the second axis
    shift: np.ndarray  # (columns,) int64: from `Forest.split` to a place in the arrays below
    first_side: np.ndarray  # 0 if the first grid point goes left
    bounds: np.ndarray  # a split's cuts are positions[bounds[place] : bounds[place + 1]]
    positions: np.ndarray
    reach: np.ndarray  # (splits, 3): start, cut and end of the range that reaches a rising split
    most: int  # the most cuts that any split has


def rises(packed: Packed, columns: np.ndarray, grids: np.ndarray) -> np.ndarray:
    """Whether every split on each column cuts its line of `grids` once, left to right."""
    return (grids[:, 1:] >= grids[:, :-1]).all(axis=1) & ~packed.categorical[columns]


def find_cuts(
    packed: Packed, columns: np.ndarray, grids: np.ndarray, features: np.ndarray, n_pinned: int
) -> Cuts:
    """`grids` is (columns, points); the last `n_pinned` columns move along the second axis."""
    starts, n_columns = packed.splits.starts, len(packed.categorical)
    counts = starts[columns + 1] - starts[columns]
    rising = rises(packed, columns, grids) & (grids[:, 0] == grids[:, 0])
    most = np.where(rising, 1, (grids[:, 1:] != grids[:, :-1]).sum(axis=1))
    n_splits = int(counts.sum())
    cuts = Cuts(
        np.full(n_columns + 1, FIXED, np.uint8),
        np.zeros(n_columns, np.uint8),
        np.zeros(n_columns, np.int64),
        np.zeros(n_splits, np.uint8),
        np.zeros(n_splits + 1, np.uint32),
        np.empty(counts @ most, np.uint32),
        np.empty((n_splits, 3), np.uint32),
        int(most.max(initial=1)),
    )
    cuts.feature[columns], cuts.feature[-1] = features, LEAF
    cuts.pinned[columns[len(columns) - n_pinned :]] = 1
    cells, missing, _ = to_words(grids.T)
    _fill(packed.forest, packed.splits, columns, grids, rising, cells, missing, cuts)
    return cuts


@kernel
def _fill(
    forest: Forest,
    splits: SplitIndex,
    columns: np.ndarray,
    grids: np.ndarray,
    rising: np.ndarray,
    cells: np.ndarray,
    missing: np.ndarray,
    cuts: Cuts,
) -> None:
    place = n_cuts = word(0)
    n_points = word(grids.shape[1])
    for line in range(len(columns)):
        first, last = splits.starts[columns[line]], splits.starts[columns[line] + 1]
        shift = cuts.shift[columns[line]] = np.int64(place) - first
        for split in range(word(first), word(last)):
            if rising[line]:
                cut, span, threshold = word(0), n_points, splits.threshold[split]
                while span > ONE:
                    half = span >> ONE
                    cut += half * word(grids[line, cut + half - ONE] <= threshold)
                    span -= half
                cut += word(grids[line, cut] <= threshold)
                cuts.positions[n_cuts] = cut
                n_cuts += ONE
                start, end, above = word(0), n_points, splits.above[split]
                if above != NO_SPLIT:
                    parent, side = word(np.int64(above >> 1) + shift), word(above & 1)
                    start, end = (
                        word(cuts.reach[parent, side]),
                        word(cuts.reach[parent, side + ONE]),
                    )
                cuts.reach[place, 0], cuts.reach[place, 2] = start, end
                cuts.reach[place, 1] = min(max(cut, start), end)
            else:
                left = before = word(0)
                for point in range(grids.shape[1]):
                    index, lane = divmod(point, LANES)
                    if lane == 0:
                        node = word(splits.node[split])
                        left = goes_left(forest, node, cells[index], missing[index], line)
                    side = ONE - ((left >> word(lane)) & ONE)
                    if point == 0:
                        cuts.first_side[place] = side
                    elif side != before:
                        cuts.positions[n_cuts] = point
                        n_cuts += ONE
                    before = side
            place += ONE
            cuts.bounds[place] = n_cuts
