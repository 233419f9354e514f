"""The arrays that the kernels read, and how an ensemble becomes them."""

from typing import NamedTuple

import numpy as np

from sens_widgets.models.trees.ensemble import Ensemble
from sens_widgets.sweep.kernels.lanes import kernel

COLUMN, LEFT, RIGHT, RULE = range(4)  # the fields of a node
NO_SPLIT = np.uint32(2**32 - 1)
# Trees are walked in groups: enough nodes to keep the loops long, few enough to stay in cache.
_GROUP_NODES = 16_384
GROUP_TREES = 32


class Forest(NamedTuple):
    nodes: np.ndarray  # (nodes, 4) uint32; a leaf's column is one past the last
    threshold: np.ndarray  # (nodes,), in the matrix's dtype
    split: np.ndarray  # (nodes,) uint32: a split's place when all are sorted by column
    value: np.ndarray  # (nodes, width) int64
    per_one: float  # the sum of values that makes a raw prediction of 1
    base: np.ndarray
    category_bits: np.ndarray  # (sets, words) uint64: the codes that go left
    last_code: int  # stands for every code outside the sets
    roots: np.ndarray
    first_output: np.ndarray
    groups: np.ndarray  # the first tree of each group, then the number of trees


class SplitIndex(NamedTuple):
    """The splits, sorted by column and then by node."""

    starts: np.ndarray  # (columns + 1,)
    node: np.ndarray
    threshold: np.ndarray
    above: np.ndarray  # 2 * the nearest split above on the same column + its side, or NO_SPLIT


class Packed(NamedTuple):
    forest: Forest
    splits: SplitIndex
    categorical: np.ndarray  # (columns,) bool


def pack(ensemble: Ensemble, n_columns: int, dtype: np.dtype) -> Packed:
    n_nodes = len(ensemble.column)
    threshold = _rounded_down(ensemble.threshold, dtype)
    nodes, split = np.empty((n_nodes, 4), np.uint32), np.zeros(n_nodes, np.uint32)
    inner = ensemble.column >= 0
    nodes[:, COLUMN] = np.where(inner, ensemble.column, n_columns)
    nodes[:, LEFT], nodes[:, RIGHT] = ensemble.left, ensemble.right
    # The rule's lowest bit says whether missing goes left; the rest is 1 + the category set.
    nodes[:, RULE] = 2 * (ensemble.category_set + 1) + ensemble.missing_left
    counts = np.bincount(nodes[:, COLUMN], minlength=n_columns + 1)[:n_columns]
    starts = np.concatenate([[0], np.cumsum(counts)])
    order, above = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.uint32)
    _index_splits(nodes, starts.copy(), np.full(n_nodes, -1, np.int32), split, order, above)
    value, unit = _fixed_point(ensemble, inner)
    forest = Forest(
        nodes, threshold, split, value, ensemble.divisor / unit, np.array(ensemble.base, float),
        _bits(ensemble.category_left), max(ensemble.category_left.shape[1] - 1, 0),
        ensemble.roots.astype(np.uint32), ensemble.first_output.astype(np.uint32),
        _groups(n_nodes, len(ensemble.roots)),
    )  # fmt: skip
    categorical = np.zeros(n_columns, bool)
    categorical[ensemble.column[inner & (ensemble.category_set >= 0)]] = True
    return Packed(forest, SplitIndex(starts, order, threshold[order], above), categorical)


def _rounded_down(threshold: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The greatest number of `dtype` at or below each threshold, so that `<=` decides the same."""
    with np.errstate(over="ignore"):
        rounded = threshold.astype(dtype)
        too_high = np.flatnonzero(rounded > threshold)
        rounded[too_high] = np.nextafter(rounded[too_high], -np.inf)
    return rounded


def _fixed_point(ensemble: Ensemble, inner: np.ndarray) -> tuple[np.ndarray, float]:
    """Leaves as integers, in the finest power-of-two unit in which no sum of them overflows."""
    value = np.where(inner[:, None], 0.0, ensemble.value)
    largest = max(value.max(), -value.min()) * len(ensemble.roots)
    unit = np.ldexp(1.0, int(np.frexp(largest)[1]) - 62)
    value /= unit
    return np.rint(value, out=value).astype(np.int64), float(unit)


def _bits(category_left: np.ndarray) -> np.ndarray:
    n_sets, n_codes = category_left.shape
    padded = np.zeros((n_sets, 64 * (n_codes // 64 + 1)), bool)
    padded[:, :n_codes] = category_left
    return np.packbits(padded, axis=1, bitorder="little").view("<u8").astype(np.uint64)


def _groups(n_nodes: int, n_trees: int) -> np.ndarray:
    size = min(-(-_GROUP_NODES * n_trees // n_nodes), GROUP_TREES)
    return np.append(np.arange(0, n_trees, size), n_trees)


@kernel
def _index_splits(
    nodes: np.ndarray,
    free: np.ndarray,
    parent: np.ndarray,
    split: np.ndarray,
    order: np.ndarray,
    above: np.ndarray,
) -> None:
    for node in range(len(nodes)):
        column = nodes[node, COLUMN]
        if column == len(free) - 1:
            continue
        place = free[column]
        free[column] += 1
        split[node], order[place], above[place] = place, node, NO_SPLIT
        parent[nodes[node, LEFT]] = parent[nodes[node, RIGHT]] = node
        child, ancestor = np.int32(node), parent[node]
        while ancestor >= 0 and nodes[ancestor, COLUMN] != column:
            child, ancestor = ancestor, parent[ancestor]
        if ancestor >= 0:
            above[place] = 2 * split[ancestor] + (nodes[ancestor, RIGHT] == child)
