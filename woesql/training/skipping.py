"""Detects from its histogram that a column cannot be a feature: it is constant, or holds dates or identifiers."""

import re

import numpy as np

from woesql.binning.histogram import Histogram
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.binning.significance import compute_homogeneity_p_value
from woesql.binning.spellings import merge_whitespace_variants
from woesql.common import limits
from woesql.common.errors import InputError
from woesql.readers.dates import DATE_PATTERN, MONTH_PATTERN
from woesql.schema.feature import Feature
from woesql.schema.model_spec import SkipReason
from woesql.training.numeric_patterns import LOW_CARDINALITY_VALUES, has_numeric_dates, is_numeric_identifier

_TEXT_SAMPLE_SIZE = 50
_IDENTIFIER_DISTINCT_SHARE = 0.9
_FREE_TEXT_DISTINCT_SHARE = 0.5
_MIN_FREE_TEXT_SPACES = 3
_MAX_RARE_VALUE_ROWS = 30
_MAX_MISSINGNESS_P_VALUE = 0.01


def compute_max_cell_count(column: ColumnSpec, row_count: int) -> int:
    """Return the number of categories above which none is fetched, because they would reveal individual rows."""
    if column.is_explicit:
        return limits.MAX_CATEGORIES
    return min(limits.MAX_CATEGORIES, max(LOW_CARDINALITY_VALUES, int(row_count * _IDENTIFIER_DISTINCT_SHARE)))


def find_skip_reason(column: ColumnSpec, histogram: Histogram) -> SkipReason | None:
    """Return why `column` cannot be a feature, or None if it can."""
    # The query returns no cells for a column that exceeds its maximum cell count.
    if not len(histogram):
        if column.is_explicit:
            raise InputError(
                f"{column.name!r} has over {limits.MAX_CATEGORIES:,} values. Group them, or exclude the column."
            )
        return SkipReason.TOO_MANY_VALUES
    if column.dtype == "text":
        histogram = merge_whitespace_variants(histogram, column.text_matching)
    missing, present = histogram.split_missing()
    if not len(present):
        return SkipReason.EMPTY
    rules = column.rules
    has_explicit_bins = rules.cuts is not None or rules.groups is not None or bool(rules.special)
    is_constant = not len(missing) and present.low[0] == present.high[-1]
    if is_constant and not has_explicit_bins:
        return SkipReason.CONSTANT
    if column.is_explicit:
        return None
    if column.dtype == "text":
        return _find_text_skip_reason(present)
    if not column.is_numeric:
        return None
    ordinary = present[~present.match_values([code for codes in column.special_groups for code in codes])]
    if has_numeric_dates(column.name, ordinary):
        return SkipReason.DATES
    return SkipReason.NUMERIC_IDENTIFIER if is_numeric_identifier(column.name, ordinary) else None


def has_only_rare_values(column: ColumnSpec, histogram: Histogram, feature: Feature, target: TargetContext) -> bool:
    """Return whether a text column has many rare values that form no bin, and being missing has no effect either."""
    if column.dtype != "text" or column.is_explicit or column.listed_groups:
        return False
    _, present = histogram.split_missing()
    if len(present) < LOW_CARDINALITY_VALUES or target.get_sample_sizes(present).mean() >= _MAX_RARE_VALUE_ROWS:
        return False
    if sum(bin.kind in ("group", "unseen") and bin.rows > 0 for bin in feature.bins) > 1:
        return False
    cells = target.scale_to_effective_size(Histogram.from_statistics(feature.bins))
    return compute_homogeneity_p_value(cells) > _MAX_MISSINGNESS_P_VALUE


def _find_text_skip_reason(histogram: Histogram) -> SkipReason | None:
    stride = max(1, len(histogram) // _TEXT_SAMPLE_SIZE)
    sample = histogram.low[::stride]
    if all(re.match(DATE_PATTERN, text) or re.match(MONTH_PATTERN, text) for text in sample):
        return SkipReason.DATES
    is_free_text = np.mean([text.count(" ") for text in sample]) >= _MIN_FREE_TEXT_SPACES
    max_distinct_share = _FREE_TEXT_DISTINCT_SHARE if is_free_text else _IDENTIFIER_DISTINCT_SHARE
    distinct_share = len(histogram) / histogram.rows.sum()
    if len(histogram) > LOW_CARDINALITY_VALUES and distinct_share > max_distinct_share:
        return SkipReason.TEXT_IDENTIFIER
    return None
