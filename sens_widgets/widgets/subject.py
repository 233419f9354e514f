"""The analyses that a widget shows, and ever larger samples of them for a slow model."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sens_widgets.analysis import Analysis
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import make_pins

T = TypeVar("T")

_FIRST_SECONDS = 0.25  # of predictions, for the first picture
_FEWEST_ROWS = 4
_MOST_FIRST_ROWS = 16_384
_GROWTH = 8
_OPENING_ROWS = 1024
_OPENING_RHOS = (20, 10, 4, 2)


@dataclass(frozen=True)
class Stage:
    """The model, and the one that it is compared against, on the same rows."""

    analysis: Analysis
    against: Analysis | None

    def both(self, question: Callable[[Analysis], T], *features: Hashable) -> tuple[T, T | None]:
        """Each model's answer; the other model has none about a feature that it does not read."""
        if self.against is None or any(name not in self.against.table.columns for name in features):
            return question(self.analysis), None
        return question(self.analysis), question(self.against)


class Subject:
    def __init__(self, analysis: Analysis, against: Analysis | None) -> None:
        self.analysis, self.against = analysis, against
        self._samples: dict[int, Stage] = {}

    def column(self, feature: Hashable) -> Column:
        return self.analysis.table.column(feature)

    def positions(self, feature: Hashable, values: Sequence[Any]) -> list[float]:
        """Where a feature's values lie on its axis. One that it cannot hold raises."""
        return make_pins(self.analysis.table, self.column(feature), values).positions.tolist()

    def sample(self, n_rows: int) -> Stage:
        whole = Stage(self.analysis, self.against)
        if n_rows >= self.analysis.n_rows:
            return whole
        if n_rows not in self._samples:
            self._samples[n_rows] = Stage(*whole.both(lambda analysis: analysis.sample(n_rows)))
        return self._samples[n_rows]

    def first_rows(self, predictions_per_row: float) -> int:
        """How many rows give a picture at once. A power of two, so that samples are met again."""
        affordable = min(self._affordable() / predictions_per_row, _MOST_FIRST_ROWS)
        if affordable * 1.5 >= self.analysis.n_rows:
            return self.analysis.n_rows
        return 2 ** (int(max(affordable, _FEWEST_ROWS)).bit_length() - 1)

    def stages(self, predictions_per_row: float) -> Iterator[Stage]:
        """Samples that grow, and last of all every row."""
        n_rows = self.first_rows(predictions_per_row)
        if n_rows < self.analysis.n_rows:
            yield self.sample(n_rows)
        while (n_rows := n_rows * _GROWTH) * 4 <= self.analysis.n_rows:
            yield self.sample(n_rows)
        yield Stage(self.analysis, self.against)

    def opening_order(self, rho: int, output: Any) -> list[Hashable] | None:
        """The features by a ranking rough enough to take a moment; None if there is none."""
        per_feature = self._affordable() / len(self.analysis.features)
        fitting = [r for r in (rho, *_OPENING_RHOS) if r <= rho and per_feature >= 16 * (r + 1)]
        rho = fitting[0] if fitting else min(rho, _OPENING_RHOS[-1])
        n_rows = int(min(per_feature / (rho + 1), _OPENING_ROWS))
        if n_rows < 2:
            return None
        return list(self.analysis.sample(n_rows).ranking(rho=rho, output=output).to_frame().index)

    def _affordable(self) -> float:
        """The number of predictions that the first picture may take."""
        costs = Stage(self.analysis, self.against).both(lambda a: a.seconds_per_prediction)
        return _FIRST_SECONDS / max(costs[0] + (costs[1] or 0), 1e-12)
