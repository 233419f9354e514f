"""Each thread's working memory for the compiled sweep, kept between calls."""

import threading

import numpy as np

from sens_widgets.sweep.kernels.cuts import Cuts
from sens_widgets.sweep.kernels.lanes import LANES
from sens_widgets.sweep.kernels.layout import GROUP_TREES, Forest
from sens_widgets.sweep.kernels.splits import Words
from sens_widgets.sweep.kernels.sweeps import sweep_trees
from sens_widgets.sweep.kernels.walk import BOX_FIELDS, MAX_BOXES, Queues

_FIRST_CAPACITY = 2**16
_KEPT_SUMS = 2**21


def _queues(capacity: int) -> Queues:
    if capacity > MAX_BOXES:
        raise MemoryError('These trees are too large for this sweep; pass engine="batched".')
    return Queues(
        np.empty((2, capacity, 2), np.uint64),
        np.empty((3, capacity), np.uint32),
        np.empty((capacity, BOX_FIELDS), np.uint32),
    )


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.queues = _queues(_FIRST_CAPACITY)
        self.zeros = np.zeros(0, np.int64)  # the kernel leaves it zero, which saves clearing it


_scratch = _Scratch()


def raw_curves(
    forest: Forest, cuts: Cuts, rows: Words, n_curves: int, n_points: int, separate: bool
) -> np.ndarray:
    """Raw predictions, (outputs, curves, points, rows)."""
    n_words, n_outputs = len(rows.cells), len(forest.base)
    size = n_words * n_outputs * (n_curves + (n_curves > 1)) * (n_points + 1) * LANES
    out = np.empty((n_outputs, n_curves, n_points, rows.n_rows))
    own = np.zeros(((1 + GROUP_TREES * separate) * forest.value.shape[1], LANES), np.int64)
    while True:
        zeros, _scratch.zeros = _scratch.zeros, np.zeros(0, np.int64)
        zeros = zeros if len(zeros) >= size else _aligned_zeros(size)
        sums = zeros[:size].reshape(n_words, -1, LANES)
        own_sums = np.zeros((n_words, n_outputs, LANES), np.int64)
        if sweep_trees(
            forest,
            cuts,
            rows.cells,
            rows.missing,
            _scratch.queues,
            own,
            sums,
            own_sums,
            out,
            separate,
        ):
            if len(zeros) <= _KEPT_SUMS:
                _scratch.zeros = zeros
            return out
        _scratch.queues = _queues(4 * len(_scratch.queues.boxes))


def _aligned_zeros(size: int) -> np.ndarray:
    """A vector that straddles two cache lines costs two accesses."""
    zeros = np.zeros(size + 8, np.int64)
    return zeros[-zeros.ctypes.data % 64 // 8 :]
