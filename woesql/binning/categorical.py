"""Creates the bins of a categorical feature: missing, special values, groups, then unseen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from woesql.binning.grouping import compute_levels_p_value, find_long_tail, group_levels
from woesql.binning.histogram import BoolArray, Histogram, IndexArray
from woesql.binning.inputs import ColumnSpec
from woesql.binning.misspellings import validate_listed_values
from woesql.binning.ordinal import create_ordinal_bins, find_ordered_levels
from woesql.binning.search import BinSearch, check_distinct_value_limit
from woesql.binning.spellings import (
    Levels,
    get_level_key,
    get_match_key,
    merge_whitespace_variants,
    remove_redundant_spellings,
)
from woesql.common.errors import InputError
from woesql.common.text import format_count, format_list, format_value
from woesql.metrics.woe import SPARSE_BIN_ROWS
from woesql.schema.base import Value
from woesql.schema.feature import Bin

_UNLISTED = -1
_MAX_EXAMPLES = 3
_MAX_NUMERIC_CODES = 20
"""A text column with at most this many distinct numerals is assumed to hold codes, not quantities."""
_NUMERAL = re.compile(r"-?(0|[1-9]\d*)([.,]\d+)?%?")


def create_categorical_bins(
    histogram: Histogram, column: ColumnSpec, search: BinSearch
) -> tuple[list[Bin], float, str | None]:
    """Return the bins, the p-value of the column's relation to the target, and a warning about its values, if any."""
    matching = column.text_matching
    if column.dtype == "text":
        histogram = merge_whitespace_variants(histogram, matching)
    missing, present = histogram.split_missing()
    values: list[Value] = present.low.astype(bool).tolist() if column.dtype == "boolean" else present.low.tolist()
    group_indices = _find_group_indices(values, column)
    bins = [Bin(kind="missing", **dict(missing.sum_statistics()))]
    bins += _create_listed_bins(present, values, group_indices, column)
    explicit_bins = [bin for bin in bins if bin.kind == "group"]
    labels = [format_list(bin.values, _MAX_EXAMPLES) for bin in explicit_bins]
    search.validate_bin_sizes(column.name, explicit_bins, labels)

    levels = Levels.from_values(present, values, matching)
    listed_keys = {get_level_key(value, matching) for bin in bins for value in bin.values}
    is_unlisted = np.array([key not in listed_keys for key in levels.keys], dtype=bool)
    if column.rules.searched:
        # Groups that were chosen by their event rates would bias the test, so it uses the levels instead.
        special_keys = {get_level_key(value, matching) for group in column.special_groups for value in group}
        is_ordinary = np.array([key not in special_keys for key in levels.keys], dtype=bool)
        fixed_bins = [bin for bin in bins if bin.kind != "group"]
        p_value = compute_levels_p_value(levels.histogram[is_ordinary], Histogram.from_statistics(fixed_bins), search)
    else:
        p_value = compute_levels_p_value(levels.histogram[is_unlisted], Histogram.from_statistics(bins), search)

    search = replace(search, p_value=p_value)
    if column.is_ordinal:
        omitted_cells = levels.histogram[is_unlisted & ~find_ordered_levels(levels, column)]
        validate_listed_values(column, levels, omitted_cells)
        bins = [bin for bin in bins if bin.kind != "group"] + create_ordinal_bins(levels, explicit_bins, column, search)
        warning = _describe_unordered_rows(column.name, omitted_cells)
    else:
        searched_bins, omitted_cells = _create_searched_bins(levels, is_unlisted, column, search)
        bins += searched_bins
        warning = _describe_numeric_text(column, values)
    bins.append(Bin(kind="unseen", **dict(omitted_cells.sum_statistics())))
    spelling_warning = _describe_merged_spellings(column.name, levels, omitted_cells)
    return bins, p_value, " ".join(filter(None, [spelling_warning, warning])) or None


def _create_searched_bins(
    levels: Levels, is_unlisted: BoolArray, column: ColumnSpec, search: BinSearch
) -> tuple[list[Bin], Histogram]:
    """Return the bins of the levels that no rule lists, and the cells of those that are counted as unseen."""
    is_in_tail = np.zeros_like(is_unlisted)
    if _can_omit_values(column):
        is_in_tail = is_unlisted & find_long_tail(levels.histogram, search)
    searched_cells = levels.histogram[is_unlisted & ~is_in_tail]
    validate_listed_values(column, levels, searched_cells)
    groups = _find_groups(searched_cells, column, search)
    omitted_cells = levels.histogram[is_in_tail]
    is_only_group = len(groups) == 1 and len(groups[0]) > 1 and not column.rules.groups and not len(omitted_cells)
    if is_only_group and _can_omit_values(column):
        omitted_cells = groups.pop()

    bins = []
    for group in groups:
        group_values = sorted(remove_redundant_spellings(levels.list_spellings(group), column.text_matching))
        bins.append(Bin(kind="group", values=tuple(group_values), **dict(group.sum_statistics())))
    return bins, omitted_cells


