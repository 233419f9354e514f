"""Numbers as people write them: 1,234.5 and 1.234,5, (12), $12 and 12 kg."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WRITTEN = re.compile(
    r"(?P<open>\()?(?P<sign>[-+])?(?P<before>[A-Z]{0,2}[$€£¥₹] ?|(?:USD|EUR|GBP|CHF) ?)?"
    r"(?P<inner>[-+])?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<minus>-)?"
    r"(?P<after> ?[%$€£¥₹]| ?°?[^\W\d_]{1,10}(?:/[^\W\d_]+)?[23]?)?(?(open)\))"
)
_SPELLINGS = {
    mark: re.compile(
        rf"([1-9]\d{{0,2}}([{group}' ]\d{{2,3}})*[{group}' ]\d{{3}}|\d*)([{mark}]\d*)?([eE].*)?"
    )
    for mark, group in (".,", ",.")
}
_SIGNS = str.maketrans({"−": "-", "–": "-", "\u2019": "'"})
_TO_PLAIN = {
    ".": str.maketrans("", "", ",' "),
    ",": str.maketrans(",", ".", ".' "),
}


@dataclass(frozen=True)
class Numbers:
    """The distinct texts of a column, read as far as they are numbers."""

    digits: dict[str, str]  # text -> its signed digits, with its own marks
    units: dict[str, str]  # text -> its unit or currency, if it has one

    @cached_property
    def misfits(self) -> dict[str, str | None]:
        """For each decimal mark, a text that cannot be read with it."""
        return {
            mark: next((t for t, d in self.digits.items() if not fits(d.lstrip("+-"))), None)
            for mark, fits in ((mark, spelling.fullmatch) for mark, spelling in _SPELLINGS.items())
        }

    @property
    def mark(self) -> str | None:
        """The decimal mark, if only one fits."""
        fitting = [mark for mark, misfit in self.misfits.items() if misfit is None]
        return fitting[0] if len(fitting) == 1 else None

    @property
    def doubtful(self) -> str | None:
        """A text such as 1,234, where the column does not show which mark is the decimal one."""
        if any(self.misfits.values()):
            return None
        return next((t for t, digits in self.digits.items() if {*".,"} & {*digits}), None)

    def values(self, texts: Iterable[str], mark: str) -> np.ndarray:
        table = _TO_PLAIN[mark]
        return np.array([float(self.digits.get(text, "nan").translate(table)) for text in texts])


def read_numbers(texts: Iterable[str]) -> Numbers:
    digits, units = {}, {}
    for text in texts:
        if _PLAIN.fullmatch(text):
            digits[text] = text
        elif parts := _parts(text):
            negative = parts["open"] or "-" in (parts["sign"], parts["inner"], parts["minus"])
            digits[text] = ("-" if negative else "") + parts["digits"]
            if unit := f"{parts['before'] or ''}{parts['after'] or ''}".strip():
                units[text] = unit
    return Numbers(digits, units)


def _parts(text: str) -> re.Match[str] | None:
    parts = _WRITTEN.fullmatch(unicodedata.normalize("NFKC", text).translate(_SIGNS))
    spelled = parts and any(spelling.fullmatch(parts["digits"]) for spelling in _SPELLINGS.values())
    return parts if spelled else None
