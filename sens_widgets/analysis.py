"""`Analysis`: each method checks its arguments, looks in the cache, and delegates."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from sens_widgets.methods.budgets import make_budgets
from sens_widgets.methods.cliffs import Cliffs, cliffs, windows_of
from sens_widgets.methods.fragile import FragileRows, fragile_rows
from sens_widgets.methods.influence import Influence, influence
from sens_widgets.methods.listed import MAX_LINES
from sens_widgets.methods.moving import MovingRows, moving_rows
from sens_widgets.methods.pairs import SORTS, Pairs, pairs
from sens_widgets.methods.ranking import Ranking, ranking
from sens_widgets.methods.segmentation import Segmentation, segmentation
from sens_widgets.methods.sensitivity import Sensitivity, from_means, sensitivity
from sens_widgets.methods.shared_sweeps import is_shared, ranked_diagrams, shared_means
from sens_widgets.methods.studied import Studied
from sens_widgets.methods.study import bind
from sens_widgets.methods.support import Support, given_subgroups, support
from sens_widgets.methods.sweep import Sweep, sweep
from sens_widgets.table.checks import names_in, one_of, positive_number, whole_number
from sens_widgets.table.grids import MAX_RHO, Grid, make_given, make_grid, make_pins

if TYPE_CHECKING:
    from sens_widgets.methods.importance_result import Importance

RHOS = (5, 10, 25, 50, 100, 200, 500, 1000)


class Analysis(Studied):
    """Where a small change in an input moves a fitted model's prediction, and what that depends on.

    Parameters
    ----------
    model : fitted estimator, booster or function of a table
    X : DataFrame or array of shape (rows, columns)
        The rows to analyse, such as a test set.
    y : array of shape (rows,), optional
        The true responses. `importance` needs them, and `sw.compare` uses them for accuracy.
    reference : DataFrame or array, default X
        Gives each feature's range and levels, and the donors for removal.
    categorical : column names
        Numeric columns that are codes without an order.
    engine : {"auto", "tree", "batched"}
        "tree" raises where "auto" falls back to the model's own predict.
    max_rows : int, optional
        Analyse a sample of this many rows; results say so.
    n_jobs : int
        Threads to use, as in joblib.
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

    __slots__ = ()

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        reference: Any = None,
        categorical: Any = (),
        engine: str = "auto",
        max_rows: int | None = None,
        n_jobs: int = -1,
        random_state: int = 0,
    ) -> None:
        self._study = bind(
            model, X, y, reference, categorical, engine, max_rows, n_jobs, random_state
        )

    def sweep(
        self, feature: Hashable, *, rho: int = 100, grid: Any = "uniform", output: Any = None
    ) -> Sweep:
        """Every row's predictions, (rows, grid, outputs), while `feature` moves along its grid."""
        points = self._grid(feature, rho, grid)
        origin = self._study.origin(
            "sweep", {"feature": feature}, rho=rho, grid=grid, output=output
        )
        return self._study.answer(
            origin, partial(sweep, self._study.sweeper, points, output, origin)
        )

    def sensitivity(
        self,
        feature: Hashable,
        *,
        rho: int = 100,
        grid: Any = "uniform",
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
        grid : "uniform", "quantile" or the values themselves
        given : dict, optional
            Other features to hold at one value in every row.
        removal : {"interventional", "observational"}
            Observational counts a step only for the rows that could plausibly take it.
        output : class label or position of an output, optional
        """
        study, points = self._study, self._grid(feature, rho, grid)
        held, measure = make_given(self.table, points.column, given), self.outputs.measure(output)
        subgroups_of, steps = study.subgroups_for(removal), _steps(rho, grid, points)
        if held and subgroups_of:
            subgroups_of = partial(given_subgroups, study, held)
        settings = {"rho": rho, "grid": grid, "given": given, "removal": removal, "output": output}
        origin = study.origin("sensitivity", {"feature": feature}, **settings)
        arguments = (study.sweeper, points, measure, origin, steps)

        def compute() -> Sensitivity:
            if held or subgroups_of or not is_shared(study, points):
                return sensitivity(*arguments, held, subgroups_of)
            return from_means(*arguments, shared_means(study, [points], measure)[0])

        return study.answer(origin, compute)

    def support(self, feature: Hashable, *, rho: int = 100, grid: Any = "uniform") -> Support:
        """For each step, the share of the rows that could take it, given their other features."""
        study, points = self._study, self._grid(feature, rho, grid)
        origin = study.origin("support", {"feature": feature}, rho=rho, grid=grid)
        return study.answer(origin, partial(support, study, points, origin))

    def ranking(
        self,
        features: Any = None,
        *,
        rho: int = 100,
        grid: Any = "uniform",
        removal: str = "interventional",
        output: Any = None,
    ) -> Ranking:
        """The score, total and peak of `features` (default all), the greatest score first."""
        study, columns = self._study, self.table.chosen(features)
        measure = self.outputs.measure(output)
        rho, subgroups_of = whole_number("rho", rho, 1, MAX_RHO), study.subgroups_for(removal)
        settings = {"rho": rho, "grid": grid, "removal": removal, "output": output}
        origin = study.origin("ranking", {"features": features}, **settings)

        def compute() -> Ranking:
            grids = [make_grid(self.table, column, rho, grid) for column in columns]
            steps = _steps(rho, grid, grids[0])
            swept = ranked_diagrams(study, grids, measure, subgroups_of)
            return ranking(grids, swept, measure, origin, steps)

        return study.answer(origin, compute)

    def segmentation(
        self, feature: Hashable, *, rhos: Sequence[int] = RHOS, output: Any = None
    ) -> Segmentation:
        """The diagram and its total at each of `rhos`, their limit, and the least that will do."""
        study, column = self._study, self.table.column(feature)
        measure = self.outputs.measure(output)
        tried = [whole_number("each of rhos", rho, 1, MAX_RHO) for rho in names_in(rhos)]
        whole_number("the number of rhos", len(tried), 1, 100)
        about = {"feature": feature}
        origin = study.origin("segmentation", about, rhos=tried, output=output)
        each = {rho: study.origin("sensitivity", about, rho=rho, output=output) for rho in tried}
        return study.answer(
            origin, partial(segmentation, study.sweeper, column, measure, origin, each)
        )

    def influence(
        self,
        feature: Hashable,
        *,
        by: Hashable,
        n: Any = 20,
        rho: int = 100,
        grid: Any = "uniform",
        output: Any = None,
    ) -> Influence:
        """The diagram of `feature` with `by` pinned at `n` values (a count, or the values)."""
        study, points = self._study, self._grid(feature, rho, grid)
        pins = make_pins(self.table, self.table.column(by), n)
        measure = self.outputs.measure(output)
        settings = {"by": by, "n": n, "rho": rho, "grid": grid, "output": output}
        origin = study.origin("influence", {"feature": feature}, **settings)
        return study.answer(
            origin, partial(influence, study.sweeper, points, pins, measure, origin)
        )

    def pairs(
        self, features: Any = None, *, top: int = 10, sort: str = "strength", output: Any = None
    ) -> Pairs:
        """The `top` ordered pairs by "strength" or "interaction", as `influence` measures them.

        `features` (default all) are the targets; any other feature may be the one they depend on.
        """
        study, columns = self._study, self.table.chosen(features)
        arguments = (_top(top), one_of("sort", sort, SORTS), self.outputs.measure(output))
        origin = study.origin("pairs", {"features": features}, top=top, sort=sort, output=output)
        return study.answer(origin, partial(pairs, study, columns, *arguments, origin))

    def cliffs(
        self,
        features: Any = None,
        *,
        top: int = 20,
        min_jump: float | None = None,
        rho: int = 100,
        grid: Any = "uniform",
        output: Any = None,
    ) -> Cliffs:
        """The places where the prediction jumps, with the rows that each one hits.

        `min_jump` is the least mean absolute change that counts; by default a quarter of the
        predictions' standard deviation. Unless `features` are named, only three sparse cliffs are
        listed and, at the default `min_jump`, marginal ones are left out.
        """
        study, columns = self._study, self.table.chosen(features)
        top, rho = _top(top), whole_number("rho", rho, 1, MAX_RHO)
        measure = self.outputs.measure(output)
        least = None if min_jump is None else positive_number("min_jump", min_jump)
        settings = {"top": top, "min_jump": least, "rho": rho, "grid": grid, "output": output}
        origin = study.origin("cliffs", {"features": features}, **settings)

        def compute() -> Cliffs:
            windows = windows_of(study, columns, rho, grid, measure)
            return cliffs(study, columns, windows, top, least, measure, origin)

        return study.answer(origin, compute)

    def moving_rows(
        self, feature: Hashable, start: Any, end: Any, *, top: int = 20, output: Any = None
    ) -> MovingRows:
        """The rows whose prediction travels furthest as `feature` goes from `start` to `end`."""
        study, ends = self._study, self._grid(feature, 1, [start, end])
        arguments = (ends, _top(top), self.outputs.measure(output))
        about = {"feature": feature, "start": start, "end": end}
        origin = study.origin("moving_rows", about, top=top, output=output)
        return study.answer(origin, partial(moving_rows, study, *arguments, origin))

    def fragile_rows(
        self, *, within: Any = 0.01, top: int = 20, per_feature: int = 5, output: Any = None
    ) -> FragileRows:
        """The real rows whose prediction changes most when one numeric feature moves a little.

        Parameters
        ----------
        within : float or dict
            How far a feature may move: a share of its span from the 5th to the 95th percentile,
            or the features that may move, each with an amount in its own units.
        top, per_feature : int
            The most rows to list in all, and for one feature.
        output : class label or position of an output, optional
        """
        study, measure = self._study, self.outputs.measure(output)
        counts = _top(top), whole_number("per_feature", per_feature, 1, MAX_LINES)
        settings = {"within": within, "top": top, "per_feature": per_feature, "output": output}
        origin = study.origin("fragile_rows", {}, **settings)

        def compute() -> FragileRows:
            return fragile_rows(study, make_budgets(self.table, within), *counts, measure, origin)

        return study.answer(origin, compute)

    def importance(
        self,
        *,
        method: str = "pfi",
        removal: str = "interventional",
        loss: Any = "auto",
        n_draws: int = 10,
    ) -> "Importance":
        """How much the loss rises when a feature is removed: PFI or SAGE. Needs `y`."""
        from sens_widgets.methods.importance import importance

        study = self._study
        if study.y is None:
            raise ValueError("importance needs the true responses: make the Analysis with y.")
        settings: dict[str, Any] = {
            "method": method,
            "removal": removal,
            "loss": loss,
            "n_draws": n_draws,
        }
        origin = study.origin("importance", {}, **settings)
        return study.answer(origin, partial(importance, study, study.y, origin, **settings))

    def _grid(self, feature: Hashable, rho: int, grid: Any) -> Grid:
        return make_grid(self.table, self.table.column(feature), rho, grid)


def _steps(rho: int, grid: Any, points: Grid) -> int:
    """What a score divides by: rho, unless the user gave the grid's values."""
    return rho if isinstance(grid, str) else len(points) - 1


def _top(top: Any) -> int:
    return whole_number("top", top, 1, MAX_LINES)
