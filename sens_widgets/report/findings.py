"""Which questions a report asks of an analysis, and their answers."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from sens_widgets.analysis import Analysis
from sens_widgets.charts.overlay import with_model_names
from sens_widgets.charts.records import Chart
from sens_widgets.comparison import Comparison, compare
from sens_widgets.core.result import Result
from sens_widgets.methods.cliffs.result import Cliffs
from sens_widgets.methods.influence import Influence
from sens_widgets.methods.pairs.result import Pairs
from sens_widgets.methods.ranking import Ranking
from sens_widgets.methods.robustness.fragile_rows import FragileRows
from sens_widgets.methods.robustness.missing import Missing
from sens_widgets.methods.robustness.monotonicity import Monotonicity
from sens_widgets.methods.robustness.result import Robustness
from sens_widgets.methods.sensitivity import Sensitivity
from sens_widgets.report.performance import Performance, performance

_DIAGRAMS = 6
_DIAGRAMS_OF_CLIFFS = 4
_INFLUENCES = 2
_ROWS_FOR_INFLUENCES = 1000  # each costs 21 diagrams
_ROWS_FOR_SEARCHES = 10_000  # for worst cases, gaps and wrong ways, where the model is read


@dataclass(frozen=True)
class Diagram:
    """One feature's diagram, the part of it in plausible rows, and the earlier model's."""

    whole: Sensitivity
    plausible: Sensitivity
    before: Sensitivity | None

    @property
    def plausible_share(self) -> float:
        return round(self.plausible.total / self.whole.total, 9) if self.whole.total else 1.0

    @property
    def results(self) -> list[Sensitivity]:
        return [self.whole, self.plausible]

    def chart(self, comparison: Comparison | None) -> Chart:
        chart = self.whole.chart(self.before, self.plausible.support)
        if comparison is None:
            return chart
        earlier, later = comparison.names
        return with_model_names(chart, later, earlier, alone_against=False)


@dataclass(frozen=True)
class Findings:
    performance: Performance
    robustness: Robustness
    missing: Missing
    monotonicity: Monotonicity
    ranking: Ranking
    cliffs: Cliffs
    diagrams: tuple[Diagram, ...]
    pairs: Pairs
    influences: tuple[Influence, ...]
    fragile: FragileRows
    comparison: Comparison | None

    @property
    def results(self) -> list[Result]:
        """In the order of the page."""
        diagrams = [part for each in self.diagrams for part in each.results]
        later: list[Result] = [self.pairs, *self.influences, *filter(None, [self.comparison])]
        risks: list[Result] = [
            self.robustness,
            self.fragile,
            self.missing,
            self.cliffs,
            self.monotonicity,
        ]
        return [*risks, self.ranking, *diagrams, *later]


def gather(
    analysis: Analysis,
    against: Analysis | None,
    rho: int,
    within: Any,
    output: Any,
    rules: Mapping[str, Any],
) -> Findings:
    """`rules` are the gate's, and empty without one."""
    settings = {"rho": rho, "output": output}
    # These two come first, because they are the ones that may refuse their arguments.
    comparison = None if against is None else compare(against, analysis, within=within, **settings)
    moves = {"output": output} | ({} if within is None else {"within": within})
    fragile = analysis.fragile_rows(**moves)
    slow = analysis._context.sweeper.engine.calls_model
    sample = analysis.sample(_ROWS_FOR_INFLUENCES if slow else _ROWS_FOR_SEARCHES)

    def searched(*needing: str) -> Analysis:
        """Every row if the gate has searched them for one of these rules, so that both agree."""
        return analysis if rules.keys() & needing else sample

    # The rules' directions are those of the gate's output. For the other class they are reversed.
    ways = moves | {"output": None} if "monotone" in rules else moves
    every = analysis.features if isinstance(within, Mapping) else None  # not only those it names
    ranking, cliffs = analysis.ranking(**settings), analysis.cliffs(every, **moves)
    pairs, some = analysis.pairs(output=output), analysis.sample(_ROWS_FOR_INFLUENCES)
    diagrams = tuple(
        Diagram(
            analysis.sensitivity(feature, **settings),
            analysis.sensitivity(feature, removal="observational", **settings),
            against.sensitivity(feature, **settings)
            if against is not None and feature in against.features
            else None,
        )
        for feature in _worth_drawing(ranking, cliffs)
    )
    influences = tuple(
        some.influence(pair.feature, by=pair.by, output=output)
        for pair in pairs.lines[:_INFLUENCES]
    )
    return Findings(
        performance(analysis._context),
        searched("max_flip_rate", "max_can_flip", "max_flip_rate_increase").robustness(**moves),
        searched("max_missing_flips").missing(output=output),
        searched("monotone").monotonicity(rules.get("monotone"), **ways),
        ranking, cliffs, diagrams, pairs, influences, fragile, comparison,
    )  # fmt: skip


def _worth_drawing(ranking: Ranking, cliffs: Cliffs) -> list[Hashable]:
    """Features with a cliff, which the ranking may put low, and then the most sensitive."""
    steep = list(dict.fromkeys(cliff.feature for cliff in cliffs.lines if not cliff.sparse))
    moving = [f for f, total in zip(ranking.features, ranking.total, strict=True) if total > 0]
    return list(dict.fromkeys([*steep[:_DIAGRAMS_OF_CLIFFS], *moving]))[:_DIAGRAMS]
