"""Counts the rows of a dataset that break a precondition or that a difference changes, with aggregate queries."""

import datetime
import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from woesql.analysis.decision.cells import DecisionTable
from woesql.analysis.graph.evaluation import InputRow, evaluate_rows
from woesql.analysis.graph.nodes import Node, sort_columns
from woesql.analysis.graph.operations import convert_number
from woesql.analysis.graph.types import SqlValue, Undefined, encode_datetime, is_nan
from woesql.common.errors import InputError
from woesql.datasets.base import Dataset
from woesql.engines.column_types import DTYPE_BY_COLUMN_TYPE
from woesql.sql.formatter import PLAIN_STYLE
from woesql.sql.render import render_template
from woesql.verification.proof.observed import TrainingDomain, UnobservedKind

MAX_GROUP_VALUES = 5_000_000
"""The limit on the combinations of cells that a count fetches, times the number of columns."""

_NAN_INDEX = -1
_NON_FINITE_BY_INDEX = frozendict({_NAN_INDEX: math.nan, -2: math.inf, -3: -math.inf})


class CountUnavailableError(InputError):
    """The dataset lacks a column that the count needs, or has too many combinations of cells."""


class CountedData(NamedTuple):
    dataset: Dataset
    is_nan_null: bool
    """Whether a NaN in the dataset stands for NULL, as it does in a pandas frame or for an engine without NaN."""


class _GroupColumn(NamedTuple):
    name: str
    kind: Literal["number", "boolean", "text", "date"]
    cuts: list[float] | None
    """The lowest value of each interval but the first, or None to group by value."""


class RowCounter:
    def __init__(
        self, data: CountedData, tables: Mapping[Node, DecisionTable], model_names: Mapping[Node, str]
    ) -> None:
        self._dataset = data.dataset
        self._is_nan_null = data.is_nan_null
        self._tables = tables
        self._model_names = model_names

    def count_unobserved(self, column: Node, kind: UnobservedKind, domain: TrainingDomain) -> int:
        rows, counts = self._count_groups([column], by_value=kind is UnobservedKind.UNSEEN)
        return sum(
            count for row, count in zip(rows, counts, strict=True) if domain.classify_value(column, row[column]) is kind
        )

    def count_true_rows(self, conditions: Sequence[Node]) -> tuple[int, list[int]]:
        """Return the number of rows, and the number for which each of `conditions` is true."""
        columns = sort_columns({column for condition in conditions for column in condition.columns})
        rows, counts = self._count_groups(columns or list(self._model_names)[:1])
        true_counts = []
        for values in evaluate_rows(conditions, rows):
            if undefined := next((value for value in values if isinstance(value, Undefined)), None):
                raise CountUnavailableError(f"some rows depend on {undefined.reason}")
            true_counts.append(sum(count for count, value in zip(counts, values, strict=True) if value))
        return sum(counts), true_counts

    def _count_groups(self, columns: Sequence[Node], *, by_value: bool = False) -> tuple[list[InputRow], list[int]]:
        """Return a representative row and the row count for each combination of cells that occurs."""
        group_columns = [self._describe_column(column, by_value=by_value) for column in columns]
        max_group_count = MAX_GROUP_VALUES // len(columns)
        relation = self._dataset.get_relation((), [column.name for column in group_columns])
        context = {"columns": group_columns, "infinity": math.inf, "max_group_count": max_group_count + 1}
        groups = self._dataset.engine.fetch_rows(
            render_template("verification/cell_counts", relation, PLAIN_STYLE, **context)
        )
        if len(groups) > max_group_count:
            raise CountUnavailableError(f"its rows fall in over {max_group_count:,} combinations of cells")
        decoded = [
            {key: self._decode_key(column, group_column, key) for key in {group[index] for group in groups}}
            for index, (column, group_column) in enumerate(zip(columns, group_columns, strict=True))
        ]
        rows: list[InputRow] = [
            {column: decoded[index][group[index]] for index, column in enumerate(columns)} for group in groups
        ]
        return rows, [int(group[-1]) for group in groups]

    def _describe_column(self, column: Node, *, by_value: bool) -> _GroupColumn:
        resolver = self._dataset.columns
        name = next(
            (name for name in (column.value.name, self._model_names.get(column)) if name and resolver.has(name)), None
        )
        if name is None:
            raise CountUnavailableError(f"it has no column {column.value.name!r}")
        stored_type = resolver.get_type(name)
        stored_dtype = DTYPE_BY_COLUMN_TYPE.get(stored_type)
        if column.type.is_temporal and stored_type in ("date", "text", "empty"):
            return _GroupColumn(name, "date", None)
        if column.type.kind == "text" and stored_type in ("text", "empty"):
            return _GroupColumn(name, "text", None)
        if not (column.type.is_numeric or column.type.kind == "boolean") or not (
            stored_dtype in ("number", "boolean") or stored_type == "empty"
        ):
            raise CountUnavailableError(f"its column {name!r} holds {stored_type} values, not {column.type}")
        intervals = [cell for cell in self._tables[column].cells if cell.bounds] if column in self._tables else []
        varies = by_value or not intervals or any(len(cell.samples) > 1 for cell in intervals)
        cuts = None if varies else [float(cell.bounds[0]) for cell in intervals[1:] if cell.bounds]
        return _GroupColumn(name, "boolean" if stored_dtype == "boolean" else "number", cuts)

    def _decode_key(self, column: Node, group_column: _GroupColumn, key: SqlValue) -> SqlValue:
        holds_nan = key == _NAN_INDEX if group_column.cuts is not None else is_nan(key)
        if key is None or (holds_nan and (self._is_nan_null or not column.type.is_floating)):
            return None
        if group_column.cuts is not None:
            return _NON_FINITE_BY_INDEX[int(key)] if key < 0 else self._tables[column].cells[int(key)].samples[0]
        if group_column.kind == "text":
            return key.decode(errors="replace") if isinstance(key, bytes | bytearray) else str(key)
        if group_column.kind == "date":
            try:
                return encode_datetime(datetime.datetime.fromisoformat(str(key)).replace(tzinfo=None))
            except ValueError:
                raise CountUnavailableError(
                    f"its column {group_column.name!r} has {key!r}, which is not a date"
                ) from None
        if column.type.kind == "boolean":
            return bool(key)
        return convert_number(float(key), column.type) if math.isfinite(key) else float(key)
