"""Creates the bins of a numeric feature: missing, special codes, then ranges."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woesql.binning.cuts import add_float32_representations, count_cut_digits, find_range_indices, find_shortest_cut
from woesql.binning.histogram import FloatArray, Histogram, IndexArray
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.binning.prebinning import find_quantile_starts, merge_inseparable_cells
from woesql.binning.rounding import round_bin_starts, round_prebin_starts
from woesql.binning.search import TRENDS_BY_MONOTONIC_RULE, BinSearch, check_distinct_value_limit
from woesql.binning.significance import compute_numeric_p_value
from woesql.binning.tree import find_tree_partition
from woesql.common.errors import InputError
from woesql.common.text import format_value
from woesql.schema.feature import Bin, format_range_labels
from woesql.schema.rules import Closed, JoinPolicy, Trend


def create_numeric_bins(
    histogram: Histogram,
    column: ColumnSpec,
    search: BinSearch,
    histogram_cuts: Sequence[float] | None,
    *,
    missing_as: float | None = None,
) -> tuple[list[Bin], float]:
    """Return the bins, and the p-value of the column's relation to the target.

    If `missing_as` is set, the search for cuts counts missing rows as that value. The bins' counts do not.
    """
    bins, ordinary = _split_ordinary_cells(histogram, column)
    if histogram_cuts is None:
        ordinary = merge_inseparable_cells(ordinary)
    p_value = _compute_p_value(bins, ordinary, search.target)
    search = replace(search, p_value=p_value)
    if column.rules.cuts is None:
        searched_cells = ordinary
        if missing_as is not None:
            searched_cells = _add_missing_rows(ordinary, bins[0], missing_as, histogram_cuts, column.closed)
        cuts = _choose_cuts(column.name, searched_cells, search, histogram_cuts)
        range_bins = _create_range_bins(ordinary, cuts, column.closed)
    else:
        range_bins = _create_range_bins(ordinary, column.rules.cuts, column.closed)
        # Explicit cuts are never moved, so the user must resolve any conflict with another rule.
        search.validate_bin_sizes(column.name, range_bins, format_range_labels(column.rules.cuts, column.closed))
    return bins + range_bins, p_value


def compute_p_value_before_search(histogram: Histogram, column: ColumnSpec, target: TargetContext) -> float:
    """Return the p-value that a search for the cuts of `column` would report. `histogram` must have fine cells."""
    bins, ordinary = _split_ordinary_cells(histogram, column)
    return _compute_p_value(bins, merge_inseparable_cells(ordinary), target)


def list_prebin_cuts(histogram: Histogram, column: ColumnSpec, target: TargetContext) -> list[float]:
    """Return a round cut near each boundary between the pre-bins of `histogram`, which must have fine cells."""
    _, ordinary = _split_ordinary_cells(histogram, column)
    ordinary = merge_inseparable_cells(ordinary)
    if len(ordinary) < 2:
        return []
    search = BinSearch(column.rules, target, total_weight=float(histogram.weight.sum()))
    starts = round_prebin_starts(ordinary, search.find_prebins(ordinary), _count_gap_digits(ordinary, column.closed))
    return _list_shortest_cuts(ordinary, starts[1:], column.closed)


def satisfies_trend(bins: Sequence[Bin], column: ColumnSpec) -> bool:
    """Return whether the event rates of the ordinary bins follow the `monotonic` rule."""
    allowed_trends = TRENDS_BY_MONOTONIC_RULE[column.rules.monotonic or "auto"]
    is_constant = len(set(_list_event_rates(bins))) < 2
    return is_constant or "none" in allowed_trends or classify_trend(bins) in allowed_trends


def validate_trend(bins: Sequence[Bin], column: ColumnSpec) -> None:
    """Raise InputError if explicit bins, or missing rows that joined a bin, violate the `monotonic` rule."""
    rules = column.rules
    if rules.monotonic in (None, "auto") or satisfies_trend(bins, column):
        return
    rates = ", ".join(f"{rate:.1%}" for rate in _list_event_rates(bins))
    if isinstance(rules.missing, JoinPolicy) and any(bin.is_ordinary and bin.with_missing for bin in bins):
        raise InputError(
            f"The rule missing = {format_value(rules.missing.join)} for {column.name!r} conflicts with monotonic = "
            f"{rules.monotonic!r}: with the missing rows, the event rates are {rates}. Change one of those rules."
        )
    if rules.cuts is not None or rules.groups is not None:
        rule_name = "groups" if rules.cuts is None else "cuts"
        raise InputError(
            f"The {rule_name} for {column.name!r} conflict with monotonic = {rules.monotonic!r}: their event rates are "
            f"{rates}. Change the {rule_name}, or remove that rule."
        )


def classify_trend(bins: Sequence[Bin]) -> Trend:
    """Return the trend of the event rate over the non-empty ranges, or the groups of an ordinal feature."""
    event_rates = _list_event_rates(bins)
    directions = ["up" if right > left else "down" for left, right in itertools.pairwise(event_rates) if left != right]
    match [direction for direction, _ in itertools.groupby(directions)]:
        case ["up"]:
            return "increasing"
        case ["down"]:
            return "decreasing"
        case ["up", "down"]:
            return "peak"
        case ["down", "up"]:
            return "valley"
        case _:
            return "none"


def _list_event_rates(bins: Sequence[Bin]) -> list[float]:
    return [bin.event_rate for bin in bins if bin.is_ordinary and bin.weight]


def _split_ordinary_cells(histogram: Histogram, column: ColumnSpec) -> tuple[list[Bin], Histogram]:
    """Return the missing bin followed by the special bins, and the remaining cells."""
    missing, ordinary = histogram.split_missing()
    bins = [Bin(kind="missing", **dict(missing.sum_statistics()))]
    for codes in column.special_groups:
        is_special = ordinary.match_values(add_float32_representations(codes))
        special = ordinary[is_special]
        values = tuple(dict.fromkeys([*codes, *special.low.tolist()]))
        bins.append(Bin(kind="special", values=values, **dict(special.sum_statistics())))
        ordinary = ordinary[~is_special]
    return bins, ordinary


def _compute_p_value(missing_and_special: Sequence[Bin], ordinary: Histogram, target: TargetContext) -> float:
    return compute_numeric_p_value(
        ordinary=target.scale_to_effective_size(ordinary),
        missing_and_special=target.scale_to_effective_size(Histogram.from_statistics(missing_and_special)),
    )


def _add_missing_rows(
    ordinary: Histogram, missing_bin: Bin, value: float, histogram_cuts: Sequence[float] | None, closed: Closed
) -> Histogram:
    """Return `ordinary` with the rows of `missing_bin` as if they had `value`, and with no additional cell."""
    values = np.array([value])
    cells = (ordinary + replace(Histogram.from_statistics([missing_bin]), low=values, high=values)).sort_cells()
    index = int(np.searchsorted(ordinary.low, value, side="right"))
    joins_next_cell = index == 0
    if histogram_cuts is not None and index < len(ordinary):
        intervals = find_range_indices(histogram_cuts, np.array([value, ordinary.low[index]]), closed)
        joins_next_cell |= bool(intervals[0] == intervals[1])
    return cells.merge_runs(np.delete(np.arange(len(cells)), index + joins_next_cell))


def _choose_cuts(
    feature_name: str, histogram: Histogram, search: BinSearch, histogram_cuts: Sequence[float] | None
) -> list[float]:
    if len(histogram) < 2:
        return []
    starts = _choose_bin_starts(feature_name, histogram, search)[1:]
    if histogram_cuts is not None:
        cut_indices = find_range_indices(histogram_cuts, histogram.high[starts - 1], search.closed)
        return [histogram_cuts[index] for index in cut_indices]
    return _list_shortest_cuts(histogram, starts, search.closed)


def _list_shortest_cuts(histogram: Histogram, starts: IndexArray, closed: Closed) -> list[float]:
    gaps = zip(histogram.high[starts - 1].tolist(), histogram.low[starts].tolist(), strict=True)
    return [find_shortest_cut(lower, upper, closed) for lower, upper in gaps]


def _choose_bin_starts(feature_name: str, histogram: Histogram, search: BinSearch) -> IndexArray:
    method = search.rules.method or "optimal"
    if method == "none":
        check_distinct_value_limit(feature_name, len(histogram))
        return np.arange(len(histogram))
    if _is_unconstrained_flag(histogram, search):
        # Each of the two values keeps its own bin, as it would if the column were text.
        return np.arange(len(histogram))
    digit_counts = _count_gap_digits(histogram, search.closed)
    prebin_starts = _propose_starts(histogram, digit_counts, search)
    prebins = histogram.merge_runs(prebin_starts)
    starts = prebin_starts[search.find_partition(prebins, search.trends, keep_cuts=method != "optimal")]
    # The other methods choose cuts by the values alone, so the target must not move them.
    return round_bin_starts(histogram, starts, digit_counts, search) if method in ("optimal", "tree") else starts


def _is_unconstrained_flag(histogram: Histogram, search: BinSearch) -> bool:
    """Return whether there are exactly two values, neither is rare, and no rule could require merging them."""
    is_constrained = search.rules.monotonic not in (None, "auto") or search.has_size_rules or search.max_bins == 1
    if len(histogram) != 2 or is_constrained:
        return False
    return bool(search.target.get_sample_sizes(histogram).min() >= search.compute_rare_threshold(histogram))


def _propose_starts(histogram: Histogram, digit_counts: FloatArray, search: BinSearch) -> IndexArray:
    """Return the cell indices at which the `method` rule allows a bin to start."""
    match search.rules.method:
        case "uniform":
            # The histogram was counted in cells of equal width.
            return np.arange(len(histogram))
        case "quantile":
            return find_quantile_starts(histogram.weight, search.max_bins)
        case "tree":
            prebin_starts = round_prebin_starts(histogram, search.find_prebins(histogram), digit_counts)
            prebins = histogram.merge_runs(prebin_starts)
            leaf_starts = find_tree_partition(
                search.target.scale_to_effective_size(prebins),
                is_allowed=search.find_allowed_bins(prebins),
                max_bins=search.max_bins,
            )
            return prebin_starts[leaf_starts]
        case _:
            prebin_starts = round_prebin_starts(histogram, search.find_prebins(histogram), digit_counts)
            return np.union1d(prebin_starts, search.find_smallest_tail_starts(histogram))


def _count_gap_digits(histogram: Histogram, closed: Closed) -> FloatArray:
    value_range = float(histogram.high[-1]) - float(histogram.low[0])
    return count_cut_digits(histogram.high[:-1], histogram.low[1:], closed, value_range)


def _create_range_bins(histogram: Histogram, cuts: Sequence[float], closed: Closed) -> list[Bin]:
    edges = [0, *np.searchsorted(histogram.low, cuts, side=closed), len(histogram)]
    return [
        Bin(kind="range", below=cut, **dict(histogram[start:end].sum_statistics()))
        for cut, (start, end) in zip([*cuts, None], itertools.pairwise(edges), strict=True)
    ]
