"""`Analysis`: each method checks its arguments, looks in the cache, and delegates."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from sens_widgets.methods.influence import Influence, influence
from sens_widgets.methods.ranking import Ranking, ranking
from sens_widgets.methods.segmentation import Segmentation, segmentation
from sens_widgets.methods.sensitivity import Sensitivity, sensitivity
from sens_widgets.methods.studied import Studied
from sens_widgets.methods.study import bind
from sens_widgets.methods.sweep import Sweep, sweep
from sens_widgets.table.checks import names_in, whole_number
from sens_widgets.table.grids import MAX_RHO, Grid, make_given, make_grid, make_pins

if TYPE_CHECKING:
    from sens_widgets.methods.importance import Importance

RHOS = (5, 10, 25, 50, 100, 200, 500, 1000)


class Analysis(Studied):
    """Where a small change in an input moves a fitted model's prediction, and what that depends on.

    Parameters
    ----------
    model : fitted estimator, booster or function of a table
    X : DataFrame or array of shape (rows, columns)
        The rows to analyse, such as a test set.
    y : array of shape (rows,), optional
        The true responses. Only `importance` needs them.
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
        settings = {"rho": rho, "grid": grid, "given": given, "removal": removal, "output": output}
        origin = study.origin("sensitivity", {"feature": feature}, **settings)
        arguments = (study.sweeper, points, measure, origin, steps, held, subgroups_of)
        return study.answer(origin, partial(sensitivity, *arguments))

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
        study, columns, measure = (
            self._study,
            self.table.chosen(features),
            self.outputs.measure(output),
        )
        rho, subgroups_of = whole_number("rho", rho, 1, MAX_RHO), study.subgroups_for(removal)
        settings = {"rho": rho, "grid": grid, "removal": removal, "output": output}
        origin = study.origin("ranking", {"features": features}, **settings)

        def compute() -> Ranking:
            grids = [make_grid(self.table, column, rho, grid) for column in columns]
            steps = _steps(rho, grid, grids[0])
            return ranking(study.sweeper, grids, measure, origin, steps, subgroups_of)

        return study.answer(origin, compute)

    def segmentation(
        self, feature: Hashable, *, rhos: Sequence[int] = RHOS, output: Any = None
    ) -> Segmentation:
        """The diagram and its total at each of `rhos`, their limit, and the least that will do."""
        study, column, measure = (
            self._study,
            self.table.column(feature),
            self.outputs.measure(output),
        )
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
        pins, measure = (
            make_pins(self.table, self.table.column(by), n),
            self.outputs.measure(output),
        )
        settings = {"by": by, "n": n, "rho": rho, "grid": grid, "output": output}
        origin = study.origin("influence", {"feature": feature}, **settings)
        return study.answer(
            origin, partial(influence, study.sweeper, points, pins, measure, origin)
        )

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
        compute = partial(importance, study.adapter, self.table, study.y, origin, **settings)
        return study.answer(origin, partial(compute, random_state=study.random_state))

    def _grid(self, feature: Hashable, rho: int, grid: Any) -> Grid:
        return make_grid(self.table, self.table.column(feature), rho, grid)


def _steps(rho: int, grid: Any, points: Grid) -> int:
    """What a score divides by: rho, unless the user gave the grid's values."""
    return rho if isinstance(grid, str) else len(points) - 1
