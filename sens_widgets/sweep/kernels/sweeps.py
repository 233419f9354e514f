"""The two compiled sweeps: one feature or two, and many features at once."""

import numpy as np
from numpy import uint64 as word

from sens_widgets.sweep.kernels.cuts import FIXED, LEAF, Cuts
from sens_widgets.sweep.kernels.lanes import LANES, ONE, first_lane, kernel, part
from sens_widgets.sweep.kernels.layout import COLUMN, LEFT, Forest
from sens_widgets.sweep.kernels.splits import goes_left
from sens_widgets.sweep.kernels.walk import (
    BOX_SHIFT,
    END,
    FEATURE_SHIFT,
    MASK,
    NODE_BITS,
    OWN_LINE,
    PIN_END,
    PIN_START,
    START,
    SUMS_LINE,
    TAG,
    Queues,
    walk,
)


@kernel
def sweep_trees(
    forest: Forest,
    cuts: Cuts,
    cells: np.ndarray,
    missing: np.ndarray,
    queues: Queues,
    own: np.ndarray,
    sums: np.ndarray,
    own_sums: np.ndarray,
    out: np.ndarray,
    separate: bool,
) -> bool:
    """Write raw predictions to `out` (outputs, curves, points, rows). False if a queue overflows.

    The curves are the pinned values of a second feature or, if `separate`, different features.
    `cells` is (words, columns, 64). `sums` and `own_sums` must be zero; success leaves them so.
    """
    n_outputs, n_curves, n_points, n_rows = out.shape
    curve_lines = word(n_points + 1)
    pinned = n_curves > 1 and not separate
    output_lines = curve_lines * word(n_curves + pinned)
    for group in range(len(forest.groups) - 1):
        first, last = forest.groups[group], forest.groups[group + 1]
        for index in range(len(cells)):
            rows = ~word(0) >> word(max(LANES * (index + 1) - n_rows, 0))
            if separate:
                n_items = _start_detours(
                    forest, cuts, cells[index], missing[index], queues, first, last, rows,
                    own, own_sums[index], curve_lines, output_lines,
                )  # fmt: skip
                if n_items >= len(queues.boxes):
                    return False
            else:
                n_items = word(last - first)
                for item in range(last - first):
                    line = forest.first_output[first + item] * output_lines
                    _start(
                        queues,
                        word(item),
                        rows,
                        forest.roots[first + item],
                        0,
                        0,
                        n_points,
                        line,
                        0,
                    )
                    queues.boxes[item, PIN_END] = n_curves
            if not walk(
                forest, cuts, cells[index], missing[index], queues, n_items, n_items, own,
                sums[index], curve_lines if pinned else word(0), output_lines,
            ):  # fmt: skip
                return False
    for index in range(len(cells)):
        for output in range(n_outputs):
            lines = sums[index, word(output) * output_lines :]
            start = own_sums[index, output]
            _run_sums(
                lines,
                start,
                out[output],
                LANES * index,
                forest.base[output],
                forest.per_one,
                pinned,
            )
    return True


@part
def _start(
    queues: Queues,
    item: word,
    rows: word,
    node: int,
    feature: int,
    start: int,
    end: int,
    sums_line: word,
    own_line: int,
) -> None:
    """Put an item, with a box of its own, in the first level."""
    queues.items[0, item, MASK] = rows
    queues.items[0, item, TAG] = (item << BOX_SHIFT) | (word(feature) << FEATURE_SHIFT) | word(node)
    boxes = queues.boxes
    boxes[item, START], boxes[item, END], boxes[item, PIN_START] = start, end, 0
    boxes[item, SUMS_LINE], boxes[item, OWN_LINE] = sums_line, own_line


@part
def _start_detours(
    forest: Forest,
    cuts: Cuts,
    cells: np.ndarray,
    missing: np.ndarray,
    queues: Queues,
    first: int,
    last: int,
    rows: word,
    own: np.ndarray,
    own_sums: np.ndarray,
    curve_lines: word,
    output_lines: word,
) -> word:
    """Follow the rows' own paths, and at each split start a detour down the other side.

    On a detour the split's feature is free, and a leaf counts for its difference from the row's
    own leaf. The cost so depends on the trees' depth, not on the number of features.
    """
    path, nodes, width = queues.items[1], forest.nodes, forest.value.shape[1]
    head, tail, n_detours = word(0), word(last - first), word(0)
    for tree in range(last - first):
        path[tree, MASK] = rows
        path[tree, TAG] = (word(tree) << BOX_SHIFT) | word(forest.roots[first + tree])
    while head < tail:
        if max(tail, n_detours) + word(2) >= word(len(path)):
            return word(len(path))
        mask, tag = path[head, MASK], path[head, TAG]
        node, tree = tag & NODE_BITS, tag >> BOX_SHIFT
        column, first_output = nodes[node, COLUMN], forest.first_output[word(first) + tree]
        feature, own_line = cuts.feature[column], (ONE + tree) * word(width)
        head += ONE
        if feature == LEAF:
            while mask:
                lane = first_lane(mask)
                for output in range(width):
                    own[own_line + word(output), lane] = forest.value[node, output]
                    own_sums[first_output + output, lane] += forest.value[node, output]
                mask &= mask - ONE
            continue
        left = goes_left(forest, node, cells, missing, column)
        for side, went in ((0, mask & left), (1, mask & ~left)):
            path[tail, MASK] = went
            path[tail, TAG] = (tag & ~NODE_BITS) | word(nodes[node, LEFT + side])
            tail += word(went != 0)
        if feature != FIXED:
            split = word(forest.split[node] + cuts.shift[column])
            line = word(first_output) * output_lines + word(feature) * curve_lines
            for side, others in ((0, mask & ~left), (1, mask & left)):
                start, end = cuts.reach[split, side], cuts.reach[split, side + 1]
                child = nodes[node, LEFT + side]
                _start(queues, n_detours, others, child, feature, start, end, line, own_line)
                n_detours += word((others != 0) & (start < end))
    return n_detours


@part
def _run_sums(
    sums: np.ndarray,
    start: np.ndarray,
    out: np.ndarray,
    first_row: int,
    base: float,
    per_one: float,
    pinned: bool,
) -> None:
    """Turn one output's differences into curves, and clear them for the next sweep."""
    n_curves, n_points, n_rows = out.shape
    n_lanes, lines = min(LANES, n_rows - first_row), word(n_points + 1)
    for curve in range(n_curves):
        first = word(curve) * lines
        running = sums[first + lines - ONE]  # no curve needs the line past its end
        for lane in range(LANES):
            running[lane] = start[lane]
        for point in range(n_points):
            here = sums[first + word(point)]
            if pinned:
                next_pin = sums[first + lines + word(point)]
                for lane in range(LANES):
                    next_pin[lane] += here[lane]
            for lane in range(LANES):
                running[lane] += here[lane]
                here[lane] = 0
            target = out[curve, point, first_row:]
            for lane in range(n_lanes):
                target[lane] = base + running[lane] / per_one
        for lane in range(LANES):
            running[lane] = 0
    for lane in range(LANES):
        start[lane] = 0
    if pinned:
        for line in range(word(n_curves) * lines, word(n_curves + 1) * lines):
            for lane in range(LANES):
                sums[line, lane] = 0
