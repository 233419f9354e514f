"""`write_report`: the findings as one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from sens_widgets.analysis import Analysis
from sens_widgets.charts import theme
from sens_widgets.charts.static import image_tag
from sens_widgets.charts.tables import NO_VALUE
from sens_widgets.comparison.pairing import check_analysis
from sens_widgets.core.wording import counted, percent
from sens_widgets.gate.checking import check, settings_for, with_cutoff
from sens_widgets.report.findings import gather
from sens_widgets.report.headlines import background, headlines
from sens_widgets.report.provenance import script, versions
from sens_widgets.report.saving import check_destination, save
from sens_widgets.table.columns import Column, number_text


def write_report(
    analysis: Analysis,
    path: str | PathLike[str],
    *,
    against: Analysis | None = None,
    rules: Mapping[str, Any] | str | PathLike[str] | None = None,
    rho: int = 100,
    within: Any = None,
    output: Any = None,
    title: str | None = None,
    notes: str | Sequence[str] | None = None,
) -> Path:
    """Write a validation report: one HTML file that needs no network and runs no script.

    Its first page says what is predicted and how well, and lists the findings in order of harm.
    A file that is already there is replaced only by a complete report.

    Parameters
    ----------
    analysis : Analysis
    path : file name
    against : Analysis, optional
        An earlier model on the same rows, to compare with.
    rules : dict, or the path of a TOML file, optional
        As in `sw.check`, whose table then opens the report. Their `threshold`, `within` and
        `monotone` hold for the whole report.
    rho : int
        The number of steps of each diagram.
    within : float or dict, optional
        The small move, as in `sw.compare`. By default that of the rules, or else 0.01 for
        flips and 0.02 for cliffs.
    output : class label or position of an output, optional
        The rules, and so the required directions, stay about the analysis's own.
    title : str, optional
    notes : str or list of str, optional
        What a reader should know about the model or the data. They are on the first page.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> import numpy as np, pandas as pd, sens_widgets as sw
    >>> X = pd.DataFrame({"age": np.arange(18, 80)})
    >>> analysis = sw.Analysis(lambda rows: rows["age"] / 100 + (rows["age"] >= 65), X)
    >>> "age 64 to 65" in sw.write_report(analysis, "report.html").read_text("utf-8")
    True
    """
    check_analysis("analysis", analysis)
    check_destination(path := Path(path))
    if against is not None:
        check_analysis("against", against)
    # Within one call, the findings reuse the gate's searches even of the user's own code.
    with analysis._context.public_call(), (against or analysis)._context.public_call():
        checks = None if rules is None else check(analysis, rules, against=against)
        settings = {} if checks is None else settings_for(analysis, checks.settings["rules"])
        analysis = with_cutoff(analysis, settings.get("threshold"))
        against = against and with_cutoff(against, settings.get("threshold"))
        within = settings.get("within") if within is None else within
        found = gather(analysis, against, rho, within, output, settings)
    page = _template().render(
        vars(found),
        analysis=analysis,
        against=against,
        checks=checks,
        headlines=headlines(found, analysis.outputs.measure(output)),
        background=list(background(found)),
        rho=rho,
        title=title or f"Sensitivity of {analysis.model_name}",
        notes=[notes] if isinstance(notes, str) else list(() if notes is None else notes),
        written=datetime.now(UTC),
        script=script(analysis, against, found, checks),
        versions=versions(),
    )
    save(page, path)
    return path


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        greatest=lambda values: max((value for value in values if value > 0), default=0),
        image=image_tag,
        model=_model,
        number=lambda value: NO_VALUE if pd.isna(value) else number_text(value),
        percent=lambda share: NO_VALUE if pd.isna(share) else percent(share),
        place=_place,
    )
    return environment.get_template("page.html", globals={"theme": theme})


def _model(analysis: Analysis) -> str:
    """The model's name, and its type if `with_name` has replaced that."""
    name, kind = analysis.model_name, analysis._context.adapter.name
    return name if name == kind else f"{name} ({kind})"


def _place(value: Any, column: Column) -> str:
    if pd.isna(value):
        return NO_VALUE
    return column.text(column.encode(pd.Series([value]))[0])
