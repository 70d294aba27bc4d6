"""Partitions a sequence of cells greedily, as a decision tree does."""

import itertools

import numpy as np

from woesql.binning.histogram import BoolArray, Histogram, IndexArray
from woesql.binning.partition import compute_log_likelihood, sum_between_edges

_MIN_GAIN = 1e-9


def find_tree_partition(histogram: Histogram, *, is_allowed: BoolArray, max_bins: int) -> IndexArray:
    """Return the first cell index of each bin, after repeatedly making the split that adds the most log-likelihood.

    `is_allowed[start, end]` says whether that bin is large enough.
    """
    likelihoods = compute_log_likelihood(sum_between_edges(histogram.events), sum_between_edges(histogram.non_events))
    likelihoods = np.where(is_allowed, likelihoods, -np.inf)
    edges = [0, len(histogram)]
    while len(edges) <= max_bins:
        gain_by_split = {
            split: likelihoods[start, split] + likelihoods[split, end] - likelihoods[start, end]
            for start, end in itertools.pairwise(edges)
            for split in range(start + 1, end)
            if is_allowed[start, split] and is_allowed[split, end]
        }
        # In a tie, `max` returns the first split, which has the lowest index.
        best_split = max(gain_by_split, key=lambda split: gain_by_split[split], default=None)
        if best_split is None or gain_by_split[best_split] <= _MIN_GAIN:
            break
        edges = sorted([*edges, best_split])
    return np.array(edges[:-1])
