"""Writes the assignment of rows to bins as expressions, in the form in which the analysis represents SQL."""

import string
from collections.abc import Mapping, Sequence
from decimal import Decimal

from woesql.analysis.errors import UnsupportedSqlError
from woesql.analysis.frontend.casts import convert
from woesql.analysis.graph.builders import build_and, build_case, build_is_null, build_node, build_or
from woesql.analysis.graph.nodes import Node, create_constant
from woesql.analysis.graph.types import BOOLEAN, DECIMAL, DOUBLE, TEXT
from woesql.analysis.semantics import Semantics
from woesql.common.text import SPACE_EQUIVALENTS, lowercase_letter
from woesql.schema.feature import Feature
from woesql.schema.inputs import ColumnInput, ExpressionInput
from woesql.verification.proof.expression_graph import build_expression_node


def create_double(value: float) -> Node:
    return create_constant(float(value), DOUBLE)


def create_decimal(value: float) -> Node:
    return create_constant(Decimal(repr(value)), DECIMAL)


def create_text(value: str | None) -> Node:
    return create_constant(value, TEXT)


class BinGraph:
    def __init__(self, columns: Mapping[str, Node], semantics: Semantics) -> None:
        """`columns` has the node of each input column, by its name in the model."""
        self._columns = columns
        self._semantics = semantics
        self._expressions: dict[ExpressionInput, Node] = {}
        self._conditions_by_feature: dict[Feature, list[tuple[Node, int]]] = {}

    def build_bin_index(self, feature: Feature) -> Node:
        return self._select_by_bin(feature, [create_decimal(index) for index in range(len(feature.bins))])

    def build_expression(self, derived: ExpressionInput) -> Node:
        if derived not in self._expressions:
            self._expressions[derived] = build_expression_node(derived, self._columns, self._semantics)
        return self._expressions[derived]

    def _compare(self, symbol: str, left: Node, right: Node) -> Node:
        return build_node("compare", [left, right], BOOLEAN, (symbol, self._semantics.nan == "greatest"))

    def _select_by_bin(self, feature: Feature, results: Sequence[Node]) -> Node:
        if feature not in self._conditions_by_feature:
            self._conditions_by_feature[feature] = self._list_bin_conditions(feature)
        return build_case(
            [(condition, results[index]) for condition, index in self._conditions_by_feature[feature]], results[-1]
        )

    def _list_bin_conditions(self, feature: Feature) -> list[tuple[Node, int]]:
        if feature.axes:
            return self._list_rectangle_conditions(feature)
        value = self._read_input(feature)
        is_text = feature.dtype == "text"
        is_empty = (
            build_node("in", [value], BOOLEAN, frozenset([""])) if is_text else build_node("is_nan", [value], BOOLEAN)
        )
        conditions = [(build_or(build_is_null(value), is_empty), feature.missing_bin_index)]
        for index, (bin, keys) in enumerate(zip(feature.bins, feature.keys_by_bin, strict=True)):
            if keys:
                members = frozenset(keys if is_text else map(float, keys))
                conditions.append((build_node("in", [value], BOOLEAN, members), index))
            elif bin.below is not None:
                symbol = "<=" if feature.closed == "right" else "<"
                conditions.append((self._compare(symbol, value, create_double(bin.below)), index))
        return conditions

    def _list_rectangle_conditions(self, pair: Feature) -> list[tuple[Node, int]]:
        axis_bin_indices = [self.build_bin_index(axis) for axis in pair.axes_or_self]
        conditions = []
        for index, bin in enumerate(pair.bins):
            tests = [
                build_node("in", [bin_index], BOOLEAN, frozenset(indices))
                for bin_index, indices in zip(axis_bin_indices, bin.axis_bins or (), strict=True)
            ]
            conditions.append((build_and(*tests), index))
        return conditions

    def _read_input(self, feature: Feature) -> Node:
        match feature.value_input:
            case ColumnInput(column=name):
                column = self._columns[name]
            case ExpressionInput() as derived:
                column = self.build_expression(derived)
        is_text = feature.dtype == "text"
        if not (column.type.kind == "text" if is_text else column.type.is_numeric or column.type.kind == "boolean"):
            raise UnsupportedSqlError(f"the {feature.dtype} feature {feature.name!r} in a column of type {column.type}")
        if not is_text:
            return convert(column, DOUBLE)
        if feature.text_matching != "exact":
            column = build_node("map_characters", [column], TEXT, _list_replacements(feature))
        return build_node("rtrim", [build_node("ltrim", [column], TEXT, " ")], TEXT, " ")


def _list_replacements(feature: Feature) -> tuple[tuple[str, str], ...]:
    """Return the character replacements of `get_category_key` that can make a text equal one of the feature's keys."""
    replacements = dict.fromkeys(SPACE_EQUIVALENTS, " ")
    if feature.text_matching == "ignore_case":
        for letter in sorted({*string.ascii_lowercase, *"".join(map(str, feature.bin_index_by_key))}):
            capital = letter.upper()
            if len(capital) == 1 and capital != letter and lowercase_letter(capital) == letter:
                replacements[capital] = letter
    return tuple(replacements.items())
