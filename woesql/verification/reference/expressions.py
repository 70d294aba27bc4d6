"""Evaluates the expression of a derived feature.

Numbers, conditions (1 or 0) and dates (days since 1970) are float arrays with NaN for NULL. Text is an object array
with None for NULL.
"""

import datetime
import operator
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from woesql.schema.expressions import MAX_MAGNITUDE, MIN_MAGNITUDE, Expression, parse_expression
from woesql.schema.inputs import ExpressionInput, Operand

type Values = NDArray[Any]

_COMPARISONS = frozendict(
    {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
)
_ARITHMETIC = frozendict(add=np.add, subtract=np.subtract, multiply=np.multiply, least=np.minimum, greatest=np.maximum)
_EPOCH = datetime.date(1970, 1, 1)


def evaluate_expression(derived: ExpressionInput, rows: pd.DataFrame) -> pd.Series:
    """Return the value of the expression for each of `rows`."""
    values = _Evaluator(derived, rows).evaluate(parse_expression(derived.expression, derived.operands))
    return pd.Series(values, index=rows.index, dtype=values.dtype)


class _Evaluator:
    def __init__(self, derived: ExpressionInput, rows: pd.DataFrame) -> None:
        self._row_count = len(rows)
        self._columns = {operand.column: _read_operand(operand, rows[operand.column]) for operand in derived.operands}
        self._special_codes = {operand.column: operand.special for operand in derived.operands}

    def evaluate(self, node: Expression) -> Values:
        args = [self.evaluate(arg) for arg in node.args]
        match node.op:
            case "column" | "column_with_codes":
                values = self._columns[str(node.value)]
                codes = self._special_codes[str(node.value)]
                return np.where(np.isin(values, codes), np.nan, values) if codes and node.op == "column" else values
            case "constant":
                if node.dtype == "text":
                    return np.full(self._row_count, node.value, dtype=object)
                return np.full(self._row_count, _count_days(node.value) if node.dtype == "date" else node.value, float)
            case "prefix":
                length = int(node.value or 0)
                return np.array([text and text[:length].rstrip(" ") for text in args[0]], dtype=object)
            case "case":
                conditions = [condition == 1 for condition in args[:-1:2]]
                return np.select(conditions, args[1::2], args[-1])
            case "coalesce":
                return reduce(lambda first, second: np.where(pd.isna(first), second, first), args)
            case "nullif":
                null = np.array(None if node.dtype == "text" else np.nan)
                return np.where(args[0] == args[1], null, args[0])
        return _evaluate_condition(node.op, args) if node.dtype == "boolean" else _evaluate_number(node.op, args)


def _read_operand(operand: Operand, column: pd.Series) -> Values:
    if operand.dtype == "text":
        return np.array([None if pd.isna(text) else str(text).strip(" ") or None for text in column], dtype=object)
    if operand.dtype == "date":
        return np.array([_count_days(date) for date in column], dtype=float)
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    is_regular = (numbers == 0) | ((abs(numbers) >= MIN_MAGNITUDE) & (abs(numbers) <= MAX_MAGNITUDE))
    return np.where(is_regular, numbers, np.nan)


def _count_days(date: Any) -> float:
    """Return the days since 1970 of a date, a timestamp or ISO text."""
    text = "" if pd.isna(date) else str(date).strip(" ")[:10]
    return (datetime.date.fromisoformat(text) - _EPOCH).days if text else np.nan


def _evaluate_condition(op: str, args: list[Values]) -> Values:
    is_any_null = np.any([pd.isna(arg) for arg in args], axis=0)
    match op:
        case "is_null":
            return np.where(is_any_null, 1.0, 0.0)
        case "not":
            return 1 - args[0]
        case "and" | "or":
            deciding_value = 1.0 if op == "or" else 0.0
            is_decided = np.any([arg == deciding_value for arg in args], axis=0)
            return np.select([is_decided, is_any_null], [deciding_value, np.nan], 1 - deciding_value)
        case "in":
            is_true = np.any([args[0] == member for member in args[1:]], axis=0)
        case _:
            is_true = _COMPARISONS[op](*args)
    return np.where(is_any_null, np.nan, np.where(is_true, 1.0, 0.0))


def _evaluate_number(op: str, args: list[Values]) -> Values:
    match op:
        case "to_number":
            return args[0]
        case "negate":
            return -args[0]
        case "abs":
            return abs(args[0])
        case "floor":
            return np.asarray(np.floor(args[0]))
        case "divide":
            return np.asarray(args[0] / np.where(args[1] == 0, np.nan, args[1]))
        case "days":
            return np.asarray(args[1] - args[0])
        case "year" | "month" | "day":
            return _split_dates(args[0])[op]
    if op in _ARITHMETIC:
        return reduce(_ARITHMETIC[op], args)
    start, end = map(_split_dates, args)
    years = end["year"] - start["year"]
    months = 12 * years + end["month"] - start["month"]
    # No month has 32 days, so the days change the fraction of this and can make it fall short of an integer.
    elapsed_months = months + (end["day"] - start["day"]) / 32
    results: dict[str, Values] = {
        "year_boundaries": years,
        "month_boundaries": months,
        "whole_months": np.trunc(elapsed_months),
        "whole_years": np.trunc(elapsed_months / 12),
    }
    return results[op]


def _split_dates(days: Values) -> dict[str, Values]:
    dates = pd.DatetimeIndex(days.astype("datetime64[D]"))
    return {part: getattr(dates, part).to_numpy(dtype=float) for part in ("year", "month", "day")}