def _can_omit_values(column: ColumnSpec) -> bool:
    """Return whether pooled values may be counted in the unseen bin, so that the model does not store them.

    They can be personal data, such as names. A rule that sets the unseen bin's WoE would misstate their risk.
    """
    return column.dtype == "text" and column.rules.method != "none" and column.rules.unseen in (None, "own")


def _find_group_indices(values: Sequence[Value], column: ColumnSpec) -> IndexArray:
    """Return the index of each value's group in `column.listed_groups`, or `_UNLISTED`.

    A value belongs to the group that matches it in scoring, or else to the first that lists another form of it.
    """
    if not column.listed_groups:
        return np.full(len(values), _UNLISTED)
    matching = column.text_matching
    index_by_match_key: dict[Value, int] = {}
    index_by_level_key: dict[Value, int] = {}
    for index, group in enumerate(column.listed_groups):
        for value in group:
            index_by_match_key[get_match_key(value, matching)] = index
            index_by_level_key.setdefault(get_level_key(value, matching), index)
    indices = []
    for value in values:
        level_index = index_by_level_key.get(get_level_key(value, matching), _UNLISTED)
        indices.append(index_by_match_key.get(get_match_key(value, matching), level_index))
    return np.array(indices)


def _create_listed_bins(
    present: Histogram, values: Sequence[Value], group_indices: IndexArray, column: ColumnSpec
) -> list[Bin]:
    """Return a bin for each entry of the `special` and `groups` rules."""
    special_count = len(column.special_groups)
    bins = []
    for group_index, listed_values in enumerate(column.listed_groups):
        is_member = group_indices == group_index
        observed_values = [values[index] for index in np.flatnonzero(is_member).tolist()]
        bin_values = remove_redundant_spellings([*listed_values, *observed_values], column.text_matching)
        kind: Literal["special", "group"] = "special" if group_index < special_count else "group"
        bins.append(Bin(kind=kind, values=bin_values, **dict(present[is_member].sum_statistics())))
    return bins


def _find_groups(cells: Histogram, column: ColumnSpec, search: BinSearch) -> list[Histogram]:
    if not len(cells):
        return []
    if column.rules.method == "none":
        check_distinct_value_limit(column.name, len(cells))
        return [cells[index : index + 1] for index in range(len(cells))]
    if column.rules.searched and column.rules.groups == ():
        # The earlier search found no groups.
        return [cells]
    return group_levels(cells, search)


def _describe_merged_spellings(feature_name: str, levels: Levels, omitted_cells: Histogram) -> str | None:
    """Return a note with examples. It quotes no level that the bins omit, or that has few rows."""
    is_quotable = levels.histogram.rows >= SPARSE_BIN_ROWS
    is_quotable[omitted_cells.low] = False
    merged_levels = [
        " = ".join(repr(format_value(value)) for value in sorted(levels.spellings[level]))
        for level in np.flatnonzero(is_quotable).tolist()
        if len(levels.spellings[level]) > 1
    ]
    if not merged_levels:
        return None
    examples = "; ".join(merged_levels[:_MAX_EXAMPLES])
    if len(merged_levels) > _MAX_EXAMPLES:
        examples += f", and {len(merged_levels) - _MAX_EXAMPLES:,} more"
    return f"{feature_name}: spellings taken as one category: {examples}."


def _describe_unordered_rows(feature_name: str, omitted_cells: Histogram) -> str | None:
    if not len(omitted_cells):
        return None
    rows = format_count(int(omitted_cells.rows.sum()), "row")
    return (
        f"{feature_name}: the unseen bin holds {rows} whose category is not in the rule order. "
        "To bin such a category, add it to order or special."
    )


def _describe_numeric_text(column: ColumnSpec, values: Sequence[Value]) -> str | None:
    if len(values) <= _MAX_NUMERIC_CODES or column.is_explicit:
        return None
    non_numerals = [value for value in values if not (isinstance(value, str) and _NUMERAL.fullmatch(value))]
    if len(values) - len(non_numerals) <= max(_MAX_NUMERIC_CODES, len(non_numerals)):
        return None
    if any(re.search(r"\d", str(value)) for value in non_numerals):
        return None
    if non_numerals:
        raise InputError(
            f"The column {column.name!r} has numbers that are stored as text, among {format_list(non_numerals)}. "
            "Replace those with NULL, as --missing-values does for a text file, and convert the column to numbers. "
            'If the numbers are codes, give it the rule type = "categorical".'
        )
    return f"{column.name}: its numbers are stored as text, so they were binned as categories. For ranges, convert it."
