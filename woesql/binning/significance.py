"""Tests whether a feature is related to the target.

Fitting applies these tests to the cells before any search for bins, so the search cannot bias the p-values.
"""

import numpy as np
from scipy.special import chdtrc

from woesql.binning.histogram import Histogram
from woesql.binning.prebinning import find_quantile_starts

_QUANTILE_COUNTS = (4, 12, 40)
_MIN_DIVISOR = 1e-300


def compute_homogeneity_p_value(histogram: Histogram) -> float:
    """Return the p-value of Pearson's chi-squared test that all cells have the same event rate."""
    weights = histogram.weight
    events = histogram.events[weights > 0]
    sizes = weights[weights > 0]
    event_rate = events.sum() / max(sizes.sum(), _MIN_DIVISOR)
    row_variance = event_rate * (1 - event_rate)
    degrees_of_freedom = len(sizes) - 1
    if degrees_of_freedom < 1 or row_variance <= 0:
        return 1.0
    statistic = float(((events - sizes * event_rate) ** 2 / sizes).sum() / row_variance)

    # With small cells the statistic has more variance than the chi-squared distribution, so that is rescaled.
    small_cell_term = (1 / sizes).sum() - (len(sizes) ** 2 + 2 * degrees_of_freedom) / sizes.sum()
    excess_variance = (1 / row_variance - 6) * small_cell_term
    variance_ratio = max(1 + excess_variance / (2 * degrees_of_freedom), 1)
    return float(chdtrc(degrees_of_freedom / variance_ratio, statistic / variance_ratio))


def compute_numeric_p_value(ordinary: Histogram, missing_and_special: Histogram) -> float:
    """Return the smallest p-value of a trend test and several homogeneity tests, with a Bonferroni correction."""
    if not len(ordinary):
        return compute_homogeneity_p_value(missing_and_special)
    # Groupings with the same number of groups count as one test.
    starts_by_group_count = {}
    for quantile_count in _QUANTILE_COUNTS:
        starts = find_quantile_starts(ordinary.weight, quantile_count)
        starts_by_group_count[len(starts)] = starts
    if len(ordinary) <= max(_QUANTILE_COUNTS):
        starts_by_group_count[len(ordinary)] = np.arange(len(ordinary))

    p_values = [
        compute_homogeneity_p_value(ordinary.merge_runs(starts) + missing_and_special)
        for starts in starts_by_group_count.values()
    ]
    if len(ordinary) > 2:
        p_values.append(_compute_trend_p_value(ordinary))
    return min(1.0, min(p_values) * len(p_values))


def round_p_value(p_value: float) -> float:
    """Round `p_value` to the four significant digits that a model stores."""
    return float(f"{p_value:.4g}")


def _compute_trend_p_value(histogram: Histogram) -> float:
    """Return the p-value of the rank-sum test that the event rate neither increases nor decreases along the cells."""
    total_events = histogram.events.sum()
    total_non_events = histogram.non_events.sum()
    if not (total_events and total_non_events):
        return 1.0
    sizes = histogram.weight
    centred_ranks = np.cumsum(sizes) - sizes / 2 - sizes.sum() / 2
    variance = total_events * total_non_events / sizes.sum() ** 2 * (sizes * centred_ranks**2).sum()
    return float(chdtrc(1, (histogram.events * centred_ranks).sum() ** 2 / variance))
