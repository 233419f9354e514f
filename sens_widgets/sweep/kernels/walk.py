"""Walk a group of trees with one word of rows, a level at a time.

An *item* is a mask of rows at a node, with a *box* of grid positions that reach the node. Each
level's items are sorted by what their node is, and each sort is handled by a loop without branches:
an empty item is written like any other, and then overwritten.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as word

from sens_widgets.sweep.kernels.cuts import LEAF, Cuts
from sens_widgets.sweep.kernels.lanes import ONE, add_to_lanes, first_lane, lane_count, part
from sens_widgets.sweep.kernels.layout import COLUMN, LEFT, Forest
from sens_widgets.sweep.kernels.splits import goes_left

# An item is a mask and a tag; the tag holds its node, the feature that is free, and its box.
MASK, TAG = range(2)
NODE_BITS, FEATURE_SHIFT, BOX_SHIFT = word(2**32 - 1), word(32), word(40)
# A box holds a range on each axis, and the first lines of `sums` and `own` that its leaves use.
START, END, PIN_START, PIN_END, SUMS_LINE, OWN_LINE, BOX_FIELDS = 0, 1, 2, 3, 4, 5, 8
MAX_BOXES = 2**24
_DENSE = 5  # from this many rows on, one vector addition beats a loop over them


class Queues(NamedTuple):
    items: np.ndarray  # (2, capacity, 2) uint64: this level and the next
    sorts: np.ndarray  # (3, capacity) uint32
    boxes: np.ndarray  # (capacity, BOX_FIELDS) uint32


@part
def walk(
    forest: Forest,
    cuts: Cuts,
    cells: np.ndarray,
    missing: np.ndarray,
    queues: Queues,
    n_items: word,
    n_boxes: word,
    own: np.ndarray,
    sums: np.ndarray,
    pin_lines: word,
    output_lines: word,
) -> bool:
    """Take the items in `queues.items[0]` down to the leaves. False if the queues are too short."""
    items, sorts, boxes, nodes = queues.items, queues.sorts, queues.boxes, forest.nodes
    now = word(0)
    while n_items:
        n_fixed = n_swept = n_leaves = word(0)
        for item in range(n_items):
            tag = items[now, item, TAG]
            feature = cuts.feature[nodes[tag & NODE_BITS, COLUMN]]
            is_leaf, is_swept = feature == LEAF, feature == np.uint8(tag >> FEATURE_SHIFT)
            sorts[0, n_fixed] = sorts[1, n_swept] = sorts[2, n_leaves] = item
            n_fixed += ONE - word(is_leaf | is_swept)
            n_swept += word(is_swept)
            n_leaves += word(is_leaf)
        new_boxes = n_swept * word(cuts.most + 1)
        if max(n_fixed + n_fixed, n_boxes) + new_boxes >= word(len(boxes)):
            return False

        then, n_items = ONE - now, word(0)
        for place in range(n_fixed):
            mask, tag = items[now, sorts[0, place], MASK], items[now, sorts[0, place], TAG]
            node, rest = tag & NODE_BITS, tag & ~NODE_BITS
            left = goes_left(forest, node, cells, missing, nodes[node, COLUMN])
            for side, rows in ((0, mask & left), (1, mask & ~left)):
                items[then, n_items, MASK] = rows
                items[then, n_items, TAG] = rest | word(nodes[node, LEFT + side])
                n_items += word(rows != 0)

        for place in range(n_swept):
            mask, tag = items[now, sorts[1, place], MASK], items[now, sorts[1, place], TAG]
            node, box = tag & NODE_BITS, tag >> BOX_SHIFT
            feature_bits = tag & (word(255) << FEATURE_SHIFT)
            column = nodes[node, COLUMN]
            axis, split = (
                word(PIN_START) * cuts.pinned[column],
                word(forest.split[node] + cuts.shift[column]),
            )
            start, last = boxes[box, axis], boxes[box, axis + ONE]
            side, stop = word(cuts.first_side[split]), word(cuts.bounds[split + ONE])
            for cut in range(word(cuts.bounds[split]), stop + ONE):
                end = min(cuts.positions[cut], last) if cut < stop else last
                for field in range(BOX_FIELDS):
                    boxes[n_boxes, field] = boxes[box, field]
                boxes[n_boxes, axis], boxes[n_boxes, axis + ONE] = start, end
                child = word(nodes[node, word(LEFT) + side])
                items[then, n_items, MASK] = mask
                items[then, n_items, TAG] = (n_boxes << BOX_SHIFT) | feature_bits | child
                n_items += word(start < end)
                n_boxes += word(start < end)
                start, side = max(start, end), ONE - side

        for place in range(n_leaves):
            mask, tag = items[now, sorts[2, place], MASK], items[now, sorts[2, place], TAG]
            _add_leaf(forest.value, mask, tag, boxes, own, sums, pin_lines, output_lines)
        now = then
    return True


@part
def _add_leaf(
    value: np.ndarray,
    mask: word,
    tag: word,
    boxes: np.ndarray,
    own: np.ndarray,
    sums: np.ndarray,
    pin_lines: word,
    output_lines: word,
) -> None:
    """Add the leaf where its box starts and take it off where it ends; running sums do the rest."""
    node, box = tag & NODE_BITS, tag >> BOX_SHIFT
    start, end = word(boxes[box, START]), word(boxes[box, END])
    first = word(boxes[box, SUMS_LINE]) + word(boxes[box, PIN_START]) * pin_lines
    second = word(boxes[box, SUMS_LINE]) + word(boxes[box, PIN_END]) * pin_lines
    own_line = word(boxes[box, OWN_LINE])
    for output in range(value.shape[1]):
        amount = value[node, output]
        if lane_count(mask) >= _DENSE:
            add_to_lanes(sums, first + start, first + end, mask, amount, own, own_line)
            if pin_lines:
                add_to_lanes(sums, second + end, second + start, mask, amount, own, own_line)
        else:
            rows = mask
            while rows:
                lane = first_lane(rows)
                change = amount - own[own_line, lane]
                sums[first + start, lane] += change
                sums[first + end, lane] -= change
                if pin_lines:
                    sums[second + start, lane] -= change
                    sums[second + end, lane] += change
                rows &= rows - ONE
        first, second, own_line = first + output_lines, second + output_lines, own_line + ONE
