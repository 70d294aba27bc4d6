"""Relations, described by what they contain for one row of an input table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from woesql.analysis.errors import UnsupportedSqlError
from woesql.analysis.frontend import casts
from woesql.analysis.frontend.scopes import Field
from woesql.analysis.graph.builders import build_and, build_case, build_is_not_true, build_node, build_or, build_unknown
from woesql.analysis.graph.nodes import FALSE, TRUE, Node, create_constant, split_conjuncts, walk_nodes
from woesql.analysis.graph.types import BOOLEAN, UNKNOWN
from woesql.analysis.semantics import Semantics

MAX_ROWS = 20_000
"""The limit on the rows of an inline table, and on the combinations of rows in a join."""


@dataclass(frozen=True)
class Row:
    values: tuple[Node, ...]
    condition: Node = TRUE
    """The relation contains the row if this is true."""
    is_repeated: Node = FALSE
    """If this is true, the row stands for several, and the values in which they may differ are undefined."""

    def restrict(self, *conditions: Node) -> Row:
        return replace(self, condition=build_and(self.condition, *conditions))


@dataclass(frozen=True)
class Relation:
    fields: tuple[Field, ...]
    rows: tuple[Row, ...]
    table: str | None = None
    """The input table. The relation has `rows` once for each row of that table, or just once if this is None."""

    def rename(self, qualifier: str, names: Sequence[str] = ()) -> Relation:
        """Return the relation under an alias, which may also rename its leading columns."""
        if len(names) > len(self.fields):
            raise UnsupportedSqlError(f"more column names than columns for {qualifier!r}")
        all_names = [*names, *(field.name for field in self.fields[len(names) :])]
        return replace(self, fields=tuple(Field(qualifier, name) for name in all_names))

    def with_rows(self, rows: Iterable[Row]) -> Relation:
        possible = tuple(row for row in rows if not (row.condition.is_constant and not row.condition.value))
        if len(possible) > MAX_ROWS:
            raise UnsupportedSqlError(f"an inline table or join with over {MAX_ROWS:,} rows")
        return replace(self, rows=possible)


def unify_columns(rows: Sequence[Row], semantics: Semantics) -> list[Row]:
    """Convert each column of `rows` to its common type, as VALUES and UNION do."""
    if len({len(row.values) for row in rows}) > 1:
        raise UnsupportedSqlError("rows with different numbers of columns")
    columns = [unify_values(values, semantics) for values in zip(*(row.values for row in rows), strict=True)]
    return [replace(row, values=tuple(column[index] for column in columns)) for index, row in enumerate(rows)]


def unify_values(values: Sequence[Node], semantics: Semantics) -> Sequence[Node]:
    # SQLite keeps the type of each value.
    if len({value.type for value in values}) == 1 or semantics.name == "sqlite":
        return values
    try:
        return casts.unify_types(values, semantics)
    except UnsupportedSqlError as error:
        return [build_unknown(str(error), list(values), UNKNOWN)] * len(values)


def merge_rows(rows: Sequence[Row], field_count: int, semantics: Semantics, *, keeps_first: bool = False) -> Row:
    """Return one row that stands for whichever of `rows` are present, or with `keeps_first` for the first of them."""
    if len(rows) == 1:
        return replace(rows[0], is_repeated=FALSE) if keeps_first else rows[0]
    if not rows:
        return Row((create_constant(None, UNKNOWN),) * field_count, FALSE)
    # Conjuncts that all rows share say nothing about which one is present.
    conjunct_lists = [split_conjuncts(row.condition) for row in rows]
    shared = [conjunct for conjunct in conjunct_lists[0] if all(conjunct in others for others in conjunct_lists)]
    conditions = [build_and(*(node for node in conjuncts if node not in shared)) for conjuncts in conjunct_lists]
    repetitions = [build_and(condition, row.is_repeated) for condition, row in zip(conditions, rows, strict=True)]
    has_several = FALSE if keeps_first else build_node("is_repeated", conditions, BOOLEAN)
    if len({row.is_repeated for row in rows}) == 1:
        repetitions = [rows[0].is_repeated]
    values = []
    for candidates in zip(*(row.values for row in rows), strict=True):
        if len(set(candidates)) == 1:
            values.append(candidates[0])
            continue
        unified = unify_values(candidates, semantics)
        if len({value.type for value in unified}) > 1:
            unified = casts.unify_types(unified, semantics)
        ambiguous = build_unknown("a value of a join or UNION that returns several rows", [], unified[0].type)
        # If no row is present the value is never used, so the last row needs no condition.
        values.append(build_case([(has_several, ambiguous), *zip(conditions[:-1], unified, strict=False)], unified[-1]))
    is_repeated = FALSE if keeps_first else build_or(has_several, *repetitions)
    return Row(tuple(values), build_and(*shared, build_or(*conditions)), is_repeated)


def reads_dates(nodes: Iterable[Node]) -> bool:
    """Return whether a date can affect one of `nodes` that is not a date itself."""
    return any(column.type.is_temporal for node in nodes if not node.type.is_temporal for column in node.columns)


def mark_date_filter(condition: Node) -> Node:
    """Wrap a WHERE conjunct that reads only dates. It selects the period to score, so it is not a difference."""
    if not condition.columns or not all(column.type.is_temporal for column in condition.columns):
        return condition
    if any(node.op == "unknown" for node in walk_nodes([condition], lambda node: node.op == "unknown")):
        return condition
    return build_node("date_filter", [condition], BOOLEAN)


def remove_date_filters(condition: Node) -> Node:
    """Return the condition of a row for the case that its date is in the scored period."""
    remaining = build_and(*(part for part in split_conjuncts(condition) if part.op != "date_filter"))
    if not reads_dates([remaining]):
        return remaining
    # The branches of a UNION may have different filters. A date that one of them accepts is in the scored period.
    return build_or(remaining, build_is_not_true(_extract_period(condition)))


def _extract_period(condition: Node) -> Node:
    """Return `condition` with TRUE for everything but its date filters."""
    if condition.op in ("and", "or"):
        return build_node(condition.op, [_extract_period(arg) for arg in condition.args], BOOLEAN)
    return condition if condition.op == "date_filter" else TRUE
