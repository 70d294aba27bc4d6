"""Resolves the `by` and `date` options to a column of a dataset and a unit of time."""

import datetime
from collections.abc import Iterable

import pandas as pd

from woesql.common.errors import InputError
from woesql.common.text import format_list
from woesql.datasets.base import Dataset
from woesql.datasets.conditions import ISO_DATE_EXAMPLE, find_format_mismatches
from woesql.sql.dialects import PERIOD_UNITS
from woesql.sql.inputs import Period


def resolve_period(dataset: Dataset, by: object, date: object, known_date_columns: Iterable[str] = ()) -> Period | None:
    """Return the grouping that `by` and `date` ask for, or None if both are None.

    If `by` is both a column name and a unit of time, it means the column unless `date` is given.
    `known_date_columns` are the candidates for the date if the dataset has no column of a date type.
    """
    columns = dataset.columns
    if date is not None:
        return Period.from_options(None if by is None else str(by), _resolve_date_column(dataset, date))
    if by is None:
        return None
    if columns.has(by) or str(by).lower() not in PERIOD_UNITS:
        return Period(columns.resolve_usable(by), may_be_nan=columns.get_type(by) == "number")
    return Period.from_options(str(by), _resolve_date_column(dataset, _infer_date(dataset, by, known_date_columns)))


def format_period(value: object) -> object:
    """Return a period's key in one form, whether the engine returned a date, a timestamp or text."""
    if value is None or pd.isna(value):
        return None
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return value


def _infer_date(dataset: Dataset, unit: object, known_date_columns: Iterable[str]) -> str:
    columns = dataset.columns
    candidates = [name for name, column_type in columns.types.items() if column_type == "date"]
    if not candidates:
        candidates = [columns.resolve(name) for name in known_date_columns if columns.has(name)]
    if len(candidates) == 1:
        return candidates[0]
    cause = f"has several date columns ({format_list(candidates)})" if candidates else "has no date column"
    raise InputError(f"To group by {unit}, name the date with date= or --date: {dataset.name} {cause}.")


def _resolve_date_column(dataset: Dataset, name: object) -> str:
    stored_name = dataset.columns.resolve_usable(name)
    column_type = dataset.columns.types[stored_name]
    advice = (
        "Convert it or, for a file, give its --date-format, such as %Y-%m. "
        "To group by its distinct values, pass it as `by` and omit `date`."
    )
    if column_type not in ("date", "text"):
        raise InputError(f"{name!r} in {dataset.name} does not hold complete dates. {advice}")
    if column_type == "text" or dataset.engine.dialect.stores_dates_as_text:
        # An engine would cast other text to NULL, or guess whether the day or the month comes first.
        example, _ = find_format_mismatches(dataset, stored_name, ISO_DATE_EXAMPLE)
        if example is not None:
            raise InputError(
                f"{name!r} in {dataset.name} does not hold complete dates as YYYY-MM-DD, but {example!r}. {advice}"
            )
    return stored_name
