"""The input of a feature: how the value to bin is obtained from a row."""

from dataclasses import dataclass
from typing import Annotated, Literal

import pydantic

from woesql.common.text import TextMatching
from woesql.schema.base import Dtype, Record, Text

type ColumnDtype = Dtype | Literal["date"]
"""The type of a stored column. Only an expression can read a date."""


class NumberConversion(Record):
    """The edits that turned the training file's text into numbers."""

    decimal: Literal[".", ","] = "."
    dropped: tuple[Annotated[Text, pydantic.Field(min_length=1, max_length=1)], ...] = ()
    """The characters that were removed: a percent sign, a currency sign or a thousands separator."""
    accounting_negatives: bool = False
    """Whether a negative number was in parentheses or had a trailing minus sign."""

    def __str__(self) -> str:
        edits = [f"without {character!r}" for character in self.dropped]
        if self.decimal == ",":
            edits.append("with a decimal comma")
        if self.accounting_negatives:
            edits.append("with negative numbers such as (5) or 5-")
        return ", ".join(edits)


class Operand(Record):
    """A column that an expression reads."""

    column: Annotated[Text, pydantic.Field(min_length=1)]
    dtype: ColumnDtype
    special: tuple[float, ...] = ()
    """The special codes of a numeric column, which the expression reads as missing."""
    conversion: NumberConversion | None = None


@dataclass(frozen=True)
class ColumnInput:
    """The value of one stored column."""

    column: str
    dtype: Dtype
    conversion: NumberConversion | None = None
    text_matching: TextMatching = "exact"

    @property
    def required_columns(self) -> dict[str, ColumnDtype]:
        """The columns that a dataset must have, and the type of each."""
        return {self.column: self.dtype}


@dataclass(frozen=True)
class ExpressionInput:
    """The value of a SQL expression over stored columns."""

    expression: str
    operands: tuple[Operand, ...]
    dtype: Dtype
    text_matching: TextMatching = "exact"

    @property
    def required_columns(self) -> dict[str, ColumnDtype]:
        return {operand.column: operand.dtype for operand in self.operands}


type ValueInput = ColumnInput | ExpressionInput
"""An input that has one value for each row."""


@dataclass(frozen=True)
class PairInput:
    """The two values of two-way bins."""

    axes: tuple[ValueInput, ValueInput]

    @property
    def required_columns(self) -> dict[str, ColumnDtype]:
        return self.axes[0].required_columns | self.axes[1].required_columns


type FeatureInput = ValueInput | PairInput
