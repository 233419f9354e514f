"""Which pairs deserve a full influence diagram: rounds that grow finer as they keep fewer."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from sens_widgets.methods.influence import influence_from, influence_jobs
from sens_widgets.methods.pair_hints import promising_pairs
from sens_widgets.methods.result import Origin
from sens_widgets.methods.study import Study
from sens_widgets.models.outputs import Measure
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import make_grid, make_pins

Ordered = tuple[Column, Column]  # the target feature, then the influence feature


class Effort(NamedTuple):
    rows: int | None
    rho: int
    pins: int


FULL = Effort(None, 100, 20)  # the defaults of `Analysis.influence`
# Each round's effort, and how many pairs it keeps for each one that was asked for.
_ROUNDS = ((Effort(64, 20, 5), 9), (Effort(64, 100, 8), 3))
_LEAST_ASKED = 4  # a search for the one best pair needs a margin too
_SCREENED_PAIRS = 500
_OTHER_MEASURE_HANDICAP = 4
_SAMPLED_ONE_IN, _LEAST_SAMPLED, _MOST_SAMPLED = 8, 256, 4096
_ERRORS = 3  # standard errors, where the rows' changes vary by as much as their mean


def candidates(
    study: Study, targets: Sequence[Column], top: int, key: int, measure: Measure
) -> list[Ordered]:
    """Up to about 3 x `top` pairs. `key` is 0 to look for strength and 1 for interaction."""
    asked = max(top, _LEAST_ASKED)
    chosen = promising_pairs(study, targets, max(_SCREENED_PAIRS, 30 * asked), measure)
    for effort, factor in _ROUNDS:
        if len(chosen) > 1.3 * factor * asked:  # or the round would cost more than it saves
            ranks = _ranks(measured_pairs(study, chosen, effort, measure)) + 1.0
            # A coarse grid can hide a pair from one measure, so the other has a say.
            merit = np.minimum(ranks[:, key], _OTHER_MEASURE_HANDICAP * ranks[:, 1 - key] + 0.5)
            chosen = [chosen[place] for place in np.argsort(merit)[: factor * asked]]
    return _contenders(study, chosen, top, key, measure)


def _contenders(
    study: Study, chosen: list[Ordered], top: int, key: int, measure: Measure
) -> list[Ordered]:
    """On a tall table, only those that a large sample puts in the top, or within its error."""
    n_rows = int(np.clip(study.sweeper.n_rows // _SAMPLED_ONE_IN, _LEAST_SAMPLED, _MOST_SAMPLED))
    if study.sweeper.n_rows < 4 * n_rows or len(chosen) <= top:
        return chosen
    scores = measured_pairs(study, chosen, FULL._replace(rows=n_rows), measure)[:, key]
    order = np.argsort(-scores, kind="stable")
    close = np.count_nonzero(scores > scores[order[top - 1]] * (1 - _ERRORS / np.sqrt(n_rows)))
    return [chosen[place] for place in order[: max(top, close)]]


def measured_pairs(
    study: Study, chosen: Sequence[Ordered], effort: Effort, measure: Measure
) -> np.ndarray:
    """Each pair's strength and interaction: (pairs, 2)."""
    if not chosen:
        return np.empty((0, 2))
    sweeper = study.sweeper
    if effort.rows is not None:
        sweeper = study.sample(effort.rows, study.name).sweeper
    grid = cache(partial(make_grid, sweeper.table, rho=effort.rho))
    pins = cache(partial(make_pins, sweeper.table, n=effort.pins))
    jobs = [influence_jobs(sweeper, grid(target), pins(by), measure) for target, by in chosen]
    means = iter(sweeper.means([job for own in jobs for job in own]))
    scores = np.empty((len(chosen), 2))
    for place, ((target, by), own) in enumerate(zip(chosen, jobs, strict=True)):
        lines = list(islice(means, len(own)))
        found = influence_from(lines, grid(target), pins(by), measure, Origin("", (), ()))
        scores[place] = found.strength, found.interaction
    return scores


def _ranks(scores: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-scores, axis=0, kind="stable"), axis=0)
