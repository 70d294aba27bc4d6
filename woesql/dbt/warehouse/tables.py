"""Describes a dbt model as data that woesql can read."""

import re
from typing import Any

from woesql.common.files import PathLike
from woesql.dbt.warehouse.artifacts import DbtManifest
from woesql.dbt.warehouse.connections import build_connection
from woesql.dbt.warehouse.profiles import Profile
from woesql.dbt.warehouse.settings import ProjectSettings
from woesql.readers.locations import TableLocation
from woesql.sql import identifiers
from woesql.sql.dialects import get_dialect

_REFERENCE_PATTERN = re.compile(r"""\{\{\s*(?:ref|source)\((?P<arguments>[\w\s'",.-]+)\)\s*\}\}""")


def dbt_table(name: str, project: PathLike = ".", *, target: str | None = None, con: Any = None) -> TableLocation:
    """Describe the table of a dbt model, so that queries run in the dbt project's warehouse.

    The table comes from the project's `target/manifest.json`, and the connection from its profile. No connection is
    opened until the result is used.

    Args:
        name: A model, seed or snapshot, a source as `"source_name.table_name"`, or a SELECT statement, which may
            contain `{{ ref('name') }}` and `{{ source('source_name', 'table_name') }}`.
        project: The directory that contains `dbt_project.yml`.
        target: The profile's target. By default it is the one that dbt would use.
        con: A connection to use instead of the profile's, as in `table`.

    Returns:
        An object to pass as the data to `fit`, `Model.transform`, `Model.score` or any other function that takes data.

    Raises:
        InputError: If the project has no such profile, target or model, dbt has not written a manifest, an
            environment variable is not set, or woesql cannot connect with the target's settings.

    Example:
        >>> data = woesql.dbt_table("stg_loans", "dbt")  # doctest: +SKIP
        >>> model = woesql.fit(data, "status", "bad")  # doctest: +SKIP
    """
    settings = ProjectSettings.read(project)
    profile = Profile.read(settings)
    selected_target = profile.get_target(target)
    dialect = get_dialect(selected_target.adapter)

    def resolve_table(node_name: str) -> str:
        return DbtManifest.read(settings).resolve_table(node_name, profile, selected_target)

    def resolve_reference(match: re.Match[str]) -> str:
        node_name = ".".join(re.findall(r"[\w.-]+", match["arguments"]))
        return identifiers.format_table_source(resolve_table(node_name), dialect)

    table_name = _REFERENCE_PATTERN.sub(resolve_reference, name) if identifiers.is_query(name) else resolve_table(name)
    return TableLocation(table_name, build_connection(selected_target) if con is None else con, dialect.name)


def build_target_connection(project: PathLike, target: str | None) -> Any:
    """Return the connection of a dbt project's `target`, or of its default target."""
    return build_connection(Profile.read(ProjectSettings.read(project)).get_target(target))
