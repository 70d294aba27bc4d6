"""Ranks every pair of inputs from one scan, by how much of the residuals the product of the two explains."""

from collections.abc import Mapping

import numpy as np

from woesql.binning.histogram import FloatArray
from woesql.binning.pair_axes import PairAxis
from woesql.sql.regression import Predictor, Term
from woesql.training.design import Design

_MIN_WOE_DEVIATION = 0.15
"""This is an IV of about 0.02. The WoE of a weaker input may be mostly noise."""
_MIN_DEVIATION = 1e-6
_DECIMALS = 6


def score_pairs(design: Design, predictor: Predictor, axes: Mapping[str, PairAxis]) -> dict[tuple[str, str], float]:
    """Return a score from 0 to 1 for each two names of `axes`."""
    terms = [Term(axis.feature, _compute_values(axis)) for axis in axes.values()]
    sums = design.sum_products(predictor, terms, vectors=["variance"], matrices=["residual"])
    [variance_sums] = sums.vectors
    [products] = sums.matrices
    # Centring the columns removes the effect that each input has on its own from their product.
    centring = np.column_stack([-variance_sums[1:] / variance_sums[0], np.eye(len(terms))])
    scores = np.abs(centring @ products @ centring.T)
    scores = (scores / (scores.max() or 1)).round(_DECIMALS)
    return {
        (first, second): float(scores[row, column])
        for row, first in enumerate(axes)
        for column, second in enumerate(axes)
    }


def _compute_values(axis: PairAxis) -> FloatArray:
    """Return the WoE of each bin or, for a weak numeric input, its rank, scaled to a standard deviation of about 1."""
    bins = axis.feature.bins
    woes = np.array([bin.woe for bin in bins])
    is_range = np.array([bin.kind == "range" for bin in bins])
    # Added cuts leave the ranges without counts or WoE.
    weights = is_range * 1.0 if axis.added_cuts else np.array([bin.weight for bin in bins])
    values = woes
    if is_range.sum() > 1 and _compute_deviation(woes, weights) < _MIN_WOE_DEVIATION:
        range_weights = weights * is_range
        values = (np.cumsum(range_weights) - range_weights / 2 - range_weights.sum() / 2) * is_range / weights.sum()
    return values / max(_compute_deviation(values, weights), _MIN_DEVIATION)


def _compute_deviation(values: FloatArray, weights: FloatArray) -> float:
    mean = np.average(values, weights=weights)
    return float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))
