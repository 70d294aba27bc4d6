"""Prepares the search for differences for a model's derived features."""

from collections.abc import Mapping, Sequence

from woesql.analysis.decision.cells import DecisionTable
from woesql.analysis.graph.builders import build_node
from woesql.analysis.graph.evaluation import InputRow
from woesql.analysis.graph.nodes import Node
from woesql.analysis.graph.types import BOOLEAN
from woesql.schema.feature import expand_pairs
from woesql.schema.inputs import ExpressionInput
from woesql.schema.model_spec import ModelSpec
from woesql.verification.proof.abstraction import Abstraction
from woesql.verification.proof.bin_graph import BinGraph
from woesql.verification.proof.expression_graph import list_example_rows

_MAX_TARGETS = 200


class DerivedInputs:
    def __init__(
        self, spec: ModelSpec, graph: BinGraph, columns: Mapping[str, Node], sql_outputs: Sequence[Node]
    ) -> None:
        self._columns = columns
        self._inputs = {
            feature: feature.input
            for feature in expand_pairs(spec.all_features)
            if isinstance(feature.input, ExpressionInput)
        }
        self.expressions = {feature: graph.build_expression(derived) for feature, derived in self._inputs.items()}
        self.abstraction = Abstraction(self.expressions.values(), sql_outputs)
        self.operands = {column for expression in self.expressions.values() for column in expression.columns}

    def list_text_tests(self) -> list[Node]:
        """Return the conditions that separate text like the training data's from padded or respelled text."""
        text_columns = [column for column in self.operands if column.type.kind == "text"]
        tests = [build_node("like", [column], BOOLEAN, pattern) for column in text_columns for pattern in (" %", "% ")]
        for feature, expression in self.expressions.items():
            if feature.dtype == "text":
                trimmed = build_node("rtrim", [expression], expression.type, " ")
                tests.append(build_node("in", [trimmed], BOOLEAN, frozenset(feature.bin_index_by_value)))
        return tests

    def list_example_rows(self, variable_tables: Mapping[Node, DecisionTable]) -> list[InputRow]:
        """Return partial rows at each cut that the model, or the SQL, has for the value of an expression."""
        cells = [cell for table in variable_tables.values() for cell in table.cells]
        sql_cuts = list(dict.fromkeys(float(cell.bounds[0]) for cell in cells if cell.bounds))
        rows = []
        for feature, derived in self._inputs.items():
            targets = [*feature.cuts, *feature.bin_index_by_value, *(sql_cuts if feature.dtype == "number" else ())]
            rows += list_example_rows(derived, list(dict.fromkeys(targets))[:_MAX_TARGETS], self._columns)
        return rows
