"""What a model predicts, how well it does so on the analysed rows, and how it decides."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import r2_score, roc_auc_score

from sens_widgets.core.context import AnalysisContext
from sens_widgets.core.means import mean
from sens_widgets.core.row_points import predict_all
from sens_widgets.core.wording import fine_percent
from sens_widgets.methods.accuracy import own_losses
from sens_widgets.methods.losses import Loss
from sens_widgets.methods.row_losses import Scoring
from sens_widgets.table.checks import listing
from sens_widgets.table.columns import number_text


class Performance(NamedTuple):
    """The opening lines of a report, in words."""

    predicts: str
    accuracy: str
    decisions: str
    alarm: str  # empty unless a constant would do as well as the model


def performance(context: AnalysisContext) -> Performance:
    values, decisions = predict_all(context.sweeper)
    accuracy, alarm, truth = "Not known: no true responses were given.", "", None
    if context.y is not None:
        try:
            scoring = Scoring.of(context, context.y, Loss.of("auto"))
        except ValueError as error:
            accuracy = f"Not known: {error}"
        else:
            truth = scoring.truth
            describe = _value_accuracy if scoring.vectors.kind == "value" else _class_accuracy
            accuracy, alarm = describe(context, truth, values.T)
    return Performance(_predicts(context), accuracy, _decides(context, decisions, truth), alarm)


def _predicts(context: AnalysisContext) -> str:
    outputs, response = context.sweeper.outputs, context.response_name
    if not outputs.classifies:
        count = len(outputs.labels)
        what = "a number" if count == 1 else f"{count:,} numbers"
        return f"{response}: {what} for each row." if response else f"For each row, {what}."
    what = "one class" if outputs.kind == "label" else f"a {outputs.kind} for each"
    classes = f"{what} of the classes {listing(outputs.labels)}."
    return f"{response}: {classes}" if response else classes[0].upper() + classes[1:]


def _value_accuracy(
    context: AnalysisContext, truth: np.ndarray, values: np.ndarray
) -> tuple[str, str]:
    weights = context.sweeper.weights
    text = f"It misses by {number_text(mean(np.abs(values - truth).mean(axis=1), weights))}"
    if not np.ptp(truth, axis=0).all():
        return f"{text} on average. The responses do not vary, so there is no R².", ""
    r2 = r2_score(truth, values, sample_weight=weights)
    shown = number_text(r2) if r2 < 0.9995 or r2 == 1 else "over 0.999"
    text += f" on average. R² is {shown}, where 1 is perfect and 0 is no better than a constant."
    alarm = f"R² is {shown}: always predicting the mean response would do at least as well."
    return text, alarm * bool(r2 <= 0)


def _class_accuracy(
    context: AnalysisContext, truth: np.ndarray, values: np.ndarray
) -> tuple[str, str]:
    outputs, weights = context.sweeper.outputs, context.sweeper.weights
    assert context.y is not None
    name, losses = own_losses(context, context.y)
    shares = np.bincount(truth, weights, minlength=len(outputs.labels))
    shares, loss = shares / shares.sum(), mean(losses, weights)
    if outputs.kind == "probability":
        guess = "giving every row the classes' overall shares"
        baseline = (1 - shares @ shares) / (2 if len(shares) == 2 else 1)
    else:
        guess, baseline = "always choosing the commonest class", 1 - shares.max()
    text = (
        f"Its {name} is {number_text(loss)}, against {number_text(baseline)} for {guess}; "
        "lower is better."
    )
    if len(shares) == 2 and shares.all() and outputs.kind != "label":
        auc = roc_auc_score(truth, values[:, 1], sample_weight=weights)
        text = f"AUC is {auc:.3f}, where 1 ranks perfectly and 0.5 is chance. {text}"
    alarm = f"By the {name}, {guess} would do at least as well."
    return text, alarm * bool(0 < baseline <= loss)


def _decides(context: AnalysisContext, decisions: np.ndarray, truth: np.ndarray | None) -> str:
    outputs, weights = context.sweeper.outputs, context.sweeper.weights
    if not outputs.decides:
        return "None was given, so this report counts no decisions."
    known = truth if outputs.classifies else None
    if (cutoff := outputs.cutoff) is None:
        text = "None: the model chooses the class itself."
        if known is None:
            return text
        return f"{text} It is right for {fine_percent(mean(decisions == known, weights))} of rows."
    flagged, name = decisions == cutoff.place, outputs.decision_name(cutoff.place)
    whose = "" if cutoff.chosen else ", the model's own"
    where = f"decided as {name}, {outputs.cutoff_text}"
    if not outputs.classifies:
        where = f"predicted at or above {outputs.cutoff_text.removeprefix('at ')}"
    text = f"{fine_percent(mean(flagged, weights))} of the rows are {where}{whose}."
    if known is None or not (real := mean(known == cutoff.place, weights)):
        return text
    caught = mean(flagged & (known == cutoff.place), weights) / real
    return f"{text} In truth {fine_percent(real)} are, and it finds {fine_percent(caught)} of them."
