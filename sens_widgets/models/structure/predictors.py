"""`Predictor`, a model as trees and linear terms, and the functions that combine several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from sens_widgets.models.structure.rechecks import Recheck
from sens_widgets.models.trees.ensemble import Ensemble
from sens_widgets.models.trees.links import BothClasses, BothScores, Divided, Link, apply, chain


class Predictor(NamedTuple):
    """Predicts `link(the ensemble's raw outputs + coefficients @ a row of the matrix)`."""

    ensemble: Ensemble
    coefficients: np.ndarray  # (raw outputs, columns); the matrix's later columns have none
    link: Link | None
    rechecks: tuple[Recheck, ...] = ()  # inactive until a calibrator gives them edges

    @property
    def n_raw_outputs(self) -> int:
        return len(self.ensemble.base)

    def then(self, *links: Link | None) -> "Predictor":
        return self._replace(link=chain(self.link, *links))

    def on_columns(self, places: np.ndarray) -> "Predictor":
        """The same predictor for a matrix in which its columns stand at `places`."""
        column = np.append(places, -1)[self.ensemble.column].astype(np.int32)
        own = places[: self.coefficients.shape[1]]
        coefficients = np.zeros((self.n_raw_outputs, own.max(initial=-1) + 1))
        np.add.at(coefficients.T, own, self.coefficients.T)  # a bag may draw a column twice
        rechecks = tuple(recheck._replace(columns=places) for recheck in self.rechecks)
        return Predictor(replace(self.ensemble, column=column), coefficients, self.link, rechecks)

    def second_class(self) -> "Predictor":
        """The predictor of only the second output of a two-class predictor."""
        if isinstance(self.link, BothClasses | BothScores):
            return self._replace(link=self.link.link)
        trees = self.ensemble
        if self.link is None and trees.value.shape[1] == 2:  # a forest's leaves hold both classes
            second = replace(trees, value=trees.value[:, 1:], base=trees.base[1:])
            return Predictor(second, self.coefficients[1:], None)
        return self.then(Part(1, 2, None))


@dataclass(frozen=True)
class Part:
    """The link of one member of a model, which owns the raw outputs from `start` to `stop`."""

    start: int
    stop: int
    link: Link | None

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        own = raw[self.start : self.stop]
        return apply(self.link, own)


@dataclass(frozen=True)
class Concatenated:
    """The outputs of every part, one below the other."""

    parts: tuple[Part, ...]

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        return np.concatenate([part(raw) for part in self.parts])


@dataclass(frozen=True)
class Averaged:
    """The weighted mean of the parts' outputs, added in scikit-learn's order so that ties agree."""

    parts: tuple[Part, ...]
    weights: tuple[float, ...]

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        total = self.weights[0] * self.parts[0](raw)
        for part, weight in zip(self.parts[1:], self.weights[1:], strict=True):
            total += part(raw) if weight == 1 else weight * part(raw)
        total /= sum(self.weights)
        return total


@dataclass(frozen=True, eq=False)
class Affine:
    """A linear model of the outputs before it."""

    coefficients: np.ndarray  # (outputs, inputs)
    intercepts: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        # Not a matrix product, which may round equal inputs differently and so invent a step.
        outputs = np.multiply.outer(self.intercepts, np.ones(inputs.shape[1:]))
        for coefficients, values in zip(self.coefficients.T, inputs, strict=True):
            outputs += np.multiply.outer(coefficients, values)
        return outputs


def concatenated(members: Sequence[Predictor]) -> Predictor:
    """A predictor of all the members' outputs."""
    joined, parts = _side_by_side(members)
    return joined._replace(link=Concatenated(parts))


def averaged(members: Sequence[Predictor], weights: Sequence[float], exact_ties: bool) -> Predictor:
    """A predictor of the members' weighted mean: one sum of trees, where it can be.

    One sum rounds differently from the model where a member is a forest or a weight is not whole,
    and rounding decides a tie between classes. With `exact_ties`, such members are kept apart.
    """
    if len(members) == 1:
        return members[0]
    no_forests = all(member.ensemble.divisor == 1 for member in members)
    rounds_alike = no_forests and all(weight % 1 == 0 for weight in weights)
    if (rounds_alike or not exact_ties) and _add_up(members):
        return _weighted_sum(members, weights, float(sum(weights)))
    joined, parts = _side_by_side(members)
    return joined._replace(link=Averaged(parts, tuple(map(float, weights))))


