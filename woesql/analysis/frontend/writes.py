"""Translates INSERT, UPDATE and DELETE to changes of the symbolic tables."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from woesql.analysis.errors import UnsupportedSqlError
from woesql.analysis.frontend import rewrites, sources
from woesql.analysis.frontend.catalog import get_table_name
from woesql.analysis.frontend.database import Database
from woesql.analysis.frontend.joins import list_conjuncts, list_join_steps
from woesql.analysis.frontend.parsing import describe_expression, require_known_arguments
from woesql.analysis.frontend.relations import mark_date_filter
from woesql.analysis.frontend.scopes import Scope
from woesql.analysis.frontend.targets import build_new_row, match_target, store_updates, translate_assignments
from woesql.analysis.graph.builders import build_and, build_is_not_true, build_unknown
from woesql.analysis.graph.nodes import TRUE
from woesql.analysis.graph.types import BOOLEAN, UNKNOWN
from woesql.common.text import normalize_text


def apply_insert(database: Database, insert: exp.Insert) -> None:
    require_known_arguments(
        insert, "this", "expression", "with_", "overwrite", "conflict", "hint", "returning", "by_name", "partition"
    )
    outer = database.queries.bind_ctes(insert, Scope())
    target = insert.this.this if isinstance(insert.this, exp.Schema) else insert.this
    names = [normalize_text(column.name) for column in insert.this.expressions] or sources.list_alias_columns(target)
    if not insert.expression or target.args.get("partition"):
        raise UnsupportedSqlError(describe_expression(insert))
    source = database.queries.translate(insert.expression, outer)
    name = database.resolve_name(target)
    is_defined = name in database.catalog.tables or name in database.tables
    if not names and not is_defined and not insert.args.get("by_name"):
        raise UnsupportedSqlError(f"INSERT into {name!r} without a column list (define the table in --schema)")
    state = database.get_table(name)
    names = names or [field.name for field in (source if insert.args.get("by_name") else state.relation).fields]
    if len(names) != len(source.fields) or source.table == name:
        raise UnsupportedSqlError(f"INSERT into {name!r} of its own rows, or of the wrong number of columns")
    if not is_defined:
        state.definition.column_types = dict.fromkeys(names, UNKNOWN)
    is_table_new = state.relation.table == name or not state.relation.rows
    _check_conflict_clause(insert, names, (state.definition.keys or [(names[0],)])[0], is_table_new=is_table_new)
    existing = state.relation.rows
    if insert.args.get("overwrite") or state.relation.table == name:
        state.has_unknown_rows = bool(existing) and not insert.args.get("overwrite")
        existing = ()
    elif existing and state.relation.table != source.table:
        raise UnsupportedSqlError(f"INSERT into {name!r} from different tables")
    rows = [
        replace(row, values=build_new_row(database, state, dict(zip(names, row.values, strict=True))))
        for row in source.rows
    ]
    database.write_table(name, source.with_rows([*existing, *rows]), names)


def _check_conflict_clause(insert: exp.Insert, names: Sequence[str], key: Sequence[str], *, is_table_new: bool) -> None:
    """Accept an upsert that stores the same values whether or not the row exists."""
    conflict = insert.args.get("conflict")
    if not conflict:
        return
    copied = {normalize_text(column.this.name) for column in conflict.args.get("conflict_keys") or ()}
    if conflict.args.get("duplicate"):
        # MySQL does not name the key.
        copied.update(key)
    for assignment in conflict.expressions:
        value = assignment.expression
        is_new_value = value.text("table").lower() == "excluded" or (
            isinstance(value, exp.Anonymous) and value.name.lower() == "values"
        )
        column = next(value.find_all(exp.Identifier), value) if isinstance(value, exp.Anonymous) else value
        if not is_new_value or normalize_text(column.name) != normalize_text(assignment.this.name):
            raise UnsupportedSqlError(describe_expression(assignment))
        copied.add(normalize_text(column.name))
    if not is_table_new or conflict.args.get("where") or not copied.issuperset(names):
        raise UnsupportedSqlError(describe_expression(conflict))


def apply_delete(database: Database, delete: exp.Delete) -> None:
    require_known_arguments(delete, "this", "where", "tables", "using")
    if any(table.name != delete.this.alias_or_name for table in delete.args.get("tables") or ()):
        raise UnsupportedSqlError(describe_expression(delete))
    name = database.resolve_name(delete.this)
    state = database.get_table(name)
    if delete.args.get("using") or delete.this.args.get("joins"):
        # The remaining rows do not matter if an INSERT then fills the table.
        is_kept = build_unknown(describe_expression(delete), [], BOOLEAN)
        state.relation = state.relation.with_rows(row.restrict(is_kept) for row in state.relation.rows)
        return
    relation = state.relation.rename(normalize_text(delete.this.alias) or name.lstrip("#"))
    rows = []
    for row in relation.rows:
        scope = Scope(relation.fields, row.values)
        conditions = (
            database.queries.expressions.translate_condition(part, scope)
            for part in list_conjuncts(delete.args.get("where"))
        )
        rows.append(row.restrict(mark_date_filter(build_is_not_true(build_and(*conditions)))))
    state.relation = state.relation.with_rows(rows)


def _is_result_table(database: Database, name: str) -> bool:
    """Return whether the schema defines the table `name` with none of the expected inputs, and no statement used it."""
    definition = database.catalog.tables.get(name)
    if definition is None or name in database.tables:
        return False
    return database.catalog.input_types.keys().isdisjoint(definition.column_types)


def apply_update(database: Database, update: exp.Update) -> None:
    require_known_arguments(update, "this", "expressions", "from_", "where", "with_", "returning", "hint")
    assigns_every_row = not (update.args.get("where") or update.args.get("from_") or update.this.args.get("joins"))
    if _is_result_table(database, database.resolve_name(update.this)):
        rewrites.rewrite_correlated_update(update)
    steps = list_join_steps(update.this)
    if from_clause := update.args.get("from_"):
        steps += list_join_steps(from_clause.this)
        # SQL Server names the target by an alias or a table of the FROM clause.
        for step in steps[1:] if database.semantics.name == "sqlserver" else ():
            if step.source.alias_or_name.lower() == update.this.name.lower() or (
                isinstance(step.source, exp.Table) and get_table_name(step.source) == get_table_name(update.this)
            ):
                if step.is_outer:
                    raise UnsupportedSqlError("an UPDATE of the right side of a LEFT JOIN")
                steps = [step, *(other for other in steps[1:] if other is not step)]
                break
    conjuncts = list_conjuncts(update.args.get("where"))
    for step in steps:
        if not step.is_outer:
            conjuncts += step.conjuncts
            step.conjuncts = []
    if len(steps) > 1 and len(update.expressions) > 1 and database.semantics.has_sequential_assignments:
        assigned = {normalize_text(assignment.this.name) for assignment in update.expressions}
        qualifier = update.this.alias_or_name
        for assignment in update.expressions:
            for column in assignment.expression.find_all(exp.Column):
                if normalize_text(column.name) in assigned and column.table in ("", qualifier):
                    raise UnsupportedSqlError("a multiple-table UPDATE that reads a column that it assigns")
    matches = match_target(database, steps, conjuncts, database.queries.bind_ctes(update, Scope()), TRUE)
    if assigns_every_row and len(steps) > 1 and any(match.old_row.condition is not TRUE for match in matches):
        raise UnsupportedSqlError("an UPDATE that assigns NULL to the rows that the filter of its subquery excludes")
    branches = [[(match.condition, translate_assignments(database, update.expressions, match))] for match in matches]
    store_updates(database, matches, branches)
