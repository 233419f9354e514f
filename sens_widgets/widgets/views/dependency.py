"""The Dependency view: how one feature's diagram changes as another is pinned."""

from collections.abc import Hashable, Iterator, Sequence
from typing import cast

from ipywidgets import DOMWidget

from sens_widgets.charts.overlay import overlaid
from sens_widgets.methods.influence import Influence
from sens_widgets.table.columns import number_text
from sens_widgets.widgets.controls import Scrubber
from sens_widgets.widgets.parts import Choices, Text, box, styled
from sens_widgets.widgets.request import Request
from sens_widgets.widgets.views.view import Answer, View, named, told

_PINS = 20
_SUGGESTIONS = 4
_SCREENING_PREDICTIONS = 2000  # about what a search for partners costs for each row and feature


class DependencyView(View):
    title = "Dependency"
    uses = frozenset({"feature", "by", "rho", "output", "grid", "pin"})
    main = "influence"

    def build(self) -> Sequence[DOMWidget]:
        self.pin = Scrubber("Pinned at", self.owner.setter("pin"))
        styled(self.pin, "sw-inline sw-control-pin")
        self.suggestions = Choices("sw-chips", self.owner.guarded(self._suggestion_picked))
        self._partners: list[Hashable] = []
        self._partners_of: tuple[Hashable, object] | None = None
        self._suggestions_label = Text("sw-label")
        plots = self.plot("distance"), self.plot("diagrams"), self.plot("heat", heat=True)
        suggestions = box("sw-row sw-suggestions", self._suggestions_label, self.suggestions)
        return box("sw-row", self.pin, suggestions), box("sw-grid", *plots)

    def show_options(self, request: Request) -> None:
        current = self._partners_of == (request.feature, request.output)
        (self.suggestions.remove_class if current else self.suggestions.add_class)("sw-stale")
        self.suggestions.mark(
            self._partners.index(request.by) if current and request.by in self._partners else None
        )

    def answers(self, request: Request) -> Iterator[Answer]:
        if request.by == request.feature:
            advice = "The target feature is also the influence feature. Choose another for either."
            if len(self.subject.analysis.features) == 1:
                advice = "The model has one feature, so there is no other for it to depend on."
            yield Answer(panels=dict.fromkeys(self.panels), finding=advice)
        else:
            yield from self._influence(request)

    def show(self, request: Request, answer: Answer) -> None:
        super().show(request, answer)
        if self.main in answer.results:
            result = cast(Influence, answer.results[self.main])
            self.pin.offer(range(len(result.pins)), result.pins.labels, _pin(result, request))
        self.pin.enable(self.main in self.results)
        if "partners" in answer.results:
            frame = answer.results["partners"].to_frame()
            self._partners = frame["by"].tolist()
            self._partners_of = (request.feature, request.output)
            self._suggestions_label.show("Depends most on" if self._partners else "")
            pairs = zip(self._partners, frame["strength"], strict=True)
            self.suggestions.offer([f"{by} · {number_text(strength, 2)}" for by, strength in pairs])
            self.show_options(request)

    def _influence(self, request: Request) -> Iterator[Answer]:
        feature, by = request.feature, request.by
        settings = {"rho": request.rho, "grid": request.grid, "output": request.output}
        for stage in self.subject.stages((_PINS + 1) * (request.rho + 1)):
            own, other = stage.both(
                lambda analysis: analysis.influence(feature, by=by, **settings), feature, by
            )
            pin = _pin(own, request)
            panels = {
                "distance": overlaid(own.chart(pin), other.chart() if other else None),
                "diagrams": own.diagrams_chart(pin),
                "heat": own.heat_chart(),
            }
            yield Answer(named(self.main, own, other), panels, told(own, other))

    def _suggestion_picked(self, place: int) -> None:
        self.owner.update(by=self._partners[place])


def _pin(result: Influence, request: Request) -> int:
    if request.pin is None:
        return int(result.distance.argmax())
    return min(request.pin, len(result.pins) - 1)
