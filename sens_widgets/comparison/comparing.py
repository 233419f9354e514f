"""`sw.compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sens_widgets.analysis import Analysis
from sens_widgets.comparison.metrics import decision_changes, robustness_changes, why_no_decisions
from sens_widgets.comparison.pairing import check_comparable, model_names, on_grids_of
from sens_widgets.comparison.result import Comparison, called
from sens_widgets.core.budgets import amounts_by_name, budgets_text, make_budgets
from sens_widgets.methods.accuracy import Accuracy, accuracy
from sens_widgets.methods.cliffs.changes import cliff_changes, shared_budgets
from sens_widgets.methods.cliffs.search import WITHIN
from sens_widgets.methods.robustness.result import Robustness

ROBUSTNESS_WITHIN = 0.01
_ROWS_FOR_ROBUSTNESS = 1000


def compare(
    before: Analysis,
    after: Analysis,
    *,
    within: Any = None,
    names: Sequence[str] | None = None,
    rho: int = 100,
    output: Any = None,
) -> Comparison:
    """What changed from one model to another: decisions, loss, robustness, cliffs and totals.

    Parameters
    ----------
    before, after : Analysis
        Of the same rows, with the same outputs, scale and weights. Each decides at its own
        threshold. Where their references differ, both move along the ranges of `after`. If either
        has `y`, the result has their losses.
    within : float or dict, optional
        A small move, for both the cliffs and the robustness. By default each has its own. Features
        that a dict leaves out get no noise, and their cliffs are sought with the default move.
    names : pair of str, optional
        What to call the two models. By default, their `model_name`.
    rho : int
        The number of steps for the totals and peaks.
    output : class label or position of an output, optional

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import numpy as np, pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"age": np.arange(18, 80)})
    >>> before = sw.Analysis(lambda rows: rows["age"] / 100, X)
    >>> after = sw.Analysis(lambda rows: rows["age"] / 100 + (rows["age"] >= 65), X)
    >>> sw.compare(before, after).cliffs[["feature", "start", "end", "status"]]
      feature  start  end status
    0     age     64   65  added
    """
    check_comparable(before, after)
    with before._context.public_call(), after._context.public_call():
        return _compared(before, after, within, names, rho, output)


def _compared(
    before: Analysis, after: Analysis, within: Any, names: Any, rho: int, output: Any
) -> Comparison:
    earlier, later = model_names(before, after) if names is None else _checked(names)
    provenance = after._context.provenance(
        "", {}, within=within, names=names, rho=rho, output=output
    )
    before, measure = on_grids_of(after, before), after.outputs.measure(output)
    pair = before._context, after._context
    lines, n_unchanged = cliff_changes(
        pair, (called(earlier), called(later)), WITHIN if within is None else within, rho, measure
    )
    remarks, decisions = [], None
    if not (obstacle := why_no_decisions(pair)):
        decisions = decision_changes(pair)
    elif any(context.decides for context in pair):
        remarks.append(f"Their decisions are not compared: {obstacle}.")
    some = before.sample(_ROWS_FOR_ROBUSTNESS), after.sample(_ROWS_FOR_ROBUSTNESS)
    robustness, moves = {}, ""
    if both := robustness_of(*some, ROBUSTNESS_WITHIN if within is None else within, output):
        robustness = robustness_changes(both, measure, some[1].table.weights, flips=not obstacle)
        moves = _moves_text(within, both[1], after)
    losses = None
    try:
        losses = accuracy_of(before, after)
    except ValueError as error:  # the rest of the comparison does not need y
        remarks.append(f"Their accuracy is not compared: {error}")
    return Comparison(
        provenance=replace(provenance, call="sw.compare"),
        lines=lines,
        measured=measure.name,
        names=(earlier, later),
        n_unchanged=n_unchanged,
        accuracy=losses,
        _decisions=decisions,
        _robustness=tuple(robustness.items()),
        _moves=moves,
        _cutoffs=(pair[0].cutoff_text, pair[1].cutoff_text),
        _remarks=tuple(remarks),
        **_totals(before, after, rho, _shown(after, output)),
    )


def accuracy_of(before: Analysis, after: Analysis) -> Accuracy | None:
    """None if neither has the responses."""
    y = before.y if after.y is None else after.y
    return None if y is None else accuracy(before._context, after._context, y)


def robustness_of(
    before: Analysis, after: Analysis, within: Any = ROBUSTNESS_WITHIN, output: Any = None
) -> tuple[Robustness, Robustness] | None:
    """Both models under the same budgets, and so the same noise. None if one cannot move."""
    budgets = shared_budgets((before._context, after._context), within)
    old, new = (dict(amounts_by_name([b for b in own if b.column.numeric])) for own in budgets)
    if not (old and new):
        return None
    # As the user put it, if possible: a gate or a report then has this search already.
    as_given = not isinstance(within, Mapping) or len(within) == len(new)
    return (
        before.robustness(within=old, output=_shown(after, output)),
        after.robustness(within=within if as_given else new, output=output),
    )


def _shown(after: Analysis, output: Any) -> Any:
    """The measured output's label: the earlier model's threshold may name another."""
    measure = after.outputs.measure(output)
    return after.outputs.labels[measure.first] if measure.single else None


def _moves_text(within: Any, found: Robustness, after: Analysis) -> str:
    budgets = make_budgets(after.table, dict(found.budgets))
    amounts = budgets_text(budgets, ROBUSTNESS_WITHIN if within is None else within, most=3)
    rows = f", on {found.n_rows:,} of the rows" if found.n_rows < after.n_rows else ""
    return f"up to {amounts}{rows}"


def _checked(names: Any) -> tuple[str, str]:
    pair = isinstance(names, list | tuple) and len(names) == 2
    if not (pair and all(isinstance(name, str) and name for name in names) and len({*names}) == 2):
        raise ValueError(f"names must be two different texts, the earlier first; got {names!r}.")
    return names[0], names[1]


def _totals(before: Analysis, after: Analysis, rho: int, output: Any) -> dict[str, Any]:
    """The features, the greatest total first, and each model's totals and peaks."""
    if output is None:  # every class is measured, which a threshold would narrow to one
        before = before.with_threshold(None)
    old, new = (each.ranking(rho=rho, output=output) for each in (before, after))
    features = list(dict.fromkeys([*new.features, *old.features]))
    columns = {}
    for when, ranking in (("before", old), ("after", new)):
        for name in ("total", "peak"):
            known = dict(zip(ranking.features, getattr(ranking, name), strict=True))
            columns[f"{name}_{when}"] = np.array([known.get(f, np.nan) for f in features])
    order = np.argsort(-np.fmax(columns["total_before"], columns["total_after"]), kind="stable")
    ordered = {name: values[order] for name, values in columns.items()}
    return ordered | {"features": tuple(features[place] for place in order)}
