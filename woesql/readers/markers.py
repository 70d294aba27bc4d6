"""Applies the user's `missing_values` markers. Matching ignores letter case, and compares numbers by value."""

import math
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from woesql.common.text import normalize_text
from woesql.engines.column_types import is_numeric_type, is_text_type
from woesql.schema.base import Value

_PLAIN_NUMBER_PATTERN = r"^-?[0-9]{1,20}(\.[0-9]+)?$"


def replace_with_null(column: pa.ChunkedArray, markers: Sequence[str]) -> tuple[pa.ChunkedArray, list[str]]:
    """Return `column` with null in each cell that matches one of `markers`, and the distinct cells that matched."""
    if not markers:
        return column, []
    marker_keys = set(map(_normalize_cell, markers))
    # A column may have a million distinct numbers, so Arrow filters those before Python compares the remaining cells.
    distinct_cells = pc.unique(column).drop_null()
    is_number = pc.match_substring_regex(distinct_cells, _PLAIN_NUMBER_PATTERN)
    number_cells = distinct_cells.filter(is_number)
    other_cells = distinct_cells.filter(pc.invert(is_number))
    # Absolute values are compared because Arrow's `is_in` distinguishes -0.0 from 0.0.
    marker_magnitudes = pa.array([abs(key) for key in marker_keys if isinstance(key, float)], pa.float64())
    candidate_numbers = number_cells.filter(pc.is_in(pc.abs(number_cells.cast(pa.float64())), marker_magnitudes))

    candidates = candidate_numbers.to_pylist() + other_cells.to_pylist()
    matched_cells = [cell for cell in candidates if _normalize_cell(cell) in marker_keys]
    is_missing = pc.is_in(column, pa.array(matched_cells, column.type))
    return pc.if_else(is_missing, pa.scalar(None, column.type), column), matched_cells


def convert_to_codes(matched_cells: Sequence[str], arrow_type: pa.DataType) -> tuple[Value, ...]:
    """Return those of `matched_cells` that a database column of `arrow_type` could store, as sorted values.

    No markers are applied to a database table, so the model must list these values as missing.
    """
    if is_numeric_type(arrow_type):
        keys = map(_normalize_cell, matched_cells)
        return tuple(sorted({key for key in keys if isinstance(key, float)}))
    if is_text_type(arrow_type):
        return tuple(sorted({cell.strip(" ") for cell in matched_cells} - {""}))
    return ()


def _normalize_cell(cell: str) -> Value:
    """Return `cell` as a float if it is a finite number, and otherwise as normalized text."""
    try:
        number = float(cell)
    except ValueError:
        return normalize_text(cell)
    return number if math.isfinite(number) else normalize_text(cell)
