"""Pre-bins: the finest bins of a feature, of which every edited bin is a union. They are stored as a `Feature`."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from woesql.binning.editing import EditableFeature
from woesql.binning.histogram import Histogram
from woesql.binning.inputs import TargetContext
from woesql.binning.merging import add_counts
from woesql.binning.overlaps import find_overlapping_bins
from woesql.binning.search import BinSearch
from woesql.binning.spellings import get_match_key, normalize_whitespace
from woesql.common import limits
from woesql.metrics.woe import SPARSE_BIN_ROWS, WoeConvention
from woesql.schema.base import Value
from woesql.schema.feature import Bin, Feature
from woesql.schema.rules import FeatureRules

MAX_LISTED_CATEGORIES = 300


def create_category_prebins(feature: Feature, histogram: Histogram, convention: WoeConvention) -> Feature:
    """Return a pre-bin for each frequent category of `feature`, and one for the other categories of each bin.

    A rare category that the model does not store may identify a person, so it stays in the unseen bin.
    """
    missing, present = histogram.split_missing()
    matching = feature.text_matching
    value_by_key = {get_match_key(value, matching): value for value in feature.bin_index_by_value}
    values: list[Value] = present.low.astype(bool).tolist() if feature.dtype == "boolean" else present.low.tolist()
    cells_by_key = defaultdict(list)
    for cell_index, value in enumerate(values):
        key = get_match_key(value, matching)
        cells_by_key[key].append(cell_index)
        if key != "" and present.rows[cell_index] >= SPARSE_BIN_ROWS:
            value_by_key.setdefault(key, normalize_whitespace(value, matching) if isinstance(value, str) else value)

    def create_bin(kind: str, keys: Sequence[Value]) -> Bin:
        cells = present[np.array([index for key in keys for index in cells_by_key.get(key, ())], dtype=np.intp)]
        statistics = (cells + missing if kind == "missing" else cells).sum_statistics()
        listed_values = [value_by_key[key] for key in keys if key in value_by_key]
        return Bin.model_validate({"kind": kind, "values": listed_values, **dict(statistics)})

    row_counts = present.rows.tolist()
    keys = sorted(value_by_key, key=lambda key: -sum(row_counts[index] for index in cells_by_key.get(key, ())))
    listed_count = max(min(MAX_LISTED_CATEGORIES, limits.MAX_BINS - len(feature.bins)), 0)
    other_keys_by_bin = defaultdict(list)
    for key in keys[listed_count:]:
        other_keys_by_bin[feature.bin_index_by_key.get(key)].append(key)
    bins = [
        create_bin("missing", [""]),
        *(create_bin("group", [key]) for key in keys[:listed_count]),
        *(create_bin("group", other_keys) for other_keys in other_keys_by_bin.values()),
        create_bin("unseen", [key for key in cells_by_key if key != "" and key not in value_by_key]),
    ]
    return convention.assign_woe(feature.replace(bins=bins))


def map_prebins(prebins: Feature, feature: Feature) -> list[int]:
    """Return the index of the bin of `feature` that holds each pre-bin."""
    overlaps = zip(prebins.bins, find_overlapping_bins(prebins, feature), strict=True)
    # The pre-bin of missing values can also list codes that the reader replaced with NULL.
    return [feature.missing_bin_index if prebin.holds_missing else min(indices) for prebin, indices in overlaps]


def sort_prebins(prebins: Feature, editable: EditableFeature) -> list[tuple[int, int]]:
    """Return the index of each pre-bin and of its bin, by bin. The categories of a bin are by rank or event rate."""
    matching = prebins.text_matching
    rank_by_key = {get_match_key(value, matching): rank for rank, value in enumerate(editable.rules.order or ())}

    def get_sort_key(indices: tuple[int, int]) -> tuple[int, float]:
        index, bin_index = indices
        prebin = prebins.bins[index]
        if prebin.kind != "group":
            return (bin_index if prebin.is_ordinary else -1), index
        if editable.is_ordinal:
            return bin_index, rank_by_key.get(prebins.keys_by_bin[index][0], 0)
        return bin_index, prebin.event_rate if prebin.weight else 0

    return sorted(enumerate(map_prebins(prebins, editable.feature)), key=get_sort_key)


def sum_prebins(prebins: Feature, feature: Feature, convention: WoeConvention) -> Feature:
    """Return `feature` with the counts of `prebins`, and the WoE that they give regardless of any policy."""
    members: list[list[Bin]] = [[] for _ in feature.bins]
    for prebin, index in zip(prebins.bins, map_prebins(prebins, feature), strict=True):
        members[index].append(prebin)
    bins = [
        bin.replace(woe_from="counts", **dict(add_counts(bin_members)))
        for bin, bin_members in zip(feature.bins, members, strict=True)
    ]
    return convention.assign_woe(feature.replace(bins=bins))


def find_best_split(prebins: Sequence[Bin], target: TargetContext) -> int | None:
    """Return the index at which to split these ordered pre-bins in two, or None if fewer than two have rows."""
    if sum(bool(prebin.weight) for prebin in prebins) < 2:
        return None
    histogram = Histogram.from_statistics(prebins)
    # A part that is too small is accepted only if there is no other split.
    for min_bin_size in (0.1, 0):
        rules = FeatureRules(max_bins=2, monotonic="none", min_bin_size=min_bin_size)
        search = BinSearch(rules, target, total_weight=float(histogram.weight.sum()))
        starts = search.find_partition(histogram, search.trends, keep_cuts=True)
        if len(starts) == 2:
            return int(starts[1])
    return None
