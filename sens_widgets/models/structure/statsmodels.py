"""statsmodels' linear models and GLMs, fitted on a design matrix or from a formula."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from sens_widgets.models.errors import Unreadable
from sens_widgets.models.introspection import statsmodels_design as design
from sens_widgets.models.library_classes import is_a, qualified
from sens_widgets.models.preprocessing.column_traces import ColumnTrace, TracedStep
from sens_widgets.models.structure.linear import linear_estimator
from sens_widgets.models.trees.links import Link, Logistic, chain, softmax
from sens_widgets.models.trees.parsing import ParsedEstimator

# By the class of the model or, for a GLM, of its link.
_LINKS: dict[str, Link | None] = {
    **dict.fromkeys(["OLS", "WLS", "GLS", "QuantReg", "RLM", "MixedLM", "Identity"]),
    **dict.fromkeys(["Poisson", "NegativeBinomial", "NegativeBinomialP", "Log"], np.exp),
    "GeneralizedPoisson": np.exp,
    "Logit": Logistic(),
    "Probit": special.ndtr,
    "MNLogit": softmax,
}


def read_statsmodels(results: Any) -> ParsedEstimator:
    model = results.model
    link = _link(model)
    if design.predicts_first_level(results):
        link = Logistic(-1.0) if link == Logistic() else chain(link, partial(np.subtract, 1))
    # Some models list further parameters, such as a dispersion, after the coefficients.
    coefficients = np.atleast_2d(np.asarray(results.params, float)[: design.width(results)].T)
    if link is softmax:  # the first class is the reference, and has no coefficients
        coefficients = np.vstack([np.zeros_like(coefficients[0]), coefficients])
    step = _Formula(results) if design.has_formula(results) else _Columns(results)
    intercept = coefficients[:, step.constant].sum(axis=1) * step.constant_value
    parsed = linear_estimator(np.delete(coefficients, step.constant, axis=1), intercept, link)
    return replace(parsed, steps=[step])


def _link(model: Any) -> Link | None:
    library, _, name = qualified(type(model)).partition(".")
    if library == "statsmodels" and name in ("GLM", "GEE"):
        link = model.family.link
        library, _, name = qualified(type(link)).partition(".")
        if library == "statsmodels":
            is_family = name == "NegativeBinomial"  # a link that shares its name with a model
            return link.inverse if is_family else _LINKS.get(name, link.inverse)
    if library != "statsmodels" or name not in _LINKS:
        raise Unreadable(f"{name} is not one of the linear models and links that can be read")
    return _LINKS[name]


@dataclass(frozen=True, eq=False)
class _Columns(TracedStep):
    """The step that drops the constant column from a design matrix that the user made."""

    results: Any

    @property
    def constant(self) -> list[int]:
        place = self.results.model.data.const_idx
        return [] if place is None else [int(place)]

    @property
    def constant_value(self) -> float:
        return design.constant_value(self.results) if self.constant else 0.0

    def transform(self, table: Any) -> np.ndarray:
        return np.delete(design.design_matrix(self.results, table), self.constant, axis=1)

    def traces_after(self, traces: list[ColumnTrace]) -> list[ColumnTrace]:
        has_constant = len(traces) == design.width(self.results)
        return [t for at, t in enumerate(traces) if not (has_constant and at in self.constant)]


@dataclass(frozen=True, eq=False)
class _Formula(TracedStep):
    """The step that builds a formula's design matrix, without the intercept's column."""

    results: Any  # a formula cannot be pickled on its own, but the results rebuild theirs
    constant_value = 1.0

    @property
    def constant(self) -> list[int]:
        terms = design.formula_terms(self.results)
        return [term.places.start for term in terms if not term.columns]

    def transform(self, table: Any) -> np.ndarray:
        spec = design.formula_spec(self.results)
        if is_a(spec, "patsy.DesignInfo"):
            from patsy import build_design_matrices

            [matrix] = build_design_matrices([spec], table, NA_action="raise")
        else:
            matrix = spec.get_model_matrix(table.reset_index(drop=True), na_action="raise")
        return np.delete(np.asarray(matrix, float), self.constant, axis=1)

    def traces_after(self, traces: list[ColumnTrace]) -> list[ColumnTrace]:
        if not design.runs_only_library_code(self.results):
            raise Unreadable("its formula calls a function of your own")
        given = dict(zip(design.input_names(self.results) or (), traces, strict=True))
        levels, made = design.formula_categories(self.results), []
        for term in design.formula_terms(self.results):
            if len({given[name].source for name in term.columns}) > 1:
                raise Unreadable(f"its term {term.name} mixes several columns")
            for name in term.columns[:1]:
                trace = given[name]
                if name in levels:
                    trace = trace.opaque()._replace(levels=levels[name])
                elif not term.is_column:
                    trace = trace.through(term.function)
                made += [trace] * (term.places.stop - term.places.start)
        return made
