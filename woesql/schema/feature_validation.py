"""Checks that the bins of a feature cover each value of its input exactly once."""

import itertools
import re
from collections import Counter
from typing import TYPE_CHECKING

from woesql.common import limits
from woesql.common.text import get_category_key
from woesql.schema.base import get_dtype
lazy from woesql.schema.expressions import ExpressionError, list_expression_columns, parse_expression

if TYPE_CHECKING:
    from woesql.schema.feature import Feature

MAX_GRID_CELLS = 40_000
"""The limit on the product of the bin counts of a pair's axes."""

_BIN_ORDER_PATTERNS = frozendict(
    numeric=re.compile("(missing )?(special )*(range )+"),
    categorical=re.compile("(missing )?(special )*(group )*unseen "),
)


def find_feature_error(feature: Feature) -> str | None:
    """Return the end of a sentence that says why `feature` is invalid, or None."""
    if error := _find_common_error(feature):
        return error
    if feature.type == "pair":
        return _find_pair_error(feature)
    return (
        _find_input_error(feature)
        or _find_structure_error(feature)
        or _find_value_error(feature)
        or _find_matching_error(feature)
    )


def _find_common_error(feature: Feature) -> str | None:
    bins = feature.bins
    # The missing and unseen bins do not count towards the limit.
    if len(bins) > limits.MAX_BINS + 2:
        return f"has {len(bins):,} bins, past the limit of {limits.MAX_BINS:,}"
    for source_index in (bin.woe_from for bin in bins if isinstance(bin.woe_from, int)):
        if source_index >= len(bins) or isinstance(bins[source_index].woe_from, int):
            return f"has woe_from = {source_index}, which is not the index of a bin with its own WoE"
    if feature.closed == "right" and feature.type != "numeric":
        return "is not numeric, so it cannot have closed = 'right'"
    return None


def _find_pair_error(feature: Feature) -> str | None:
    if feature.axes is None or any(axis.axes for axis in feature.axes):
        return "is a pair, so it must have two axes that are not pairs"
    if feature.dtype or feature.expression or feature.operands or feature.conversion:
        return "is a pair, so dtype, expression, operands and conversion belong to its axes"
    if feature.text_matching != "exact":
        return "is a pair, so text_matching belongs to its axes"
    for bin in feature.bins:
        if bin.kind != "rectangle" or not bin.axis_bins or bin.values or bin.below is not None or bin.with_missing:
            return "is a pair, so each bin must be a rectangle that only axis_bins defines"
    row_count, column_count = (len(axis.bins) for axis in feature.axes)
    cell_count = row_count * column_count
    if cell_count > MAX_GRID_CELLS:
        return f"has a grid of {cell_count:,} cells, past the limit of {MAX_GRID_CELLS:,}"
    cells = (cell for bin in feature.bins for cell in itertools.product(*bin.axis_bins or ()))
    grid_cells = list(itertools.product(range(row_count), range(column_count)))
    if sorted(itertools.islice(cells, cell_count + 1)) != grid_cells:
        return "must have rectangles that cover each combination of its axes' bins exactly once"
    return None


def _find_input_error(feature: Feature) -> str | None:
    if feature.axes or any(bin.axis_bins for bin in feature.bins):
        return "is not a pair, so it cannot have axes or axis_bins"
    if feature.dtype is None:
        return "must have a dtype"
    if bool(feature.expression) != bool(feature.operands):
        return "must have both expression and operands, or neither"
    if feature.expression and feature.conversion:
        return "has an expression, so conversion belongs to its operands"
    return _find_expression_error(feature.expression, feature) if feature.expression else None


def _find_expression_error(expression: str, feature: Feature) -> str | None:
    try:
        tree = parse_expression(expression, feature.operands)
    except ExpressionError as error:
        return f"has an expression that {error}"
    if len(list_expression_columns(expression)) != len(feature.operands):
        return "must list each column of its expression once in operands, and no other"
    if any(operand.dtype != "number" and (operand.special or operand.conversion) for operand in feature.operands):
        return "has special codes or a conversion on an operand that is not a number"
    if tree.dtype != feature.dtype:
        return f"has dtype {feature.dtype!r}, but its expression has the type {tree.dtype!r}"
    return None


def _find_structure_error(feature: Feature) -> str | None:
    bins = feature.bins
    if not _BIN_ORDER_PATTERNS[feature.type].fullmatch("".join(f"{bin.kind} " for bin in bins)):
        return "must have its bins in the order missing, special, then ranges, or groups and unseen"
    if sum(bin.holds_missing for bin in bins) != 1:
        return "must have exactly one bin for missing values"
    needs_bound = [bin.kind == "range" for bin in bins[:-1]] + [False]
    if needs_bound != [bin.below is not None for bin in bins]:
        return "must set `below` on every range but the last, and on no other bin"
    if any(left >= right for left, right in itertools.pairwise(feature.cuts)):
        return "has cuts that do not increase"
    return None


def _find_value_error(feature: Feature) -> str | None:
    if feature.type == "numeric" and feature.dtype != "number":
        return "is numeric, so its dtype must be 'number'"
    if any(bool(bin.values) != (bin.kind in ("special", "group")) for bin in feature.bins):
        return "must list values in its special and group bins, and in no other"
    value_counts = Counter(value for bin in feature.bins for value in bin.values)
    if len(value_counts) > limits.MAX_CATEGORIES:
        return f"has {len(value_counts):,} categories, past the limit of {limits.MAX_CATEGORIES:,}"
    for value, count in value_counts.items():
        if get_dtype(value) != feature.dtype:
            return f"has dtype {feature.dtype!r}, but lists the value {value!r}"
        if count > 1:
            return f"has {value!r} in two bins"
        if isinstance(value, str) and (not value or value != value.strip(" ")):
            return f"has the category {value!r}, which no trimmed text can equal"
    return None


def _find_matching_error(feature: Feature) -> str | None:
    matching = feature.text_matching
    if matching == "exact":
        return None
    if feature.dtype != "text":
        return f"has dtype {feature.dtype!r}, so it cannot have text_matching"
    bin_index_by_key: dict[str, int] = {}
    for index, bin in enumerate(feature.bins):
        for value in bin.values:
            key = get_category_key(str(value), matching)
            if not key:
                return f"has the category {value!r}, which counts as missing"
            if bin_index_by_key.setdefault(key, index) != index:
                return f"has spellings of {value!r} in two bins, although text_matching is {matching!r}"
    return None
