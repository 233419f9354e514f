"""Which pairs deserve a full influence diagram: rounds that grow finer as they keep fewer."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from sens_widgets.methods.influence import influence_from, influence_jobs
from sens_widgets.methods.result import Origin
from sens_widgets.methods.study import Study
from sens_widgets.models.outputs import Measure
from sens_widgets.sweep.engine import Curves, Request
from sens_widgets.sweep.sweeper import Job
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import make_grid, make_pins

Ordered = tuple[Column, Column]  # the target feature, then the influence feature


class Effort(NamedTuple):
    rows: int | None
    rho: int
    pins: int


FULL = Effort(None, 100, 20)  # the defaults of `Analysis.influence`
# Each round's effort, and how many pairs it keeps for each one that was asked for.
_ROUNDS = ((Effort(64, 10, 5), 10), (Effort(128, 40, 10), 3))
_LEAST_ASKED = 4  # a search for the one best pair needs a margin too
_SCREENED_PAIRS = 1000
_SINGLE_ROWS, _SINGLE_RHO = 512, 10
_OTHER_MEASURE_HANDICAP = 4


def candidates(
    study: Study, targets: Sequence[Column], top: int, key: int, measure: Measure
) -> list[Ordered]:
    """About 3 x `top` pairs. `key` is 0 to look for strength and 1 for interaction."""
    asked = max(top, _LEAST_ASKED)
    chosen = _promising(study, targets, max(_SCREENED_PAIRS, 30 * asked), measure)
    for effort, factor in _ROUNDS:
        if len(chosen) > factor * asked:
            ranks = _ranks(measured_pairs(study, chosen, effort, measure)) + 1.0
            # A coarse grid can hide a pair from one measure, so the other has a say.
            merit = np.minimum(ranks[:, key], _OTHER_MEASURE_HANDICAP * ranks[:, 1 - key] + 0.5)
            chosen = [chosen[place] for place in np.argsort(merit)[: factor * asked]]
    return chosen


def measured_pairs(
    study: Study, chosen: Sequence[Ordered], effort: Effort, measure: Measure
) -> np.ndarray:
    """Each pair's strength and interaction: (pairs, 2)."""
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


def _promising(
    study: Study, targets: Sequence[Column], most: int, measure: Measure
) -> list[Ordered]:
    """Every pair or, if they are too many, those whose features act most unevenly on the rows.

    By the product of the two ranks, so that the most uneven features meet nearly all the others.
    """
    columns = list(study.sweeper.table.columns.values())
    if len(targets) * (len(columns) - 1) <= most:
        return [(target, by) for target in targets for by in columns if by is not target]
    order = np.argsort(-_unevenness(study, columns, measure), kind="stable")
    ranked, wanted = [columns[place] for place in order], set(targets)
    firsts = np.flatnonzero([column in wanted for column in ranked])[:most]
    seconds = np.arange(min(len(ranked), most + 1))
    products = np.outer(firsts + 1.0, seconds + 1.0)
    products[firsts[:, None] == seconds] = np.inf
    best = np.argsort(products, axis=None, kind="stable")[:most]
    return [(ranked[firsts[at // len(seconds)]], ranked[at % len(seconds)]) for at in best]


def _unevenness(study: Study, columns: Sequence[Column], measure: Measure) -> np.ndarray:
    """How much each feature's steps differ between rows: 0 if it interacts with nothing."""
    sweeper = study.sample(_SINGLE_ROWS, study.name).sweeper
    grids = [make_grid(sweeper.table, column, _SINGLE_RHO) for column in columns]
    groups = sweeper.engine.together(grids)
    jobs = [Job((Request(group),), partial(_step_moments, measure)) for group in groups]
    found = {}
    for group, (steps, squares) in zip(groups, sweeper.means(jobs), strict=True):
        spreads = np.sqrt(np.maximum(squares - steps**2, 0)).sum(axis=(0, 2))
        found.update(zip((grid.column for grid in group), spreads, strict=True))
    return np.array([found[column] for column in columns])


def _step_moments(measure: Measure, curves: Curves) -> np.ndarray:
    steps = np.diff(curves.values[measure.outputs], axis=2)
    return np.array([steps.sum(axis=3), (steps**2).sum(axis=3)])


def _ranks(scores: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-scores, axis=0, kind="stable"), axis=0)
