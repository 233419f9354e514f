"""The Robustness view: what small moves of all the features at once do to the decisions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ipywidgets import DOMWidget

from sens_widgets.charts.records import Role
from sens_widgets.charts.tables import TableSpec, figures, names
from sens_widgets.core.budgets import make_budgets
from sens_widgets.core.wording import fine_percent
from sens_widgets.methods.robustness.result import Robustness, WorstRow
from sens_widgets.methods.robustness.worst_cases import keeps_search
from sens_widgets.widgets.base.elements import Text, box, set_visible, styled
from sens_widgets.widgets.base.table_widget import Tiles
from sens_widgets.widgets.explorer.analysis_pair import Stage
from sens_widgets.widgets.explorer.pacing import Question
from sens_widgets.widgets.explorer.state import ExplorerState
from sens_widgets.widgets.explorer.views.answer import Answer, Panels, named, told
from sens_widgets.widgets.explorer.views.view import View

# About what a row costs, in predictions. The exact search of trees was timed on 100-tree boosters:
# its cost grows with the cube of the budget, and has doubled at `_DOUBLING_BUDGET`.
_TREE_SEARCH_PREDICTIONS, _DOUBLING_BUDGET = 5000, 0.028
_DRAW_PREDICTIONS, _PREDICTIONS_PER_FEATURE = 100, 100
_LIVE_SECONDS = 0.04  # so that the budget's slider stays live
_NO_DECISIONS = "Choose a cut-off to count the decisions that flip."


class RobustnessView(View):
    title = "Robustness"
    uses = frozenset({"within", "threshold", "output", "segment"})
    main = "robustness"
    asks_cutoff = True
    waiting = (
        "Searching for each row's worst case. The very first search of trees is slow to start."
    )

    def build(self) -> Sequence[DOMWidget]:
        self.panels["shares"] = Tiles()
        self._hint = Text("sw-note", _NO_DECISIONS)
        plots = styled(self.plot("worst-cases", height=260), "sw-wide"), self.plot("reliance")
        worst = self.listing(self.main, self._open_worst_case)
        wrong_ways, missing = (
            self.listing(name, partial(self._open_example, name))
            for name in ("monotonicity", "missing")
        )
        return (
            self.panels["shares"],
            self._hint,
            box("sw-grid", *plots),
            worst,
            box("sw-grid", styled(wrong_ways, "sw-wide"), missing),
        )

    def show_options(self, request: ExplorerState) -> None:
        decides = self.subject.analysis.outputs.decides or request.threshold is not None
        set_visible(self._hint, not decides)

    def questions(self, request: ExplorerState) -> Sequence[Question[Answer]]:
        analysis = self.subject.analysis
        cost: float = _DRAW_PREDICTIONS + _PREDICTIONS_PER_FEATURE * len(analysis.features)
        if analysis._context.sweeper.engine.trees is not None:
            cost = _TREE_SEARCH_PREDICTIONS * (1 + (request.within / _DOUBLING_BUDGET) ** 3)
        key, ask = request.about(self.main, "within", "output"), partial(self._robustness, request)
        kept = all(
            keeps_search(each._context, make_budgets(each.table, request.within), _DRAW_PREDICTIONS)
            for each in self.subject.models
        )
        search = repr(request.settings("segment", "within", "output")) if kept else None
        return [Question(key, cost, ask, first_seconds=_LIVE_SECONDS, shared_key=search)]

    def extras(self, request: ExplorerState) -> Sequence[Question[Answer]]:
        count = len(self.subject.analysis.features)
        missing = request.about("missing", "output")
        monotonicity = request.about("monotonicity", "within", "output")
        curves = count * _PREDICTIONS_PER_FEATURE
        return [
            Question(missing, count, partial(self._missing, request)),
            Question(monotonicity, curves, partial(self._monotonicity, request)),
        ]

    def _robustness(self, request: ExplorerState, stage: Stage) -> Answer:
        settings = request.settings("within", "output")
        own, other = stage.both(lambda analysis: analysis.robustness(**settings))
        table = own.table()
        panels: Panels = {
            "worst-cases": own.chart(),
            "reliance": own.reliance_chart(),
            "shares": _shares([own, *filter(None, [other])], stage) if own.decides else None,
            self.main: replace(table, note=f"{table.note} Click one to try other values."),
        }
        return Answer(named(self.main, own, other), panels, told(stage, own, other))

    def _open_worst_case(self, line: WorstRow) -> None:
        self.open_row(self.main, line, next((feature for feature, _ in line.new_values), None))

    def _open_example(self, name: str, line: Any) -> None:
        self.open_row(name, line, line.feature)

    def _missing(self, request: ExplorerState, stage: Stage) -> Answer:
        found = stage.analysis.missing(output=request.output)
        return Answer({"missing": found}, {"missing": found.table()})

    def _monotonicity(self, request: ExplorerState, stage: Stage) -> Answer:
        found = stage.analysis.monotonicity(**request.settings("within", "output"))
        return Answer({"monotonicity": found}, {"monotonicity": found.table()})


def _shares(results: Sequence[Robustness], stage: Stage) -> TableSpec:
    """A row for each model."""
    at_least = " or more" if any(each.unproven_share for each in results) else ""
    shares = {
        "flip under random noise": [each.mean_flip_rate for each in results],
        f"{at_least} can flip in the worst case".strip(): [each.can_flip_share for each in results],
        "are proven safe": [each.safe_share for each in results],
        "have no flip found, and no proof": [each.unproven_share for each in results],
    }
    roles: tuple[Role, ...] = ("alert", "alert", "main", "baseline")
    columns = [
        replace(figures(heading, map(fine_percent, values)), role=role)
        for (heading, values), role in zip(shares.items(), roles, strict=True)
        if role != "baseline" or any(values)
    ]
    return TableSpec("Decisions", [names("", stage.names), *columns])
