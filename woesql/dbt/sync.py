"""Brings a project's files up to date, and touches none that woesql did not write or that has been edited."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from woesql.common.errors import InputError
from woesql.common.files import write_atomically
from woesql.common.text import format_count, format_list
from woesql.schema.model_file import read_json


@dataclass(frozen=True, repr=False)
class SyncResult:
    """What was written and removed or, when only checking, what would be."""

    written: list[str]
    removed: list[str]
    unchanged: list[str]
    checked_only: bool
    advice: str = ""

    @property
    def current(self) -> bool:
        return not (self.written or self.removed)

    def __repr__(self) -> str:
        if self.current:
            return f"Up to date: {format_count(len(self.unchanged), 'file')}."
        verbs = ("stale", "no longer needed") if self.checked_only else ("wrote", "removed")
        lines = [
            f"{verb}: {name}" for verb, some in zip(verbs, (self.written, self.removed), strict=True) for name in some
        ]
        return "\n".join(
            [*lines, "Run the same command without --check to update them." if self.checked_only else self.advice]
        )


def recorded(root: Path, manifest: str) -> tuple[str | None, dict[str, str]]:
    """The input that the last run read, and the hash of each file that it wrote."""
    if not (root / manifest).exists():
        return None, {}
    content = read_json(root / manifest, "manifest")
    files = content.get("files") if isinstance(content, dict) else None
    if not isinstance(files, dict) or not all("woesql" in Path(name).parts for name in files):
        raise InputError(f"{root / manifest} is damaged. Delete it, and run again with --force.")
    return content.get("input"), files


def sync(
    root: Path, manifest: str, reads: str, files: Mapping[str, str], *, check: bool, force: bool
) -> tuple[list[str], list[str], list[str]]:
    """The files written, removed and left as they are."""
    _, before = recorded(root, manifest)
    due = {name: _hash(text.encode()) for name, text in files.items()}
    files = {**files, manifest: json.dumps({"input": reads, "files": dict(sorted(due.items()))}, indent=2) + "\n"}
    if outside := [name for name in (*files, *before) if not (root / name).resolve().is_relative_to(root.resolve())]:
        raise InputError(f"{outside[0]} is outside the project {root}, where woesql will not write. Mend that path.")
    found = {name: _hash((root / name).read_bytes()) for name in (*files, *before) if (root / name).is_file()}
    written = [name for name, text in files.items() if found.get(name) != _hash(text.encode())]
    removed = [name for name in before if name in found and name not in files]
    foreign = [
        name for name in written + removed if name in found and name != manifest and found[name] != before.get(name)
    ]
    if foreign and not (check or force):
        raise InputError(
            f"Nothing was written, since these were edited, or are not woesql's: {format_list(foreign)}. "
            "Move them, or overwrite them with --force."
        )
    if not check:
        _write(root, {name: files[name] for name in written}, removed)
    return written, removed, [name for name in files if name not in written]


def _write(root: Path, files: Mapping[str, str], removed: list[str]) -> None:
    # Every draft is whole before any takes its place, and the manifest, entered first, is replaced last.
    with ExitStack() as drafts:
        for name in reversed(list(files)):
            with suppress(OSError):  # `replacing` will say why.
                (root / name).parent.mkdir(parents=True, exist_ok=True)
            drafts.enter_context(write_atomically(root / name)).write_bytes(files[name].encode())
    for name in removed:
        (root / name).unlink()
        with suppress(OSError):  # Only an empty folder goes.
            (root / name).parent.rmdir()


def _hash(content: bytes) -> str:
    """Git may change line ends on checkout, which is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
