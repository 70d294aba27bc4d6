"""Re-estimates the log-odds of each bin, with a ridge penalty on their distance from a multiple of the bin's WoE.

A WoE describes its feature alone. Beside other features, and most of all beside a pair, its shape can be wrong.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
lazy from scipy.optimize import nnls

from woesql.binning.histogram import FloatArray
from woesql.binning.pair_grid import compute_rows_per_weight
from woesql.schema.model_spec import ModelSpec
from woesql.sql.regression import CellGrid, Predictor, Term
from woesql.training.design import Design
from woesql.training.regression import Estimate
from woesql.training.selection import Selection

MAX_ADJUSTED_FEATURES = 15
"""The Hessian needs the sums in a grid for each two features."""

_MAX_ADJUSTED_BINS = 50
_WOE_PENALTY = 10.0
"""The precision of a normal prior on a bin's distance from its WoE, whose standard deviation is then 0.32."""
_RECTANGLE_PENALTY = 0.5
_SCALE_PENALTY = 1e-3
_MAX_ITERATIONS = 20
_MAX_STEP = 2
_FINAL_STEP = 0.1


class LogOdds(NamedTuple):
    intercept: float
    by_term: Mapping[Term, FloatArray]
    """The log-odds that each bin of each term adds to the intercept."""


class _Parameters(NamedTuple):
    """The unknowns of one term."""

    basis: FloatArray
    """Multiplying this by the unknowns gives the log-odds of the bins."""
    start: FloatArray
    penalties: FloatArray
    constraints: FloatArray
    """Multiplying this by the unknowns must give no negative number."""


def compute_log_odds(estimate: Estimate) -> LogOdds:
    predictor = estimate.predictor
    return LogOdds(predictor.intercept, {term: term.values * factor for term, factor in predictor.coefficients.items()})


def adjust_log_odds(spec: ModelSpec, selection: Selection, design: Design, estimate: Estimate) -> LogOdds:
    """Maximize the penalized likelihood by Newton's method, which takes one scan per iteration."""
    log_odds = compute_log_odds(estimate)
    terms = _choose_terms(selection, estimate, log_odds)
    if not terms:
        return log_odds
    parameters = [_create_parameters(spec, selection, term, log_odds.by_term[term]) for term in terms]
    basis = block_diag(*(term_parameters.basis for term_parameters in parameters))
    # The first unknown is the intercept, which acts as a shift of every bin of the first term.
    basis = np.column_stack([np.arange(len(basis)) < len(terms[0].values), basis])
    unknowns = np.concatenate([[log_odds.intercept], *(term_parameters.start for term_parameters in parameters)])
    constraints = block_diag(np.zeros((0, 1)), *(term_parameters.constraints for term_parameters in parameters))
    penalties = np.concatenate([[0], *(term_parameters.penalties for term_parameters in parameters)])
    rows_per_weight = compute_rows_per_weight(design.profile.create_target_context(spec.sign), selection.event_rate)

    for _ in range(_MAX_ITERATIONS):
        bin_gradient, bin_hessian = _compute_bin_derivatives(design, log_odds, terms)
        gradient = rows_per_weight * basis.T @ bin_gradient - penalties * unknowns
        hessian = rows_per_weight * basis.T @ bin_hessian @ basis + np.diag(penalties)
        step = _solve_constrained(hessian, gradient + hessian @ unknowns, constraints) - unknowns
        step_size = float(np.abs(basis[:, 1:] @ step[1:]).max())
        unknowns += step / max(1, step_size / _MAX_STEP)
        values = np.split(basis[:, 1:] @ unknowns[1:], np.cumsum([len(term.values) for term in terms[:-1]], dtype=int))
        log_odds = LogOdds(float(unknowns[0]), {**log_odds.by_term, **dict(zip(terms, values, strict=True))})
        if step_size < _FINAL_STEP:
            break
    return log_odds


