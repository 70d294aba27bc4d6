"""Reads dbt's YAML settings. They can hold passwords, so no error message quotes a value or a line of a file."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import dotenv
import jinja2.sandbox
import yaml

from woesql.common import limits
from woesql.common.errors import InputError
from woesql.common.files import PathLike, read_text
from woesql.common.overwrites import expand_path
from woesql.engines.base import raise_unchained

PROJECT_FILE_NAME = "dbt_project.yml"

_TYPE_FILTERS = ("as_text", "as_bool", "as_number", "as_native")


def read_yaml_mapping(path: Path) -> dict[str, Any]:
    """Return the mapping in the YAML file `path`, or an empty mapping if the file holds anything else."""
    text = read_text(path, "dbt file", limits.MAX_RULES_BYTES)
    try:
        document = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        location = f" at line {mark.line + 1}" if mark else ""
        raise_unchained(InputError(f"{path} is not valid YAML{location}. Correct it and run again."))
    return document if isinstance(document, dict) else {}


@dataclass(frozen=True, repr=False)
class ProjectSettings:
    """A project's dbt_project.yml, and the environment variables that dbt would see."""

    root: Path
    values: Mapping[str, Any]
    environment: Mapping[str, str | None]

    @classmethod
    def read(cls, project: PathLike) -> Self:
        root = expand_path(project)
        if not (root / PROJECT_FILE_NAME).is_file():
            raise InputError(f"{root} has no {PROJECT_FILE_NAME}. Specify the root directory of a dbt project.")
        # dbt loads a .env file, whose variables do not override those of the process.
        try:
            file_variables = dotenv.dotenv_values(root / ".env")
        except OSError, UnicodeDecodeError:
            raise_unchained(InputError(f"Cannot read {root / '.env'}. Check that it is a readable UTF-8 file."))
        return cls(root, read_yaml_mapping(root / PROJECT_FILE_NAME), {**file_variables, **os.environ})

    def get_flag(self, name: str) -> str | None:
        """Return the value that the environment gives to one of dbt's flags, such as TARGET."""
        return self.environment.get(f"DBT_ENGINE_{name}") or self.environment.get(f"DBT_{name}")

    def render_value(self, value: object, key: str) -> str | None:
        """Return the setting `key`, whose raw value is `value`, as text with its Jinja evaluated."""
        if value is None:
            return None
        if not isinstance(value, str):
            return json.dumps(value, default=str).strip('"')
        environment = jinja2.sandbox.SandboxedEnvironment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
        environment.filters.update(dict.fromkeys(_TYPE_FILTERS, str))
        try:
            return environment.from_string(value).render(env_var=self._get_env_var, var=_get_var)
        except InputError:
            raise
        except Exception:  # An expression can raise any exception.
            # dbt also accepts a password that only looks like Jinja.
            if key == "password":
                return value
            raise_unchained(InputError(f"Cannot evaluate the Jinja in the dbt setting {key!r}. Check its syntax."))

    def _get_env_var(self, name: str, default: object = None) -> object:
        value = self.environment.get(name, default)
        if value is None:
            raise InputError(f"The dbt project needs the environment variable {name}. Set it and run again.")
        return value


def _get_var(name: str, default: object = None) -> object:
    if default is None:
        raise InputError(f"The dbt profile reads var({name!r}), which only dbt --vars can set. Use env_var instead.")
    return default
