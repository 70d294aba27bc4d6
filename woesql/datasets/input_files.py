"""Finds the files that a data argument reads, so that no output can replace one of them or be added to them."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.tokenizer_core import Token

from woesql.common.errors import QueryError
from woesql.common.files import PathLike
from woesql.common.overwrites import check_output_path
from woesql.datasets.factory import resolve_location
from woesql.engines.base import Engine
from woesql.engines.connections import open_engine
from woesql.engines.duckdb import DuckDbEngine
from woesql.readers.locations import Data, FileLocation, TableLocation
from woesql.sql import identifiers
from woesql.sql.outputs import build_definitions_query
from woesql.sql.render import Relation


def check_output_against_data(path: PathLike, data: Data) -> None:
    """Raise InputError if the file `path` cannot be written, or if `data` reads it or would read it."""
    check_output_path(path, list_input_paths(data))


def list_input_paths(data: Data) -> list[str]:
    """Return the files, directories and glob patterns that `data` reads.

    A database's own file is omitted, because `check_output_path` protects every database file.
    """
    location = resolve_location(data)
    if isinstance(location, FileLocation):
        return [location.path]
    if not isinstance(location, TableLocation) or not _may_be_duckdb(location.connection):
        return []
    with open_engine(location.connection, location.dialect) as engine:
        return list(_find_scanned_paths(engine, location.name)) if isinstance(engine, DuckDbEngine) else []


def _may_be_duckdb(connection: object) -> bool:
    """Return False if `connection` is certainly another engine, so that no server gets an additional connection."""
    if isinstance(connection, str | os.PathLike):
        url = os.fspath(connection)
        return url.startswith("duckdb") or "://" not in url
    return "duckdb" in f"{type(connection).__module__} {getattr(getattr(connection, 'dialect', None), 'name', '')}"


def _find_scanned_paths(engine: Engine, name_or_query: str) -> Iterator[str]:
    """Yield the paths that a DuckDB table name or query scans, directly or through views and table macros."""
    definitions = defaultdict(list)
    for name, sql in engine.fetch_rows(build_definitions_query(Relation("", engine.dialect))):
        definitions[name.lower()].append(sql)

    pending = [name_or_query if identifiers.is_query(name_or_query) else f"FROM {name_or_query}"]
    while pending:
        sql = pending.pop()
        for token in _tokenize(sql):
            pending += definitions.pop(token.text.lower(), [])
        yield from _find_paths_in_statement(engine, sql)


def _find_paths_in_statement(engine: Engine, sql: str) -> Iterator[str]:
    try:
        statement = sqlglot.parse_one(sql, "duckdb")
    except sqlglot.errors.SqlglotError:
        # sqlglot does not know all of DuckDB's syntax, so any string with a suffix is taken to be a path.
        yield from (token.text for token in _tokenize(sql) if "." in token.text.strip("."))
        return
    for table in statement.find_all(exp.Table):
        if isinstance(table.this, exp.Func):
            yield from _evaluate_path_argument(engine, table.this)
        elif "." in (name := ".".join(part.name for part in table.parts)):
            # DuckDB reads a table name that is not in its catalog, such as loans.csv, as a file.
            yield name


def _evaluate_path_argument(engine: Engine, function: exp.Func) -> list[str]:
    """Return the strings in the first argument of a table function, which may be a list or any constant expression."""
    for argument in list(function.iter_expressions())[:1]:
        # Evaluating anything else, such as a reference to a column, would fail and could abort a transaction.
        if not argument.find(exp.Column, exp.Query, exp.Placeholder):
            with suppress(QueryError):
                [(value,)] = engine.fetch_rows(exp.select(argument).sql("duckdb"))
                return [path for path in (value if isinstance(value, list) else [value]) if isinstance(path, str)]
    return []


def _tokenize(sql: str) -> list[Token]:
    """Return no tokens for invalid SQL, whose error is reported when the data is opened."""
    try:
        return sqlglot.tokenize(sql, "duckdb")
    except sqlglot.errors.SqlglotError:
        return []
