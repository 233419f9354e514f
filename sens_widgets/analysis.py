"""`Analysis`: each method checks its arguments, looks in the cache, and delegates."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd

from sens_widgets.core.context import MAX_ROWS, AnalysisContext, bind
from sens_widgets.core.list_result import MAX_LINES
from sens_widgets.core.result import plain
from sens_widgets.methods.cliffs.result import Cliffs, cliffs
from sens_widgets.methods.cliffs.search import WITHIN
from sens_widgets.methods.effect import Effect, effect
from sens_widgets.methods.influence import Influence, influence
from sens_widgets.methods.moving_rows import MovingRows, moving_rows
from sens_widgets.methods.pairs.result import SORTS, Pairs, pairs
from sens_widgets.methods.ranking import Ranking, ranking
from sens_widgets.methods.robustness.answer import MAX_DRAWS, robustness
from sens_widgets.methods.robustness.fragile_rows import FragileRows, fragile_rows
from sens_widgets.methods.robustness.missing import Missing, missing
from sens_widgets.methods.robustness.monotonicity import Monotonicity
from sens_widgets.methods.robustness.nearest_flips import what_if
from sens_widgets.methods.robustness.result import Robustness
from sens_widgets.methods.robustness.what_if import WhatIf
from sens_widgets.methods.robustness.wrong_ways import monotonicity
from sens_widgets.methods.segmentation import Segmentation, segmentation
from sens_widgets.methods.sensitivity import Sensitivity, from_means, sensitivity
from sens_widgets.methods.shared_sweeps import is_shared, ranked_diagrams, shared_means
from sens_widgets.methods.support import Support, given_subgroups, support
from sens_widgets.methods.sweep import Sweep, sweep
from sens_widgets.models.outputs import Outputs
from sens_widgets.table.checks import names_in, one_of, positive_number, whole_number
from sens_widgets.table.grids import MAX_RHO, SPACINGS, Grid, make_given, make_grid, make_pins
from sens_widgets.table.table import Table

if TYPE_CHECKING:
    from sens_widgets.methods.importance.result import Importance

RHOS = (5, 10, 25, 50, 100, 200, 500, 1000)


class Analysis:
    """Where a small change in an input moves a fitted model's prediction, and what that depends on.

    Parameters
    ----------
    model : fitted estimator, booster or function of a table
    X : DataFrame or array of shape (rows, columns)
        The rows to analyse, such as a test set.
    y : array of shape (rows,), optional
        The true responses. `importance` needs them, and `sw.compare` uses them for accuracy.
        A Series is paired with X's rows by label, as is one given as `sample_weight`.
    reference : DataFrame or array, default X
        Gives each feature's range and levels, and the donors for removal.
    categorical : column names
        Numeric columns that are codes without an order. Those that the model itself treats as
        categories are found without it.
    groups : dict or False, optional
        Columns that move together as one categorical feature, as in
        ``{"port": ["port_C", "port_Q"]}``. The dummies of a category are found without it;
        False keeps every column apart.
    threshold : float or dict, optional
        The decision is "prediction >= threshold", for the second class or a regressor's value.
        ``{"bad": 0.08}`` names the class, which is then the one shown. By default a classifier
        keeps its own decisions, and a regressor has none.
    scale : {"log", "logit"}, optional
        Measure changes on this scale, and word them as ratios or odds ratios. Predictions,
        decisions and losses stay as they are.
    sample_weight : array of shape (rows,), optional
        Every mean and share counts a row this many times. Intervals use the effective count.
    engine : {"auto", "tree", "additive", "batched"}
        "tree" and "additive" raise where "auto" falls back to the model's own predict.
    max_rows : int, optional
        Analyse a sample of this many rows; results say so.
    n_jobs : int
        Threads to use, as in joblib. Only library code is shared between them: your own function,
        class or pipeline step is called by one thread at a time.
    random_state : int

    Examples
    --------
    >>> import pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.5, 3.0]})
    >>> analysis = sw.Analysis(lambda rows: 2 * rows["a"] + rows["b"], X)
    >>> analysis.sensitivity("a", rho=4).values
    array([2., 2., 2., 2.])
    >>> analysis.ranking(rho=4).features
    ('a', 'b')
    """

    __slots__ = ("__weakref__", "_context", "_name")

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        reference: Any = None,
        categorical: Any = (),
        groups: Mapping[Any, Sequence[Hashable]] | Literal[False] | None = None,
        threshold: float | Mapping[Any, float] | None = None,
        scale: str | None = None,
        sample_weight: Any = None,
        engine: str = "auto",
        max_rows: int | None = None,
        n_jobs: int = -1,
        random_state: int = 0,
    ) -> None:
        self._name: str | None = None
        self._context = bind(
            model, X, y, reference=reference, categorical=categorical, groups=groups,
            threshold=threshold, scale=scale, sample_weight=sample_weight, engine=engine,
            max_rows=max_rows, n_jobs=n_jobs, random_state=random_state,
        )  # fmt: skip

    @property
    def features(self) -> list[Hashable]:
        """The columns that can be swept."""
        return list(self.table.columns)

    @property
    def skipped(self) -> dict[Hashable, str]:
        """The other columns, each with the reason why it cannot be swept."""
        return dict(self.table.skipped)

    @property
    def engine(self) -> str:
        """One of "tree", "additive" (linear models) and "batched" (the model's own predict)."""
        return self._context.sweeper.engine.name

    @property
    def engine_reason(self) -> str:
        """Why that engine was chosen, in words."""
        return self._context.engine_reason

    @property
    def model_name(self) -> str:
        """The name from `with_name`, or else that of the model's class or function."""
        return self._name or self._context.adapter.name

    @property
    def n_rows(self) -> int:
        """The number of rows that are analysed."""
        return self._context.sweeper.n_rows

    @property
    def y(self) -> np.ndarray | None:
        """The true responses of those rows, read-only. None if none were given."""
        return self._context.y

    @property
    def outputs(self) -> Outputs:
        """The model's outputs, with the cut-off and the scale.

        :meta private:
        """
        return self._context.sweeper.outputs

    @property
    def table(self) -> Table:
        """The rows and the reference, with what is known of each column.

        :meta private:
        """
        return self._context.sweeper.table

    @property
    def seconds_per_prediction(self) -> float:
        """An estimate of what one row at one grid point costs.

        :meta private:
        """
        return self._context.sweeper.engine.seconds_per_prediction

    def sample(self, n: int) -> Self:
        """The same analysis on `n` random rows, with the same grids. Its results say so.

        Parameters
        ----------
        n : int
            The number of rows. Rows of weight 0 are never drawn.

        Returns
        -------
        Analysis
            This one, if it has no more than `n` rows.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.sample(2).n_rows
        2
        """
        n = whole_number("n", n, 1, MAX_ROWS)
        return self._on(self._context.sample(n, f"{self._context.name}.sample({n})"))

    def take(self, positions: Sequence[int] | np.ndarray | pd.Series) -> Self:
        """The same analysis on the rows at these positions, or where a mask is True.

        Parameters
        ----------
        positions : list of int, or boolean mask
            Positions count from 0, whatever X's labels. A mask that is a Series is paired with the
            rows by label.

        Returns
        -------
        Analysis

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.take(X["b"] > 1).sensitivity("a", rho=4).values
        array([2.5, 2.5, 2.5, 2.5])
        """
        rows = np.asarray(positions)
        if rows.dtype.kind == "b":
            return self._segment(positions)
        whole = rows.ndim == 1 and len(rows) > 0 and rows.dtype.kind in "iu"
        if not whole or rows.min() < 0 or rows.max() >= self.n_rows:
            raise ValueError(
                f"positions must be a list of whole numbers from 0 to {self.n_rows - 1:,}, "
                "or a mask with no gaps."
            )
        name = f"{self._context.name}.take({rows.tolist() if len(rows) <= 20 else 'positions'})"
        return self._on(self._context.take(rows.astype(np.intp), name))

    def with_name(self, name: str) -> Self:
        """The same analysis, whose model has this name on pages and in comparisons.

        Parameters
        ----------
        name : str

        Returns
        -------
        Analysis

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0]})
        >>> sw.Analysis(lambda rows: rows["a"], X).with_name("tariff 2026").model_name
        'tariff 2026'
        """
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"name must be a text that is not empty; got {name!r}.")
        other = copy(self)
        other._name = name
        return other

    def with_threshold(self, threshold: float | Mapping[Any, float] | None) -> Self:
        """The same analysis with another cut-off. The model is not bound again.

        Parameters
        ----------
        threshold : float, dict or None
            As for `Analysis`. None gives the model's own decisions.

        Returns
        -------
        Analysis

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> analysis = sw.Analysis(lambda rows: rows["a"], pd.DataFrame({"a": [0.0, 1.5, 4.0]}))
        >>> analysis.with_threshold(2.5).sensitivity("a", rho=4).flips
        array([0., 0., 1., 0.])
        """
        name = f"{self._context.name}.with_threshold({plain(threshold)!r})"
        return self._on(self._context.with_threshold(threshold, name))

    def sweep(
        self, feature: Hashable, *, rho: int = 100, grid: Any = "auto", output: Any = None
    ) -> Sweep:
        """Every row's predictions while `feature` moves along its grid.

        Parameters
        ----------
        feature : column name
        rho, grid
            As for `sensitivity`.
        output : class label or position of an output, optional
            By default all are kept.

        Returns
        -------
        Sweep
            Its `predictions` have the shape (rows, grid points, outputs).

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.sweep("a", rho=2).predictions[2, :, 0]
        array([ 0.,  6., 12.])
        """
        points = self._grid(feature, rho, grid)
        provenance = self._context.provenance(
            "sweep", {"feature": feature}, rho=rho, grid=grid, output=output
        )
        return self._context.answer(
            provenance, partial(sweep, self._context.sweeper, points, output, provenance)
        )

    def sensitivity(
        self,
        feature: Hashable,
        *,
        rho: int = 100,
        grid: Any = "auto",
        given: Mapping[Hashable, Any] | None = None,
        removal: str = "interventional",
        output: Any = None,
    ) -> Sensitivity:
        """The sensitivity diagram: the mean absolute change in prediction at each step of a grid.

        Parameters
        ----------
        feature : column name
        rho : int
            The number of steps, from 1 to 10,000.
        grid : "auto", "uniform", "quantile" or the values themselves
            "auto" takes even steps over the feature's usual range, which leaves out stray values
            such as 9999, or quantile steps where most rows crowd into a sliver of that range.
            "uniform" is the paper's: even steps from the least to the greatest value.
        given : dict, optional
            Other features to hold at one value in every row.
        removal : {"interventional", "observational"}
            Observational counts a step only for the rows that could plausibly take it.
        output : class label or position of an output, optional

        Returns
        -------
        Sensitivity
            A value for each step or, for an unordered category, for each level.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.sensitivity("a", rho=4).values
        array([2., 2., 2., 2.])
        """
        context, points = self._context, self._grid(feature, rho, grid)
        held, measure = make_given(self.table, points.column, given), self.outputs.measure(output)
        subgroups_of, steps = context.subgroups_for(removal), _steps(rho, grid, points)
        if held and subgroups_of:
            subgroups_of = partial(given_subgroups, context, held)
        settings = {"rho": rho, "grid": grid, "given": given, "removal": removal, "output": output}
        provenance = context.provenance("sensitivity", {"feature": feature}, **settings)
        arguments = (context.sweeper, points, measure, provenance, steps)

        def compute() -> Sensitivity:
            if held or subgroups_of or not is_shared(context, points):
                return sensitivity(*arguments, held, subgroups_of)
            return from_means(*arguments, shared_means(context, [points], measure)[0])

        return context.answer(provenance, compute)

    def effect(
        self,
        feature: Hashable,
        *,
        rho: int = 100,
        grid: Any = "auto",
        removal: str = "interventional",
        output: Any = None,
    ) -> Effect:
        """Which way the prediction moves along `feature`: the signed companion of `sensitivity`.

        Parameters
        ----------
        feature : column name
        rho, grid
            As for `sensitivity`.
        removal : {"interventional", "observational"}
            Interventional gives the partial dependence: every row is set to each value.
            Observational gives the accumulated local effects: each step is taken only by the rows
            that lie in it, so correlated features make no impossible rows.
        output : class label or position of an output, optional
            Among three or more classes, by default the one that the feature moves most.

        Returns
        -------
        Effect
            A value for each grid point or level, with its 95% interval.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 2.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> sw.Analysis(lambda rows: rows["b"] - 2 * rows["a"], X).effect("a").summary
        'On average, moving a from 0 to 4 lowers the prediction by 8.'
        """
        context, points = self._context, self._grid(feature, rho, grid)
        measure = self.outputs.measure(output)
        observational = context.subgroups_for(removal) is not None
        settings = {"rho": rho, "grid": grid, "removal": removal, "output": output}
        provenance = context.provenance("effect", {"feature": feature}, **settings)
        return context.answer(
            provenance, partial(effect, context, points, measure, observational, provenance)
        )

    def support(self, feature: Hashable, *, rho: int = 100, grid: Any = "auto") -> Support:
        """For each step, the share of the rows that could take it, given their other features.

        Parameters
        ----------
        feature : column name
        rho, grid
            As for `sensitivity`.

        Returns
        -------
        Support

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.support("a", rho=2).values
        array([1., 1.])
        """
        context, points = self._context, self._grid(feature, rho, grid)
        provenance = context.provenance("support", {"feature": feature}, rho=rho, grid=grid)
        return context.answer(provenance, partial(support, context, points, provenance))

    def ranking(
        self,
        features: Any = None,
        *,
        rho: int = 100,
        grid: Any = "auto",
        removal: str = "interventional",
        output: Any = None,
    ) -> Ranking:
        """The features in the order of their sensitivity.

        Parameters
        ----------
        features : column names, optional
            By default all.
        rho, grid, removal
            As for `sensitivity`.
        output : class label or position of an output, optional

        Returns
        -------
        Ranking
            Each feature's score, total and peak, the greatest score first.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.ranking().features
        ('a', 'b')
        """
        context, columns = self._context, self.table.chosen(features)
        measure = self.outputs.measure(output)
        rho, subgroups_of = whole_number("rho", rho, 1, MAX_RHO), context.subgroups_for(removal)
        settings = {"rho": rho, "grid": grid, "removal": removal, "output": output}
        provenance = context.provenance("ranking", {"features": features}, **settings)

        def compute() -> Ranking:
            grids = [make_grid(self.table, column, rho, grid) for column in columns]
            steps = _steps(rho, grid, grids[0])
            swept = ranked_diagrams(context, grids, measure, subgroups_of)
            return ranking(grids, swept, measure, provenance, steps)

        return context.answer(provenance, compute)

    def segmentation(
        self,
        feature: Hashable,
        *,
        rhos: Sequence[int] = RHOS,
        grid: str = "auto",
        output: Any = None,
    ) -> Segmentation:
        """How the diagram and its total depend on rho, and the least rho that will do.

        Parameters
        ----------
        feature : column name
        rhos : sequence of int
            The numbers of steps to try.
        grid : {"auto", "uniform", "quantile"}
        output : class label or position of an output, optional

        Returns
        -------
        Segmentation

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.segmentation("a", rhos=[2, 4]).totals
        array([8., 8.])
        """
        context, column = self._context, self.table.column(feature)
        measure = self.outputs.measure(output)
        tried = [whole_number("each of rhos", rho, 1, MAX_RHO) for rho in names_in(rhos)]
        whole_number("the number of rhos", len(tried), 1, 100)
        about, spacing = {"feature": feature}, one_of("grid", grid, SPACINGS)
        provenance = context.provenance("segmentation", about, rhos=tried, grid=grid, output=output)
        each = {
            rho: context.provenance("sensitivity", about, rho=rho, grid=grid, output=output)
            for rho in tried
        }
        return context.answer(
            provenance,
            partial(segmentation, context.sweeper, column, spacing, measure, provenance, each),
        )

    def influence(
        self,
        feature: Hashable,
        *,
        by: Hashable,
        n: Any = 20,
        rho: int = 100,
        grid: Any = "auto",
        output: Any = None,
    ) -> Influence:
        """The influence diagram: how the diagram of `feature` changes as `by` is pinned.

        Parameters
        ----------
        feature : column name
        by : column name
            The feature that is set to one value in every row.
        n : int or the values themselves
            The number of values to pin it at, from 2 to 200. A category gets all its levels.
        rho, grid
            As for `sensitivity`. With "uniform" the pins are spaced as in the paper, too; otherwise
            by the rule of "auto".
        output : class label or position of an output, optional

        Returns
        -------
        Influence
            A diagram for each pinned value, and its distance from the unpinned one.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.influence("a", by="b", n=3).distance.round(6)
        array([4., 0., 4.])
        """
        context, points = self._context, self._grid(feature, rho, grid)
        pins = make_pins(self.table, self.table.column(by), n, grid)
        measure = self.outputs.measure(output)
        settings = {"by": by, "n": n, "rho": rho, "grid": grid, "output": output}
        provenance = context.provenance("influence", {"feature": feature}, **settings)
        return context.answer(
            provenance, partial(influence, context, points, pins, measure, provenance)
        )

    def pairs(
        self, features: Any = None, *, top: int = 10, sort: str = "interaction", output: Any = None
    ) -> Pairs:
        """The pairs of features that interact most: the effect of one depends on the other.

        Parameters
        ----------
        features : column names, optional
            List only the pairs that hold one of these.
        top : int
            The most pairs to list.
        sort : {"interaction", "strength"}
            Interaction is the mean size of the prediction's second difference, on the scale on
            which the model adds. "strength" puts twice `top` of the strongest interactions in the
            order of the paper's measure, and costs two influence diagrams for each.
        output : class label or position of an output, optional

        Returns
        -------
        Pairs
            Each pair once, with a 95% interval. An additive model has none.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.5, 3.0], "c": [5.0, 0.5, 2.0]})
        >>> found = sw.Analysis(lambda rows: rows["a"] * rows["c"] + rows["b"], X).pairs()
        >>> found.to_frame()[["feature", "by"]].values.tolist()
        [['a', 'c']]
        """
        context, columns = self._context, self.table.chosen(features)
        arguments = (_top(top), one_of("sort", sort, SORTS), self.outputs.measure(output))
        provenance = context.provenance(
            "pairs", {"features": features}, top=top, sort=sort, output=output
        )
        return context.answer(provenance, partial(pairs, context, columns, *arguments, provenance))

    def cliffs(
        self,
        features: Any = None,
        *,
        within: Any = WITHIN,
        top: int = 20,
        min_jump: float | None = None,
        rho: int = 100,
        grid: Any = "auto",
        output: Any = None,
    ) -> Cliffs:
        """The places where a small move makes the prediction jump, and the rows that each one hits.

        Parameters
        ----------
        features : column name or names, default all
        within : float or dict
            A small move: a share of each feature's span from its 5th to its 95th percentile, or
            the features to search, each with an amount in its own units or such as "10%". Any
            others that `features` names get the default move.
        top : int
            The most cliffs to list.
        min_jump : float, optional
            By how much a move's mean absolute change must exceed that of the moves beside it. By
            default a quarter of the predictions' standard deviation.
        rho, grid
            More values to try, as for `sensitivity`. A tree model needs none: each of its
            thresholds is tried.
        output : class label or position of an output, optional

        Returns
        -------
        Cliffs
            With `y`, it also says whether the responses jump there.

        Examples
        --------
        >>> import numpy as np, pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"income": np.linspace(10_000, 90_000, 400)})
        >>> analysis = sw.Analysis(lambda rows: 5.0 * (rows["income"] > 41_200), X)
        >>> analysis.cliffs(within={"income": 500}).to_frame()[["start", "change", "near"]]
             start  change  near
        0  41200.0     5.0     5
        """
        context, columns = self._context, self.table.chosen(features)
        measure = self.outputs.measure(output)
        settings = {
            "within": within,
            "top": _top(top),
            "min_jump": None if min_jump is None else positive_number("min_jump", min_jump),
            "rho": whole_number("rho", rho, 1, MAX_RHO),
            "grid": one_of("grid", grid, SPACINGS) if isinstance(grid, str) else grid,
        }
        provenance = context.provenance("cliffs", {"features": features}, **settings, output=output)
        search = partial(cliffs, context, columns, measure, provenance, **settings)
        return context.answer(provenance, partial(search, every_column=features is not None))

    def moving_rows(
        self, feature: Hashable, start: Any, end: Any, *, top: int = 20, output: Any = None
    ) -> MovingRows:
        """The rows whose prediction travels furthest as `feature` goes from `start` to `end`.

        Parameters
        ----------
        feature : column name
        start, end : values of the feature
        top : int
            The most rows to list.
        output : class label or position of an output, optional

        Returns
        -------
        MovingRows

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"a": [0.0, 1.5, 4.0], "b": [1.0, 2.0, 3.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["a"] * rows["b"], X)
        >>> analysis.moving_rows("a", 0, 1).to_frame()["row"].tolist()
        [2, 1, 0]
        """
        context, ends = self._context, self._grid(feature, 1, [start, end])
        arguments = (ends, _top(top), self.outputs.measure(output))
        about = {"feature": feature, "start": start, "end": end}
        provenance = context.provenance("moving_rows", about, top=top, output=output)
        return context.answer(provenance, partial(moving_rows, context, *arguments, provenance))

    def fragile_rows(
        self, *, within: Any = 0.01, top: int = 20, per_feature: int = 5, output: Any = None
    ) -> FragileRows:
        """The real rows that a small move of one numeric feature flips, or changes most.

        Parameters
        ----------
        within : float or dict
            How far a feature may move: a share of its span from the 5th to the 95th percentile,
            or the features that may move, each with an amount in its own units or a percentage
            of the row's own value, such as "10%".
        top, per_feature : int
            The most rows to list in all, and for one feature.
        output : class label or position of an output, optional

        Returns
        -------
        FragileRows
            Counterexamples that replay through the model's predict, flipped decisions first.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"debt": [12.5, 39.5, 70.25]})
        >>> analysis = sw.Analysis(lambda rows: 0.3 * (rows["debt"] >= 40), X, threshold=0.2)
        >>> analysis.fragile_rows(within={"debt": 1}).lines[0].move
        '39.5 → 40'
        """
        context, measure = self._context, self.outputs.measure(output)
        counts = _top(top), whole_number("per_feature", per_feature, 1, MAX_LINES)
        settings = {"within": within, "top": top, "per_feature": per_feature, "output": output}
        provenance = context.provenance("fragile_rows", {}, **settings)
        return context.answer(
            provenance, partial(fragile_rows, context, within, *counts, measure, provenance)
        )

    def robustness(
        self, *, within: Any = 0.01, n_draws: int = 100, output: Any = None
    ) -> Robustness:
        """Each row's worst case, and its flips under noise, as all its numeric features move.

        For trees and linear models the worst cases are exact, so the other decisions are proven
        safe. Other models get coordinate ascent, which finds flips but proves nothing.

        Parameters
        ----------
        within : float or dict
            How far each feature may move, as in `fragile_rows`.
        n_draws : int
            The uniform draws of noise for each row, from 1 to 10,000.
        output : class label or position of an output, optional

        Returns
        -------
        Robustness

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> from sklearn.tree import DecisionTreeRegressor
        >>> X = pd.DataFrame({"debt": [10.5, 38.5, 44.5, 70.5]})
        >>> model = DecisionTreeRegressor().fit(X, [1, 2, 4, 8])
        >>> sw.Analysis(model, X).robustness(within={"debt": "10%"}).highest
        array([1., 4., 4., 8.])
        """
        context, measure = self._context, self.outputs.measure(output)
        n_draws = whole_number("n_draws", n_draws, 1, MAX_DRAWS)
        settings = {"within": within, "n_draws": n_draws, "output": output}
        provenance = context.provenance("robustness", {}, **settings)
        return context.answer(
            provenance, partial(robustness, context, within, n_draws, measure, provenance)
        )

    def what_if(
        self,
        row: Any,
        features: Any = None,
        *,
        values: Mapping[Hashable, Any] | None = None,
        output: Any = None,
    ) -> WhatIf:
        """One row's curves, and the nearest value of each feature that changes its decision.

        Parameters
        ----------
        row : label in X's index
        features : column name or names, default all
        values : dict, optional
            Cells to change first, to ask about an edited row. None makes a cell missing.
        output : class label or position of an output, optional

        Returns
        -------
        WhatIf

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"debt": [10, 35, 60, 90], "age": [20, 30, 45, 70]})
        >>> analysis = sw.Analysis(lambda rows: rows["debt"] - rows["age"], X, threshold=20)
        >>> [line.move for line in analysis.what_if(2).lines]
        ['60 → 65', '45 → 40']
        >>> analysis.what_if(2, "debt", values={"age": 50}).lines[0].move
        '60 → 70'
        """
        context, columns = self._context, self.table.chosen(features)
        measure, about = self.outputs.measure(output), {"row": row, "features": features}
        provenance = context.provenance("what_if", about, values=values, output=output)
        return context.answer(
            provenance, partial(what_if, context, row, columns, values, measure, provenance)
        )

    def monotonicity(
        self,
        expected: Mapping[Hashable, str] | None = None,
        *,
        within: Any = 0.01,
        tolerance: float = 0,
        output: Any = None,
    ) -> Monotonicity:
        """The rows for which a feature moves the prediction the wrong way. Exact for trees.

        Parameters
        ----------
        expected : dict, optional
            The features to check, each with "up" or "down": the way that the prediction should go
            as it rises. By default every ordered feature is held to its own mean direction.
        within : float or dict
            The small move that counts as near a row's own value, as in `fragile_rows`.
        tolerance : float
            How far a curve may go the wrong way, on the analysis's scale, without counting.
        output : class label or position of an output, optional
            By default the class that `threshold` names, or else the last.

        Returns
        -------
        Monotonicity

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"income": [10, 20, 30, 40], "debt": [1, 5, 2, 9]})
        >>> analysis = sw.Analysis(lambda rows: rows["debt"] / rows["income"], X)
        >>> analysis.monotonicity({"income": "down", "debt": "up"}).to_frame()["share"].tolist()
        [0.0, 0.0]
        """
        context = self._context
        settings = {"within": within, "tolerance": tolerance, "output": output}
        provenance = context.provenance("monotonicity", {"expected": expected}, **settings)
        arguments = (expected, within, tolerance, output, provenance)
        return context.answer(provenance, partial(monotonicity, context, *arguments))

    def missing(self, features: Any = None, *, output: Any = None) -> Missing:
        """How the predictions and decisions change when a feature is missing in every row.

        Parameters
        ----------
        features : column name or names, default all
        output : class label or position of an output, optional

        Returns
        -------
        Missing
            A model that raises an error for a gap is a finding, marked `refused`.

        Examples
        --------
        >>> import pandas as pd, sens_widgets as sw
        >>> X = pd.DataFrame({"rate": [2.5, 7.5], "term": [12.0, 36.0]})
        >>> analysis = sw.Analysis(lambda rows: rows["rate"].fillna(0) * rows["term"], X)
        >>> analysis.missing().to_frame()["refused"].to_dict()
        {'rate': False, 'term': True}
        """
        context, columns = self._context, self.table.chosen(features)
        measure = self.outputs.measure(output)
        provenance = context.provenance("missing", {"features": features}, output=output)
        return context.answer(provenance, partial(missing, context, columns, measure, provenance))

    def importance(
        self,
        *,
        method: str = "pfi",
        removal: str = "interventional",
        loss: Any = "auto",
        n_draws: int = 10,
    ) -> "Importance":
        """How much the loss depends on each column that the model reads. Needs `y`.

        Parameters
        ----------
        method : {"pfi", "sage"}
            Permutation feature importance is the rise in loss when one feature is removed. SAGE
            shares out the model's whole gain over its mean prediction, as Shapley values.
        removal : {"interventional", "observational"}
            A removed value comes from any row of `reference`, or from one that is alike in the
            other features.
        loss : {"auto", "squared", "absolute", "poisson", "gamma", "brier", "log", "zero_one"}
            Or a function of one row's `(y_true, y_pred)`. "auto" is squared error, the Brier score
            where there are probabilities, or else the error rate.
        n_draws : int
            The donors for each row and removed feature.

        Returns
        -------
        Importance

        Examples
        --------
        >>> import sens_widgets as sw
        >>> X, y = sw.datasets.load("diabetes")
        >>> analysis = sw.Analysis(lambda rows: 10 * rows["body mass index"] - 110, X, y)
        >>> analysis.importance().features[0]
        'body mass index'
        """
        from sens_widgets.methods.importance.fitted import importance

        context = self._context
        if context.y is None:
            raise ValueError("importance needs the true responses: make the Analysis with y.")
        settings: dict[str, Any] = {
            "method": method,
            "removal": removal,
            "loss": loss,
            "n_draws": n_draws,
        }
        provenance = context.provenance("importance", {}, **settings)
        return context.answer(
            provenance, partial(importance, context, context.y, provenance, **settings)
        )

    def _segment(self, mask: Any) -> Self:
        index = self.table.rows.index
        if isinstance(mask, pd.Series) and not mask.index.equals(index):
            if not (mask.index.is_unique and index.isin(mask.index).all()):
                raise ValueError("The mask's index must hold the label of each row, once.")
            mask = mask.loc[index]
        if np.shape(mask) != (self.n_rows,):
            raise ValueError(
                f"The mask must have an entry for each of the {self.n_rows:,} rows; "
                f"got shape {np.shape(mask)}."
            )
        if not len(rows := np.flatnonzero(mask)):
            raise ValueError("The mask is False for every row.")
        context = self._context.take(rows, f"{self._context.name}.take(mask)")
        if self.n_rows == self.table.given_rows:  # a whole segment is no sample
            context.sweeper.table = replace(context.sweeper.table, given_rows=len(rows))
        return self._on(context)

    def _on(self, context: AnalysisContext) -> Self:
        if context is self._context:
            return self
        other = copy(self)
        other._context = context
        return other

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of {self.model_name}: {self.n_rows:,} rows, "
            f"{len(self.features):,} features, {len(self.skipped):,} skipped, {self.engine} engine>"
        )

    def _grid(self, feature: Hashable, rho: int, grid: Any) -> Grid:
        return make_grid(self.table, self.table.column(feature), rho, grid)


def _steps(rho: int, grid: Any, points: Grid) -> int:
    """What a score divides by: rho, unless the user gave the grid's values."""
    return rho if isinstance(grid, str) else len(points) - 1


def _top(top: Any) -> int:
    return whole_number("top", top, 1, MAX_LINES)
