"""Finds a project's profile in profiles.yml, and the targets in that profile."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from woesql.common.errors import InputError
from woesql.common.overwrites import expand_path
from woesql.common.text import format_list, suggest_choice
from woesql.dbt.warehouse.settings import PROJECT_FILE_NAME, ProjectSettings, read_yaml_mapping

_PROFILES_FILE_NAME = "profiles.yml"


@dataclass(frozen=True, repr=False)
class Target:
    """One output of a profile. A setting is evaluated only when it is used, as it may need an environment variable."""

    name: str
    values: Mapping[str, Any]
    project: ProjectSettings

    def get_setting(self, *keys: str) -> str | None:
        """Return the first of the synonyms `keys` that has a value."""
        for key in keys:
            if value := self.project.render_value(self.values.get(key), key):
                return value
        return None

    @property
    def adapter(self) -> str:
        adapter = self.get_setting("type")
        if adapter is None:
            raise InputError(f"The dbt target {self.name!r} has no type. Add its adapter to {_PROFILES_FILE_NAME}.")
        return adapter

    @property
    def schema(self) -> str | None:
        return self.get_setting("schema", "dataset") or ("main" if self.adapter == "duckdb" else None)

    @property
    def database(self) -> str | None:
        database = self.get_setting("database", "dbname", "project", "catalog")
        if database is None and self.adapter == "duckdb":
            return Path(self.get_setting("path") or "memory").stem
        return database


@dataclass(frozen=True, repr=False)
class Profile:
    name: str
    targets: Mapping[str, Target]
    default_target_name: str

    @classmethod
    def read(cls, project: ProjectSettings) -> Self:
        """Return the profile that dbt uses for `project`."""
        name = project.get_flag("PROFILE") or project.render_value(project.values.get("profile"), "profile")
        if not name:
            raise InputError(f"{project.root / PROJECT_FILE_NAME} names no profile. Add one, or set DBT_PROFILE.")
        path = _find_profiles_file(project)
        profiles = read_yaml_mapping(path)
        values = profiles.get(name)
        if not (isinstance(values, dict) and isinstance(values.get("outputs"), dict)):
            raise InputError(f"{path} has no profile {name!r} with outputs. Add it, or set DBT_PROFILES_DIR.")
        targets = {
            str(target_name): Target(str(target_name), output, project)
            for target_name, output in values["outputs"].items()
            if isinstance(output, dict)
        }
        default_name = project.get_flag("TARGET") or project.render_value(values.get("target"), "target")
        return cls(name, targets, default_name or "default")

    def get_target(self, name: str | None = None) -> Target:
        """Return the target `name`, or the default target."""
        name = name or self.default_target_name
        if name not in self.targets:
            raise InputError(
                f"The dbt profile {self.name!r} has no target {name!r}. {suggest_choice(name, self.targets)}"
            )
        return self.targets[name]


def _find_profiles_file(project: ProjectSettings) -> Path:
    """Look where dbt looks when it runs in the project's root, and also in the current directory."""
    if configured_directory := project.get_flag("PROFILES_DIR"):
        directories = [expand_path(configured_directory), project.root / configured_directory]
    else:
        directories = [project.root, Path.cwd(), Path.home() / ".dbt"]
    for directory in directories:
        if (directory / _PROFILES_FILE_NAME).is_file():
            return directory / _PROFILES_FILE_NAME
    searched = format_list(dict.fromkeys(str(directory.resolve()) for directory in directories))
    raise InputError(f"There is no {_PROFILES_FILE_NAME} in {searched}. Set DBT_PROFILES_DIR to its directory.")
