"""The one format of subgroup trees, whether fitted at once or grown on a stream.

Trees read rows as floats: NaN is missing, and a category is a code, with common levels first.
"""

import numpy as np
from numba import njit

MAX_DEPTH = 5
MAX_GUIDES = 32
N_BINS = 64  # so that a set of bins fits one integer
MISSING_BIN = N_BINS - 1
LAST_BIN = N_BINS - 2  # also holds every rarer level
NONE = -1

NODE = np.dtype(
    [
        ("feature", np.int32),  # NONE in a leaf
        ("left", np.int32),
        ("right", np.int32),
        ("threshold", np.float64),  # values up to it go left; NaN in a split on a category
        ("left_bins", np.int64),  # a bit for each level that goes left, and one for missing
        ("seen", np.int64),  # training rows
        ("start", np.int64),  # the stored rows are members[start : start + count]
        ("count", np.int64),
        ("n_guides", np.int32),
        ("guides", np.int32, MAX_GUIDES),  # the features that tell about the target here
        ("pull", np.float64, MAX_GUIDES),  # turns a difference in a guide into a distance
    ],
    align=True,
)


def new_leaves(count: int) -> np.ndarray:
    nodes = np.zeros(count, NODE)
    nodes["feature"] = NONE
    return nodes


@njit(cache=True, nogil=True)
def child(node: np.void, value: float) -> int:
    if np.isnan(value):
        left = (node["left_bins"] >> MISSING_BIN) & 1 == 1
    elif np.isnan(node["threshold"]):
        left = (node["left_bins"] >> min(int(value), LAST_BIN)) & 1 == 1
    else:
        left = value <= node["threshold"]
    return node["left"] if left else node["right"]


@njit(cache=True, nogil=True)
def leaves_of(nodes: np.ndarray, root: int, rows: np.ndarray) -> np.ndarray:
    leaves = np.empty(len(rows), np.intp)
    for row in range(len(rows)):
        at = root
        while nodes[at]["feature"] != NONE:
            at = child(nodes[at], rows[row, nodes[at]["feature"]])
        leaves[row] = at
    return leaves
