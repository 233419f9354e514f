"""Add each leaf where its boxes start and take it off where they end; running sums do the rest."""

from typing import NamedTuple

from numpy import uint64 as word

from sens_widgets.sweep.kernels.layout import RING
from sens_widgets.sweep.kernels.masks import (
    ONE,
    Pointer,
    ahead,
    filled_in_64,
    first_bit,
    part,
)
from sens_widgets.sweep.kernels.reach import (
    BOX_FIELDS,
    NEXT,
    NOWHERE,
    PIN_START,
    PIN_STOP,
    START,
    STOP,
)


class Slots(NamedTuple):
    """What has reached each node of the walk."""

    rows: Pointer  # masks
    words: Pointer  # the same, word by word
    n_words: word  # in a mask
    boxes: Pointer  # the first of a list


class Tally(NamedTuple):
    """Where one tree's leaves go. The strides are in cells."""

    value: Pointer
    width: word
    boxes: Pointer
    cells: Pointer
    point_stride: word
    pin_stride: word  # 0 without pins
    output_stride: word
    own: Pointer  # each row's own leaf, from which the others count
    own_stride: word


@part
def add_leaves(slots: Slots, first: word, last: word, tally: Tally) -> None:
    n_words = slots.n_words
    while first < last:
        group, first_slot = first, first % word(RING)
        count = min(last - first, word(RING) - first_slot, word(64) // n_words)
        filled = filled_in_64(slots.rows, first_slot) & ~word(0) >> (word(64) - n_words * count)
        first += count
        while filled:
            bit = first_bit(filled)
            filled &= filled - ONE
            leaf, first_row = group + bit // n_words, word(64) * (bit % n_words)
            rows = slots.words[first_slot * n_words + bit]
            box = word(slots.boxes[first_slot + bit // n_words])
            cells, own = ahead(tally.cells, first_row), ahead(tally.own, first_row)
            if tally.width == ONE:  # the usual case, which is quicker without a loop
                _add_boxes(tally, box, rows, tally.value[leaf], cells, own)
                continue
            for output in range(tally.width):
                _add_boxes(tally, box, rows, tally.value[leaf * tally.width + output], cells, own)
                cells, own = ahead(cells, tally.output_stride), ahead(own, tally.own_stride)


@part
def _add_boxes(
    tally: Tally, box: word, mask: word, value: float, cells: Pointer, own: Pointer
) -> None:
    # Rows only reach a leaf that has a box, and `mask` holds one. So both loops test last.
    while True:
        fields, rows = ahead(tally.boxes, box * BOX_FIELDS), mask
        start = ahead(cells, word(fields[START]) * tally.point_stride)
        end = ahead(cells, word(fields[STOP]) * tally.point_stride)
        first = word(fields[PIN_START]) * tally.pin_stride
        last = word(fields[PIN_STOP]) * tally.pin_stride
        box = word(fields[NEXT])
        while True:
            row = first_bit(rows)
            change = value - own[row]
            start[first + row] += change
            end[first + row] -= change
            if tally.pin_stride:
                start[last + row] -= change
                end[last + row] += change
            rows &= rows - ONE
            if not rows:
                break
        if box == NOWHERE:
            return
