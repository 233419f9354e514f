"""What all views share: a sentence, plots and tables by name, and a footer."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Protocol

from ipywidgets import Box, DOMWidget

from sens_widgets.charts.records import Chart
from sens_widgets.core.decimals import exact_text
from sens_widgets.core.result import Result
from sens_widgets.methods.cliffs.changes import CliffChange
from sens_widgets.methods.cliffs.result import Cliff
from sens_widgets.widgets.base.controls import Pick, Switch
from sens_widgets.widgets.base.elements import Text, styled
from sens_widgets.widgets.base.table_widget import TableWidget
from sens_widgets.widgets.explorer.analysis_pair import AnalysisPair, Segment, Stage
from sens_widgets.widgets.explorer.chosen_row import repeat_with
from sens_widgets.widgets.explorer.footer import Export, Footer
from sens_widgets.widgets.explorer.pacing import Question
from sens_widgets.widgets.explorer.ranges import has_range, rounded_outwards
from sens_widgets.widgets.explorer.state import ExplorerState
from sens_widgets.widgets.explorer.views.answer import Answer, code_of, model_of, with_names
from sens_widgets.widgets.plotting.plot import Plot

WHAT_IF = "What-if"

_PAIR_PREDICTIONS = 50  # about what each listed pair costs for a row
_PAIR_SECONDS = 30


class Owner(Protocol):
    subject: AnalysisPair
    view_titles: tuple[str, ...]
    order: list[Hashable]

    @property
    def request(self) -> ExplorerState: ...
    def update(self, **options: Any) -> None: ...
    def setter(self, option: str) -> Pick: ...
    def guarded(self, handler: Callable[..., None]) -> Callable[..., None]: ...


def pairs_question(key: Hashable, top: int, ask: Callable[[Stage], Answer]) -> Question[Answer]:
    """Pairs take hundreds of diagrams, so a slow model's stay on a sample."""
    return Question(key, top * _PAIR_PREDICTIONS, ask, _PAIR_SECONDS)


