"""Text cells as the levels of a category: the file's own, or those that a model was fitted on."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sens_widgets.app.files.cells import TEXT_GAPS, tidy
from sens_widgets.table.checks import listing


def own_levels(name: str, counts: pd.Series, notes: list[str]) -> list[Any]:
    """The level for each distinct text of `counts`, which has the most frequent first."""
    gaps = TEXT_GAPS - {"na"} if _are_codes(counts.index) else TEXT_GAPS
    usual: dict[str, str] = {}
    levels = [
        np.nan if text.casefold() in gaps else usual.setdefault(_spelling_key(text), text)
        for text in counts.index
    ]
    pairs = zip(counts.index, levels, strict=True)
    if changed := [f"{t!r} as {to!r}" for t, to in pairs if isinstance(to, str) and t != to]:
        more = f", and {len(changed) - 1} more like it" if changed[1:] else ""
        notes.append(f"In {name!r}, read {changed[0]}{more}.")
    if {level.casefold() for level in usual.values()} == {"true", "false"}:
        return [level.casefold() == "true" if isinstance(level, str) else None for level in levels]
    return levels


def _are_codes(texts: Sequence[str]) -> bool:
    """Whether "NA" stands among the likes of "EU" and "APAC", and so names a place."""
    others = [text for text in texts if text.casefold() not in TEXT_GAPS]
    return all(t.isupper() and len(t) <= 5 for t in others) and any(len(t) == 2 for t in others)


def _spelling_key(text: str) -> str:
    """The same for "North", "NORTH" and "north."; case may carry meaning in "aa" and "AaBb"."""
    word = unicodedata.normalize("NFKC", text).removesuffix(".")
    long_enough = len(word) > 2 or word.casefold() == "no"
    plain = word in (word.lower(), word.upper(), word.title(), word.capitalize())
    return word.casefold() if long_enough and plain else text


def fitted_levels(
    name: str, texts: Sequence[str], known: Sequence[Any], notes: list[str]
) -> list[Any]:
    """Each text as the model spells it. To a model, "?" may be a level, and " Male" not "Male"."""
    exact = {tidy(str(level)): level for level in known if not pd.isna(level)}
    spelled = {text.casefold(): level for text, level in exact.items()} | exact
    # pandas reads "None" as missing, so a model that does not know it was fitted on that.
    spelled = dict.fromkeys([*TEXT_GAPS, "none"], np.nan) | spelled
    strangers = [text for text in texts if text not in spelled and text.casefold() not in spelled]
    levels = [spelled.get(text, spelled.get(text.casefold(), text)) for text in texts]
    if strangers and len(strangers) == pd.notna(np.array(levels, dtype=object)).sum():
        raise ValueError(
            f"column {name!r} has {listing(strangers, most=4)}, "
            f"but the model was fitted on {listing(exact, most=4)}."
        )
    if strangers:
        notes.append(f"The model never saw {listing(strangers, most=4)} in {name!r}.")
    return levels
