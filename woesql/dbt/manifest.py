"""The manifest, which records woesql's options and files so that a later run can repeat them and detect edits."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pydantic

from woesql.common.errors import InputError
from woesql.dbt.identity import ModelIdentity
from woesql.schema.base import Record
from woesql.schema.model_file import read_json

MANIFEST_FILE_NAME = "woesql_manifest.json"

_HASH_LENGTH = 16
_SINGLE_LINE_KEYS = ("model", "options", "warehouse_types")


class VersionRecord(Record):
    """The last run of `woesql dbt` for one version of the dbt models."""

    model_hash: str
    model: ModelIdentity
    options: dict[str, Any]
    """The fields of `DbtOptions` that differ from their defaults."""
    warehouse_types: dict[str, dict[str, str]] = pydantic.Field(default_factory=dict)
    """The types of the kept columns as the warehouse reported them, by adapter."""
    files: dict[str, str]
    """The content hash of each generated file, keyed by its path relative to the project root."""


class Manifest(Record):
    input: str | None = None
    """The `ref(...)` or `source(...)` call that the models read. Only manifests without `versions` have it."""
    model: ModelIdentity | None = None
    """Only manifests without `versions` have it."""
    latest_version: int | None = None
    """None if the dbt models have no versions. `versions` then has one record, for version 1."""
    versions: dict[int, VersionRecord] = pydantic.Field(default_factory=dict)
    files: dict[str, str]
    """The content hash of each file that the versions share."""

    def list_paths(self) -> list[str]:
        return [*self.files, *(path for record in self.versions.values() for path in record.files)]


def read_manifest(path: Path) -> Manifest:
    """Return the manifest stored at `path`, or an empty manifest if the file does not exist."""
    if not path.exists():
        return Manifest(files={})
    error_message = f"The manifest {path} is invalid. Delete it, and run again with --force."
    try:
        manifest = Manifest.model_validate(read_json(path, "manifest"))
    except pydantic.ValidationError as error:
        raise InputError(error_message) from error
    # A listed file can be deleted, so it must be under a woesql directory, as every generated file is.
    has_foreign_path = any("woesql" not in Path(file).parts for file in manifest.list_paths())
    if has_foreign_path or (manifest.versions and (manifest.latest_version or 1) not in manifest.versions):
        raise InputError(error_message)
    return manifest


def serialize_manifest(manifest: Manifest) -> str:
    return _format_json(manifest.model_dump(mode="json", exclude_defaults=True)) + "\n"


def _format_json(value: object, margin: str = "") -> str:
    if not isinstance(value, dict):
        return json.dumps(value)
    lines = []
    for key, item in value.items():
        text = json.dumps(item) if key in _SINGLE_LINE_KEYS else _format_json(item, f"{margin}  ")
        lines.append(f"{margin}  {json.dumps(key)}: {text}")
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


def compute_hashes(content_by_path: Mapping[str, str]) -> dict[str, str]:
    return {path: compute_content_hash(content.encode()) for path, content in content_by_path.items()}


def compute_content_hash(content: bytes) -> str:
    """Return a hash of `content` that treats CRLF as LF, because Git can convert line endings on checkout."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:_HASH_LENGTH]
