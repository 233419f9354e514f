"""What all views share: a sentence, plots and tables by name, and a footer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from ipywidgets import Box, DOMWidget

from sens_widgets.charts.records import Chart
from sens_widgets.methods.result import Result
from sens_widgets.widgets.controls import Pick
from sens_widgets.widgets.footer import AGAINST, Footer
from sens_widgets.widgets.listing import Listing, Sheet
from sens_widgets.widgets.parts import Text
from sens_widgets.widgets.plot import Plot
from sens_widgets.widgets.request import Request
from sens_widgets.widgets.subject import Subject


class Owner(Protocol):
    subject: Subject

    @property
    def request(self) -> Request: ...
    def update(self, **options: Any) -> None: ...
    def setter(self, option: str) -> Pick: ...
    def guarded(self, handler: Callable[..., None]) -> Callable[..., None]: ...


@dataclass(frozen=True)
class Answer:
    """Some of what a view shows. A request's later answers add to and refine its earlier ones."""

    results: dict[str, Result] = field(default_factory=dict)  # by the name of their CSV file
    panels: dict[str, Chart | Sheet | None] = field(default_factory=dict)  # None hides one
    finding: str | None = None


def named(name: str, own: Result, other: Result | None) -> dict[str, Result]:
    """A model's result and, if there is one, that of the model it is compared against."""
    return {name: own} if other is None else {name: own, name + AGAINST: other}


def told(own: Result, other: Result | None) -> str:
    return own.summary if other is None else f"{own.summary}\nThe other model: {other.summary}"


class View(Box):
    title: ClassVar[str]
    uses: ClassVar[frozenset[str]]  # the options that change what it shows
    main: ClassVar[str]  # the name of the result that is the widget's `result`

    def __init__(self, owner: Owner) -> None:
        super().__init__(_dom_classes=["sw-stack", f"sw-view-{self.title.lower()}"])
        self.owner, self.subject = owner, owner.subject
        self.finding = Text("sw-finding")
        self.footer = Footer(owner.guarded)
        self.panels: dict[str, Any] = {}
        self.results: dict[str, Result] = {}
        self.charts: dict[str, Chart] = {}
        self.request: Request | None = None  # the one that is drawn
        self.children = (self.finding, *self.build(), self.footer)

    def build(self) -> Sequence[DOMWidget]:
        """Make the widgets between the sentence and the footer."""
        raise NotImplementedError

    def answers(self, request: Request) -> Iterator[Answer]:
        """Ask the analysis. This runs in the background, so it touches no widget."""
        raise NotImplementedError

    def show_options(self, request: Request) -> None:
        """Move the view's own controls."""

    def show(self, request: Request, answer: Answer) -> None:
        if request is not self.request:
            self.request, self.results, self.charts = request, {}, {}
            for name in self.panels.keys() - answer.panels.keys():
                self.panels[name].add_class("sw-stale")
        for name, content in answer.panels.items():
            self.panels[name].show(content)
            self.panels[name].remove_class("sw-stale")
            if isinstance(content, Chart):
                self.charts[name] = content
        self.results |= answer.results
        if answer.finding is not None:
            self.finding.show(answer.finding)
        self.footer.show(self.results, self.charts)

    def withdraw(self) -> None:
        """Take down what answers an earlier request, when the latest one has failed."""
        self.request, self.results, self.charts = None, {}, {}
        for panel in self.panels.values():
            panel.show(None)
        self.finding.show("")
        self.footer.show({}, {})

    def plot(self, name: str, **options: Any) -> Plot:
        self.panels[name] = Plot(name, **options)
        return self.panels[name]

    def listing(self, name: str, on_pick: Callable[[int], None] | None = None) -> Listing:
        self.panels[name] = Listing(name, on_pick and self.owner.guarded(on_pick))
        return self.panels[name]
