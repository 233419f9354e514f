"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 and 31 Jan 2024."""

import re
from collections.abc import Iterable

import pandas as pd

_TIME = r"(?:[ T,]+\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[-+]\d\d:?(?:\d\d)?))?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLEAR = re.compile(
    rf"(?:[12]\d{{3}}([-/.])\d\d?\1\d\d?|(?:19|20)\d\d-(?:0\d|1[012])"
    rf"|\d\d?[- ]{_MONTH}[- ,]+(?:\d\d){{1,2}}|{_MONTH}[- ](?:\d\d?,? )?\d{{4}}){_TIME}"
)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d)({_TIME})")


def is_date(text: str) -> bool:
    return bool(_CLEAR.fullmatch(text) or _YEAR_LAST.fullmatch(text))


def orders_shown(texts: Iterable[str]) -> set[str]:
    """Which of "dmy" and "mdy" these dates give away."""
    orders = set()
    for parts in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        if int(parts[3]) > 12:
            orders.add("mdy")
        elif int(parts[1]) > 12 or parts[2] == ".":  # only day-first countries write points
            orders.add("dmy")
    return orders


def needs_order(texts: Iterable[str]) -> str | None:
    """A date that reads differently with the day or the month first."""
    matches = filter(None, map(_YEAR_LAST.fullmatch, texts))
    return next((parts[0] for parts in matches if int(parts[1]) != int(parts[3])), None)


def read_dates(texts: Iterable[str], order: str) -> pd.DatetimeIndex:
    """NaT for what is no date. Times with an offset become UTC."""
    spelled = [_year_first(text, order) if is_date(text) else None for text in texts]
    times = pd.to_datetime(spelled, format="mixed", utc=True, errors="coerce")
    return times.tz_localize(None).as_unit("us")


def _year_first(text: str, order: str) -> str:
    if not (parts := _YEAR_LAST.fullmatch(text)):
        return text
    first, _, second, year, time = parts.groups()
    day, month = (first, second) if order == "dmy" else (second, first)
    century = "" if len(year) == 4 else "20" if year < "69" else "19"  # as strptime does
    return f"{century}{year}-{month:0>2}-{day:0>2}{time}"