def _choose_terms(selection: Selection, estimate: Estimate, log_odds: LogOdds) -> list[Term]:
    """Return the searched pairs and their inputs, and then the strongest other terms. A WoE that was set is kept."""
    searched_pairs = [term.feature for term in estimate.terms if term.feature.name in selection.searched_names]
    paired_names = {feature.name for pair in searched_pairs for feature in (pair, *pair.axes_or_self)}
    terms = [
        term
        for term in estimate.terms
        if (term not in estimate.fixed_terms or term.feature in searched_pairs)
        and len(term.values) <= _MAX_ADJUSTED_BINS
        and all(bin.woe_from in ("counts", "neutral") for bin in term.feature.bins)
    ]

    def compute_priority(term: Term) -> tuple[bool, float]:
        weights = [bin.weight for bin in term.feature.bins]
        spread = float(np.average(log_odds.by_term[term] ** 2, weights=weights))
        return term.feature.name in paired_names, round(spread, 6)

    return sorted(terms, key=compute_priority, reverse=True)[:MAX_ADJUSTED_FEATURES]


def _create_parameters(spec: ModelSpec, selection: Selection, term: Term, log_odds: FloatArray) -> _Parameters:
    feature = term.feature
    is_free = [
        bin.woe_from == "counts" and bin.weight > 0 and not selection.convention.is_sparse(bin) for bin in feature.bins
    ]
    shifts = np.eye(len(feature.bins))[:, is_free]
    shift_count = shifts.shape[1]
    if feature.name in selection.searched_names:
        return _Parameters(
            shifts, log_odds[is_free], np.full(shift_count, _RECTANGLE_PENALTY), np.zeros((0, shift_count))
        )

    # The first unknown scales the log-odds. Adjacent ordered bins keep the order of their points, or become equal.
    basis = np.column_stack([log_odds, shifts])
    is_ordinal = spec.rules.get_feature_rules(feature.name).order is not None
    is_ordered = [
        bin.weight > 0 and (bin.kind == "range" or (is_ordinal and bin.kind == "group")) for bin in feature.bins
    ]
    constraints = np.diff(basis[is_ordered], axis=0) * np.sign(np.diff(log_odds[is_ordered]))[:, np.newaxis]
    start = np.append(1.0, np.zeros(shift_count))
    return _Parameters(basis, start, np.append(_SCALE_PENALTY, np.full(shift_count, _WOE_PENALTY)), constraints)


def _compute_bin_derivatives(design: Design, log_odds: LogOdds, terms: Sequence[Term]) -> tuple[FloatArray, FloatArray]:
    """Return the gradient of the log-likelihood for the log-odds of each bin of `terms`, and the negative Hessian."""
    predictor = Predictor(
        log_odds.intercept, {Term(term.feature, values): 1 for term, values in log_odds.by_term.items()}
    )
    index_pairs = list(itertools.combinations(range(len(terms)), 2))
    grids: list[CellGrid] = [(term.feature,) for term in terms]
    grids += [(terms[row].feature, terms[column].feature) for row, column in index_pairs]
    grid_sums = design.sum_cells(predictor, grids, ["residual", "variance"])
    gradient, diagonal = np.concatenate(grid_sums[: len(terms)], axis=1)
    offsets = itertools.accumulate((len(term.values) for term in terms), initial=0)
    blocks = list(itertools.starmap(slice, itertools.pairwise(offsets)))
    upper_triangle = np.zeros((len(diagonal), len(diagonal)))
    for (row, column), (_, variances) in zip(index_pairs, grid_sums[len(terms) :], strict=True):
        upper_triangle[blocks[row], blocks[column]] = variances
    return gradient, upper_triangle + upper_triangle.T + np.diag(diagonal)


def _solve_constrained(hessian: FloatArray, linear_terms: FloatArray, constraints: FloatArray) -> FloatArray:
    """Return the x that minimizes x'Hx / 2 - x'b subject to Cx >= 0, through the dual problem."""
    if len(constraints):
        factor = np.linalg.cholesky(hessian)
        multipliers, _ = nnls(np.linalg.solve(factor, constraints.T), -np.linalg.solve(factor, linear_terms))
        linear_terms = linear_terms + constraints.T @ multipliers
    return np.linalg.solve(hessian, linear_terms)
