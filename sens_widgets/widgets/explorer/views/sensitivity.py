"""The Sensitivity view: the diagram, the signed effect, cliffs, and the rows that move."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf

from ipywidgets import Button, DOMWidget

from sens_widgets.charts.overlay import overlaid
from sens_widgets.core.wording import percent
from sens_widgets.methods.cliffs.peaks import CLIFF_POINTS
from sens_widgets.methods.sensitivity import Sensitivity
from sens_widgets.methods.support import WEAK_SUPPORT, Support
from sens_widgets.methods.sweep import MOST_CURVES
from sens_widgets.widgets.base.elements import Text, box, set_visible, styled
from sens_widgets.widgets.explorer.analysis_pair import Stage
from sens_widgets.widgets.explorer.options import LISTED_ROWS
from sens_widgets.widgets.explorer.pacing import Question
from sens_widgets.widgets.explorer.ranges import has_range, rounded_outwards, wide_enough_to_see
from sens_widgets.widgets.explorer.state import ExplorerState
from sens_widgets.widgets.explorer.views.answer import AGAINST, Answer, Panels, named, tables, told
from sens_widgets.widgets.explorer.views.view import WHAT_IF, View
from sens_widgets.widgets.plotting.plot import Range

_RANGE_PREDICTIONS = 100  # for each row, to find those that move most in a range
_CLIFF_SECONDS = 3  # a longer search waits for a click: many cliffs cost several diagrams
_MOVING, _CLIFFS = "moving-rows", "cliffs"


class SensitivityView(View):
    title = "Sensitivity"
    uses = frozenset(
        {
            "feature",
            "rho",
            "removal",
            "threshold",
            "grid",
            "brush",
            "all_cliffs",
            "output",
            "segment",
        }
    )
    main = "sensitivity"
    follow_removal = ("diagram", "effect")

    def build(self) -> Sequence[DOMWidget]:
        diagram = self.plot("diagram", height=280, on_brush=self.owner.guarded(self._brushed))
        self._hint = Text("sw-note")
        self.search = styled(Button(description="Search every row for cliffs"), "sw-hidden")
        self.search.on_click(self.owner.guarded(lambda _: self.owner.update(all_cliffs=True)))
        endings = ("", AGAINST) if self.subject.against else ("",)
        opens = WHAT_IF in self.owner.view_titles
        moving = [
            self.listing(name, partial(self.open_row, name) if opens else None)
            for name in (_MOVING + ending for ending in endings)
        ]
        cliffs = [self.listing(_CLIFFS + ending, self.open_cliff) for ending in endings]
        lists = box("sw-stack sw-wide", *moving, *cliffs, self.search)
        return (
            box("sw-grid", styled(diagram, "sw-wide"), self.plot("effect", height=280)),
            self._hint,
            box("sw-grid", lists, box("sw-stack", self.plot("curves", height=210))),
        )

    def show_options(self, request: ExplorerState) -> None:
        column, ends = self.subject.column(request.feature), None
        hint = "Drag across the diagram to list the rows that move most in a range."
        if request.brush:
            ends = wide_enough_to_see(column, self.subject.positions(column.name, request.brush))
            hint = "Click the diagram outside the range to clear it."
        self.panels["diagram"].set_brush(ends, enabled=has_range(column))
        self._hint.show(hint if has_range(column) else "")

    def questions(self, request: ExplorerState) -> Sequence[Question[Answer]]:
        key = request.about(self.main, *self.uses - {"brush", "all_cliffs"})
        # The effect costs as much again.
        diagram: Question[Answer] = Question(
            key, 2 * (request.rho + 1), partial(self._diagram, request)
        )
        if not request.brush:
            return [diagram]
        key = request.about(_MOVING, "feature", "brush", "output")
        return [diagram, Question(key, _RANGE_PREDICTIONS, partial(self._moving, request))]

    def sketch(self, request: ExplorerState) -> Question[Answer]:
        ask = partial(self._diagram, request, with_support=False)
        return replace(self.questions(request)[0], key="sketch", ask=ask)

    def extras(self, request: ExplorerState) -> Sequence[Question[Answer]]:
        questions: list[Question[Answer]] = []
        if not request.brush:
            key = request.about("curves", "feature", "rho", "grid", "output")
            ask = partial(self._curves, request)
            questions.append(Question(key, request.rho + 1, ask, most_rows=MOST_CURVES))
        key = request.about(_CLIFFS, "feature", "output")
        patience = inf if request.all_cliffs else _CLIFF_SECONDS
        cost = CLIFF_POINTS if self.subject.column(request.feature).has_peak else 1
        return [*questions, Question(key, cost, partial(self._cliffs, request), patience)]

    def show(self, request: ExplorerState, stage: Stage, answer: Answer) -> None:
        super().show(request, stage, answer)
        for name, panel in self.panels.items():
            if name.startswith(_MOVING) and not request.brush:
                panel.show(None)
        rough = _CLIFFS in self.stages and self.stages[_CLIFFS].rough
        set_visible(self.search, rough and not request.all_cliffs)

    def _diagram(self, request: ExplorerState, stage: Stage, with_support: bool = True) -> Answer:
        feature, settings = request.feature, request.settings("rho", "grid", "removal", "output")
        own, other = stage.both(lambda rows: rows.sensitivity(feature, **settings), feature)
        effect, other_effect = stage.both(lambda rows: rows.effect(feature, **settings), feature)
        support = None
        if with_support:
            support = stage.analysis.support(feature, **request.settings("rho", "grid"))
        if other_effect and other_effect.measured != effect.measured:  # each chose its own class
            other_effect = None
        panels: Panels = {
            "diagram": own.chart(other, support.values if support else None),
            "effect": overlaid(effect.chart(), other_effect.chart() if other_effect else None),
        }
        results = named(self.main, own, other) | named("effect", effect, other_effect)
        return Answer(results, panels, told(stage, own, other, _doubt(own, support)))

    def _curves(self, request: ExplorerState, stage: Stage) -> Answer:
        feature, settings = request.feature, request.settings("rho", "grid", "output")
        curves = stage.both(lambda rows: rows.sweep(feature, **settings).chart(), feature)
        return Answer(panels={"curves": overlaid(*curves)})

    def _moving(self, request: ExplorerState, stage: Stage) -> Answer:
        feature, settings = request.feature, {"top": LISTED_ROWS, "output": request.output}
        own, other = stage.both(
            lambda rows: rows.moving_rows(feature, *request.brush, **settings), feature
        )
        panels = tables(stage, _MOVING, own, other) | {"curves": own.chart()}
        return Answer(named(_MOVING, own, other), panels)

    def _cliffs(self, request: ExplorerState, stage: Stage) -> Answer:
        own, other = stage.both(
            lambda rows: rows.cliffs(request.features, output=request.output), request.feature
        )
        panels = tables(stage, _CLIFFS, own, other, title=f"Cliffs in {request.feature}")
        return Answer(named(_CLIFFS, own, other), panels)

    def _brushed(self, ends: Range | None) -> None:
        column = self.subject.column(self.owner.request.feature)
        self.owner.update(brush=ends and rounded_outwards(column, ends))


def _doubt(result: Sensitivity, support: Support | None) -> str:
    if support is None:
        return ""
    share = support.values[result.values.argmax()]
    if share >= WEAK_SUPPORT or not result.total:
        return ""
    place = "step" if result.points.column.ordered else "level"
    return f" That {place} is plausible for {percent(share) if share else 'none'} of the rows."
