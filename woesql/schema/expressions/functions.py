"""The functions of the subset, in the spellings of the common dialects. Each keeps the meaning that it has there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from woesql.schema.expressions.tokens import CALL_PREFIX
from woesql.schema.expressions.tree import Expression, ExpressionError, Operation

_UNIT_BY_SPELLING = frozendict(
    (spelling, unit)
    for unit, abbreviations in {"day": "d dd", "month": "m mm mon", "year": "yy yyyy yr"}.items()
    for spelling in (unit, f"{unit}s", *abbreviations.split())
)
_BOUNDARY_OPERATIONS: frozendict[str, Operation] = frozendict(
    day="days", month="month_boundaries", year="year_boundaries"
)
_WHOLE_UNIT_OPERATIONS: frozendict[str, Operation] = frozendict(day="days", month="whole_months", year="whole_years")
_PART_OPERATIONS: frozendict[str, Operation] = frozendict(day="day", month="month", year="year")
_DATE_ADVICE = "Write TIMESTAMPDIFF(unit, start_date, end_date), where unit is DAY, MONTH or YEAR."


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Sequence[exp.Expr]
    convert: Callable[[exp.Expr], Expression]

    def convert_arguments(self, min_count: int, max_count: float | None = None) -> tuple[Expression, ...]:
        self.validate_argument_count(min_count, max_count)
        return tuple(map(self.convert, self.arguments))

    def validate_argument_count(self, min_count: int, max_count: float | None = None) -> None:
        if not min_count <= len(self.arguments) <= (max_count or min_count):
            expected = f"at least {min_count}" if max_count == math.inf else min_count
            raise ExpressionError(
                f"passes {len(self.arguments)} argument(s) to {self.name.upper()}, which takes {expected}. "
                "Correct the call."
            )


def get_call_name(node: exp.Expr) -> str | None:
    """Return the lower-case name of the function that `node` calls, if it is one of FUNCTIONS."""
    return node.name.removeprefix(CALL_PREFIX) if isinstance(node, exp.Anonymous) else None


def build_prefix(text: Expression, length: Expression) -> Expression:
    if length.op != "constant" or not (isinstance(length.value, float) and length.value in range(1, 4_001)):
        raise ExpressionError("takes a prefix whose length is not an integer from 1 to 4000. Write LEFT(column, 2).")
    return Expression("prefix", (text,), int(length.value))


def build_prefix_test(text: Expression, prefix: Expression) -> Expression:
    if prefix.op != "constant" or not isinstance(prefix.value, str) or prefix.value != prefix.value.strip(" "):
        raise ExpressionError("tests for a prefix that is not a text constant without outer spaces. Use LEFT and =.")
    return Expression("=", (build_prefix(text, Expression("constant", value=float(len(prefix.value)))), prefix))


def convert_substring(call: Call) -> Expression:
    text, start, length = call.convert_arguments(3)
    if start.op != "constant" or start.value != 1:
        raise ExpressionError("takes a substring that does not start at 1, but only a prefix is portable. Use LEFT.")
    return build_prefix(text, length)


def convert_date_part(call: Call) -> Expression:
    call.validate_argument_count(2)
    unit_name, date = call.arguments
    unit = _find_unit(unit_name)
    if unit is None:
        raise ExpressionError(f"extracts {unit_name.name!r} from a date. Extract YEAR, MONTH or DAY.")
    if unit == "year" and isinstance(date, exp.Anonymous) and get_call_name(date) == "age":
        if len(date.expressions) == 1:
            raise ExpressionError(f"reads the clock (AGE with one argument). {_DATE_ADVICE}")
        end, start = Call("age", date.expressions, call.convert).convert_arguments(2)
        return Expression("whole_years", (start, end))
    return Expression(_PART_OPERATIONS[unit], (call.convert(date),))


def _find_unit(argument: exp.Expr) -> str | None:
    is_word = isinstance(argument, exp.Column | exp.Literal | exp.Var)
    return _UNIT_BY_SPELLING.get(argument.name.lower()) if is_word else None


def _convert_date_difference(call: Call) -> Expression:
    """The unit comes first, before the start, or else it is last or absent and the end comes first."""
    operations = _BOUNDARY_OPERATIONS if call.name in ("datediff", "date_diff") else _WHOLE_UNIT_OPERATIONS
    arguments = call.arguments
    unit = None
    if len(arguments) == 3 and (unit := _find_unit(arguments[0])):
        dates = arguments[1:]
    elif len(arguments) == 3 and (unit := _find_unit(arguments[2])):
        dates = arguments[1::-1]
    elif len(arguments) == 2 and operations is _BOUNDARY_OPERATIONS:
        unit = "day"
        dates = arguments[::-1]
    else:
        raise ExpressionError(f"calls {call.name.upper()} without a supported unit and two dates. {_DATE_ADVICE}")
    return Expression(operations[unit], tuple(map(call.convert, dates)))


def _convert_months_between(call: Call) -> Expression:
    end, start = call.convert_arguments(2)
    return Expression("whole_months", (start, end))


def _convert_to_date(call: Call) -> Expression:
    """This includes JULIANDAY, since SQLite subtracts two of those to get the days between dates."""
    return Expression("cast", call.convert_arguments(1), "date")


def _reject_ambiguous_function(call: Call) -> Expression:
    raise ExpressionError(f"calls {call.name.upper()}, whose meaning differs between engines. {_DATE_ADVICE}")


def _convert_trim(call: Call) -> Expression:
    """Text is always trimmed, so the call only states the type."""
    return Expression("cast", call.convert_arguments(1), "text")


def _define_function(op: Operation, min_count: int, max_count: float | None = None) -> Callable[[Call], Expression]:
    return lambda call: Expression(op, call.convert_arguments(min_count, max_count))


FUNCTIONS: frozendict[str, Callable[[Call], Expression]] = frozendict(
    {
        **dict.fromkeys(("coalesce", "ifnull", "nvl", "isnull"), _define_function("coalesce", 2, math.inf)),
        **dict.fromkeys(("if", "iif", "iff"), _define_function("case", 3)),
        **dict.fromkeys(("safe_divide", "try_divide"), _define_function("divide", 2)),
        **dict.fromkeys(("datediff", "date_diff", "timestampdiff", "date_sub", "datesub"), _convert_date_difference),
        **dict.fromkeys(("days_between", "years_between", "age"), _reject_ambiguous_function),
        **dict.fromkeys(("date_part", "datepart"), convert_date_part),
        **dict.fromkeys(("date", "to_date", "julianday"), _convert_to_date),
        **dict.fromkeys(("starts_with", "startswith"), lambda call: build_prefix_test(*call.convert_arguments(2))),
        **{unit: _define_function(op, 1) for unit, op in _PART_OPERATIONS.items()},
        "nullif": _define_function("nullif", 2),
        "abs": _define_function("abs", 1),
        "floor": _define_function("floor", 1),
        "least": _define_function("least", 2, math.inf),
        "greatest": _define_function("greatest", 2, math.inf),
        "left": lambda call: build_prefix(*call.convert_arguments(2)),
        "substr": convert_substring,
        "trim": _convert_trim,
        "months_between": _convert_months_between,
    }
)
