"""Add each leaf where its boxes start and take it off where they end; running sums do the rest."""

from typing import NamedTuple

from numpy import uint64 as word

from sens_widgets.sweep.kernels.layout import RING
from sens_widgets.sweep.kernels.masks import (
    MASK_WORDS,
    ONE,
    Pointer,
    ahead,
    filled_words,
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

_AT_ONCE = word(64) // MASK_WORDS  # leaves whose filled words one number can list


class Slots(NamedTuple):
    """What has reached each node of the walk."""

    rows: Pointer  # masks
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
    for group in range(first, last, _AT_ONCE):
        filled = word(0)
        for place in range(_AT_ONCE):
            found = filled_words(slots.rows, (group + place) % word(RING))
            filled |= found << (place * MASK_WORDS)
        filled &= ~word(0) >> (MASK_WORDS * (_AT_ONCE - min(last - group, _AT_ONCE)))
        while filled:
            bit = first_bit(filled)
            filled &= filled - ONE
            leaf, index = group + bit // MASK_WORDS, bit % MASK_WORDS
            slot, first_row = leaf % word(RING), word(64) * index
            rows, box = slots.rows[slot * MASK_WORDS + index], word(slots.boxes[slot])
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
    while box != NOWHERE:
        fields, rows = ahead(tally.boxes, box * BOX_FIELDS), mask
        start = ahead(cells, word(fields[START]) * tally.point_stride)
        end = ahead(cells, word(fields[STOP]) * tally.point_stride)
        first = word(fields[PIN_START]) * tally.pin_stride
        last = word(fields[PIN_STOP]) * tally.pin_stride
        while rows:
            row = first_bit(rows)
            change = value - own[row]
            start[first + row] += change
            end[first + row] -= change
            if tally.pin_stride:
                start[last + row] -= change
                end[last + row] += change
            rows &= rows - ONE
        box = word(fields[NEXT])
