"""Finds the tables, views and functions that SQL text may read."""

import re

import sqlglot
from sqlglot import exp

from woesql.sql.dialects import Dialect

type Reference = tuple[str, ...]
"""The parts of a dotted name, outermost first."""

_NAME_PART = r'"(?:[^"]|"")+"|`[^`]+`|\[[^]]+]|[\w$#]+'
_DOTTED_NAME_PATTERN = re.compile(rf"(?:{_NAME_PART})(?:\s*\.\s*(?:{_NAME_PART}))*")
_UNQUOTED_NAME_PATTERN = re.compile(r"\w+(?:\.\w+)*")


def find_references(sql: str, dialect: Dialect) -> set[Reference]:
    """Return the names that the query or CREATE VIEW statement `sql` reads. If it does not parse, return every name."""
    try:
        query = sqlglot.parse_one(_strip_create_clause(sql), dialect.sqlglot_name, into=exp.Select)
    except sqlglot.errors.SqlglotError, RecursionError:
        return scan_names(sql)
    references: set[Reference] = {(function.name,) for function in query.find_all(exp.Anonymous)}
    for table in query.find_all(exp.Table):
        if isinstance(table.this, exp.Identifier):
            references.add(tuple(part.name for part in table.parts))
        else:
            # A table function, such as DuckDB's QUERY_TABLE, can take a table's name as a string.
            references |= scan_names(table.sql(dialect.sqlglot_name))
    return references


def scan_names(text: str) -> set[Reference]:
    """Return every dotted name in `text`, including those in strings and comments and those that are not tables."""
    # The second pattern finds the names that the first one misses inside quotes or brackets, or beside a $tag$.
    names = _DOTTED_NAME_PATTERN.findall(text) + _UNQUOTED_NAME_PATTERN.findall(text)
    return {tuple(map(_unquote_part, re.findall(_NAME_PART, name))) for name in names}


def _strip_create_clause(sql: str) -> str:
    return re.sub(r"(?is)\A\s*CREATE\b.*?\sAS\b", "", sql, count=1)


def _unquote_part(part: str) -> str:
    return part[1:-1].replace('""', '"') if part[0] in '"`[' else part
