"""Aggregates and row limits over the few rows that one input row matches in an inline table."""

from collections.abc import Sequence

from sqlglot import exp

from woesql.analysis.errors import UnsupportedSqlError
from woesql.analysis.frontend import casts, predicates
from woesql.analysis.frontend.arithmetic import build_arithmetic, create_integer
from woesql.analysis.frontend.parsing import describe_expression
from woesql.analysis.frontend.relations import Row
from woesql.analysis.graph.builders import (
    build_and,
    build_case,
    build_is_null,
    build_node,
    build_not,
    build_or,
    build_unknown,
)
from woesql.analysis.graph.nodes import NULL, Node
from woesql.analysis.graph.types import BIGINT, Undefined
from woesql.analysis.semantics import Semantics


def list_aggregates(select: exp.Select) -> list[exp.AggFunc]:
    """Return the aggregates of `select` itself, without those of subqueries and window functions."""
    return [
        node
        for item in [*select.expressions, *filter(None, [select.args.get("having")])]
        for node in item.walk(prune=lambda node: isinstance(node, exp.Query | exp.Window))
        if isinstance(node, exp.AggFunc) and not (isinstance(node, exp.Max | exp.Min) and node.expressions)
    ]


def list_group_terms(select: exp.Select) -> list[exp.Expr]:
    """Return the expressions of GROUP BY, with each column number replaced by that column."""
    items = select.expressions
    terms = select.args["group"].expressions
    return [items[int(term.name) - 1] if term.is_int and 0 < int(term.name) <= len(items) else term for term in terms]


def compute_aggregate(
    aggregate: exp.AggFunc, rows: Sequence[Row], values: Sequence[Node], semantics: Semantics
) -> Node:
    """Return `aggregate` over those of `rows` that are present. `values` has its argument for each row."""
    if not isinstance(aggregate, exp.Sum | exp.Count | exp.Max | exp.Min) or not rows:
        raise UnsupportedSqlError(describe_expression(aggregate))
    counted = [
        build_and(row.condition, build_not(build_is_null(value))) for row, value in zip(rows, values, strict=True)
    ]
    if isinstance(aggregate, exp.Max | exp.Min):
        candidates = casts.unify_types(
            [predicates.build_conditional([pair], NULL, semantics) for pair in zip(counted, values, strict=True)],
            semantics,
        )
        if not candidates[0].type.is_numeric:
            raise UnsupportedSqlError(describe_expression(aggregate))
        op = "greatest" if isinstance(aggregate, exp.Max) else "least"
        return build_node(op, candidates, candidates[0].type, (True, semantics.nan == "greatest"))
    is_count = isinstance(aggregate, exp.Count)
    total = create_integer(0)
    for condition, value in zip(counted, values, strict=True):
        term = predicates.build_conditional(
            [(condition, create_integer(1) if is_count else value)], create_integer(0), semantics
        )
        total = build_arithmetic("add", total, term, semantics)
    if total.type.kind == "integer" and semantics.name in ("mysql", "mariadb") and not is_count:
        total = casts.convert(total, BIGINT._replace(kind="decimal", precision=32))
    repeated = build_or(*(build_and(row.condition, row.is_repeated) for row in rows))
    total = build_case([(repeated, build_unknown("an aggregate over repeated rows", [], total.type))], total)
    return total if is_count else predicates.build_conditional([(build_or(*counted), total)], NULL, semantics)


def sort_row_indices(keys: Sequence[Sequence[Node]], order: exp.Order) -> list[int]:
    """Return the indices of rows in the order of their constant numeric `keys`, which must not tie."""
    sort_keys = []
    for row_keys in keys:
        if not all(key.is_constant and not isinstance(key.value, str | Undefined) for key in row_keys):
            raise UnsupportedSqlError(describe_expression(order))
        sort_keys.append(
            [
                (-1 if term.args.get("nulls_first") else 1, 0)
                if key.value is None
                else (0, -key.value if term.args.get("desc") else key.value)
                for key, term in zip(row_keys, order.expressions, strict=True)
            ]
        )
    if len({tuple(key) for key in sort_keys}) < len(sort_keys):
        raise UnsupportedSqlError(f"ties in {describe_expression(order)}")
    return sorted(range(len(keys)), key=sort_keys.__getitem__)
