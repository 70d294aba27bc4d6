"""Rewrites a CTE so that its columns are computed once for each row, while outer filters still reach the table.

PostgreSQL, MySQL and SQLite inline a CTE's expressions at each use. LIMIT or OFFSET prevents that, but also stops the
planner from pushing a filter down, so that reading one key from a view would score the whole table.
"""

from typing import assert_never

from sqlglot import exp

from woesql.sql.dialects.base import RowBarrier

_EXPLANATION = " changes no row; prevents inlining, so that each column is computed once "


def apply_row_barrier(select: exp.Select, barrier: RowBarrier) -> None:
    """Rewrite `select`, the body of a CTE, in place. It must list its columns and have no WHERE clause."""
    condition: exp.Expr
    match barrier:
        case "order":
            # PostgreSQL does not pull up a sorted subquery, and plans no sort for a constant key. A lateral subquery
            # with OFFSET 0 also lets filters through, but the planner may memoize it, which triples the time.
            condition = exp.cast(exp.Literal.number(0), "int")
            select.set("order", exp.Order(expressions=[condition]))
        case "having":
            # MySQL and MariaDB do not merge a derived table that has HAVING, but they push conditions into it.
            condition = exp.true()
            select.set("having", exp.Having(this=condition))
        case "union":
            # SQLite does not flatten a UNION ALL with an arm that lacks FROM, but it pushes conditions into each arm.
            condition = exp.Literal.number(0)
            nulls = [exp.Null() for _ in select.expressions]
            union = exp.Union(expression=exp.Select(expressions=nulls, where=exp.Where(this=condition)), distinct=False)
            select.replace(union)
            union.set("this", select)
        case _:
            assert_never(barrier)
    condition.add_comments([_EXPLANATION])
