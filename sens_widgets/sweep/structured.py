"""What the engines that read a model's structure have in common."""

import numpy as np

from sens_widgets.models.structure.reading import ModelStructure
from sens_widgets.models.trees.links import link_name
from sens_widgets.sweep.engine import Curves


class StructuredEngine:
    """A subclass sweeps the raw outputs; this turns them into the model's."""

    multithreaded = False

    def __init__(self, model: ModelStructure) -> None:
        self.encoder, self.calls_model = model.encoder, model.calls_model
        self.self_contained = model.self_contained
        self.link = link_name(model.link)
        self._link, self._decide = model.link, model.decide

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"trees": None}  # a worker only sweeps

    def check_predictions(self) -> None:
        """It has made none: all that it read of the model is under a `ModelWatch`."""

    def _curves(self, raw: np.ndarray) -> Curves:
        values = raw if self._link is None else np.ascontiguousarray(self._link(raw), float)
        return Curves(values, self._decide)
