"""Reads an engine's catalog to find what a table's name refers to, and which objects read that table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from sqlglot import exp

from woesql.common.errors import QueryError
from woesql.engines.base import Engine
from woesql.engines.spark import SparkEngine
from woesql.sql.dialects import Dialect
from woesql.sql.native import render_native_template
from woesql.sql.references import Reference, find_references, scan_names
from woesql.sql.render import Relation
from woesql.sql.statements import build_select_all

_DIALECTS_WITH_OWN_CATALOG = ("duckdb", "sqlite", "postgres", "clickhouse", "oracle")
_ATTACHED_KINDS = ("index", "trigger")


@dataclass(frozen=True)
class CatalogEntry:
    """One row of a `catalog_*` template. An empty `catalog` or `schema` is unknown, and may have any value."""

    catalog: str | None
    schema: str | None
    name: str
    kind: str = "table"
    """One of "table", "view", "function", "index" and "trigger", or a phrase for a table that is not replaceable."""
    definition: str | None = None
    is_visible: bool = True
    """Whether an unqualified name can refer to this entry."""

    def build_name(self) -> exp.Table:
        """Return the quoted name. The catalog is omitted if it is MySQL's constant, which is not valid in a name."""
        catalog = None if self.catalog == "def" else self.catalog
        return exp.table_(self.name, self.schema, catalog, quoted=True)

    def matches(self, reference: Reference, dialect: Dialect) -> bool:
        """Return whether `reference` may refer to this entry. Letter case is ignored on every engine."""
        *qualifiers, name = (_normalize_name(part, dialect) for part in reference)
        if name != _normalize_name(self.name, dialect):
            return False
        if not qualifiers or not self.schema:
            return True
        # DuckDB accepts catalog.table, and PostgreSQL's pg_temp is an alias.
        containers = {_normalize_name(part, dialect) for part in (self.catalog, self.schema) if part}
        return qualifiers[-1] in containers or qualifiers[-1] == "pg_temp"


@dataclass(frozen=True)
class TableDependencies:
    """What the catalog says about one existing table."""

    engine: Engine
    table: exp.Table
    targets: Sequence[CatalogEntry]
    """The entries that `table` may refer to."""
    dependents: Sequence[CatalogEntry]
    """The views and functions that may read the table, directly or through each other."""
    attachments: Sequence[CatalogEntry]
    """The table's indexes and triggers, on the engines that store their definitions as text."""

    @classmethod
    def fetch(cls, engine: Engine, table: exp.Table) -> Self:
        entries = _fetch_entries(engine, table)
        reference = tuple(part.name for part in table.parts)
        targets = [
            entry
            for entry in entries
            if entry.kind not in ("function", *_ATTACHED_KINDS)
            and entry.matches(reference, engine.dialect)
            and (entry.is_visible or len(reference) > 1)
        ]
        targets = targets or [CatalogEntry(table.catalog, table.db, table.name)]
        schemas = {(target.catalog, target.schema) for target in targets}
        attachments = [
            entry for entry in entries if entry.kind in _ATTACHED_KINDS and (entry.catalog, entry.schema) in schemas
        ]
        return cls(engine, table, targets, _find_dependents(entries, targets, engine.dialect), attachments)

    def is_read_by(self, source_sql: str) -> bool:
        """Return whether `source_sql`, the SQL that follows FROM, may read the table."""
        dialect = self.engine.dialect
        query = build_select_all(Relation(source_sql, dialect))
        references = find_references(query, dialect)
        if isinstance(self.engine, SparkEngine):
            # A DataFrame has no SQL text, and may read the table's files by their path.
            table_query = build_select_all(Relation(self.table.sql(dialect.sqlglot_name), dialect))
            if self.engine.fetch_input_files(query) & self.engine.fetch_input_files(table_query):
                return True
            references |= {name for name in scan_names(self.engine.fetch_plan(query)) if len(name) > 1}
        return _matches_any([*self.targets, *self.dependents], references, dialect)


def _fetch_entries(engine: Engine, table: exp.Table) -> list[CatalogEntry]:
    """Return the entries that are named like `table`, their indexes and triggers, and all views and functions."""
    dialect = engine.dialect
    if isinstance(engine, SparkEngine):
        found = engine.fetch_table_metadata(table.sql(dialect.sqlglot_name))
        kind = "view" if found.isTemporary or found.tableType.endswith("VIEW") else "table"
        return [CatalogEntry(found.catalog, found.namespace[-1] if found.namespace else None, found.name, kind)]
    has_own_catalog = dialect.name in _DIALECTS_WITH_OWN_CATALOG
    template = f"catalog_{dialect.name}" if has_own_catalog else "catalog_standard"
    try:
        return [CatalogEntry(*row) for row in engine.fetch_rows(render_native_template(template, dialect, table=table))]
    except QueryError:
        if dialect.name == "postgres":
            raise
        # The catalog may be absent or restricted. Swapping the tables detects a dependency without it.
        return []


def _find_dependents(
    entries: Sequence[CatalogEntry], targets: Sequence[CatalogEntry], dialect: Dialect
) -> list[CatalogEntry]:
    candidates = [entry for entry in entries if entry.kind in ("view", "function") and entry not in targets]
    dependents: list[CatalogEntry] = []
    frontier = targets
    while frontier:
        frontier = [entry for entry in candidates if _may_read(entry, frontier, dialect)]
        candidates = [entry for entry in candidates if entry not in frontier]
        dependents += frontier
    return dependents


def _may_read(reader: CatalogEntry, entries: Sequence[CatalogEntry], dialect: Dialect) -> bool:
    definition = reader.definition or ""
    # Parsing is slow, and most definitions do not contain the name at all.
    unquoted_definition = definition.lower().replace('"', "")
    if not any(entry.name.lower().replace('"', "") in unquoted_definition for entry in entries):
        return False
    references = find_references(definition, dialect) if reader.kind == "view" else scan_names(definition)
    return _matches_any(entries, references, dialect)


def _matches_any(entries: Sequence[CatalogEntry], references: Iterable[Reference], dialect: Dialect) -> bool:
    return any(entry.matches(reference, dialect) for reference in references if reference for entry in entries)


def _normalize_name(name: str, dialect: Dialect) -> str:
    """Return `name` in lower case, truncated as PostgreSQL truncates a long name."""
    return name.encode()[: dialect.max_identifier_bytes].decode(errors="ignore").lower()
