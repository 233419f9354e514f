"""The What-if view: one row's curves, with sliders that move its values."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
from ipywidgets import Button, DOMWidget

from sens_widgets.charts.overlay import overlaid
from sens_widgets.charts.records import Chart, Lines, Points, Rule
from sens_widgets.charts.tables import TableSpec, figures, names, texts
from sens_widgets.core.decimals import cell_text, texts_apart
from sens_widgets.methods.robustness.what_if import WhatIf
from sens_widgets.widgets.base.elements import box, set_visible, styled
from sens_widgets.widgets.base.table_widget import TableWidget, Tiles
from sens_widgets.widgets.explorer.analysis_pair import Stage
from sens_widgets.widgets.explorer.chosen_row import ChosenRow
from sens_widgets.widgets.explorer.pacing import Question
from sens_widgets.widgets.explorer.state import ExplorerState
from sens_widgets.widgets.explorer.value_controls import ValueSlider
from sens_widgets.widgets.explorer.views.answer import Answer, Panels, named, told
from sens_widgets.widgets.explorer.views.view import WHAT_IF, View

_CURVES = ("curve-1", "curve-2", "curve-3")


@dataclass(frozen=True)
class CurvesAnswer(Answer):
    features: Sequence[Hashable] = ()  # of the curves, from the left


class WhatIfView(View):
    title = WHAT_IF
    uses = frozenset(
        {"what_if_row", "what_if_repeat", "what_if_values", "feature", "threshold", "output"}
    )
    main = "what-if"
    asks_cutoff = True

    def build(self) -> Sequence[DOMWidget]:
        guarded = self.owner.guarded
        self.sliders = [ValueSlider(self.subject, guarded(self._edit)) for _ in _CURVES]
        self.reset = Button(description="Put the row's own values back")
        self.reset.on_click(guarded(lambda _: self.owner.update(what_if_values=None)))
        self.panels["outcome"] = Tiles()
        self.panels["values"] = TableWidget("values", guarded(self._value_picked))
        cards = (
            box(f"sw-stack sw-card sw-card-{name}", self.plot(name, height=190), slider)
            for name, slider in zip(_CURVES, self.sliders, strict=True)
        )
        nearest = self.listing(self.main, lambda line: self.owner.update(feature=line.feature))
        return (
            self.panels["outcome"],
            box("sw-grid", *cards),
            self.reset,
            box("sw-grid", styled(nearest, "sw-wide"), self.panels["values"]),
        )

    def stage(self, request: ExplorerState, n_rows: int | None) -> Stage:
        return super().stage(request, None)  # a sample might lack the row

    def about(self, request: ExplorerState) -> list[str]:
        row = ChosenRow(self.subject, request)
        return [f"row {row.label}", "edited" if row.edits else ""]

    def show_options(self, request: ExplorerState) -> None:
        set_visible(self.reset, bool(request.what_if_values))

    def questions(self, request: ExplorerState) -> Sequence[Question[Answer]]:
        row, key = (
            ChosenRow(self.subject, request),
            request.about(self.main, *self.uses - {"what_if_values"}),
        )

        def recorded(stage: Stage) -> WhatIf:
            return row.what_if(stage.analysis, edited=False)

        return [
            Question(key, 1, recorded, most_rows=1, present=partial(self._edited, request, row))
        ]

    def show(self, request: ExplorerState, stage: Stage, answer: Answer) -> None:
        super().show(request, stage, answer)
        features = answer.features if isinstance(answer, CurvesAnswer) else ()
        row = ChosenRow(self.subject, request)
        for place, slider in enumerate(self.sliders):
            set_visible(slider, place < len(features))
            if place < len(features):
                slider.show_value(features[place], row)

    def _edited(
        self, request: ExplorerState, row: ChosenRow, stage: Stage, recorded: WhatIf
    ) -> Answer:
        # Among many classes, an edit or the other model may choose another. All show the same one.
        output = None if stage.analysis.outputs.measure(request.output).single else recorded.output
        ask = partial(row.what_if, output=output)
        own = ask(stage.analysis) if row.edits else recorded
        other = None if stage.against is None else ask(stage.against)
        # The curves are chosen for the row as recorded, so that they stay put under a slider.
        nearest = (line.feature for line in recorded.lines)
        ranked = dict.fromkeys([request.feature, *nearest, *self.owner.order])
        features = [feature for feature in ranked if feature in own.features][: len(_CURVES)]
        charts = [
            overlaid(own.curve_chart(feature), _curve_chart(other, feature)) for feature in features
        ]
        panels: Panels = dict(zip_longest(_CURVES, _on_one_scale(charts)))
        panels |= {
            self.main: own.table() if own.lines else None,
            "outcome": _outcome(own, recorded, stage),
            "values": self._values_table(row),
        }
        return CurvesAnswer(named(self.main, own, other), panels, told(stage, own, other), features)

    def _values_table(self, row: ChosenRow) -> TableSpec:
        columns = self.subject.analysis.table.columns
        moved = {
            name: cell_text(self.subject.column(name), row.edited_position(name))
            for name in row.edits
        }
        cells = (
            names("Feature", columns),
            texts(
                "Value", (cell_text(each, row.own_position(each.name)) for each in columns.values())
            ),
            texts("Moved to", (moved.get(name, "") for name in columns)),
        )
        title = f"The values of row {row.label}"
        return TableSpec(title, cells, key="Click a feature to draw its curve, and to move it.")

    def _value_picked(self, place: int) -> None:
        self.owner.update(feature=self.subject.analysis.features[place])

    def _edit(self, feature: Hashable, value: Any, is_own: bool) -> None:
        edits = dict(self.owner.request.what_if_values or {}) | {feature: value}
        if is_own:
            del edits[feature]
        self.owner.update(what_if_values=edits or None)


def _curve_chart(found: WhatIf | None, feature: Hashable) -> Chart | None:
    return found.curve_chart(feature) if found and feature in found.features else None


def _on_one_scale(charts: Sequence[Chart]) -> list[Chart]:
    """With the same y axis, so that a feature which does little looks flat."""
    layers = [layer for chart in charts for layer in chart.layers]
    heights = [layer.y for layer in layers if isinstance(layer, Lines | Points)]
    rules = [layer.value for layer in layers if isinstance(layer, Rule)]
    values = np.concatenate([rules, *map(np.ravel, heights)])
    spare = 0.05 * np.ptp(values)
    limits = (values.min() - spare, values.max() + spare)
    return [replace(chart, y=replace(chart.y, limits=limits)) for chart in charts]


def _outcome(now: WhatIf, recorded: WhatIf, stage: Stage) -> TableSpec:
    before, after = texts_apart(recorded.prediction, now.prediction, most_digits=6)
    changed = now.decision != recorded.decision
    columns = (
        names("", stage.names[:1]),
        replace(figures("for the row as recorded", [before]), role="baseline"),
        figures(f"{now.measured}, with these values", [after]),
        replace(
            figures("the decision has changed" if changed else "the decision", [now.decision]),
            role="alert" if changed else "main",
        ),
    )
    return TableSpec("Outcome", columns)
