"""Analyzes a user's SQL condition, so that it selects the same rows on every engine."""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from woesql.common.errors import InputError
from woesql.sql import identifiers
from woesql.sql.dialects import Dialect
from woesql.sql.render import Relation, render_template

_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_COMPARISONS = (*_ORDERINGS, exp.EQ, exp.NEQ, exp.In)


@dataclass(frozen=True)
class Comparison:
    """A comparison of a column with another operand."""

    column: str
    constant: str | None
    """None if the other operand is not a constant."""
    is_quoted: bool
    is_ordering: bool
    tolerates_suffix: bool
    """Whether the text `constant` followed by more text, such as a time of day, compares as `constant` does."""
    is_direct: bool
    """Whether the operand is the column itself, rather than a text function of it."""


class Condition:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._text = identifiers.extract_single_statement(text, dialect)
        self._dialect = dialect
        try:
            tree = _parse_condition(self._text, dialect)
        except sqlglot.errors.SqlglotError, RecursionError:
            raise InputError(
                f"Cannot parse the condition {text!r:.200} as {dialect.name} SQL. "
                "Write a condition such as \"applied >= '2025-07-01'\", or give a second data set."
            ) from None
        # Columns in a subquery may belong to another table.
        self._columns = [
            column for column in tree.find_all(exp.Column) if not (column.is_star or column.find_ancestor(exp.Query))
        ]

    @property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self._columns))

    @property
    def comparisons(self) -> list[Comparison]:
        return [comparison for column in self._columns for comparison in _find_comparisons(column)]

    def replace_missing_with_null(self, *, nan_columns: Collection[str], blank_columns: Collection[str]) -> str:
        """Return the SQL in which NaN in `nan_columns` and blank text in `blank_columns` are NULL.

        The rest of the user's text is unchanged, because regenerating it could change its meaning.
        """
        text = self._text
        for column in sorted(self._columns, key=lambda column: column.this.meta["start"], reverse=True):
            start = column.parts[0].meta["start"]
            end = column.this.meta["end"] + 1
            reference = text[start:end]
            if column.name in blank_columns:
                text = f"{text[:start]}NULLIF(TRIM({reference}), ''){text[end:]}"
            elif column.name in nan_columns and self._dialect.is_nan:
                is_nan = self._dialect.get_fragment("is_nan").format(
                    self._dialect.get_fragment("number").format(reference)
                )
                text = f"{text[:start]}(CASE WHEN NOT ({is_nan}) THEN {reference} END){text[end:]}"
        return text


def build_format_mismatches_query(relation: Relation, column: str, example: str) -> str:
    """Return the one-row query for `datasets.conditions.find_format_mismatches`."""
    return render_template("datasets/format_mismatches", relation, column=column, pattern=re.sub(r"\d", "_", example))


def _parse_condition(text: str, dialect: Dialect) -> exp.Expr:
    grammar = sqlglot.Dialect.get_or_raise(dialect.sqlglot_name)
    parser = grammar.parser()
    tokens = grammar.tokenize(text)
    # sqlglot would read `row < 100` as the start of a type such as ROW<INT>.
    for token, next_token in itertools.pairwise(tokens):
        if token.token_type in parser.NESTED_TYPE_TOKENS and next_token.token_type == sqlglot.TokenType.LT:
            token.token_type = sqlglot.TokenType.IDENTIFIER
    return parser.parse(tokens, text)[0] or exp.false()


def _find_comparisons(column: exp.Column) -> list[Comparison]:
    operand: exp.Expr = column
    is_prefix = False
    while operand.parent and _preserves_order(operand.parent, operand):
        operand = operand.parent
        is_prefix |= isinstance(operand, exp.Left | exp.Substring)
    predicate = operand.parent
    if not isinstance(predicate, _COMPARISONS):
        return []
    is_ordering = isinstance(predicate, _ORDERINGS)
    is_lower_bound = isinstance(predicate, exp.GTE | exp.LT if operand is predicate.this else exp.LTE | exp.GT)
    comparisons = []
    for other in predicate.iter_expressions():
        if other is operand:
            continue
        # DATE '2025-07-01' is parsed as a cast, and -1 as a negation.
        constant = other.unnest().this if isinstance(other.unnest(), exp.Cast | exp.Neg) else other.unnest()
        is_literal = isinstance(constant, exp.Literal)
        comparison = Comparison(
            column=column.name,
            constant=constant.name if is_literal else None,
            is_quoted=is_literal and constant.is_string,
            is_ordering=is_ordering,
            tolerates_suffix=is_prefix or is_lower_bound or other.arg_key == "low",
            is_direct=operand.unnest() is column,
        )
        comparisons.append(comparison)
    return comparisons


def _preserves_order(call: exp.Expr, argument: exp.Expr) -> bool:
    """Return whether `call` returns text that sorts as its `argument` does."""
    if isinstance(call, exp.Coalesce):
        return True
    if argument.arg_key != "this":
        return False
    if isinstance(call, exp.Cast):
        return call.to.is_type(*exp.DataType.TEXT_TYPES)
    if isinstance(call, exp.Substring):
        return call.text("start") == "1"
    return isinstance(call, exp.Paren | exp.Trim | exp.Nullif | exp.Left | exp.Upper | exp.Lower | exp.Collate)
