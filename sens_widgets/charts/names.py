"""Long names, cut to fit an axis, a title or a cell."""

import re
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix


def shortened(text: str, most: int) -> str:
    """Text cut in the middle, since long names often differ only at their ends."""
    text = " ".join(text.splitlines())
    if len(text) <= most:
        return text
    tail = (most - 1) // 3
    return f"{text[: most - 1 - tail]}…{text[-tail:]}"


def abbreviated(names: Sequence[str], most: int) -> list[str]:
    """Each name shortened, keeping the part that tells it from those that it would equal."""
    short = {name: shortened(name, most) for name in names}
    alike = defaultdict(list)
    for name, text in short.items():
        alike[text].append(name)
    for group in alike.values():
        shared = commonprefix(group)  # noqa: RUF071 (names, so letter by letter)
        if len(group) > 1 and len(shared) > (head := most // 4):
            start = len(re.sub(r"[^\W_]{0,4}$", "", shared, count=1))  # of a word or a number
            for name in group:
                rest, room = name[start:], most - head - 1
                short[name] = (
                    f"{name[:head]}…{rest if len(rest) <= room else rest[: room - 1] + '…'}"
                )
    return [short[name] for name in names]
