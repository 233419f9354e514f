"""Pass masks of rows down the subtrees below the swept splits, and add up the leaves they reach.

At a fixed split the rows divide and the grid points stay together; at a swept one it is the other
way round. Masks that have run empty are passed on like any other, which is cheaper than a branch.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as word

from sens_widgets.sweep.kernels.layout import LEFT, NONE, OWN, RIGHT, RING, SLOT_FIELDS, Forest
from sens_widgets.sweep.kernels.masks import (
    MASK_WORDS,
    ONE,
    Pointer,
    ahead,
    filled_words,
    first_bit,
    intersect,
    kernel,
    part,
    pointer,
    prefetch,
)
from sens_widgets.sweep.kernels.reach import (
    BOX_FIELDS,
    BOXES,
    END,
    LEAD_FIELDS,
    NEXT,
    NOWHERE,
    PAST,
    PIN_END,
    PIN_START,
    START,
    WHOLE,
    Reach,
)
from sens_widgets.sweep.kernels.sides import NO_ROWS, Sides

_STRETCH = word(RING // 2)  # the most splits whose leaves the ring is sure to hold
_WORTH_SKIPPING = word(8)  # splits in a subtree that no row reaches
_AHEAD = word(8)  # splits whose masks are fetched before they are needed
_ZERO = word(0)


class Sums(NamedTuple):
    """Where the leaves go. The strides are in cells."""

    cells: np.ndarray  # flat: (outputs, curves, points, rows)
    first_row: int  # of the block
    n_rows: int
    curve_stride: int
    output_stride: int
    pinned: bool
    whole_trees: bool  # if so, the forks are the roots, and only say where to start
    first_output: np.ndarray  # of each tree
    own: np.ndarray  # (trees or 1, width, rows of the block): what a leaf counts from


class _Target(NamedTuple):
    cells: Pointer
    own: Pointer
    point_stride: word
    pin_stride: word  # 0 without pins
    output_stride: word
    own_stride: word


@kernel
def walk(
    forest: Forest,
    sides: Sides,
    reach: Reach,
    slot_masks: np.ndarray,
    lists: np.ndarray,
    sums: Sums,
) -> None:
    """Add each leaf where its boxes start and take it off where they end.

    The last of `slot_masks` must hold the rows to sweep. `lists` has room for each slot's boxes.
    """
    masks, answers, left = pointer(slot_masks), pointer(sides.masks), pointer(sides.left)
    slots, forks, slot_boxes = pointer(forest.slots), reach.forks, pointer(lists)
    leads, parent, value = pointer(reach.leads), pointer(forest.parent), pointer(forest.value)
    last_split = word(len(sides.left)) - ONE
    all_rows, own_rows = word(len(slot_masks) - 1), word(sums.own.shape[2])
    width = word(forest.value.shape[1])
    for sweep in range(len(reach.starts) - 1):
        index, last = word(reach.starts[sweep]), word(reach.starts[sweep + 1])
        while index < last:
            split, end, tree = word(forks[index].split), word(forks[index].end), forks[index].tree
            past = word(leads[index * LEAD_FIELDS + PAST])
            soon = forks[min(past + word(2), last - ONE)]
            prefetch(slots, word(soon.split) * SLOT_FIELDS)
            prefetch(slots, word(soon.split) * SLOT_FIELDS + word(16))
            prefetch(left, word(soon.split))
            prefetch(parent, word(soon.split))
            prefetch(pointer(forest.first_leaf), word(soon.split))
            prefetch(value, word(soon.first_leaf) * width)
            following = word(forks[min(past, last - ONE)].split)
            for later in range(_AHEAD):
                prefetch(answers, word(left[min(following + later, last_split)]) * MASK_WORDS)
            slot, link = word(slots[split * SLOT_FIELDS + OWN]), word(parent[split])
            intersect(masks, slot, all_rows, answers, NO_ROWS, ONE)
            while link != NONE:
                intersect(masks, slot, slot, answers, word(left[link >> ONE]), link & ONE)
                link = word(parent[link >> ONE])
            if not filled_words(masks, slot):
                index = past
                continue
            first_cell = sums.first_output[tree] * sums.output_stride + sweep * sums.curve_stride
            target = _Target(
                ahead(pointer(sums.cells), word(first_cell - sums.first_row)),
                ahead(pointer(sums.own), word(tree) * width * own_rows * word(len(sums.own) > 1)),
                word(sums.n_rows), word(sums.curve_stride * sums.pinned),
                word(sums.output_stride), own_rows,
            )  # fmt: skip
            slot_boxes[slot], next_fork = WHOLE, split
            if sums.whole_trees:
                index, next_fork = past, end
            while split < end:
                first_leaf, stop = word(forest.first_leaf[split]), min(split + _STRETCH, end)
                resume = stop
                while split < stop:
                    while split < min(next_fork, stop):
                        place = ahead(slots, split * SLOT_FIELDS)
                        slot, lower, upper = word(place[OWN]), word(place[LEFT]), word(place[RIGHT])
                        answer, boxes = word(left[split]), slot_boxes[slot]
                        prefetch(answers, word(left[min(split + _AHEAD, last_split)]) * MASK_WORDS)
                        intersect(masks, lower, slot, answers, answer, _ZERO)
                        intersect(masks, upper, slot, answers, answer, ONE)
                        slot_boxes[lower] = slot_boxes[upper] = boxes
                        split += ONE
                    if split == stop:
                        break
                    lead, place = (
                        ahead(leads, index * LEAD_FIELDS),
                        ahead(slots, split * SLOT_FIELDS),
                    )
                    slot, beyond = word(place[OWN]), word(forks[index].end)
                    if (beyond - split >= _WORTH_SKIPPING) & (filled_words(masks, slot) == 0):
                        index, stop, resume = word(lead[PAST]), split, beyond
                    else:
                        for side in range(word(2)):
                            child, boxes = word(place[LEFT + side]), lead[BOXES + side]
                            intersect(masks, child, slot, answers, NO_ROWS, word(boxes != NOWHERE))
                            slot_boxes[child] = boxes
                        index, split = index + ONE, split + ONE
                    next_fork = word(forks[index].split) if index < past else end
                _add_leaves(
                    masks, slot_boxes, first_leaf, word(forest.first_leaf[stop]),
                    value, width, pointer(reach.boxes), target,
                )  # fmt: skip
                split = resume


@part
def _add_leaves(
    masks: Pointer,
    slot_boxes: Pointer,
    first: word,
    last: word,
    value: Pointer,
    width: word,
    boxes: Pointer,
    target: _Target,
) -> None:
    for group in range(first, last, word(8)):
        filled = word(0)  # a bit for each word of eight leaves' masks
        for place in range(word(8)):
            found = filled_words(masks, (group + place) % word(RING))
            filled |= found << (place * MASK_WORDS)
        filled &= ~word(0) >> (MASK_WORDS * (word(8) - min(last - group, word(8))))
        while filled:
            bit = first_bit(filled)
            filled &= filled - ONE
            leaf, part_of = group + bit // MASK_WORDS, bit % MASK_WORDS
            slot = leaf % word(RING)
            rows, box = masks[slot * MASK_WORDS + part_of], word(slot_boxes[slot])
            cells, own = (
                ahead(target.cells, word(64) * part_of),
                ahead(target.own, word(64) * part_of),
            )
            if width == ONE:
                _add_boxes(boxes, box, rows, value[leaf], cells, own, target)
                continue
            for output in range(width):
                _add_boxes(
                    boxes, box, rows, value[leaf * width + output],
                    ahead(cells, output * target.output_stride),
                    ahead(own, output * target.own_stride), target,
                )  # fmt: skip


@part
def _add_boxes(
    boxes: Pointer,
    box: word,
    mask: word,
    value: float,
    cells: Pointer,
    own: Pointer,
    target: _Target,
) -> None:
    while True:
        fields, rows = ahead(boxes, box * BOX_FIELDS), mask
        start = ahead(cells, word(fields[START]) * target.point_stride)
        end = ahead(cells, word(fields[END]) * target.point_stride)
        if target.pin_stride:
            first = word(fields[PIN_START]) * target.pin_stride
            last = word(fields[PIN_END]) * target.pin_stride
            while rows:
                row = first_bit(rows)
                change = value - own[row]
                start[first + row] += change
                end[first + row] -= change
                start[last + row] -= change
                end[last + row] += change
                rows &= rows - ONE
        else:
            while rows:
                row = first_bit(rows)
                change = value - own[row]
                start[row] += change
                end[row] -= change
                rows &= rows - ONE
        box = word(fields[NEXT])
        if box == NOWHERE:
            return
