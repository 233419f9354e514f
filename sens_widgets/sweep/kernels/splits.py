"""Which way a split sends 64 cells, whether they are rows or the points of a grid."""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as word

from sens_widgets.sweep.kernels.lanes import LANES, ONE, lanes_at_most, part
from sens_widgets.sweep.kernels.layout import RULE, Forest


class Words(NamedTuple):
    cells: np.ndarray  # (words, columns, 64)
    missing: np.ndarray  # (words, columns) uint64
    n_rows: int


def to_words(matrix: np.ndarray) -> Words:
    """A (rows, columns) matrix in words; the last row fills what is left of the last word."""
    n_rows, n_columns = matrix.shape
    full, rest = divmod(n_rows, LANES)
    cells = np.empty((full + (rest > 0), n_columns, LANES), matrix.dtype)
    cells[:full] = matrix[: full * LANES].reshape(full, LANES, n_columns).transpose(0, 2, 1)
    if rest:
        cells[full, :, :rest], cells[full, :, rest:] = matrix[-rest:].T, matrix[-1:].T
    missing = np.packbits(np.isnan(cells), axis=2, bitorder="little").view("<u8")[:, :, 0]
    return Words(cells, missing, n_rows)


@part
def goes_left(
    forest: Forest, node: word, cells: np.ndarray, missing: np.ndarray, line: int
) -> word:
    """The mask of the cells in `cells[line]` that a split sends left."""
    rule = word(forest.nodes[node, RULE])
    if rule > ONE:
        left = _in_set(forest, cells, line, (rule >> ONE) - ONE) & ~missing[line]
    else:
        left = lanes_at_most(cells, line, forest.threshold[node])
    return left | (missing[line] & (word(0) - (rule & ONE)))


@part
def _in_set(forest: Forest, cells: np.ndarray, line: int, category_set: word) -> word:
    left, last = word(0), forest.last_code
    for chunk in range(forest.category_bits.shape[1]):
        bits = forest.category_bits[category_set, chunk]
        for lane in range(LANES):
            cell = cells[line, lane]
            code = np.int64(cell if (cell >= 0) & (cell < last) else last)
            hit = (bits >> word(code & 63)) & word(code >> 6 == chunk)
            left |= hit << word(lane)
    return left