def regressed(members: Sequence[Predictor], model: Affine) -> Predictor:
    """A predictor of a linear model of the members' outputs: one sum of trees, where it can be."""
    if model.coefficients.shape != (1, len(members)) or not _add_up(members):
        return concatenated(members).then(model)
    total = _weighted_sum(members, model.coefficients[0].tolist(), 1.0)
    base = total.ensemble.base + model.intercepts
    return total._replace(ensemble=replace(total.ensemble, base=base))


def _add_up(members: Sequence[Predictor]) -> bool:
    """Whether the members' outputs are their raw outputs, with leaves of one width."""
    widths = {member.ensemble.value.shape[1] for member in members}
    return len(widths) == 1 and all(member.link is None for member in members)


def _weighted_sum(
    members: Sequence[Predictor], weights: Sequence[float], total: float
) -> Predictor:
    """The sum of `weight * member`, divided by `total`."""
    pairs = list(zip(members, weights, strict=True))
    scaled = [
        replace(member.ensemble, value=member.ensemble.value * (weight / member.ensemble.divisor))
        for member, weight in pairs
    ]
    base = np.sum([weight * member.ensemble.base for member, weight in pairs], axis=0) / total
    coefficients = np.tensordot(weights, _equally_wide(members), axes=1) / total
    return Predictor(replace(_all_trees(scaled, base), divisor=total), coefficients, None)


def _side_by_side(members: Sequence[Predictor]) -> tuple[Predictor, tuple[Part, ...]]:
    """One predictor in which each member keeps raw outputs of its own, and the members' links."""
    ensembles, bases, coefficients, parts, start = [], [], [], [], 0
    rechecks: list[Recheck] = []
    for member, own_coefficients in zip(members, _equally_wide(members), strict=True):
        trees, stop = member.ensemble, start + member.n_raw_outputs
        ensembles.append(replace(trees, first_output=trees.first_output + start))
        # An ensemble has one divisor, so each member's moves into its link.
        bases.append(trees.base * trees.divisor)
        coefficients.append(own_coefficients * trees.divisor)
        divided = None if trees.divisor == 1 else Divided(trees.divisor)
        parts.append(Part(start, stop, chain(divided, member.link)))
        rechecks += [each._replace(raw_output=start + each.raw_output) for each in member.rechecks]
        start = stop
    joined = _all_trees(ensembles, np.concatenate(bases))
    # A leaf that was padded with zeros needs raw outputs to add them to.
    spare = max(joined.first_output.max(initial=0) + joined.value.shape[1] - start, 0)
    joined = replace(joined, base=np.pad(joined.base, (0, spare)))
    padded = np.pad(np.concatenate(coefficients), ((0, spare), (0, 0)))
    return Predictor(joined, padded, None, tuple(rechecks)), tuple(parts)


def _equally_wide(members: Sequence[Predictor]) -> list[np.ndarray]:
    return _widened([member.coefficients for member in members])


def _widened(tables: list[np.ndarray], mode: Literal["constant", "edge"] = "constant") -> list:
    """The tables with as many columns as the widest, filled up with zeros or their last column."""
    width = max(table.shape[1] for table in tables)
    return [np.pad(table, ((0, 0), (0, width - table.shape[1])), mode) for table in tables]


def _all_trees(ensembles: Sequence[Ensemble], base: np.ndarray) -> Ensemble:
    """The trees of several ensembles as one. The leaves are taken as they are, with no divisor."""
    first_nodes = np.cumsum([0, *(len(each.column) for each in ensembles)])
    first_sets = np.cumsum([0, *(len(each.category_left) for each in ensembles)])

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(each, field) for each in ensembles])

    def renumbered(field: str, firsts: np.ndarray) -> np.ndarray:
        shifts = np.repeat(firsts[:-1], [len(getattr(each, field)) for each in ensembles])
        numbers = joined(field)
        return np.where(numbers < 0, -1, numbers + shifts).astype(np.int32)

    return Ensemble(
        roots=renumbered("roots", first_nodes),
        first_output=joined("first_output"),
        column=joined("column"),
        threshold=joined("threshold"),
        left=renumbered("left", first_nodes),
        right=renumbered("right", first_nodes),
        missing_left=joined("missing_left"),
        category_set=renumbered("category_set", first_sets),
        category_left=np.concatenate(_widened([each.category_left for each in ensembles], "edge")),
        value=np.concatenate(_widened([each.value for each in ensembles])),
        base=base,
    )
