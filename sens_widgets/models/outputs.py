"""What a model's output columns mean, and which of them a request is about."""

from dataclasses import dataclass
from typing import Any, Literal

from sens_widgets.table.checks import listing


@dataclass(frozen=True)
class Measure:
    """A change is `weight` times the summed absolute change of outputs `first` to `last - 1`."""

    first: int
    last: int
    weight: float
    name: str  # for axes and sentences: "prediction", "probability of yes"

    @property
    def outputs(self) -> slice:
        return slice(self.first, self.last)

    @property
    def single(self) -> bool:
        return self.last - self.first == 1


@dataclass(frozen=True)
class Outputs:
    """A regressor has a "value" per output. A classifier has a column for every class.

    That column is a "probability"; else a "score" (the decision function; (-s, s) for two classes);
    else a "label" (1 for the predicted class, 0 for the others).
    """

    kind: Literal["value", "probability", "score", "label"]
    labels: tuple[Any, ...]  # the classes as plain Python values, or 0, 1, ... for a regressor

    @property
    def classifies(self) -> bool:
        return self.kind != "value"

    def measure(self, output: Any = None) -> Measure:
        count = len(self.labels)
        if output is None and self.classifies and count > 2:
            name = {"probability": "class probabilities", "score": "class scores"}
            return Measure(0, count, 0.5, name.get(self.kind, "predicted class"))
        default = count - 1 if self.classifies else 0
        place = default if output is None else self._place(output)
        return Measure(place, place + 1, 1.0, self.name(place))

    def name(self, place: int) -> str:
        if not self.classifies:
            return "prediction" if len(self.labels) == 1 else f"output {place}"
        what = {"probability": "probability", "score": "decision score", "label": "share"}
        return f"{what[self.kind]} of class {self.labels[place]}"

    def _place(self, output: Any) -> int:
        if output not in self.labels:
            what = "a class label" if self.classifies else "the position of an output"
            raise ValueError(f"output must be {what}: {listing(self.labels)}; got {output!r}.")
        return self.labels.index(output)
