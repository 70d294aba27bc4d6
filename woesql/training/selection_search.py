"""Search strategies, which fit regressions to choose among the candidates that passed the filters.

A strategy drops each candidate that it rejects, with a reason for the model file, and returns the exact estimate for
the others.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from woesql.sql.regression import Predictor, Term
from woesql.training.design import Design
from woesql.training.regression import Estimate, compute_added_log_odds, create_null_predictor, maximize_likelihood
from woesql.training.selection import Selection

_MIN_STANDARD_ERROR = 1e-150
_MAX_WALD_TEST_LOG_ODDS = 4
"""Near separation a standard error grows faster than its coefficient, so the Wald test would drop the best feature."""
_MARGINAL_IV_DECIMALS = 9
"""Rounding makes a tie independent of the order in which the engine added the rows."""


def search_backward(selection: Selection, design: Design, start: Predictor) -> Estimate:
    """Start with every term of `start`, and drop the weakest until the others are acceptable."""
    estimate = _fit_acceptable_terms(selection, design, start, exact=True)
    _drop_rejected_terms(selection, estimate)
    return estimate


def search_stepwise(selection: Selection, design: Design, terms: Sequence[Term]) -> Estimate:
    """Start with the forced terms. Add the term with the highest marginal IV, and remove any that it makes redundant.

    Each term is tried once, which guarantees that the search ends.
    """
    criteria = selection.criteria
    forced_coefficients = {term: 0.0 for term in terms if selection.is_forced(term.feature)}
    start = replace(create_null_predictor(selection.event_rate), coefficients=forced_coefficients)
    estimate = _fit_acceptable_terms(selection, design, start, exact=False)
    untried_terms = [term for term in terms if term not in forced_coefficients]
    marginal_ivs = _compute_marginal_ivs(selection, design, estimate.predictor, untried_terms)
    while untried_terms:
        term = max(untried_terms, key=marginal_ivs.__getitem__)
        untried_terms.remove(term)
        selection.record_marginal_iv(term.feature, marginal_ivs[term])
        if len(estimate.terms) == criteria.max_features:
            selection.drop_feature(term.feature, f"it adds too little, and max_features is {criteria.max_features}")
            continue

        trial = _add_term(selection, design, estimate, term, marginal_ivs[term])
        entry_p_value = min(criteria.max_p_value, criteria.max_coefficient_p_value)
        if reason := _find_coefficient_problem(trial, term, selection.sign, entry_p_value):
            selection.drop_feature(term.feature, reason)
            continue
        selection.record_step(term.feature)
        estimate = trial
        if _find_rejection(selection, trial):
            estimate = _fit_acceptable_terms(selection, design, trial.predictor, trial.fixed_terms, exact=False)
            _drop_rejected_terms(selection, estimate)
        marginal_ivs = _compute_marginal_ivs(selection, design, estimate.predictor, untried_terms)
    return search_backward(selection, design, estimate.predictor)


def _add_term(selection: Selection, design: Design, estimate: Estimate, term: Term, marginal_iv: float) -> Estimate:
    # A term that is independent of the others keeps all of its IV, and has a coefficient near 1.
    iv = selection.get_iv(term.feature)
    coefficient = selection.sign * math.sqrt(min(marginal_iv / iv, 1)) if marginal_iv > 0 < iv else 0
    start = replace(estimate.predictor, coefficients={**estimate.predictor.coefficients, term: coefficient})
    return maximize_likelihood(design, start, sign=selection.sign, fixed_terms=estimate.fixed_terms, exact=False)


def _compute_marginal_ivs(
    selection: Selection, design: Design, predictor: Predictor, terms: Sequence[Term]
) -> dict[Term, float]:
    """Return the IV of each term's feature, with the WoE that `predictor` expects subtracted from each bin's WoE."""
    if not terms:
        return {}
    grids = [(term.feature,) for term in terms]
    marginal_ivs = {}
    for term, sums in zip(
        terms, design.sum_cells(predictor, grids, ["events", "non_events", "expected_events"]), strict=True
    ):
        events, non_events, expected_events = sums
        share_differences = events / events.sum() - non_events / non_events.sum()
        # Bins whose IV is 0 by convention, such as sparse ones, are left out.
        is_counted = np.array(selection.convention.compute_bin_ivs(term.feature)) > 0
        is_counted &= (expected_events > 0) & (expected_events < events + non_events)
        expected_odds = expected_events[is_counted] / (events + non_events - expected_events)[is_counted]
        expected_woes = np.log(expected_odds * non_events.sum() / events.sum())
        expected_iv = float(share_differences[is_counted] @ expected_woes)
        marginal_ivs[term] = round(selection.get_iv(term.feature) - expected_iv, _MARGINAL_IV_DECIMALS)
    return marginal_ivs


def _fit_acceptable_terms(
    selection: Selection, design: Design, start: Predictor, fixed_terms: frozenset[Term] = frozenset(), *, exact: bool
) -> Estimate:
    find_rejection = partial(_find_rejection, selection)
    return maximize_likelihood(
        design, start, sign=selection.sign, find_rejection=find_rejection, fixed_terms=fixed_terms, exact=exact
    )


def _drop_rejected_terms(selection: Selection, estimate: Estimate) -> None:
    for term, reason in estimate.rejections.items():
        selection.drop_feature(term.feature, reason)


def _find_rejection(selection: Selection, estimate: Estimate) -> tuple[Term, str] | None:
    """Return the weakest optional term that is not acceptable and the reason to drop it, or None."""
    criteria = selection.criteria
    z_scores = {
        term: _compute_z_score(estimate, term, selection.sign)
        for term in estimate.terms
        if not selection.is_forced(term.feature)
    }
    terms = sorted(z_scores, key=z_scores.__getitem__)
    for term in terms:
        if reason := _find_coefficient_problem(estimate, term, selection.sign, criteria.max_coefficient_p_value):
            return term, reason
    if terms and criteria.max_features is not None and len(estimate.terms) > criteria.max_features:
        return terms[0], f"it adds least (z = {z_scores[terms[0]]:.1f}), and max_features is {criteria.max_features}"
    return None


def _find_coefficient_problem(estimate: Estimate, term: Term, sign: int, max_p_value: float) -> str | None:
    z_score = _compute_z_score(estimate, term, sign)
    if z_score <= 0:
        return f"its coefficient ({estimate.predictor.coefficients[term]:.3f}) would reverse its WoE"
    p_value = 2 * ndtr(-z_score)
    if p_value > max_p_value and compute_added_log_odds(estimate.predictor, term) < _MAX_WALD_TEST_LOG_ODDS:
        return f"its coefficient is not significant (p = {p_value:.2g} is above {max_p_value:g})"
    return None


def _compute_z_score(estimate: Estimate, term: Term, sign: int) -> float:
    """Return the Wald statistic, which is positive if the coefficient agrees with the direction of the WoE."""
    return estimate.predictor.coefficients[term] * sign / max(estimate.standard_errors[term], _MIN_STANDARD_ERROR)
