"""Reads dbt's manifest.json, to find the table that holds a model, seed, snapshot or source."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pydantic

from woesql.common.errors import InputError
from woesql.common.files import read_text
from woesql.common.text import suggest_choice
from woesql.dbt.warehouse.profiles import Profile, Target
from woesql.dbt.warehouse.settings import ProjectSettings
from woesql.sql import identifiers
from woesql.sql.dialects import get_dialect

_MAX_MANIFEST_BYTES = 2**30
_RELATION_TYPES = ("model", "seed", "snapshot", "source")
_NAMING_MACROS = ("generate_schema_name", "generate_database_name", "generate_alias_name")
_NAMING_KEYS = ("schema", "database", "alias")


class _NodeConfig(pydantic.BaseModel):
    materialized: str | None = None
    database: str | None = None
    custom_schema: str | None = pydantic.Field(None, alias="schema")
    target_schema: str | None = None
    """The fixed schema of a snapshot."""


class Node(pydantic.BaseModel):
    """The fields of a manifest's node or source that locate its table."""

    resource_type: str
    name: str
    package_name: str
    source_name: str | None = None
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    database: str | None = None
    schema_name: str | None = pydantic.Field(None, alias="schema")
    table_name: str = pydantic.Field("", validation_alias=pydantic.AliasChoices("alias", "identifier"))
    relation_name: str | None = None
    compiled_code: str | None = None
    config: _NodeConfig = pydantic.Field(default_factory=_NodeConfig.model_construct)
    unrendered_config: dict[str, object] = {}
    unrendered_database: str | None = None
    unrendered_schema: str | None = None

    def list_names(self) -> list[str]:
        """Return the names that select this node, as in dbt's --select."""
        if self.source_name:
            return [f"{self.source_name}.{self.name}"]
        names = [] if self.version is None else [f"{self.name}.v{self.version}", f"{self.name}_v{self.version}"]
        if str(self.version) == str(self.latest_version):
            names += [self.name, f"{self.package_name}.{self.name}"]
        return names

    @property
    def has_templated_name(self) -> bool:
        settings = [self.unrendered_database, self.unrendered_schema, *map(self.unrendered_config.get, _NAMING_KEYS)]
        return any(character in str(setting) for setting in settings for character in "{(")


class _Metadata(pydantic.BaseModel):
    adapter_type: str | None = None
    project_name: str | None = None


class _Macro(pydantic.BaseModel):
    name: str
    package_name: str


class _Document(pydantic.BaseModel):
    metadata: _Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    macros: dict[str, _Macro] = {}


@dataclass(frozen=True)
class DbtManifest:
    """The result of dbt's last run. Its table names are those of the target of that run."""

    path: Path
    adapter: str | None
    nodes: list[Node]
    """The nodes that have a table, with those of the root project first."""
    has_custom_naming: bool

    @classmethod
    def read(cls, project: ProjectSettings) -> Self:
        directory = project.get_flag("TARGET_PATH") or project.render_value(
            project.values.get("target-path"), "target-path"
        )
        path = project.root / (directory or "target") / "manifest.json"
        if not path.is_file():
            raise InputError(
                f"The dbt manifest {path} does not exist. Run dbt build or dbt parse in the project first."
            )
        try:
            document = _Document.model_validate_json(read_text(path, "dbt manifest", _MAX_MANIFEST_BYTES))
        except pydantic.ValidationError:
            raise InputError(f"{path} is not a valid dbt manifest. Run dbt parse to write it again.") from None
        nodes = [node for node in (document.nodes | document.sources).values() if node.resource_type in _RELATION_TYPES]
        nodes.sort(key=lambda node: node.package_name != document.metadata.project_name)
        naming_packages = {macro.package_name for macro in document.macros.values() if macro.name in _NAMING_MACROS}
        has_custom_naming = bool(naming_packages - {"dbt", f"dbt_{document.metadata.adapter_type}"})
        return cls(path, document.metadata.adapter_type, nodes, has_custom_naming)

    def get_node(self, name: str) -> Node:
        for node in self.nodes:
            if name in node.list_names():
                return node
        names = [name for node in self.nodes for name in node.list_names()[:1]]
        raise InputError(
            f"The dbt manifest {self.path} has no model, seed, snapshot or source {name!r:.80}. "
            f"{suggest_choice(name, names)} If it is new, run dbt build first."
        )

    def resolve_table(self, name: str, profile: Profile, target: Target) -> str:
        """Return the table name, or the SELECT, that holds the rows of the node `name` in `target`."""
        node = self.get_node(name)
        is_current = self._was_written_for(target, profile)
        if node.config.materialized == "ephemeral":
            if is_current and node.compiled_code:
                return node.compiled_code
            raise InputError(
                f"The dbt model {name!r} is ephemeral, so it has no table. "
                f"Run dbt compile --target {target.name} first, or materialize the model."
            )
        if is_current and node.relation_name:
            # On DuckDB, a source can be a file or a table function.
            is_external = node.source_name and target.adapter == "duckdb"
            return f"SELECT * FROM {node.relation_name}" if is_external else node.relation_name
        if node.has_templated_name or (self.has_custom_naming and not node.source_name):
            raise InputError(
                f"The dbt manifest {self.path} was written for another target, and the table of {name!r} depends on "
                f"the target. Run dbt parse --target {target.name} first."
            )
        return _build_default_table_name(node, target)

    def _was_written_for(self, target: Target, profile: Profile) -> bool:
        """The manifest does not name its target, so this infers it from where the nodes are."""
        if self.adapter != target.adapter:
            return False
        if not self.has_custom_naming:
            return all(self._compare_locations(target))
        # Naming macros can put some or all of the nodes outside their target's schema.
        match_counts = [sum(self._compare_locations(other)) for other in profile.targets.values()]
        return sum(self._compare_locations(target)) == max(match_counts)

    def _compare_locations(self, target: Target) -> list[bool]:
        """Return, for each model and seed, whether it is where dbt's default naming puts it in `target`."""
        try:
            schema = target.schema
            database = target.database
        except InputError:  # The target needs an environment variable that is not set.
            return [False]
        return [
            node.schema_name in (schema, f"{schema}_{node.config.custom_schema}")
            and node.database in (None, node.config.database or database)
            for node in self.nodes
            if node.resource_type in ("model", "seed")
        ]


def _build_default_table_name(node: Node, target: Target) -> str:
    """Return the name that dbt's default `generate_*_name` macros give to the table of `node` in `target`."""
    if node.source_name:
        database = node.unrendered_database
        schema = node.schema_name
    else:
        database = node.config.database
        schema = node.config.target_schema or "_".join(filter(None, (target.schema, node.config.custom_schema)))
    dialect = get_dialect(target.adapter)
    parts = (database or target.database, schema, node.table_name)
    return ".".join(identifiers.build_identifier(part, dialect).sql(dialect.sqlglot_name) for part in parts if part)
