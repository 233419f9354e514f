"""The Overview: the ranking, the cliffs, the strongest pairs and, given y, importance."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from ipywidgets import DOMWidget

from sens_widgets.charts.overlay import overlaid
from sens_widgets.widgets.controls import Switch
from sens_widgets.widgets.options import SORTS
from sens_widgets.widgets.parts import Text, box, styled
from sens_widgets.widgets.request import Request
from sens_widgets.widgets.subject import Stage
from sens_widgets.widgets.views.view import Answer, View, named

_SORT_HINTS = ("How far the prediction travels in all.", "How sharp its worst step is.")
_HINT = "Click a feature, a cliff or a pair to open it."


class OverviewView(View):
    title = "Overview"
    uses = frozenset({"rho", "removal", "output", "grid", "sort"})
    main = "ranking"

    def build(self) -> Sequence[DOMWidget]:
        guarded = self.owner.guarded
        self.sort = styled(Switch("Rank by", self.owner.setter("sort"), _SORT_HINTS), "sw-inline")
        self.sort.offer(SORTS, [name.capitalize() for name in SORTS], SORTS[0])
        bars = [self.plot("ranking", height=200, on_pick=guarded(self._open_ranked))]
        if self.subject.analysis.y is not None:
            bars.append(self.plot("importance", height=200, on_pick=guarded(self._open_important)))
        lists = [self.listing("cliffs", self._open_cliff), self.listing("pairs", self._open_pair)]
        if self.subject.against is not None:
            lists.insert(0, self.listing("changes", self._open_change))
        return (
            box("sw-row", self.sort, Text("sw-note", _HINT)),
            box("sw-grid", box("sw-stack", *bars), box("sw-stack sw-wide", *lists)),
        )

    def show_options(self, request: Request) -> None:
        self.sort.show(request.sort)

    def answers(self, request: Request) -> Iterator[Answer]:
        per_row = len(self.subject.analysis.features) * (request.rho + 1)
        for stage in self.subject.stages(per_row):
            yield from self._parts(stage, request)

    def _parts(self, stage: Stage, request: Request) -> Iterator[Answer]:
        analysis, rho, output = stage.analysis, request.rho, request.output
        settings: dict[str, Any] = {"rho": rho, "grid": request.grid, "output": output}
        own, other = stage.both(lambda each: each.ranking(removal=request.removal, **settings))
        panels = {"ranking": own.chart(request.sort, other)}
        yield Answer(named(self.main, own, other), panels, own.summary)
        if analysis.y is not None:
            yield self._importance(stage, request)

    def _importance(self, stage: Stage, request: Request) -> Answer:
        if stage.against is not None and stage.against.y is None:
            stage = Stage(stage.analysis, None)
        own, other = stage.both(lambda each: each.importance(removal=request.removal))
        chart = overlaid(own.chart(), other.chart() if other else None)
        return Answer(named("importance", own, other), {"importance": chart})

    def _frame(self, name: str) -> pd.DataFrame:
        return self.results[name].to_frame()

    def _open_ranked(self, place: int) -> None:
        ranking: Any = self.results[self.main]
        self._open(ranking.features[ranking.order(self.sort.value)[place]])

    def _open_important(self, place: int) -> None:
        self._open(self._frame("importance").index[place])

    def _open_cliff(self, place: int) -> None:
        cliff = self._frame("cliffs").to_dict("records")[place]
        self._open(cliff["feature"], (cliff["start"], cliff["end"]))

    def _open_change(self, place: int) -> None:
        comparison: Any = self.results["comparison"]
        cliff = comparison.cliffs.to_dict("records")[place]
        self._open(cliff["feature"], (cliff["start"], cliff["end"]))

    def _open_pair(self, place: int) -> None:
        pair = self._frame("pairs").to_dict("records")[place]
        self.owner.update(view="Dependency", feature=pair["feature"], by=pair["by"])

    def _open(self, feature: Any, brush: tuple[Any, Any] | None = None) -> None:
        self.owner.update(view="Sensitivity", feature=feature, brush=brush)
