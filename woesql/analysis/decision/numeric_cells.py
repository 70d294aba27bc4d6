"""Partitions a numeric or temporal column into intervals on which expressions are constant.

A type has finitely many values, so each has an integer index. An expression is a list of pieces over the indices,
each constant or monotone, and a comparison splits a monotone piece at an index found by bisection. The bisection
evaluates the real operations, so rounding, casts and integer division move the cuts exactly as the engine does.
"""

import bisect
import enum
import math
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from woesql.analysis.graph.nodes import Node, walk_nodes
from woesql.analysis.graph.operations import STRICT_OPERATIONS, UNKNOWN_OPS, apply_operation, convert_number
from woesql.analysis.graph.types import DECIMAL_CONTEXT, SECONDS_PER_DAY, SqlType, SqlValue, Undefined, is_nan

_DAY_COUNT = 3_652_059
"""The number of days from 0001-01-01 to 9999-12-31."""
_MAX_UNCONSTRAINED_DECIMAL = 1e38
_INCREASING_OPS = ("round", "round_significant", "convert", "check_range", "retype", "exp", "ln", "log10")

VARYING = Undefined("arithmetic on input values that is not a comparison of one input with constants")


class Trend(enum.IntEnum):
    """The direction of a piece that is not constant. Its values are neither NULL nor NaN."""

    DECREASING = -1
    INCREASING = 1


class Piece(NamedTuple):
    start: int
    value: SqlValue
    """A constant, or a `Trend`."""


@dataclass(frozen=True)
class NumericDomain:
    """The finite values of a type, in ascending order."""

    type: SqlType
    first_index: int
    last_index: int
    step: Decimal | None = None
    """The distance between values, or None if they are spaced as floating-point numbers."""

    def get_value(self, index: int) -> SqlValue:
        if self.step is not None:
            return DECIMAL_CONTEXT.multiply(self.step, index)
        integer_format, float_format = _get_struct_formats(self.type)
        [magnitude] = struct.unpack(float_format, struct.pack(integer_format, abs(index)))
        return convert_number(-magnitude if index < 0 else magnitude, self.type)

    def find_index(self, value: SqlValue) -> int:
        """Return the index of a value near the finite `value`. It may be outside the domain."""
        if self.step is not None:
            return int(DECIMAL_CONTEXT.divide(convert_number(value, self.type), self.step).to_integral_value())
        return _get_float_index(value, self.type)


def _get_struct_formats(sql_type: SqlType) -> tuple[str, str]:
    return ("<i", "<f") if sql_type.kind == "float" else ("<q", "<d")


def _get_float_index(value: SqlValue, sql_type: SqlType) -> int:
    integer_format, float_format = _get_struct_formats(sql_type)
    magnitude = abs(float(convert_number(value, sql_type)))
    index: int = struct.unpack(integer_format, struct.pack(float_format, magnitude))[0]
    return -index if value < 0 else index


def create_domain(sql_type: SqlType) -> NumericDomain:
    if sql_type.kind == "date":
        return NumericDomain(sql_type, 0, _DAY_COUNT - 1, Decimal(SECONDS_PER_DAY))
    if sql_type.kind == "timestamp":
        return NumericDomain(sql_type, 0, _DAY_COUNT * SECONDS_PER_DAY * 10**6 - 1, Decimal("1e-6"))
    if sql_type.bounds:
        scale = sql_type.scale or 0
        lowest, highest = (int(DECIMAL_CONTEXT.scaleb(bound, scale)) for bound in sql_type.bounds)
        return NumericDomain(sql_type, lowest, highest, Decimal(1).scaleb(-scale))
    # An unconstrained DECIMAL is modelled by the shortest decimal form of each double.
    last_index = _get_float_index(math.inf if sql_type.is_floating else _MAX_UNCONSTRAINED_DECIMAL, sql_type) - 1
    return NumericDomain(sql_type, -last_index, last_index)


def get_piece_value(pieces: Sequence[Piece], index: int) -> SqlValue:
    return pieces[bisect.bisect_right(pieces, index, key=lambda piece: piece.start) - 1].value


def compute_pieces(roots: Sequence[Node], column: Node, domain: NumericDomain) -> dict[Node, list[Piece]]:
    """Return the pieces of every node under `roots`, which must read no column but `column`."""
    analysis = _PieceAnalysis(column, domain)
    for node in walk_nodes(roots):
        analysis.add_node(node)
    return analysis.pieces


