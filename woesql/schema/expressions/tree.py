"""The syntax tree of an expression. docs/features.md gives the meaning of each operation to users."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from woesql.schema.inputs import ColumnDtype

MIN_MAGNITUDE = 1e-35
MAX_MAGNITUDE = 1e35
"""An operand other than 0 is missing outside these magnitudes, as some engines raise an error on overflow."""

type Operation = Literal[
    # `value` is the column's name. A special code, blank text, NaN and a number outside the magnitudes are NULL.
    "column",
    # The same, but a special code keeps its value. It occurs only in a test for that code.
    "column_with_codes",
    # `value` is a float, text, a date as YYYY-MM-DD, or None for NULL.
    "constant",
    # These are NULL if any argument is. "divide" is also NULL if the divisor is 0.
    "add",
    "subtract",
    "multiply",
    "divide",
    "negate",
    "abs",
    "floor",
    "least",
    "greatest",
    # The first `value` characters, without trailing spaces.
    "prefix",
    # 1 if a condition is true, and 0 if it is false.
    "to_number",
    # The parts of one date.
    "year",
    "month",
    "day",
    # The arguments are the start and the end. A boundary is the first day of a month or of a year.
    "days",
    "month_boundaries",
    "year_boundaries",
    "whole_months",
    "whole_years",
    # Conditions, in SQL's three-valued logic. The arguments of "in" after the first are constants.
    "=",
    "<>",
    "<",
    "<=",
    ">",
    ">=",
    "in",
    "is_null",
    "and",
    "or",
    "not",
    # The arguments are a condition and its result for each branch, and then the default.
    "case",
    "coalesce",
    "nullif",
    # A cast to the type in `value`, which states the type of its argument. Type checking removes it.
    "cast",
]

DATE_OPERATIONS = ("year", "month", "day", "days", "month_boundaries", "year_boundaries", "whole_months", "whole_years")


class ExpressionError(ValueError):
    """The message completes the sentence "The expression ..."."""


@dataclass(frozen=True, eq=False)
class Expression:
    op: Operation
    args: tuple[Expression, ...] = ()
    value: float | str | None = None
    dtype: ColumnDtype | None = None
    """It is "boolean" only for a condition, and None before type checking. Every number is a 64-bit float."""

    def walk(self) -> Iterator[Expression]:
        """Yield this node and every node below it."""
        yield self
        for arg in self.args:
            yield from arg.walk()


NULL = Expression("constant")
