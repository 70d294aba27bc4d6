"""Translates MERGE to changes of the symbolic tables."""

from sqlglot import exp

from woesql.analysis.errors import UnsupportedSqlError
from woesql.analysis.frontend import rewrites, sources
from woesql.analysis.frontend.database import Database
from woesql.analysis.frontend.joins import JoinStep, list_conjuncts
from woesql.analysis.frontend.parsing import describe_expression, require_known_arguments
from woesql.analysis.frontend.scopes import Scope
from woesql.analysis.frontend.targets import (
    Assignments,
    Match,
    build_new_row,
    match_target,
    store_updates,
    translate_assignments,
    translate_filters,
)
from woesql.analysis.graph.builders import build_and, build_not
from woesql.analysis.graph.nodes import FALSE, TRUE, ColumnId, create_column
from woesql.analysis.graph.types import BOOLEAN
from woesql.common.text import normalize_text


def apply_merge(database: Database, merge: exp.Merge) -> None:
    require_known_arguments(merge, "this", "using", "on", "whens", "with_", "hint")
    clauses = [clause for clause in merge.args["whens"].expressions if not clause.args.get("source")]
    for clause in clauses:
        rewrites.remove_change_detection(clause, normalize_text(merge.this.alias_or_name))
    has_update = any(clause.args.get("matched") for clause in clauses)
    has_insert = not all(clause.args.get("matched") for clause in clauses)
    exists = create_column(ColumnId("", "the row exists in the target of MERGE", is_nullable=False), BOOLEAN)
    if not (has_update and has_insert):
        exists = TRUE if has_update else FALSE
    steps = [JoinStep(merge.this), JoinStep(merge.args["using"])]
    outer = database.queries.bind_ctes(merge, Scope())
    matches = match_target(database, steps, list_conjuncts(merge.args.get("on")), outer, exists)
    branch_lists = []
    for match in matches:
        is_foreign = match.target_offset > 0
        if (
            not is_foreign
            and (has_insert or len(clauses) < len(merge.args["whens"].expressions))
            and match.condition is not TRUE
        ):
            raise UnsupportedSqlError("WHEN NOT MATCHED in a MERGE into the input table")
        branches = []
        for clause in clauses:
            action = clause.args["then"]
            conjuncts = [*list_conjuncts(clause.args.get("condition")), *list_conjuncts(action.args.get("where"))]
            conditions = translate_filters(database, conjuncts, match.scope)
            is_matched = match.condition if clause.args.get("matched") else build_not(match.condition)
            branches.append((build_and(is_matched, *conditions), _translate_merge_action(database, action, match)))
        branch_lists.append(branches)
    store_updates(database, matches, branch_lists)


def _translate_merge_action(database: Database, action: exp.Expr, match: Match) -> Assignments:
    state = database.tables[match.name]
    source_scope = Scope(match.scope.fields[: match.target_offset], match.scope.values[: match.target_offset])
    if not isinstance(action, exp.Update | exp.Insert):
        raise UnsupportedSqlError(f"{describe_expression(action)} in MERGE")
    require_known_arguments(action, "this", "expression", "expressions", "where")
    if isinstance(action.this, exp.Var) and action.this.name.upper() == "ROW":
        source_values = source_scope.values
        if len(source_values) != len(state.definition.column_types):
            raise UnsupportedSqlError("INSERT ROW with the wrong number of columns")
        columns = zip(state.definition.column_types.items(), source_values, strict=True)
        return {name: database.assign(value, sql_type) for (name, sql_type), value in columns}
    if _assigns_all_columns(action):
        values = {name: source_scope.find_column("", name) for name in state.definition.column_types}
        return {
            name: database.assign(value, state.definition.column_types[name]) for name, value in values.items() if value
        }
    if isinstance(action, exp.Update):
        return translate_assignments(database, action.expressions, match)
    all_names = list(state.definition.column_types)
    names = (
        [normalize_text(column.name) for column in sources.list_row_items(action.this)] if action.this else all_names
    )
    items = sources.list_row_items(action.expression) if action.expression else []
    if len(items) != len(names):
        raise UnsupportedSqlError(describe_expression(action))
    scope = source_scope if match.target_offset else match.scope
    inserted = {
        name: database.queries.expressions.translate(item, scope) for name, item in zip(names, items, strict=True)
    }
    row = dict(zip(all_names, build_new_row(database, state, inserted), strict=True))
    return {name: row[name] for name in names}


def _assigns_all_columns(action: exp.Expr) -> bool:
    """Return whether `action` is INSERT * or UPDATE SET *. sqlglot stores that star as one node or in a list."""
    return any(isinstance(child, exp.Star) for child in action.iter_expressions())
