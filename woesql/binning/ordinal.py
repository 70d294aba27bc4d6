"""Groups the categories of a feature with an `order` rule, in which only neighbours can share a bin."""

import itertools
from collections.abc import Sequence

import numpy as np

from woesql.binning.histogram import BoolArray, Histogram, IndexArray
from woesql.binning.inputs import ColumnSpec
from woesql.binning.search import BinSearch
from woesql.binning.spellings import Levels, get_level_key, remove_redundant_spellings
from woesql.schema.base import Value
from woesql.schema.feature import Bin


def find_ordered_levels(levels: Levels, column: ColumnSpec) -> BoolArray:
    """Return a mask of the levels that the `order` rule lists."""
    ordered_keys = _get_rank_by_key(column)
    return np.array([key in ordered_keys for key in levels.keys], dtype=bool)


def create_ordinal_bins(
    levels: Levels, explicit_bins: Sequence[Bin], column: ColumnSpec, search: BinSearch
) -> list[Bin]:
    """Return `explicit_bins` and the bins of all other categories in the `order` rule, sorted by that rule."""
    matching = column.text_matching
    explicit_keys = {get_level_key(value, matching) for bin in explicit_bins for value in bin.values}
    bins = list(explicit_bins)
    runs = itertools.groupby(column.ordered_values, lambda value: get_level_key(value, matching) in explicit_keys)
    for is_explicit, values in runs:
        if not is_explicit:
            bins += _partition_run(list(values), levels, column, search)
    rank_by_key = _get_rank_by_key(column)

    def get_rank(bin: Bin) -> int:
        return min(rank_by_key.get(get_level_key(value, matching), len(rank_by_key)) for value in bin.values)

    return sorted(bins, key=get_rank)


def _get_rank_by_key(column: ColumnSpec) -> dict[Value, int]:
    return {get_level_key(value, column.text_matching): rank for rank, value in enumerate(column.ordered_values)}


def _partition_run(values: Sequence[Value], levels: Levels, column: ColumnSpec, search: BinSearch) -> list[Bin]:
    """Return the bins of consecutive categories. One that the data lacks joins the bin of the category before it."""
    level_by_key = {key: level for level, key in enumerate(levels.keys)}
    keys = [get_level_key(value, column.text_matching) for value in values]
    observed_indices = np.flatnonzero([key in level_by_key for key in keys])
    cells = levels.histogram[np.array([level_by_key[keys[index]] for index in observed_indices], dtype=np.intp)]
    starts = _choose_bin_starts(cells, search)
    cell_ranges = itertools.pairwise([*starts, len(cells)])
    value_ranges = itertools.pairwise([0, *observed_indices[starts[1:]], len(values)])
    bins = []
    for cell_range, value_range in zip(cell_ranges, value_ranges, strict=True):
        bin_cells = cells[slice(*cell_range)]
        spellings = [*values[slice(*value_range)], *levels.list_spellings(bin_cells)]
        bin_values = remove_redundant_spellings(spellings, column.text_matching)
        bins.append(Bin(kind="group", values=bin_values, **dict(bin_cells.sum_statistics())))
    return bins


def _choose_bin_starts(cells: Histogram, search: BinSearch) -> IndexArray:
    if len(cells) < 2:
        return np.array([0])
    if search.rules.method == "none":
        return np.arange(len(cells))
    prebin_starts = search.find_prebins(cells)
    keep_cuts = len(cells) <= search.max_bins
    return prebin_starts[search.find_partition(cells.merge_runs(prebin_starts), search.trends, keep_cuts=keep_cuts)]
