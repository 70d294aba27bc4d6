"""Groups the levels of a categorical feature: pools the rare ones, then partitions all of them by event rate."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from woesql.binning.histogram import BoolArray, FloatArray, Histogram
from woesql.binning.search import BinSearch
from woesql.binning.significance import compute_homogeneity_p_value
from woesql.metrics.woe import SPARSE_BIN_ROWS

_SIGNIFICANCE_LEVEL = 0.01
_HIGH_CARDINALITY_LEVELS = 30
_MIN_LONG_TAIL_LEVELS = 20


def group_levels(levels: Histogram, search: BinSearch) -> list[Histogram]:
    """Return the cells of each bin. `levels` has one cell for each level, and is not empty."""
    is_within_max_bins = len(levels) <= search.max_bins
    if search.is_insignificant and not is_within_max_bins and not _is_high_cardinality(levels, search):
        return [levels]
    groups = _pool_levels(levels, _find_pooled_levels(levels, search), search)
    if is_within_max_bins and not search.has_size_rules:
        return groups
    return _partition_by_event_rate(groups, search, keep_cuts=is_within_max_bins)


def find_long_tail(levels: Histogram, search: BinSearch) -> BoolArray:
    """Return a mask of the levels that would be pooled, if there are many. They are like values not yet seen."""
    is_in_tail = np.zeros(len(levels), dtype=bool)
    if len(levels) < _MIN_LONG_TAIL_LEVELS:
        return is_in_tail
    is_pooled = _find_pooled_levels(levels, search)
    is_rare = is_pooled & (search.target.get_sample_sizes(levels) < search.compute_rare_threshold(levels))
    # Among many rare levels no level looks reliable, so a few frequent ones are judged without them,
    # provided that the column is related to the target.
    has_few_frequent_levels = not _is_high_cardinality(levels[~is_rare], search)
    if is_rare.sum() >= _MIN_LONG_TAIL_LEVELS and has_few_frequent_levels and search.p_value < _SIGNIFICANCE_LEVEL:
        return np.asarray(is_rare)
    return is_pooled if is_pooled.sum() >= _MIN_LONG_TAIL_LEVELS else is_in_tail


def compute_levels_p_value(levels: Histogram, other_cells: Histogram, search: BinSearch) -> float:
    """Return the p-value of the test that `levels` and `other_cells`, such as the missing bin, have one event rate."""
    p_value = compute_homogeneity_p_value(search.target.scale_to_effective_size(levels + other_cells))
    is_rare = search.target.get_sample_sizes(levels) < search.compute_rare_threshold(levels)
    if is_rare.sum() < _MIN_LONG_TAIL_LEVELS:
        return p_value
    # Many rare levels dilute the evidence of the others. Pooling by size ignores the target, so it adds no bias.
    pooled_cells = levels[~is_rare] + levels[is_rare].merge_runs(np.array([0])) + other_cells
    pooled_p_value = compute_homogeneity_p_value(search.target.scale_to_effective_size(pooled_cells))
    return min(1.0, 2 * min(p_value, pooled_p_value))


def _is_high_cardinality(levels: Histogram, search: BinSearch) -> bool:
    return len(levels) > max(search.max_bins, _HIGH_CARDINALITY_LEVELS)


def _find_pooled_levels(levels: Histogram, search: BinSearch) -> BoolArray:
    """Return a mask of the levels that have too few rows to estimate their own event rate."""
    sample_sizes = search.target.get_sample_sizes(levels)
    effective = search.target.scale_to_effective_size(levels)
    is_outlier = _find_outlier_levels(effective) & (sample_sizes >= SPARSE_BIN_ROWS)
    is_rare = sample_sizes < search.compute_rare_threshold(levels)
    if _is_high_cardinality(levels, search):
        is_rare |= _find_unreliable_levels(effective, is_outlier)
    return np.asarray(is_rare & ~is_outlier)


def _pool_levels(levels: Histogram, is_pooled: BoolArray, search: BinSearch) -> list[Histogram]:
    """Return one group for each level, except that the levels marked by `is_pooled` share a group."""
    groups = [levels[index : index + 1] for index in np.flatnonzero(~is_pooled)]
    pool = levels[is_pooled]
    if not len(pool):
        return groups
    if groups and search.target.get_sample_sizes(pool).sum() < search.compute_rare_threshold(levels):
        # The pool is too small to estimate its event rate, so it joins the level closest to the overall rate.
        closest_index = int(np.abs(_compute_event_rates(groups) - levels.overall_event_rate).argmin())
        groups[closest_index] += pool
    else:
        groups.append(pool)
    return groups


def _partition_by_event_rate(groups: Sequence[Histogram], search: BinSearch, *, keep_cuts: bool) -> list[Histogram]:
    groups = [groups[index] for index in np.argsort(_compute_event_rates(groups), kind="stable")]
    totals = Histogram.from_sums([(group.rows.sum(), group.events.sum(), group.non_events.sum()) for group in groups])
    prebin_starts = search.find_prebins(totals)
    prebins = totals.merge_runs(prebin_starts)
    starts = prebin_starts[search.find_partition(prebins, ["increasing"], keep_cuts=keep_cuts)]
    return [Histogram.concatenate(groups[start:end]) for start, end in itertools.pairwise([*starts, len(groups)])]


def _compute_event_rates(groups: Sequence[Histogram]) -> FloatArray:
    return np.array([group.overall_event_rate for group in groups])


def _find_outlier_levels(levels: Histogram) -> BoolArray:
    """Return a mask of the levels whose event rate differs significantly from the overall rate.

    This is a two-sided binomial test with a Bonferroni correction for the number of levels.
    """
    trials = np.ceil(levels.weight).astype(np.int64)
    event_rate = levels.overall_event_rate
    event_tail = bdtr(np.minimum(np.ceil(levels.events), trials), trials, event_rate)
    non_event_tail = bdtr(np.minimum(np.ceil(levels.non_events), trials), trials, 1 - event_rate)
    return np.asarray(np.minimum(event_tail, non_event_tail) < _SIGNIFICANCE_LEVEL / len(levels) / 2)


def _find_unreliable_levels(levels: Histogram, is_outlier: BoolArray) -> BoolArray:
    """Return a mask of the levels whose sampling variance exceeds the true variance between levels.

    Sorting many levels by event rate always produces a trend, so each level must have enough rows to be reliable.
    """
    # An outlier is no evidence that the other levels differ from each other.
    if compute_homogeneity_p_value(levels[~is_outlier]) >= _SIGNIFICANCE_LEVEL:
        return np.ones(len(levels), dtype=bool)
    return np.asarray(levels.weight * _estimate_variance_ratio(levels) < 1)


def _estimate_variance_ratio(levels: Histogram) -> float:
    """Return the variance of the true event rate between levels over that of one row, by the method of moments."""
    sizes = levels.weight
    event_rate = levels.overall_event_rate
    chi_squared = ((levels.events - sizes * event_rate) ** 2 / sizes).sum() / (event_rate * (1 - event_rate))
    degrees_of_freedom = len(sizes) - 1
    return float((chi_squared - degrees_of_freedom) / (sizes.sum() - (sizes**2).sum() / sizes.sum()))
