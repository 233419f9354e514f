"""The search for worst cases in a model that is one sum of trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sens_widgets.core.context import AnalysisContext
from sens_widgets.methods.robustness.boxes import Boxes, Noise, SearchOutcome
from sens_widgets.methods.robustness.trees.open_trees import NODE, Cuts, OpenTrees, Trees
from sens_widgets.methods.robustness.trees.row_search import Effort, Goals, Searched, search_rows
from sens_widgets.models.decisions import greatest
from sens_widgets.models.outputs import Outputs
from sens_widgets.models.trees.ensemble import Encoder, Ensemble, TreeSum
from sens_widgets.models.trees.links import Logistic, softmax
from sens_widgets.sweep.kernels.layout import round_to_exact_unit
from sens_widgets.table.columns import Column

# The problem is NP-hard, so a search stops after some number of visits to nodes for each tree. A
# count, unlike a time limit, gives the same answer on every machine.
QUICK_VISITS, FEWEST_VISITS, MOST_VISITS = 2_000, 10_000, 200_000
_HOPEFUL_NODES = 20  # open in each tree; with more, a search gets less than the most visits
_FEWEST_TREES = 100  # a smaller model gets as many visits as one of this size
_VOTE_PARTS = 256
_BLOCK_VISITS = 5e7  # a fraction of a second, if every search of a block is stopped


@dataclass(frozen=True, eq=False)
class TreeSearch:
    """Branch and bound on the trees, cut down to each row's box. It reads no cut-off's value."""

    model: TreeSum
    trees: Trees
    cuts: Cuts
    outputs: Outputs
    noise: Noise
    effort: Effort
    tolerance: float
    multithreaded = False

    @property
    def block_rows(self) -> int:
        return max(int(_BLOCK_VISITS / (self.effort.most_visits * (1 + len(self.trees.base)))), 1)

    @property
    def row_cells(self) -> int:
        return len(self.cuts.feature_of)

    @property
    def needs_decisions(self) -> bool:
        """Whether `run` reads the rows' own decisions."""
        return _has_rivals(self.model, self.outputs)

    def harder(self) -> "TreeSearch | None":
        """The search for the rows that this one leaves open. Its blocks are far smaller."""
        n_trees = max(len(self.trees.roots), _FEWEST_TREES)
        most = MOST_VISITS * n_trees
        effort = Effort(FEWEST_VISITS * n_trees, most, most * _HOPEFUL_NODES * n_trees, True)
        return None if self.effort.last else replace(self, effort=effort)

    def prepare(self, rows: pd.DataFrame) -> np.ndarray:
        return np.ascontiguousarray(self.model.encoder.encode(rows), float)

    def run(
        self, matrix: np.ndarray, boxes: Boxes, places: np.ndarray, decisions: np.ndarray
    ) -> SearchOutcome:
        trees, noise, goals = self.trees, self.noise, self._goals(places, decisions)
        (n_rows, n_features), n_goals = boxes.own.shape, goals.focus.shape[1]
        found = Searched(
            sums=np.empty((len(trees.base), n_rows, 1 + noise.n_draws + n_goals + 2 * n_features)),
            points=np.empty((n_rows, n_goals, n_features)),
            solved=np.empty((n_rows, n_goals), bool),
            ceilings=np.empty((n_rows, n_goals)),
            rounded=np.empty(n_rows, bool),
        )
        search_rows(
            trees, self.cuts, matrix, boxes, noise.strata, noise.whole, goals, self.effort,
            _room(trees, n_features), found,
        )  # fmt: skip
        raw = trees.base[:, None, None] + found.sums / trees.divisor
        values = self._outputs(raw)
        classes = None if self.model.decide is None else self.model.decide(values)
        exact, first_margin = np.asarray(found.solved.all(axis=1)), goals.first_margin
        if self.needs_decisions:
            settled, bounds = np.asarray(found.solved[:, first_margin:].all(axis=1)), None
        else:
            settled, bounds = exact, self._bounds(found.ceilings[:, -2:])
        own_and_goals = np.r_[0, 1 + noise.n_draws + np.arange(n_goals)]
        leeway = self._leeway(raw[..., own_and_goals])
        return SearchOutcome(
            values, classes, found.points, exact, settled, found.rounded, leeway, bounds
        )

    def _leeway(self, raw: np.ndarray) -> np.ndarray:
        """For each row, how far the model's rounding of its sums could move an output."""
        rounding = self.tolerance / 10 * np.maximum(np.abs(raw), 1)
        moved = self._outputs(raw + rounding) - self._outputs(raw - rounding)
        return np.asarray(np.abs(moved).max(axis=(0, 2)))

    def _outputs(self, raw: np.ndarray) -> np.ndarray:
        return raw if self.model.link is None else np.asarray(self.model.link(raw), float)

    def _bounds(self, ceilings: np.ndarray) -> np.ndarray | None:
        """From the ceilings of its two goals, what the output with the cut-off cannot pass."""
        if (cutoff := self.outputs.cutoff) is None:
            return None
        bounds = ceilings * [-1, 1]
        if self.model.coupled:
            bounds = Logistic()(bounds)
        else:
            raw = np.tile(bounds / self.trees.divisor, (len(self.trees.base), 1, 1))
            bounds = self._outputs(raw)[cutoff.place]
        room = self.tolerance * np.abs(bounds).max(axis=1, keepdims=True)
        return np.asarray(np.sort(bounds, axis=1) + room * [-1, 1])

    def _goals(self, places: np.ndarray, decisions: np.ndarray) -> Goals:
        """Goals whose maxima include a flip wherever the box holds one.

        The last two before the margins are the extremes of the output that has the cut-off.
        """
        outputs, n_raw = self.outputs, len(self.trees.base)
        unit, coupled = np.eye(n_raw), self.model.coupled
        extremes = [places]
        if outputs.cutoff is not None and n_raw > 1 and (places != outputs.cutoff.place).any():
            extremes.append(np.full(len(places), outputs.cutoff.place))
        weights, focus = [], []
        for place in extremes:
            rising = unit[place if n_raw > 1 else 0 * place]
            weights += [sign * (2 * rising - 1 if coupled else rising) for sign in (-1, 1)]
            focus += [place if coupled else np.full(len(place), -1)] * 2
        first_margin = len(weights)
        if _has_rivals(self.model, outputs):
            weights += [unit[rival] - unit[decisions] for rival in range(n_raw)]
            focus += [np.full(len(places), -1)] * n_raw
        return Goals(np.stack(weights, 1), np.stack(focus, 1), first_margin)