class View(Box):
    title: ClassVar[str]
    uses: ClassVar[frozenset[str]]  # the options that change what it shows
    main: ClassVar[str]  # the name of the result that is the widget's `result`
    follow_removal: ClassVar[tuple[str, ...]] = ()  # the panels on which that option acts
    asks_cutoff: ClassVar[bool] = False  # whether it offers a cut-off to a model that has none
    waiting: ClassVar[str] = "Working…"  # shown until the first answer

    def __init__(self, owner: Owner) -> None:
        super().__init__(_dom_classes=["sw-stack", f"sw-view-{self.title.lower()}"])
        self.owner, self.subject = owner, owner.subject
        self.finding = Text("sw-finding")
        self.footer = Footer(owner.guarded)
        self.panels: dict[str, Any] = {}
        self.results: dict[str, Any] = {}
        self.stages: dict[str, Stage] = {}  # on which each result was found
        self._exports: dict[tuple[str, bool], Export] = {}  # by name, and whether it is a chart
        self.request: ExplorerState | None = None  # the one that is drawn
        self._waiting = Text("sw-note", self.waiting)
        self.children = (self._waiting, self.finding, *self.build(), self.footer)

    def build(self) -> Sequence[DOMWidget]:
        """Make the widgets between the sentence and the footer."""
        raise NotImplementedError

    def questions(self, request: ExplorerState) -> Sequence[Question[Answer]]:
        """What to ask the analysis. They are asked in the background, so they touch no widget."""
        raise NotImplementedError

    def sketch(self, request: ExplorerState) -> Question[Answer]:
        """What to open on where the first question would wait for the compiler."""
        return self.questions(request)[0]

    def extras(self, request: ExplorerState) -> Sequence[Question[Answer]]:
        """What to ask once those are answered and the controls are at rest."""
        return ()

    def stage(self, request: ExplorerState, n_rows: int | None) -> Stage:
        """The models to ask, on that many rows or on all."""
        feature = request.feature if "feature" in self.uses else None
        return self.subject.stage(request, self._segment(request), feature, n_rows)

    def enabled(self, request: ExplorerState) -> frozenset[str]:
        """The options that matter now: ρ does not, for a category or a flag."""
        idle = set()
        if "feature" in self.uses and not has_range(self.subject.column(request.feature)):
            idle |= {"rho", "grid"} if "by" not in self.uses else {"rho"}
        decides = self.subject.analysis.outputs.decides or request.threshold is not None
        if self.subject.cutoff_place(request.output) is None or not (decides or self.asks_cutoff):
            idle.add("threshold")
        return self.uses - idle

    def show_options(self, request: ExplorerState) -> None:
        """Move the view's own controls."""

    def show(self, request: ExplorerState, stage: Stage, answer: Answer) -> None:
        refined = request is self.request
        if not refined:
            self._waiting.show("")
            self.request, self.results, self.stages, self._exports = request, {}, {}, {}
            for name in self.panels.keys() - answer.panels.keys():
                self.panels[name].add_class("sw-stale")
        for name, result in answer.results.items():
            self.results[name], self.stages[name] = result, stage
            self._exports[name, False] = self._export(name, result, request, stage)
        for name, panel in answer.panels.items():
            content = with_names(name, panel, stage)
            if content and self._ignores_removal(name, request):
                content = replace(content, title=f"{content.title} (interventional)")
            self.panels[name].show(content)
            self.panels[name].remove_class("sw-stale")
            if isinstance(content, Chart):
                self._exports[name, True] = self._export(name, content, request, stage)
        if answer.finding is not None:
            segment = self._segment_text(request)
            among = segment and f"Among the rows with {segment}:\n"
            self.finding.show(answer.finding and among + answer.finding)
        self.footer.show(self._code(request), list(self._exports.values()), refined=refined)

    def still_picture(self) -> Chart | None:
        """The first chart, with a title that says which rows it rests on."""
        charts = (export for (_, is_chart), export in self._exports.items() if is_chart)
        return next((export.picture() for export in charts), None)

    def about(self, request: ExplorerState) -> list[str]:
        """What the view is about, for the names of its files."""
        return [str(getattr(request, name)) for name in ("feature", "by") if name in self.uses]

    def withdraw(self, request: ExplorerState) -> None:
        """Take down whatever does not answer `request`, which has failed."""
        if request is not self.request:
            self.show(request, self.stage(request, None), Answer(finding=""))
        for panel in self.panels.values():
            if "sw-stale" in panel._dom_classes:
                panel.show(None)

    def open_cliff(self, cliff: Cliff | CliffChange) -> None:
        """Show a cliff on its feature's diagram, with the rows that it hits."""
        ends = self.subject.positions(cliff.feature, (cliff.start, cliff.end))
        brush = rounded_outwards(self.subject.column(cliff.feature), ends)
        self.owner.update(view="Sensitivity", feature=cliff.feature, brush=brush)

    def open_row(self, name: str, line: Any, feature: Hashable = None) -> None:
        """Show the row on a line of the result `name` in What-if, with `feature`'s curve first."""
        result, repeat = self.results[name], 0
        if hasattr(result, "positions"):  # these tell apart rows that have the same label
            position = result.positions[result.lines.index(line)]
            cells = self.stages[name].analysis.table.rows.iloc[position]
            repeat = repeat_with(self.subject.analysis.table.rows, line.row, cells)
        chosen = {"what_if_row": line.row, "what_if_repeat": repeat, "feature": feature}
        given = {option: value for option, value in chosen.items() if value is not None}
        self.owner.update(view=WHAT_IF, what_if_values=None, **given)

    def switch(self, option: str, label: str, *choices: Any) -> Switch:
        return styled(Switch(label, self.owner.setter(option), *choices), "sw-inline")

    def plot(self, name: str, **options: Any) -> Plot:
        self.panels[name] = Plot(name, **options)
        return self.panels[name]

    def listing(self, name: str, on_line: Callable[[Any], None] | None = None) -> TableWidget:
        """A panel for the table of the result `name`. `on_line` gets the line that is clicked."""
        on_pick = on_line and self.owner.guarded(lambda at: on_line(self.results[name].lines[at]))
        self.panels[name] = TableWidget(name, on_pick)
        return self.panels[name]

    def _ignores_removal(self, panel: str, request: ExplorerState) -> bool:
        chosen = "removal" in self.uses and request.removal == "observational"
        return chosen and panel not in self.follow_removal

    def _segment(self, request: ExplorerState) -> Segment | None:
        return request.segment if "segment" in self.uses else None

    def _segment_text(self, request: ExplorerState) -> str:
        return self.subject.segment_text(request.segment) if self._segment(request) else ""

    def _code(self, request: ExplorerState) -> str:
        lines = [code_of(name, result, self.stages[name]) for name, result in self.results.items()]
        if self._segment(request) and lines:
            lines.insert(0, self.subject.segment_code(request.segment))
        return "\n".join(lines)

    def _export(
        self, name: str, content: Result | Chart, request: ExplorerState, stage: Stage
    ) -> Export:
        analysis, about = stage.analysis, [*self.about(request), model_of(name, stage)]
        outputs, given = analysis.outputs, analysis.table.given_rows
        if len(outputs.labels) > 1 and (measure := outputs.measure(request.output)).single:
            kind = "class" if outputs.classifies else "output"
            about.append(f"{kind} {outputs.labels[measure.first]}")
        caveats = [self._segment_text(request)]
        if outputs.threshold and "threshold" in self.uses:
            caveats.append(f"cut-off {exact_text(outputs.threshold.value)}")
        sample = f"sample of {analysis.n_rows:,} of {given:,} rows" * (analysis.n_rows < given)
        return Export(name, content, tuple(about), tuple(caveats), sample)
