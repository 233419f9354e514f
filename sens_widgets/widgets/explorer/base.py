"""Options, controls and views, wired together. Only the visible view computes."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from time import perf_counter
from typing import Any, ClassVar, cast

from ipywidgets import Tab
from traitlets import Instance

from sens_widgets.analysis import Analysis
from sens_widgets.charts.records import Chart
from sens_widgets.compiling import WouldCompile, without_compiling
from sens_widgets.core.result import Result
from sens_widgets.models.errors import ModelError
from sens_widgets.sweep.progress import unwatched
from sens_widgets.widgets.base.controls import Pick
from sens_widgets.widgets.base.elements import box
from sens_widgets.widgets.base.widget import BaseWidget
from sens_widgets.widgets.base.worker import Pause, Update
from sens_widgets.widgets.explorer.analysis_pair import AnalysisPair, Stage
from sens_widgets.widgets.explorer.options import OPTIONS, Options
from sens_widgets.widgets.explorer.pacing import Pacer
from sens_widgets.widgets.explorer.state import ExplorerState
from sens_widgets.widgets.explorer.status import details, status
from sens_widgets.widgets.explorer.toolbar import Toolbar
from sens_widgets.widgets.explorer.views.answer import Answer
from sens_widgets.widgets.explorer.views.view import View

_LOADING = Pause(3.0)  # compiling holds the interpreter, which a page needs in order to load
_PAINTING = Pause(0.06)  # more work now would hold up the messages that draw the first picture
_RESTING = Pause(0.2)  # extras start only once the user lets a slider rest


class BaseExplorer(BaseWidget, Options):
    """The base of `Explorer` and of the panels that stand alone."""

    result: Instance[Any] = Instance(
        cast(Any, Result), allow_none=True, read_only=True, help="The visible view's main result."
    )
    view_types: ClassVar[tuple[type[View], ...]]

    def __init__(
        self, analysis: Analysis, *, against: Analysis | None = None, **options: Any
    ) -> None:
        self._updating = True
        self.subject = AnalysisPair(analysis, against)
        self._pacer = Pacer(self.subject)
        self.view_titles = tuple(view.title for view in self.view_types)
        self.order: list[Hashable] = list(self.subject.features)  # the most sensitive first
        self.views: dict[str, View] = {}
        with unwatched():  # a progress bar would flash above the widget
            self._open_on({name: value for name, value in options.items() if value is not None})
            super().__init__()  # only now, so that a refused option leaves no widget behind
            self._build()
            self._updating = False
            self.observe(self._option_changed, list(OPTIONS))
            self._refresh(opening=True)

    @property
    def analysis(self) -> Analysis:
        """The `Analysis` that is shown."""
        return self.subject.analysis

    @property
    def against(self) -> Analysis | None:
        """The `Analysis` of the model that is overlaid, or None."""
        return self.subject.against

    def update(self, **options: Any) -> None:
        """Set several options and redraw once. If one is refused, none changes.

        Parameters
        ----------
        **options
            Any of the traits of `Explorer`.

        Examples
        --------
        >>> import sens_widgets as sw
        >>> X, _ = sw.datasets.load("diabetes")
        >>> explorer = sw.explore(lambda rows: rows["age"] * 2.0, X)
        >>> explorer.update(view="Dependency", by="sex", rho=10)
        >>> explorer.result.values.shape
        (2, 10)
        >>> explorer.close()
        """
        with self.worker.lock:
            before, self._updating = self.request, True
            try:
                for name, value in self._all_checked(options).items():
                    setattr(self, name, value)
            finally:
                self._updating = False
            self._settle(before, given=set(options))

    def setter(self, option: str) -> Pick:
        """A control's handler that sets this option.

        :meta private:
        """
        return self.guarded(lambda value: self.update(**{option: value}))

    def still_picture(self) -> Chart | None:
        return self.views[self.view].still_picture()

    def finish_for_export(self) -> None:
        self.wait()

    def _open_on(self, options: dict[str, Any]) -> None:
        for name, value in self._all_checked({"view": self.view_titles[0]} | options).items():
            setattr(self, name, value)
        with suppress(ModelError):  # the first view meets it again, and shows it
            self._put_first(self._pacer.opening_order(self.rho, self.output) or ())
        if self.feature is None:
            self.feature = self._first_but(self.by)
        if self.by is None:
            self.by = self._first_but(self.feature)

    def _first_but(self, taken: Hashable) -> Hashable:
        own = self.analysis.table.columns
        return next((name for name in self.order if name != taken and name in own), taken)

    def _put_first(self, features: Sequence[Hashable]) -> None:
        self.order = list(dict.fromkeys([*features, *self.order]))

    def _build(self) -> None:
        used = {name for view in self.view_types for name in view.uses}
        self.toolbar = Toolbar(used, self.subject, self.update, self.setter, self.guarded)
        self._slots = {title: box("sw-stack") for title in self.view_titles}
        self._tabs = None
        if len(self._slots) > 1:
            self._tabs = Tab(tuple(self._slots.values()), titles=self.view_titles)
            self._tabs.observe(self.guarded(self._tab_clicked), "selected_index")
        line = self.status_line.children
        self.status_line.children = (*line[:-1], details(self.analysis), line[-1])
        self.arrange([self.toolbar, self.status_line, self._tabs or self._slots[self.view]])

    def _tab_clicked(self, change: Any) -> None:
        if change.new is not None and self.view_titles[change.new] != self.view:
            self.update(view=self.view_titles[change.new])

    def _option_changed(self, change: Any) -> None:
        with self.worker.lock:
            if not self._updating:
                before = ExplorerState(**vars(self.request) | {change.name: change.old})
                self._settle(before, given={change.name})

    def _settle(self, before: ExplorerState, given: set[str]) -> None:
        """Bring the other options in line with those that changed, and redraw if it shows."""
        self._updating = True
        try:
            if self.feature == self.by:
                self._swap(before, given)
            if self.subject.cutoff_place(self.output) != self.subject.cutoff_place(before.output):
                self.threshold = self.threshold if "threshold" in given else None
            changed = {name for name in OPTIONS if getattr(self, name) != getattr(before, name)}
            for name, option in OPTIONS.items():
                if name not in given and changed & option.metadata.get("reset_by", set()):
                    setattr(self, name, option.default_value)
        finally:
            self._updating = False
        if self.comm is None:
            return
        if "view" in changed or changed & self.views[self.view].uses or self.error:
            self._refresh()
        else:
            self._show_options()

    def _swap(self, before: ExplorerState, given: set[str]) -> None:
        """The target and the influence feature have met: move the one that was not chosen."""
        if "by" in given:
            self.feature = before.by
        elif before.feature in self.analysis.table.columns:
            self.by = before.feature
        else:
            self.by = self._first_but(self.feature)

    def _show_options(self) -> View:
        if self.view not in self.views:
            # Built when first seen: the page opens sooner, and bqplot cannot size a hidden figure.
            self.views[self.view] = self.view_types[self.view_titles.index(self.view)](self)
            self._slots[self.view].children = (self.views[self.view],)
        view = self.views[self.view]
        if self._tabs:
            self._tabs.selected_index = self.view_titles.index(self.view)
        self.toolbar.show(self.request, self.order, view.enabled(self.request))
        view.show_options(self.request)
        return view

    def _refresh(self, *, opening: bool = False) -> None:
        """Answer the current request in the background; when opening, its first part at once."""
        view, request = self._show_options(), self.request
        self._asked = request
        try:
            updates = self._open_view(view, request) if opening else self._updates(view, request)
        except Exception as error:
            self._end(error)
        else:
            self.submit(lambda: updates)

    def _open_view(self, view: View, request: ExplorerState) -> Iterator[Update | Pause]:
        """Show the first picture, and give the updates that are left."""
        started, updates = perf_counter(), self._updates(view, request)
        try:
            with without_compiling():
                cast(Update, next(updates))()
        except WouldCompile:  # the first run after installing
            sketches = self._pacer.refine(partial(view.stage, request), view.sketch(request))
            self._show(view, request, *next(sketches), perf_counter() - started)
            return chain([_LOADING], self._updates(view, request))
        return updates

    def _updates(self, view: View, request: ExplorerState) -> Iterator[Update | Pause]:
        started = perf_counter()
        questions, extras = view.questions(request), view.extras(request)
        self._pacer.hold_only([*questions, *extras])
        refine = partial(self._pacer.refine, partial(view.stage, request))
        for place, (stage, answer) in enumerate(refine(*questions)):
            yield partial(self._show, view, request, stage, answer, perf_counter() - started)
            if not place:
                yield _PAINTING
        if extras:
            yield _RESTING
            for stage, answer in refine(*extras):
                yield partial(self._show, view, request, stage, answer, 0.0)

    def _show(
        self, view: View, request: ExplorerState, stage: Stage, answer: Answer, seconds: float
    ) -> None:
        view.show(request, stage, answer)
        result: Any = view.results.get(view.main)
        self.set_trait("error", None)
        self.set_trait("result", result)
        if view.main in answer.results:
            self.status.show(status(self.subject, stage, seconds))
        if "ranking" in answer.results and not stage.rough:
            self._put_first(result.features)
            self._show_options()

    def _show_progress(self, share: float) -> None:
        super()._show_progress(share)
        if self.views[self.view].request is not self._asked:
            self.status.show("The picture below answers the previous choice")

    def _end(self, error: Exception | None) -> None:
        view = self.views[self.view]
        if error is not None:
            view.withdraw(self._asked)
            self.set_trait("result", view.results.get(view.main))
        if error is not None or self.result is None:
            self.status.show(status(self.subject))
        super()._end(error)
