"""Evaluates expressions on concrete rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from woesql.analysis.graph.nodes import Node, walk_nodes
from woesql.analysis.graph.operations import apply_operation
from woesql.analysis.graph.types import SqlValue

type InputRow = Mapping[Node, SqlValue]
"""The value of each column node."""


def evaluate_nodes(
    roots: Sequence[Node], known: Mapping[Node, list[SqlValue]], row_count: int
) -> dict[Node, list[SqlValue]]:
    """Return the values of every node under `roots`, given those of the `known` nodes, which cover all columns."""
    values = dict(known)
    for node in walk_nodes(roots, known.__contains__):
        if node in values:
            continue
        if node.args:
            values[node] = list(map(partial(apply_operation, node), *(values[arg] for arg in node.args), strict=True))
        else:
            values[node] = [node.value] * row_count
    return values


def evaluate_row(roots: Sequence[Node], row: InputRow) -> dict[Node, SqlValue]:
    """Return the value of every node under `roots` for one `row`."""
    values = evaluate_nodes(roots, {column: [value] for column, value in row.items()}, 1)
    return {node: node_values[0] for node, node_values in values.items()}


def group_single_column_nodes(roots: Sequence[Node]) -> dict[Node, list[Node]]:
    """Return, for each column, the largest subexpressions of `roots` that read that column alone."""
    nodes_by_column = defaultdict(list)
    for node in walk_nodes(roots, lambda node: len(node.columns) <= 1):
        if len(node.columns) == 1:
            [column] = node.columns
            nodes_by_column[column].append(node)
    return nodes_by_column


def evaluate_rows(roots: Sequence[Node], rows: Sequence[InputRow]) -> list[list[SqlValue]]:
    """Return each root's value for each of `rows`. Single-column nodes are evaluated once per distinct value."""
    known: dict[Node, list[SqlValue]] = {}
    for column, nodes in group_single_column_nodes(roots).items():
        index_by_value: dict[SqlValue, int] = {}
        indices = [index_by_value.setdefault(row[column], len(index_by_value)) for row in rows]
        distinct = evaluate_nodes(nodes, {column: list(index_by_value)}, len(index_by_value))
        known |= {node: [distinct[node][index] for index in indices] for node in nodes}
    values = evaluate_nodes(roots, known, len(rows))
    return [values[root] for root in roots]
