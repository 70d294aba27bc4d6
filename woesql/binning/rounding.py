"""Moves cuts to round numbers: those of the pre-bins before a search, and those that the search found after it.

A cut moves only from one gap between cells to another, so the counts of every bin stay exact. `digit_counts`
is the result of `cuts.count_cut_digits` for each gap.
"""

import itertools

import numpy as np

from woesql.binning.histogram import BoolArray, FloatArray, Histogram, IndexArray
from woesql.binning.partition import compute_log_likelihood
from woesql.binning.search import BinSearch

_MAX_LOSS_FROM_SEARCH = 0.25
"""The log-likelihood that rounding may lose against the cut that the search found. It is half a bin's penalty."""
_MAX_LOSS_FROM_BEST = 6.0
"""The same against the best cut between any two cells. It is beyond the 99% confidence limit of a change point."""


def round_prebin_starts(histogram: Histogram, starts: IndexArray, digit_counts: FloatArray) -> IndexArray:
    """Return `starts` after moving each to the roundest cut that is nearer to it, by weight, than to its neighbours."""
    if len(starts) in (1, len(histogram)):
        return starts
    edge_weights = np.append(0, np.cumsum(histogram.weight))
    start_weights = edge_weights[np.append(starts, len(histogram))]
    inner_weights = edge_weights[1:-1]
    nearest_starts = np.searchsorted(start_weights[:-1] / 2 + start_weights[1:] / 2, inner_weights)
    order = np.lexsort((np.abs(inner_weights - start_weights[nearest_starts]), digit_counts, nearest_starts))
    # The edges that are nearest to either end of the histogram are not candidates.
    first_candidates = np.searchsorted(nearest_starts, np.arange(1, len(starts)))
    return np.unique(np.append(0, order[first_candidates] + 1))


def round_bin_starts(
    histogram: Histogram, starts: IndexArray, digit_counts: FloatArray, search: BinSearch
) -> IndexArray:
    """Return `starts`, the first cell index of each bin, after moving each to the roundest cut that fits as well.

    The trend and the minimum sizes are preserved.
    """
    if len(starts) < 2:
        return starts
    fields = [search.target.get_sample_sizes(histogram), histogram.events, histogram.non_events]
    cumulative_sums = np.zeros((len(fields), len(histogram) + 1))
    np.cumsum(fields, axis=1, out=cumulative_sums[:, 1:])
    event_ratio, non_event_ratio = search.target.effective_size_ratios
    edges = [*starts.tolist(), len(histogram)]
    for index in range(1, len(starts)):
        start = edges[index - 1]
        end = edges[index + 1]
        inner_sums = cumulative_sums[:, start + 1 : end]
        bin_sums = np.empty((len(fields), 2, end - start - 1))
        np.subtract(inner_sums, cumulative_sums[:, start, None], out=bin_sums[:, 0])
        np.subtract(cumulative_sums[:, end, None], inner_sums, out=bin_sums[:, 1])
        likelihoods = compute_log_likelihood(bin_sums[1] * event_ratio, bin_sums[2] * non_event_ratio).sum(axis=0)
        current = edges[index] - start - 1
        # Most cuts stay, and checking the constraints takes longer than finding that out.
        if _choose_candidate(likelihoods, digit_counts[start : end - 1], current) != current:
            likelihoods[~_find_allowed_candidates(bin_sums, cumulative_sums, edges, index, search)] = -np.inf
            edges[index] = start + 1 + _choose_candidate(likelihoods, digit_counts[start : end - 1], current)
    return np.array(edges[:-1])


def _choose_candidate(likelihoods: FloatArray, digit_counts: FloatArray, current: int) -> int:
    """Return the index of the roundest candidate that fits well enough. In a tie, the nearest to `current` wins."""
    min_likelihood = max(likelihoods[current] - _MAX_LOSS_FROM_SEARCH, likelihoods.max() - _MAX_LOSS_FROM_BEST)
    [candidates] = (likelihoods >= min_likelihood).nonzero()
    return int(candidates[np.lexsort((np.abs(candidates - current), digit_counts[candidates]))[0]])


def _find_allowed_candidates(
    bin_sums: FloatArray, cumulative_sums: FloatArray, edges: list[int], index: int, search: BinSearch
) -> BoolArray:
    """Return a mask of the positions of edge `index` that keep the trend and the minimum sizes, and make no pure bin.

    `bin_sums` is indexed by [field, the bin below or above the edge, position].
    """
    current = edges[index] - edges[index - 1] - 1
    sample_sizes, events, non_events = bin_sums
    weights = events + non_events
    is_large_enough = search.is_large_enough(
        sample_sizes=sample_sizes, weights=weights, events=events, ordinary_weight=cumulative_sums[1:, -1].sum()
    )
    is_pure = (events == 0) | (non_events == 0)
    is_allowed: BoolArray = (is_large_enough & (is_pure <= is_pure[:, current, None])).all(axis=0)

    event_rates = list(events / weights)
    if index > 1:
        event_rates.insert(0, _compute_event_rate(cumulative_sums, edges[index - 2], edges[index - 1]))
    if index + 2 < len(edges):
        event_rates.append(_compute_event_rate(cumulative_sums, edges[index + 1], edges[index + 2]))
    for left, right in itertools.pairwise(event_rates):
        directions = np.sign(right - left)
        is_allowed &= directions == directions[current]
    # The search may have relaxed the minimum size.
    is_allowed[current] = True
    return is_allowed


def _compute_event_rate(cumulative_sums: FloatArray, start: int, end: int) -> float:
    _, events, non_events = cumulative_sums[:, end] - cumulative_sums[:, start]
    return float(events / (events + non_events))
