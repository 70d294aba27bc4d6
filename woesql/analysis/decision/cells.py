"""The decision table of one column: its cells, and the value of each expression in each cell."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from woesql.analysis.decision import numeric_cells, text_cells
from woesql.analysis.decision.numeric_cells import VARYING, NumericDomain, Trend
from woesql.analysis.graph.evaluation import evaluate_nodes, group_single_column_nodes
from woesql.analysis.graph.nodes import Node, sort_columns
from woesql.analysis.graph.types import DECIMAL_CONTEXT, SqlValue, Undefined
from woesql.analysis.semantics import Semantics

_SAMPLE_MAGNITUDES = (0, 1, 2, 7, 100, 1_000, 100_000, 1_000_000, 1_000_000_000)
_TYPICAL_DATE_SECONDS = Decimal(739_616 * 86_400)
"""2026-01-01."""
_UNSUPPORTED_TEXT = Undefined("a text operation other than trimming, case conversion, slicing, LIKE and equality")
_TEXT_LIMIT = Undefined(f"text conditions that need over {text_cells.MAX_AUTOMATON_STEPS:,} automaton steps")


@dataclass(frozen=True)
class Cell:
    samples: tuple[SqlValue, ...]
    """Values in the cell. The first is the most readable."""
    bounds: tuple[SqlValue, SqlValue] | None = None
    """The lowest and highest value, if the cell is an interval of finite numbers or dates."""
    is_text_class: bool = False
    """Whether the cell stands for all strings that behave like its sample, rather than for the sample alone."""


@dataclass(frozen=True)
class DecisionTable:
    cells: list[Cell]
    """They cover every value that the column can hold."""
    values: dict[Node, list[SqlValue]]
    """Each expression's value in each cell. It is `Undefined` where it varies within the cell."""


def build_decision_tables(
    roots: Sequence[Node], semantics: Semantics, exact_texts: Mapping[Node, Iterable[str]] = frozendict()
) -> dict[Node, DecisionTable]:
    """Return a table for each column under `roots`, of the largest subexpressions that read that column alone.

    Each string in `exact_texts[column]` gets a cell of its own.
    """
    nodes_by_column = group_single_column_nodes(roots)
    tables = {}
    for column in sort_columns(nodes_by_column):
        nodes = nodes_by_column[column]
        points = [*exact_texts.get(column, ()), *_list_special_values(column, semantics)]
        parts = [_tabulate_points(nodes, column, points)]
        if column.type.is_numeric or column.type.is_temporal:
            parts.insert(0, _tabulate_intervals(nodes, column))
        elif column.type.kind == "text":
            parts.append(_tabulate_text_classes(nodes, column, semantics))
        elif column.type.kind != "boolean":
            unknown = Undefined(f"the column {column.value.name!r}, whose type is unknown")
            parts.append(DecisionTable([Cell((unknown,))], {node: [unknown] for node in nodes}))
        tables[column] = DecisionTable(
            [cell for part in parts for cell in part.cells],
            {node: [value for part in parts for value in part.values[node]] for node in nodes},
        )
    return tables


def _list_special_values(column: Node, semantics: Semantics) -> list[SqlValue]:
    values: list[SqlValue] = [False, True] if column.type.kind == "boolean" else []
    if column.value.is_nullable:
        values.append(None)
    if column.type.is_floating and semantics.nan != "absent":
        values.append(math.nan)
    if column.type.is_floating and semantics.has_infinity:
        values += [math.inf, -math.inf]
    return values


def _tabulate_points(nodes: Sequence[Node], column: Node, points: list[SqlValue]) -> DecisionTable:
    return DecisionTable([Cell((point,)) for point in points], evaluate_nodes(nodes, {column: points}, len(points)))


def _tabulate_text_classes(nodes: Sequence[Node], column: Node, semantics: Semantics) -> DecisionTable:
    partition = text_cells.partition_text(nodes, column)
    max_length = column.type.precision or math.inf
    texts = [
        text
        for text in partition.representatives
        if len(text) <= max_length and (text or not semantics.empty_text_is_null)
    ]
    known: dict[Node, list[SqlValue]] = {node: [_UNSUPPORTED_TEXT] * len(texts) for node in partition.unsupported_nodes}
    evaluated = evaluate_nodes(nodes, {column: texts, **known}, len(texts))
    values = {node: [VARYING] * len(texts) if node in partition.varying_nodes else evaluated[node] for node in nodes}
    cells = [Cell((text,), is_text_class=True) for text in texts]
    if partition.is_complete:
        return DecisionTable(cells, values)
    remainder = Cell((_TEXT_LIMIT,), is_text_class=True)
    return DecisionTable([*cells, remainder], {node: [*values[node], _TEXT_LIMIT] for node in nodes})


def _tabulate_intervals(nodes: Sequence[Node], column: Node) -> DecisionTable:
    domain = numeric_cells.create_domain(column.type)
    pieces = numeric_cells.compute_pieces(nodes, column, domain)
    starts = sorted({piece.start for node in nodes for piece in pieces[node]})
    ends = [*(start - 1 for start in starts[1:]), domain.last_index]
    values = {}
    for node in nodes:
        piece_values = (numeric_cells.get_piece_value(pieces[node], start) for start in starts)
        values[node] = [VARYING if isinstance(value, Trend) else value for value in piece_values]
    cells = []
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        is_constant = not any(isinstance(values[node][index], Undefined) for node in nodes)
        samples = _choose_samples(domain, start, end)
        cells.append(Cell(samples[:1] if is_constant else samples, (domain.get_value(start), domain.get_value(end))))
    return DecisionTable(cells, values)


def _choose_samples(domain: NumericDomain, start: int, end: int) -> tuple[SqlValue, ...]:
    """Return values of the interval with these indices: one with few digits, then a range of magnitudes."""
    indices = [start, start + 1, end - 1, end]
    if domain.type.is_temporal:
        typical_index = min(max(domain.find_index(_TYPICAL_DATE_SECONDS), start), end)
        indices = [*(typical_index + offset for offset in range(0, 366, 31)), *indices]
    else:
        magnitudes = (Decimal(sign * magnitude) for sign in (1, -1) for magnitude in _SAMPLE_MAGNITUDES)
        indices = [_find_shortest_index(domain, start, end), *map(domain.find_index, magnitudes), *indices]
    return tuple(domain.get_value(index) for index in dict.fromkeys(indices) if start <= index <= end)


def _find_shortest_index(domain: NumericDomain, start: int, end: int) -> int:
    """Return the index of a value with few significant digits, near the end of the interval that is nearer to 0."""
    if start <= 0 <= end:
        return 0
    nearest = Decimal(str(domain.get_value(start if start > 0 else end)))
    rounding = ROUND_CEILING if start > 0 else ROUND_FLOOR
    for digit_count in range(2, 18):
        unit = Decimal(1).scaleb(max(nearest.adjusted(), -2) - digit_count + 1)
        index = domain.find_index(nearest.quantize(unit, rounding, DECIMAL_CONTEXT))
        if start <= index <= end:
            return index
    return start
