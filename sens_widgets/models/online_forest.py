"""river's adaptive random forest, asked about several rows at once.

Its own predict spends more on the vote than on the trees, since it works out their weights anew for
each row. Here they are found once. The arithmetic is river's, in its order, so every bit agrees.
"""

import copy
from collections.abc import Hashable
from typing import Any

from sens_widgets.models.online_river import Row

Totals = dict[Hashable, list[float]]  # each class's weighted votes in each row
_LEAST_ROWS = 4  # with fewer, finding the weights costs more than it saves
_CHECK_EVERY = 64  # calls; each of the first so many is checked too


class ForestVote:
    """Once it has differed from the forest, as a later river may make it, the forest answers."""

    def __init__(self, forest: Any) -> None:
        self._forest, self._calls, self.agrees = forest, 0, True
        self._stand_ins = [_StandIn(place) for place in range(forest.n_models)]

    def answers(self, rows: list[Row], hard: bool) -> list[Any]:
        """What `predict_one` gives for each row if `hard`, and else `predict_proba_one`."""
        forest = self._forest
        suits = len(rows) >= _LEAST_ROWS and len(forest.models) == len(self._stand_ins)
        if self.agrees and suits and (totals := self._totals(rows)):
            self._calls += 1
            if self._calls < _CHECK_EVERY or not self._calls % _CHECK_EVERY:
                self.agrees = _chances(totals)[-1] == forest.predict_proba_one(rows[-1])
            if self.agrees:
                return _likeliest(totals) if hard else _chances(totals)
        predict = forest.predict_one if hard else forest.predict_proba_one
        return [predict(row) for row in rows]

    def _totals(self, rows: list[Row]) -> Totals:
        totals: Totals = {}
        try:
            weights = self._weights(rows[0])
        except (AttributeError, TypeError):  # this river asks more of a tree than a stand-in has
            self.agrees = False
            return totals
        for place, tree in enumerate(self._forest.models):
            predict, weight = tree.predict_proba_one, weights.get(place, 0.0)
            votes = [predict(row) for row in rows]
            for label in votes[0]:  # a tree names every class that it knows
                if label not in totals:
                    totals[label] = [0.0] * len(rows)
                sums = totals[label]
                for row, vote in enumerate(votes):
                    sums[row] += weight * vote[label]
        return totals

    def _weights(self, row: Row) -> dict[int, float]:
        """They are private, but a copy of the forest shows them in its vote among stand-ins."""
        twin = copy.copy(self._forest)
        twin.data = self._stand_ins
        return twin.predict_proba_one(row)


class _StandIn:
    """It votes for its own place, and as much against, so that the forest cannot rescale."""

    def __init__(self, place: int) -> None:
        self._vote = {place: 1.0, ~place: -1.0}

    def predict_proba_one(self, row: Row) -> dict[int, float]:
        return self._vote


def _shares(totals: Totals) -> list[list[float]]:
    shares = []
    for votes in zip(*totals.values(), strict=True):
        whole = sum(votes)
        shares.append([vote / whole for vote in votes] if whole > 0 else list(votes))
    return shares


def _chances(totals: Totals) -> list[dict[Hashable, float]]:
    return [dict(zip(totals, shares, strict=True)) for shares in _shares(totals)]


def _likeliest(totals: Totals) -> list[Hashable]:
    labels = list(totals)
    return [labels[shares.index(max(shares))] for shares in _shares(totals)]