def tree_search(
    context: AnalysisContext, columns: Sequence[Column], noise: Noise
) -> TreeSearch | None:
    """None unless the model is a sum of trees whose thresholds on `columns` are all known."""
    model = context.sweeper.engine.trees
    if model is None or not len(model.ensemble.roots):
        return None
    if model.coupled and (model.link is not softmax or model.ensemble.value.shape[1] > 1):
        return None
    if _has_rivals(model, context.sweeper.outputs) and model.decide is not greatest:
        return None
    key = tuple((column.name, column.kind, column.low, column.high) for column in columns)
    if (
        cuts := context.cache.get(("cuts", key), lambda: _cuts(context, model.encoder, columns))
    ) is None:
        return None
    trees = context.cache.get("trees", lambda: _trees(model.ensemble))
    visits = QUICK_VISITS * max(len(trees.roots), _FEWEST_TREES)
    effort, tolerance = Effort(visits, visits, 0, False), context.adapter.tolerance
    return TreeSearch(model, trees, cuts, context.sweeper.outputs, noise, effort, tolerance)


def _has_rivals(model: TreeSum, outputs: Outputs) -> bool:
    """Whether the decision is a contest between raw outputs, which no single output settles."""
    n_raw = len(model.ensemble.base)
    # Two classes' outputs add up to 1, unless each has a link of its own.
    apart = n_raw > 2 or (n_raw == 2 and not model.coupled and model.link is not None)
    return apart and outputs.classifies and outputs.threshold is None


def _trees(ensemble: Ensemble) -> Trees:
    nodes, leaf = np.empty(len(ensemble.column), NODE), ensemble.column < 0
    nodes["threshold"] = np.where(ensemble.category_set < 0, ensemble.threshold, np.nan)
    nodes["column"], nodes["left"], nodes["right"] = ensemble.column, ensemble.left, ensemble.right
    value = np.ascontiguousarray(np.where(leaf[:, None], ensemble.value, 0), float)
    nodes["votes"] = (np.rint(value * _VOTE_PARTS) == value * _VOTE_PARTS).all(axis=1)
    round_to_exact_unit(value, np.sort(ensemble.roots))  # so that no sum depends on its order
    return Trees(
        nodes, ensemble.roots.astype(np.uint32), ensemble.first_output.astype(np.uint32), value,
        ensemble.missing_left.astype(bool), ensemble.category_set.astype(np.int32),
        np.array(ensemble.category_left, bool, order="C"), np.array(ensemble.base, float),
        float(ensemble.divisor),
    )  # fmt: skip


def _cuts(context: AnalysisContext, encoder: Encoder, columns: Sequence[Column]) -> Cuts | None:
    n_columns = encoder.n_columns
    feature_of, offset = np.full(n_columns, -1), np.zeros(n_columns, int)
    first, sides, encoded, size = [0], [np.empty((2, 0))], [np.empty(0)], 0
    for feature, column in enumerate(columns):
        if (crossings := context.sweeper.engine.crossings(column)) is None:
            return None
        starts = column.decode(np.append(column.low, crossings.after))
        made = encoder.made_from(column.name)
        for place, values in zip(made, encoder.encode_column(column.name, starts).T, strict=True):
            feature_of[place], offset[place] = feature, size - first[-1]
            encoded.append(values)
            size += len(values)
        sides.append(np.array(crossings))
        first.append(first[-1] + len(crossings.after))
    before, after = np.concatenate(sides, axis=1)
    middle = before + (after - before) / 2
    edge = np.where(middle < after, middle, before)
    return Cuts(np.array(first), before, after, edge, feature_of, offset, np.concatenate(encoded))


def _room(trees: Trees, n_features: int) -> OpenTrees:
    """Room for the open trees of any row. Memory is only taken as far as it is used."""
    n_nodes, n_trees = len(trees.nodes), len(trees.roots)
    feature, cut, high = np.empty((3, n_nodes + 1), np.uint32)
    starts, first_output = np.empty((2, n_trees + 1), np.uint32)
    plateaus, stack = np.empty((n_features, 2), np.int64), np.empty((n_nodes, 3), np.uint32)
    constant = np.empty(len(trees.base))
    return OpenTrees(feature, cut, high, starts, first_output, constant, plateaus, stack)