class _PieceAnalysis:
    def __init__(self, column: Node, domain: NumericDomain) -> None:
        self._column = column
        self._domain = domain
        self._values: dict[tuple[Node, int], SqlValue] = {}
        self.pieces = {column: [Piece(domain.first_index, Trend.INCREASING)]}

    def add_node(self, node: Node) -> None:
        if node is self._column:
            return
        if not node.args or node.op in UNKNOWN_OPS:
            self.pieces[node] = [Piece(self._domain.first_index, node.value)]
            return
        starts = sorted({piece.start for arg in node.args for piece in self.pieces[arg]})
        ends = [*(start - 1 for start in starts[1:]), self._domain.last_index]
        merged: list[Piece] = []
        for start, end in zip(starts, ends, strict=True):
            for piece in self._split_interval(node, start, end):
                if not merged or isinstance(piece.value, Trend) or not _is_same(piece.value, merged[-1].value):
                    merged.append(piece)
        self.pieces[node] = merged

    def _evaluate(self, node: Node, index: int) -> SqlValue:
        if node is self._column:
            return self._domain.get_value(index)
        if node in self.pieces and not isinstance(value := get_piece_value(self.pieces[node], index), Trend):
            return value
        if (node, index) not in self._values:
            self._values[node, index] = apply_operation(node, *(self._evaluate(arg, index) for arg in node.args))
        return self._values[node, index]

    def _split_interval(self, node: Node, start: int, end: int) -> Iterator[Piece]:
        values = [get_piece_value(self.pieces[arg], start) for arg in node.args]
        constants = [value for value in values if not isinstance(value, Trend)]
        has_missing = any(value is None or isinstance(value, Undefined) for value in constants)
        if (
            len(constants) == len(values)
            or node.op in ("case", "is_null")
            or (has_missing and node.op in STRICT_OPERATIONS)
        ):
            yield Piece(start, apply_operation(node, *values))
        elif start == end or node.op == "is_nan" or (node.op == "compare" and node.args[0] is node.args[1]):
            yield Piece(start, self._evaluate(node, start))
        elif node.op in ("compare", "in", "check_range") and len(values) - len(constants) == 1:
            arg_index = next(index for index, value in enumerate(values) if isinstance(value, Trend))
            thresholds = constants if node.op == "compare" else node.value
            cuts = self._find_cuts(node.args[arg_index], values[arg_index], thresholds, start, end)
            for cut in cuts:
                value = self._evaluate(node, cut)
                is_in_range = node.op == "check_range" and not isinstance(value, Undefined)
                yield Piece(cut, values[0] if is_in_range else value)
        else:
            yield Piece(start, self._classify_interval(node, _infer_trend(node, values), start, end))

    def _classify_interval(self, node: Node, trend: Trend | None, start: int, end: int) -> SqlValue:
        if trend is None:
            return VARYING
        first = self._evaluate(node, start)
        last = self._evaluate(node, end)
        for value in (first, last):
            if isinstance(value, Undefined) or is_nan(value):
                return value if isinstance(value, Undefined) else VARYING
        return first if first == last else trend

    def _find_cuts(self, node: Node, trend: Trend, thresholds: Sequence[SqlValue], start: int, end: int) -> list[int]:
        """Return `start`, and each index at which the monotone `node` reaches or passes one of `thresholds`."""
        cuts = {start}
        for threshold in thresholds:
            if is_nan(threshold):
                continue
            guess = self._domain.find_index(threshold) if math.isfinite(threshold) else start

            def compare_at(index: int, threshold: SqlValue = threshold) -> int:
                value = self._evaluate(node, index)
                return int(trend * ((value > threshold) - (value < threshold)))

            reached = _find_first(lambda index: compare_at(index) >= 0, start, end, guess)
            cuts |= {reached, _find_first(lambda index: compare_at(index) > 0, reached, end, reached + 1)}
        return sorted(cut for cut in cuts if cut <= end)


def _is_same(left: SqlValue, right: SqlValue) -> bool:
    return type(left) is type(right) and left == right


def _find_first(predicate: Callable[[int], bool], start: int, end: int, guess: int) -> int:
    """Return the first index in [start, end] at which the monotone `predicate` holds, or end + 1."""
    guesses = [end, start, guess + 1, guess - 1, guess]
    while start <= end:
        index = guesses.pop() if guesses else (start + end) // 2
        if not start <= index <= end:
            continue
        if predicate(index):
            end = index - 1
        else:
            start = index + 1
    return start


def _infer_trend(node: Node, values: Sequence[SqlValue]) -> Trend | None:
    """Return the direction of `node`, given a constant or a `Trend` for each argument, or None if it has none."""
    if node.op in _INCREASING_OPS or (node.op == "date_part" and node.value == "year"):
        return Trend(values[0])
    if node.op == "affine":
        return Trend(values[0] if node.value[0] >= 0 else -values[0])
    if any(is_nan(value) or isinstance(value, Undefined) or value in (math.inf, -math.inf) for value in values):
        return None
    signs = [int(value) if isinstance(value, Trend) else 0 for value in values]
    if node.op == "subtract":
        signs[1] = -signs[1]
    elif node.op in ("multiply", "divide") and not signs[1]:
        signs[0] *= -1 if values[1] < 0 else 1
    elif node.op == "multiply" and not signs[0]:
        signs[1] *= -1 if values[0] < 0 else 1
    elif node.op not in ("add", "greatest", "least"):
        return None
    directions = set(signs) - {0}
    return Trend(directions.pop()) if len(directions) == 1 else None
