"""Shortens the select lists of a dbt model, which would otherwise repeat every feature in every CTE."""

from collections.abc import Sequence

from sqlglot import exp

from woesql.common.text import normalize_text
from woesql.dbt.macro_calls import MacroCalls

_MIN_STAR_COLUMNS = 4
_MAX_STAR_COLUMNS = 100
"""A star also passes on unused columns, which could take a wide model past an engine's limit."""


def compact_select_lists(tree: exp.Expr, calls: MacroCalls) -> None:
    """Rewrite the statement `tree` in place. Its result is unchanged."""
    names_by_source: dict[str, list[str]] = {}
    for cte in tree.args["with_"].expressions:
        if isinstance(cte.this, exp.Select) and not cte.this.args.get("group"):
            for source in dict.fromkeys(item.table for item in cte.this.expressions if isinstance(item, exp.Column)):
                _use_star(cte.this, source, names_by_source)
        if isinstance(cte.this, exp.Select) and cte.alias not in ("inputs", "model_bins"):
            names_by_source[cte.alias] = _list_names(cte.this.expressions, names_by_source)
    for select in list(tree.find_all(exp.Select)):
        _merge_lookups(select, calls)


def _list_names(items: Sequence[exp.Expr], names_by_source: dict[str, list[str]]) -> list[str]:
    """Return the output names of `items`. The star of an unknown source stays in the list."""
    names = []
    for item in items:
        is_star = isinstance(item, exp.Column) and item.is_star
        names += names_by_source.get(item.text("table"), ["*"]) if is_star else [item.alias_or_name]
    return names


def _use_star(select: exp.Select, source: str, names_by_source: dict[str, list[str]]) -> None:
    """Replace the columns that `select` copies from `source` with a star, unless two names would then collide."""
    copied = [item for item in select.expressions if isinstance(item, exp.Column) and item.table == source]
    if len(copied) < _MIN_STAR_COLUMNS:
        return
    star = exp.Column(this=exp.Star(), table=exp.to_identifier(source))
    items = [star if item is copied[0] else item for item in select.expressions if item not in copied[1:]]
    names = list(map(normalize_text, _list_names(items, names_by_source)))
    if "*" not in names and len(set(names)) == len(names) <= _MAX_STAR_COLUMNS:
        select.set("expressions", items)


def _merge_lookups(select: exp.Select, calls: MacroCalls) -> None:
    """Replace each run of columns that looks up one output for every feature with one macro call."""
    for output in ("index", "bin", "woe", "points"):
        expected_items = calls.list_select_items(output)
        items = select.expressions
        signatures = [_get_signature(item) for item in items]
        if expected_items and expected_items[0] in signatures:
            start = signatures.index(expected_items[0])
            end = start + len(expected_items)
            if signatures[start:end] == expected_items:
                select.set("expressions", [*items[:start], exp.Var(this=str(calls.call_select(output))), *items[end:]])


def _get_signature(item: exp.Expr) -> str | None:
    """Return the DuckDB SQL of `item` if it is short enough to be an aliased lookup."""
    if isinstance(item, exp.Alias) and isinstance(item.this, exp.Column | exp.Cast):
        return item.sql("duckdb")
    return None
