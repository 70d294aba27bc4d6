"""Finds the SQL dialects of a dbt project's adapters."""

from contextlib import suppress
from pathlib import Path

from woesql.common.errors import InputError
from woesql.dbt.warehouse.artifacts import DbtManifest
from woesql.dbt.warehouse.profiles import Profile
from woesql.dbt.warehouse.settings import PROJECT_FILE_NAME, ProjectSettings
from woesql.sql.dialects import DIALECTS


def find_dialect_names(project_root: Path, target_name: str | None, default: list[str] | None = None) -> list[str]:
    """Return the adapter of `target_name`, or else each adapter of the profile with that of the default target first.

    If the project does not tell, return `default` or raise `InputError`.
    """
    try:
        return _list_adapters(project_root, target_name)
    except InputError as error:
        if default:
            return default
        raise InputError(f"Cannot tell the project's SQL dialect, so pass --dialect (dialect=). {error}") from None


def _list_adapters(project_root: Path, target_name: str | None) -> list[str]:
    if not (project_root / PROJECT_FILE_NAME).exists():
        raise InputError("A new package has no adapter of its own.")
    settings = ProjectSettings.read(project_root)
    try:
        profile = Profile.read(settings)
    except InputError:
        # A checkout without credentials can still have the manifest of an earlier run.
        with suppress(InputError):
            if not target_name and (adapter := DbtManifest.read(settings).adapter) in DIALECTS:
                return [str(adapter)]
        raise
    adapters = [profile.get_target(target_name).adapter]
    if adapters[0] not in DIALECTS:
        raise InputError(f"woesql has no dialect for the adapter {adapters[0]!r}.")
    if target_name is None:
        for target in profile.targets.values():
            with suppress(InputError):
                adapters.append(target.adapter)
    return [adapter for adapter in dict.fromkeys(adapters) if adapter in DIALECTS]
