"""How many rows to ask about, and in which order, so that a slow model shows something soon."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from math import inf
from typing import Any, Generic, TypeVar

from sens_widgets.core.context import MAX_ROWS
from sens_widgets.widgets.explorer.analysis_pair import AnalysisPair, Stage

T = TypeVar("T")
StageOf = Callable[[int | None], Stage]  # for a number of rows, or None for all

_FIRST_SECONDS = 0.25  # of predictions, for the first picture
_FEWEST_ROWS = 4
_MOST_FIRST_ROWS = 16_384
_GROWTH = 8
_REMEMBERED = 64
_OPENING_SECONDS = 0.1  # for the ranking that picks the first feature
_OPENING_ROWS = 1024
_OPENING_RHOS = (20, 10, 4, 2)


@dataclass(frozen=True, eq=False)
class Question(Generic[T]):
    """Something to ask the analysis, on as many rows as there is time for.

    Attributes
    ----------
    key : hashable
        Equal for two questions only if `ask` gives the same for both.
    predictions_per_row : float
        Roughly what it costs.
    ask : callable
        Takes the models on some rows, and gives the answer.
    patience : float
        Seconds. The question stays on a sample where more rows would take longer.
    most_rows : int
    first_seconds : float
        How long the predictions for the first answer may take.
    present : callable, optional
        Makes the answer from what `ask` gave. Options that only change how that is drawn belong
        here, so that they cost no prediction.
    shared_key : hashable, optional
        Equal for questions whose costly part is the same, and is cached by the analysis.
    """

    key: Hashable
    predictions_per_row: float
    ask: Callable[[Stage], Any]
    patience: float = inf
    most_rows: int = MAX_ROWS
    first_seconds: float = _FIRST_SECONDS
    present: Callable[[Stage, Any], T] = lambda _, answer: answer
    shared_key: Hashable = None

    @property
    def work(self) -> Hashable:
        """What takes the time. Once that is done, the question is quick to answer."""
        return self.shared_key or self.key


class Pacer:
    def __init__(self, subject: AnalysisPair) -> None:
        self._subject, self._analysis = subject, subject.analysis
        self._answered: dict[Hashable, int] = {}  # the most rows for each recent question
        self._held: dict[Hashable, tuple[int, Any]] = {}  # those rows, and what `ask` gave
        self._cached = all(each._context.adapter.known_code for each in subject.models)

    def hold_only(self, questions: Iterable[Question[Any]]) -> None:
        """Forget the answers to all other questions. The user's own code has no other cache."""
        keys = {question.key for question in questions}
        self._held = {key: held for key, held in self._held.items() if key in keys}
        if not self._cached:
            self._answered = {key: n_rows for key, (n_rows, _) in self._held.items()}

    def refine(self, stage_of: StageOf, *questions: Question[T]) -> Iterator[tuple[Stage, T]]:
        """Answers on ever more rows: the first question's first, and then the cheapest first.

        A question that fails does not hold back the others; its error comes last.
        """
        every = stage_of(None).all_rows
        first, *rest = [(each, size) for each in questions for size in self._sizes(each, every)]
        rest.sort(key=lambda step: self._cost(*step))
        failures: dict[Question[T], Exception] = {}
        for question, n_rows in (first, *rest):
            if question in failures:
                continue
            try:
                answer = self._answer(question, stage := stage_of(n_rows), n_rows)
            except Exception as error:
                if (question, n_rows) == first:
                    raise
                failures[question] = error
                continue
            self._remember(question, n_rows)
            yield stage, answer
        for failure in failures.values():
            raise failure

    def opening_order(self, rho: int, output: Any) -> list[Hashable] | None:
        """The features by a ranking rough enough to take a moment; None if there is none."""
        per_feature = _OPENING_SECONDS * self._predictions_a_second() / len(self._analysis.features)
        fitting = [r for r in (rho, *_OPENING_RHOS) if r <= rho and per_feature >= 16 * (r + 1)]
        rho = fitting[0] if fitting else min(rho, _OPENING_RHOS[-1])
        n_rows = int(min(per_feature / (rho + 1), _OPENING_ROWS))
        if n_rows < 2:
            return None
        return list(self._analysis.sample(n_rows).ranking(rho=rho, output=output).to_frame().index)

    def _answer(self, question: Question[T], stage: Stage, n_rows: int) -> T:
        if self._held.get(question.key, (0,))[0] != n_rows:
            self._held[question.key] = n_rows, question.ask(stage)
        return question.present(stage, self._held[question.key][1])

    def _sizes(self, question: Question[T], every: int) -> list[int]:
        """Sample sizes: powers of two, so that cached samples recur, and then all the rows."""
        every = min(every, question.most_rows)
        rows_a_second = self._predictions_a_second() / question.predictions_per_row
        first = min(max(rows_a_second * question.first_seconds, _FEWEST_ROWS), _MOST_FIRST_ROWS)
        sizes = [] if first * 1.5 >= every else [2 ** (int(first).bit_length() - 1)]
        while sizes and sizes[-1] * _GROWTH * 4 <= every:
            sizes.append(sizes[-1] * _GROWTH)
        sizes.append(every)
        # What was answered is held or cached, so a rougher picture need not come first.
        least = self._answered.get(question.work, 0)
        most = max(rows_a_second * question.patience, sizes[0], least)
        return [size for size in sizes if least <= size <= most]

    def _cost(self, question: Question[T], n_rows: int) -> float:
        cached = self._answered.get(question.work) == n_rows
        return 0 if cached else question.predictions_per_row * n_rows

    def _remember(self, question: Question[T], n_rows: int) -> None:
        self._answered[question.work] = n_rows
        if len(self._answered) > _REMEMBERED:
            del self._answered[next(iter(self._answered))]

    def _predictions_a_second(self) -> float:
        return 1 / max(sum(each.seconds_per_prediction for each in self._subject.models), 1e-12)
