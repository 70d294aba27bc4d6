"""Relates two sets of bins for the same input."""

import bisect
import itertools

from woesql.schema.base import Value
from woesql.schema.feature import Bin, Feature


def find_overlapping_bins(feature: Feature, other: Feature) -> list[set[int]]:
    """Return, for each bin of `feature`, the indices of the bins of `other` that share a value with it.

    Two pairs must have the same axes. A range is compared only with ranges, not with the special codes inside it.
    """
    if feature.axes:
        return [
            {other.bin_index_grid[row][column] for row, column in itertools.product(*bin.axis_bins or ())}
            for bin in feature.bins
        ]
    overlaps = []
    for index, bin in enumerate(feature.bins):
        indices = {_find_key_bin(other, key) for key in feature.keys_by_bin[index]}
        if bin.holds_missing:
            indices.add(other.missing_bin_index)
        if bin.kind == "range":
            indices.update(_find_range_bins(other, *feature.find_range_runs([index])[0]))
        if bin.kind == "unseen":
            unlisted_keys = other.bin_index_by_key.keys() - feature.bin_index_by_key.keys()
            indices.update(other.bin_index_by_key[key] for key in unlisted_keys)
            indices.add(len(other.bins) - 1)
        overlaps.append(indices)
    return overlaps


def inherit_bin_reasons(feature: Feature, previous: Feature) -> Feature:
    """Give each bin the reason of the bins of `previous` that it overlaps, or none if their reasons differ."""
    if not any(bin.reason or bin.reason_code for bin in previous.bins):
        return feature
    bins: list[Bin] = []
    for bin, indices in zip(feature.bins, find_overlapping_bins(feature, previous), strict=True):
        reasons = {(previous.bins[index].reason, previous.bins[index].reason_code) for index in indices}
        reason, reason_code = reasons.pop() if len(reasons) == 1 else (None, None)
        bins.append(bin.replace(reason=reason, reason_code=reason_code))
    return feature.replace(bins=bins)


def _find_key_bin(feature: Feature, key: Value) -> int:
    index = feature.bin_index_by_key.get(key)
    if index is None and feature.type == "numeric":
        index = feature.find_bin_index(key)
    return len(feature.bins) - 1 if index is None else index


def _find_range_bins(feature: Feature, lower: float | None, upper: float | None) -> range:
    cuts = feature.cuts
    first_range_index = len(feature.bins) - len(cuts) - 1
    first_offset = 0 if lower is None else bisect.bisect_right(cuts, lower)
    last_offset = len(cuts) if upper is None else bisect.bisect_left(cuts, upper)
    return range(first_range_index + first_offset, first_range_index + last_offset + 1)
