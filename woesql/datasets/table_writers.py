"""Writes results to tables. A failed or interrupted write leaves the previous table unchanged."""

import itertools
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from sqlglot import exp

from woesql.common.errors import InputError, QueryError, logger
from woesql.common.text import format_list
from woesql.datasets.columns import find_referenced_names
from woesql.engines.base import Engine
from woesql.engines.catalog import CatalogEntry, TableDependencies
from woesql.sql import ddl, identifiers
from woesql.sql.native import render_native_template
from woesql.sql.render import Relation


@dataclass(frozen=True)
class TableWriter:
    """Creates or replaces the table `name` with the result of a query over `source_sql`."""

    engine: Engine
    name: str
    table: exp.Table
    source_sql: str
    existing: TableDependencies | None

    @classmethod
    def prepare(cls, engine: Engine, name: str, source_sql: str, *, replace_table: bool) -> Self:
        """Raise InputError if writing `name` would overwrite the source, a view or, unless asked, another table."""
        table = identifiers.parse_table_name(name, engine.dialect)
        if not engine.has_table(table.sql(engine.dialect.sqlglot_name)):
            return cls(engine, name, table, source_sql, existing=None)
        if not replace_table:
            raise InputError(f"The table {name} exists. Choose another name, or replace it (--replace, replace=True).")
        existing = TableDependencies.fetch(engine, table)
        if existing.is_read_by(source_sql):
            raise _create_source_error(name)
        for target in existing.targets:
            if target.kind != "table":
                raise InputError(
                    f"Cannot replace {name}, which is a {target.kind}. Drop it first, or choose another name."
                )
        if engine.dialect.name == "athena":
            raise InputError(
                f"Cannot replace {name} safely, because Athena renames only Iceberg tables. "
                "Drop the table first, or choose another name."
            )
        return cls(engine, name, table, source_sql, existing)

    def write(self, query: str, columns: Sequence[str]) -> None:
        """Write the result of `query`, whose column names are `columns`."""
        dialect = self.engine.dialect
        with self.engine.write_transaction():
            if self.existing is None:
                self.engine.execute(ddl.build_create_table(self.table, query, columns, dialect))
                return
            # The old table stays until the new one is complete, because not every engine can roll back a DROP.
            staging_table = self._create_temporary_name()
            try:
                self.engine.execute(ddl.build_create_table(staging_table, query, columns, dialect))
                if self._has_postgres_attachments():
                    self._refill_from(staging_table)
                else:
                    with _keep_sqlite_view_definitions(self.engine):
                        self._swap_with(staging_table, self.existing)
            except BaseException:
                with suppress(QueryError):
                    if self._has_table(staging_table):
                        self.engine.execute(ddl.build_drop(staging_table, dialect))
                raise

    def _has_postgres_attachments(self) -> bool:
        if self.engine.dialect.name != "postgres":
            return False
        [(has_attachments,)] = self._fetch_native("postgres_has_attachments", self.table)
        return bool(has_attachments)

    def _refill_from(self, staging_table: exp.Table) -> None:
        """Replace the columns and rows of a PostgreSQL table in place, which keeps its grants, views and indexes."""
        old_columns = self._fetch_native("postgres_columns", self.table)
        new_types = {name: sql_type for name, sql_type, _ in self._fetch_native("postgres_columns", staging_table)}
        # A column can be added only at the end, so one that is out of order is dropped, unless something depends on it.
        name_pairs = zip((name for name, _, _ in old_columns), new_types, strict=False)
        ordered_names = {name for name, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], name_pairs)}
        kept_types = {
            name: sql_type
            for name, sql_type, has_dependents in old_columns
            if name in ordered_names or (has_dependents and name in new_types)
        }
        sql = render_native_template(
            "postgres_refill",
            self.engine.dialect,
            table=self.table,
            staging_table=staging_table,
            columns=new_types,
            dropped=[name for name, _, _ in old_columns if name not in kept_types],
            retyped={name: new_types[name] for name, sql_type in kept_types.items() if sql_type != new_types[name]},
            added={name: sql_type for name, sql_type in new_types.items() if name not in kept_types},
        )
        try:
            self.engine.execute(sql)
        except QueryError as error:
            raise QueryError(
                f"Cannot replace {self.name}, so it is unchanged. If a view or a constraint needs its current columns "
                f"or rows, drop that or choose another name. {error}",
                error.sql,
            ) from None
        self.engine.execute(ddl.build_drop(staging_table, self.engine.dialect))

    def _swap_with(self, staging_table: exp.Table, existing: TableDependencies) -> None:
        """Rename `staging_table` to the table's name, and drop the old table if the views on it still work."""
        engine = self.engine
        dialect = engine.dialect
        views = [entry for entry in existing.dependents if entry.kind == "view" and self._can_query(entry)]
        attachments = self._select_applicable(existing.attachments, staging_table)
        backup_table = self._create_temporary_name()
        try:
            # DuckDB cannot rename a table that has an index, and the new table's indexes need the same names.
            for entry in existing.attachments:
                engine.execute(ddl.build_drop(entry.build_name(), dialect, entry.kind))
            engine.execute(ddl.build_rename_table(self.table, backup_table, dialect))
            # This detects a dependency that the catalog does not show, such as a synonym or a hidden view definition.
            if not engine.can_query(self.source_sql):
                raise _create_source_error(self.name)
            engine.execute(ddl.build_rename_table(staging_table, self.table, dialect))
            if broken_views := [view.name for view in views if not self._can_query(view)]:
                raise InputError(
                    f"Cannot replace {self.name}, so it is unchanged: the new columns would break the view "
                    f"{format_list(broken_views)}. Drop the view, or choose another name."
                )
            for entry in attachments:
                engine.execute(str(entry.definition))
            engine.execute(ddl.build_drop(backup_table, dialect))
        except BaseException:
            self._undo_swap(staging_table, backup_table, existing.attachments)
            raise

    def _undo_swap(
        self, staging_table: exp.Table, backup_table: exp.Table, attachments: Sequence[CatalogEntry]
    ) -> None:
        """Undo a partial swap. It inspects the tables, because an interrupted statement may have taken effect."""
        dialect = self.engine.dialect
        try:
            if self._has_table(backup_table):
                # While the staging table exists, the name can only refer to a table that the old one shadowed.
                if not self._has_table(staging_table) and self._has_table(self.table):
                    self.engine.execute(ddl.build_drop(self.table, dialect))
                self.engine.execute(ddl.build_rename_table(backup_table, self.table, dialect))
        except QueryError:
            logger.warning("If %s is missing, its previous rows are in %s.", self.name, backup_table.name)
        if attachments:
            with suppress(QueryError):  # The transaction has failed, so its rollback restores them.
                remaining = TableDependencies.fetch(self.engine, self.table).attachments
                for entry in attachments:
                    if entry not in remaining:
                        self.engine.execute(str(entry.definition))

    def _select_applicable(self, attachments: Sequence[CatalogEntry], staging_table: exp.Table) -> list[CatalogEntry]:
        """Return the indexes and triggers that use no column that `staging_table` lacks."""
        if not attachments:
            return []
        removed_columns = self._fetch_column_names(self.table) - self._fetch_column_names(staging_table)
        return [
            entry
            for entry in attachments
            if not find_referenced_names(str(entry.definition).partition("(")[2], removed_columns)
        ]

    def _fetch_column_names(self, table: exp.Table) -> set[str]:
        dialect = self.engine.dialect
        return set(map(str.lower, self.engine.get_column_types(Relation(table.sql(dialect.sqlglot_name), dialect))))

    def _fetch_native(self, template: str, table: exp.Table) -> list[tuple[str, ...]]:
        return self.engine.fetch_rows(render_native_template(template, self.engine.dialect, table=table))

    def _has_table(self, table: exp.Table) -> bool:
        return self.engine.has_table(table.sql(self.engine.dialect.sqlglot_name))

    def _can_query(self, view: CatalogEntry) -> bool:
        return self.engine.can_query(view.build_name().sql(self.engine.dialect.sqlglot_name))

    def _create_temporary_name(self) -> exp.Table:
        """Return a random table name in the schema of the table."""
        temporary = self.table.copy()
        temporary.set("this", exp.to_identifier(f"woesql_{uuid.uuid4().hex[:12]}"))
        return temporary


def _create_source_error(name: str) -> InputError:
    return InputError(f"Writing to {name} would replace the data being read. Choose another name.")


@contextmanager
def _keep_sqlite_view_definitions(engine: Engine) -> Iterator[None]:
    """Stop SQLite from rewriting views to follow a table that is renamed."""
    if engine.dialect.name != "sqlite":
        yield
        return
    [(previous_value,)] = engine.fetch_rows(ddl.build_sqlite_pragma("legacy_alter_table"))
    engine.execute(ddl.build_sqlite_pragma("legacy_alter_table", 1))
    try:
        yield
    finally:
        engine.execute(ddl.build_sqlite_pragma("legacy_alter_table", previous_value))
