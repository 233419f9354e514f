"""The analyses that a widget shows, and ever larger samples of them for a slow model."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Generic, TypeVar

from sens_widgets.analysis import Analysis
from sens_widgets.charts.rulers import abbreviated
from sens_widgets.comparison import _check_comparable
from sens_widgets.table.columns import Column
from sens_widgets.table.grids import make_pins

T = TypeVar("T")

_FIRST_SECONDS = 0.25  # of predictions, for the first picture
_FEWEST_ROWS = 4
_MOST_FIRST_ROWS = 16_384
_GROWTH = 8
_REMEMBERED = 64
_NAME_LETTERS = 30
_OPENING_SHARE = 0.4  # of the first picture's time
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


@dataclass(frozen=True, eq=False)
class Question(Generic[T]):
    key: Hashable  # equal for questions that make the same calls
    predictions_per_row: float  # roughly
    ask: Callable[[Stage], T]
    patience: float = inf  # seconds; it stays on a sample where more rows would take longer


class Subject:
    def __init__(self, analysis: Analysis, against: Analysis | None) -> None:
        for given in (analysis, analysis if against is None else against):
            if not isinstance(given, Analysis):
                raise TypeError(
                    f"A widget takes an Analysis; got {type(given).__name__}. "
                    "Use sw.Analysis(model, X), or sw.explore(model, X)."
                )
        if against is not None:
            _check_comparable(against, analysis)
        self.analysis, self.against = analysis, against
        names = abbreviated([str(feature) for feature in analysis.features], _NAME_LETTERS)
        self._short_names = dict(zip(analysis.features, names, strict=True))
        self._samples: dict[int, Stage] = {}
        self._answered: dict[Hashable, int] = {}  # the most rows for each recent question

    def column(self, feature: Hashable) -> Column:
        return self.analysis.table.column(feature)

    def short_name(self, feature: Hashable) -> str:
        """A name that fits a cell of a table."""
        return self._short_names.get(feature, str(feature))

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

    def refine(self, *questions: Question[T]) -> Iterator[T]:
        """Answers on ever more rows: the first question's first, and then the cheapest first.

        A question that fails does not hold back the others; its error comes last.
        """
        first, *rest = [(each, n_rows) for each in questions for n_rows in self._sizes(each)]
        rest.sort(key=lambda step: self._cost(*step))
        failures: dict[Question[T], Exception] = {}
        for question, n_rows in (first, *rest):
            if question in failures:
                continue
            try:
                answer = question.ask(self.sample(n_rows))
            except Exception as error:
                if (question, n_rows) == first:
                    raise
                failures[question] = error
                continue
            self._remember(question, n_rows)
            yield answer
        for failure in failures.values():
            raise failure

    def opening_order(self, rho: int, output: Any) -> list[Hashable] | None:
        """The features by a ranking rough enough to take a moment; None if there is none."""
        per_feature = _OPENING_SHARE * self._affordable() / len(self.analysis.features)
        fitting = [r for r in (rho, *_OPENING_RHOS) if r <= rho and per_feature >= 16 * (r + 1)]
        rho = fitting[0] if fitting else min(rho, _OPENING_RHOS[-1])
        n_rows = int(min(per_feature / (rho + 1), _OPENING_ROWS))
        if n_rows < 2:
            return None
        return list(self.analysis.sample(n_rows).ranking(rho=rho, output=output).to_frame().index)

    def _sizes(self, question: Question[T]) -> list[int]:
        """Powers of two, so that samples are met again, and last of all every row."""
        every, at_once = self.analysis.n_rows, self._affordable() / question.predictions_per_row
        first = min(max(at_once, _FEWEST_ROWS), _MOST_FIRST_ROWS)
        sizes = [] if first * 1.5 >= every else [2 ** (int(first).bit_length() - 1)]
        while sizes and sizes[-1] * _GROWTH * 4 <= every:
            sizes.append(sizes[-1] * _GROWTH)
        sizes.append(every)
        # What was answered is in the analysis's cache, so a rougher picture need not come first.
        least = self._answered.get(question.key, 0)
        most = max(at_once * question.patience / _FIRST_SECONDS, sizes[0], least)
        return [size for size in sizes if least <= size <= most]

    def _cost(self, question: Question[T], n_rows: int) -> float:
        cached = self._answered.get(question.key) == n_rows
        return 0 if cached else question.predictions_per_row * n_rows

    def _remember(self, question: Question[T], n_rows: int) -> None:
        self._answered[question.key] = n_rows
        if len(self._answered) > _REMEMBERED:
            del self._answered[next(iter(self._answered))]

    def _affordable(self) -> float:
        """The number of predictions that the first picture may take."""
        costs = Stage(self.analysis, self.against).both(lambda a: a.seconds_per_prediction)
        return _FIRST_SECONDS / max(costs[0] + (costs[1] or 0), 1e-12)
