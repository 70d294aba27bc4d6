"""Merges bins of a feature by adding their counts, which needs no data."""

import itertools
from collections.abc import Collection, Sequence

from woesql.common.errors import InputError
from woesql.common.text import format_list
from woesql.schema.feature import Bin, Feature
from woesql.schema.statistics import TargetStatistics, sum_statistics


def merge_feature_bins(feature: Feature, bin_indices: Collection[int], *, is_ordinal: bool) -> Feature:
    """Return `feature` with the bins at `bin_indices` as one bin. The caller must recompute the WoE."""
    indices = sorted(set(bin_indices))
    if cause := _find_merge_error(feature, indices, is_ordinal=is_ordinal):
        labels = format_list(feature.labels[index] for index in indices)
        raise InputError(f"Cannot merge {labels or 'no bins'} of {feature.name!r}: {cause}")

    bins = list(feature.bins)
    merged_indices = [index for index in indices if bins[index].kind != "unseen"]
    # The last bin has the upper bound of merged ranges, and is a group if any of the bins is.
    kept_index = merged_indices[-1]
    bins[kept_index] = _combine_bins([bins[index] for index in merged_indices])
    if merged_indices != indices:
        # The unseen bin is never removed, so that drift reports can count its rows.
        bins[-1] = bins[-1].replace(woe_from=kept_index)

    remaining_indices = [index for index in range(len(bins)) if index not in merged_indices[:-1]]
    new_index_by_old = {old_index: new_index for new_index, old_index in enumerate(remaining_indices)}
    new_index_by_old |= dict.fromkeys(merged_indices, new_index_by_old[kept_index])
    remaining_bins = [
        bin.replace(woe_from=new_index_by_old[bin.woe_from]) if isinstance(bin.woe_from, int) else bin
        for bin in map(bins.__getitem__, remaining_indices)
    ]
    first_bin = feature.bins[indices[0]]
    pooled_missing_rows = first_bin.rows if first_bin.kind == "missing" else feature.pooled_missing_rows
    return feature.replace(bins=remaining_bins, pooled_missing_rows=pooled_missing_rows)


def add_counts(groups: Sequence[TargetStatistics]) -> TargetStatistics:
    """Return the sums of `groups`, rounded as the counts of a fitted bin are."""
    totals = sum_statistics(groups)
    return TargetStatistics.from_sums(totals.rows, totals.events, totals.non_events)


def _find_merge_error(feature: Feature, indices: Sequence[int], *, is_ordinal: bool) -> str | None:
    bins = [feature.bins[index] for index in indices]
    kinds = {bin.kind for bin in bins}
    ordinary_indices = [index for index in indices if feature.bins[index].is_ordinary]
    has_gap = any(right - left > 1 for left, right in itertools.pairwise(ordinary_indices))
    if len(indices) < 2:
        return "a merge needs at least two different bins."
    if feature.axes:
        rows, columns = _unite_axis_bins(bins)
        covered_indices = {feature.bin_index_grid[row][column] for row in rows for column in columns}
        if other_labels := [feature.labels[index] for index in sorted(covered_indices - set(indices))]:
            return f"together they are not a rectangle. Also merge {format_list(other_labels)}."
        return None
    if has_gap and (feature.type == "numeric" or is_ordinal):
        return "they are not neighbours. Also merge the bins between them."
    if "special" in kinds and ("range" in kinds or ("group" in kinds and is_ordinal)):
        return "a special code has no position among ordered bins. Remove it from the special codes instead."
    if "unseen" in kinds and feature.bins[-1].rows:
        return "the unseen bin holds rare categories that the model does not list. Group them with set_groups."
    if kinds == {"missing", "unseen"}:
        return "neither of them lists a value. Also merge a group."
    return None


def _combine_bins(bins: Sequence[Bin]) -> Bin:
    last_bin = bins[-1]
    holdout_counts = [bin.holdout for bin in bins if bin.holdout]
    woe_sources = {bin.woe_from for bin in bins if bin.kind != "missing"}
    has_shared_policy = woe_sources in ({"neutral"}, {"riskiest"})
    return Bin(
        kind=last_bin.kind,
        values=tuple(value for bin in bins for value in bin.values),
        below=last_bin.below,
        axis_bins=_unite_axis_bins(bins) if last_bin.axis_bins else None,
        with_missing=any(bin.holds_missing for bin in bins),
        woe_from=last_bin.woe_from if has_shared_policy else "counts",
        holdout=add_counts(holdout_counts) if holdout_counts else None,
        **dict(add_counts(bins)),
    )


def _unite_axis_bins(rectangles: Sequence[Bin]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the rows and the columns of the smallest rectangle that covers `rectangles`."""
    axis_bins = [rectangle.axis_bins for rectangle in rectangles if rectangle.axis_bins]
    rows = {row for rectangle_rows, _ in axis_bins for row in rectangle_rows}
    columns = {column for _, rectangle_columns in axis_bins for column in rectangle_columns}
    return tuple(sorted(rows)), tuple(sorted(columns))
