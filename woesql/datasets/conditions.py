"""Validates a SQL condition, so that no engine compares dates or numbers lexicographically."""

import re

from woesql.common.errors import InputError
from woesql.datasets.base import Dataset
from woesql.engines.column_types import ColumnType
from woesql.sql.conditions import Comparison, Condition, build_format_mismatches_query

ISO_DATE_EXAMPLE = "2000-01-01"

_NUMBER = re.compile(r" *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *")
_SORTABLE_TEXT = re.compile(r"\d+|\d{4}([-/.]\d\d){1,2}([T ][\d:.]+)?")
"""Formats whose lexicographic order is their numeric or chronological order, if both operands have the format."""
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([T ].*)?|\d{4}[-/]\d\d|\d\d?[-/]\d{4}")
_CONVERSION_ADVICE = "Convert the column to a date or a number; for a text file, give its --date-format, such as %Y-%m."


def prepare_condition(dataset: Dataset, condition_sql: str) -> str:
    """Return `condition_sql` with NaN and blank text as NULL, after validating its comparisons."""
    condition = Condition(condition_sql, dataset.engine.dialect)
    columns = dataset.columns
    # The engine reports a name that matches no column.
    column_types = {
        name: columns.types[columns.resolve_usable(name)] for name in condition.column_names if columns.has(name)
    }
    for comparison in dict.fromkeys(condition.comparisons):
        _validate_comparison(dataset, comparison, column_types.get(comparison.column))
    text_date_columns = {
        comparison.column
        for comparison in condition.comparisons
        if column_types.get(comparison.column) == "text" and _DATE.fullmatch(comparison.constant or "")
    }
    float_columns = {name for name, column_type in column_types.items() if column_type == "number"}
    return condition.replace_missing_with_null(nan_columns=float_columns, blank_columns=text_date_columns)


def find_format_mismatches(dataset: Dataset, column: str, example: str) -> tuple[str | None, str | None]:
    """Return a value of `column` that does not begin in the format of `example`, and one that continues after it.

    Each is None if there is no such value. The format is the length of `example` and the positions of its non-digits.
    """
    relation = dataset.select_columns([column]).get_relation((), [column])
    [(mismatched_value, longer_value)] = dataset.engine.fetch_rows(
        build_format_mismatches_query(relation, column, example)
    )
    return mismatched_value, longer_value


def _validate_comparison(dataset: Dataset, comparison: Comparison, column_type: ColumnType | None) -> None:
    constant = comparison.constant
    if constant is None:
        if column_type == "text" and comparison.is_ordering:
            _reject_unsortable_dates(dataset, comparison.column)
    elif column_type == "text":
        _validate_text_comparison(dataset, comparison, constant)
    elif column_type == "date" and comparison.is_direct:
        _validate_date_comparison(dataset, comparison, constant)
    elif column_type in ("number", "integer") and comparison.is_quoted and not _NUMBER.fullmatch(constant):
        raise InputError(
            f"The condition compares {comparison.column!r}, which holds numbers in {dataset.name}, with {constant!r}. "
            "Compare it with a number or, for a text file of dates, give its --date-format, such as %Y%m%d."
        )


def _reject_unsortable_dates(dataset: Dataset, column: str) -> None:
    value, _ = find_format_mismatches(dataset, column, ISO_DATE_EXAMPLE)
    if value is not None and _DATE.fullmatch(value) and not _SORTABLE_TEXT.fullmatch(value):
        raise InputError(
            f"{column!r} in {dataset.name} holds text such as {value!r}, which does not sort by date. "
            f"{_CONVERSION_ADVICE}"
        )


def _validate_date_comparison(dataset: Dataset, comparison: Comparison, constant: str) -> None:
    """Raise InputError unless the constant is an ISO date. Engines parse '01/07/2025' according to their settings."""
    if not re.match(r"\d{4}-\d\d-\d\d", constant):
        raise InputError(
            f"The condition compares the dates in {comparison.column!r} with {constant!r}. "
            "Write the date in quotes as 'YYYY-MM-DD'."
        )
    if dataset.engine.dialect.stores_dates_as_text:
        _validate_text_comparison(dataset, comparison, constant)


def _validate_text_comparison(dataset: Dataset, comparison: Comparison, constant: str) -> None:
    prefix = f"{comparison.column!r} in {dataset.name} holds text"
    if not comparison.is_quoted and comparison.is_ordering:
        raise InputError(f"{prefix}, which would compare wrongly with the number {constant}. {_CONVERSION_ADVICE}")
    if not (_DATE.fullmatch(constant) or (comparison.is_ordering and _NUMBER.fullmatch(constant))):
        return
    if not _SORTABLE_TEXT.fullmatch(constant):
        if comparison.is_ordering:
            raise InputError(f"{prefix}, which would compare wrongly with {constant!r}. {_CONVERSION_ADVICE}")
        return
    mismatched_value, longer_value = find_format_mismatches(dataset, comparison.column, constant)
    # '2025-07-01 00:00' sorts after '2025-07-01', but '100' sorts before '99'.
    if longer_value is not None and (constant.isdigit() or not comparison.tolerates_suffix):
        advice = _CONVERSION_ADVICE if constant.isdigit() else "Use only the operators >= and <, or convert the column."
        raise InputError(f"{prefix} such as {longer_value!r}, which would compare wrongly with {constant!r}. {advice}")
    if mismatched_value is not None:
        raise InputError(
            f"{prefix} such as {mismatched_value!r}, which would compare wrongly with {constant!r}. "
            f"{_CONVERSION_ADVICE}"
        )
