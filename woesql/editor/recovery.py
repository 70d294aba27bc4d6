"""The file beside the output that holds unsaved edits, so that they outlive the process."""

import itertools
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from woesql.binning.editing import EditableFeature
from woesql.common.errors import InputError, logger
from woesql.common.files import write_atomically
from woesql.editor.history import EditorState
from woesql.schema import model_file
from woesql.schema.base import Record, Text, translate_validation_errors
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import FeatureRules, Trend


class _StoredFeature(Record):
    feature: Feature
    rules: FeatureRules


class _StoredState(Record):
    sample: Text
    """Identifies the rows and the conventions with which the features were counted."""
    inclusion: frozendict[Text, bool]
    trends: frozendict[Text, Trend | None]
    features: tuple[_StoredFeature, ...]


class RecoveryFile:
    def __init__(self, output_path: Path, spec: ModelSpec) -> None:
        self.path = output_path.with_name(f"{output_path.name}.recovery")
        self._spec = spec
        totals = spec.features[0].totals
        self._sample = f"{spec.target}; {spec.sign}; {spec.holdout}; {totals.rows}; {totals.events:.6g}"
        self._serialized_features: dict[str, tuple[EditableFeature, str]] = {}

    def read_state(self, feature_names: frozenset[str]) -> EditorState | None:
        """Return the stored edits, if any. A file that does not fit the model is renamed, not deleted."""
        if not self.path.exists():
            return None
        try:
            with translate_validation_errors(f"The recovery file {self.path} is damaged"):
                stored = _StoredState.model_validate(model_file.read_json(self.path, "recovery file"))
        except InputError:
            self._archive_file("cannot be read")
            return None
        features = {
            entry.feature.name: EditableFeature(entry.feature, entry.rules, self._spec.rules)
            for entry in stored.features
        }
        if stored.sample != self._sample or not feature_names.issuperset([*features, *stored.inclusion]):
            self._archive_file("holds edits of a model with other rows or features")
            return None
        return EditorState(frozendict(features), stored.inclusion, stored.trends)

    def write_state(self, state: EditorState) -> None:
        header = json.dumps({"sample": self._sample, "inclusion": dict(state.inclusion), "trends": dict(state.trends)})
        features = ",\n".join(self._serialize_features(state.features))
        with write_atomically(self.path) as temporary_path:
            temporary_path.write_text(f'{header[:-1]}, "features": [\n{features}\n]}}\n', encoding="utf-8")

    def delete_file(self) -> None:
        self.path.unlink(missing_ok=True)

    def _serialize_features(self, features: Mapping[str, EditableFeature]) -> Iterator[str]:
        # The file is rewritten after each edit, and serializing hundreds of features would delay the response.
        for name, editable in features.items():
            cached = self._serialized_features.get(name)
            if cached is None or cached[0] is not editable:
                stored = _StoredFeature(feature=editable.feature, rules=editable.rules)
                cached = (editable, stored.model_dump_json(exclude_defaults=True))
                self._serialized_features[name] = cached
            yield cached[1]

    def _archive_file(self, cause: str) -> None:
        candidates = (self.path.with_name(f"{self.path.name}.{number}") for number in itertools.count(1))
        archive_path = self.path.rename(next(path for path in candidates if not path.exists()))
        logger.warning(f"{self.path.name} {cause}, so it was not restored. It was renamed to {archive_path.name}.")


@contextmanager
def lock_output(output_path: Path) -> Iterator[None]:
    """Raise InputError if another editor has the same output, since the two would share one recovery file."""
    lock_path = output_path.with_name(f"{output_path.name}.lock")
    lock = filelock.FileLock(lock_path, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another editor has {output_path} open. Stop it, or choose another output (-o).") from None
    except OSError as error:
        raise InputError(f"Cannot write beside {output_path}: {error.strerror}. Choose another output (-o).") from error
    try:
        yield
    finally:
        # Windows cannot delete an open file, but there releasing the lock deletes it.
        with suppress(OSError):
            lock_path.unlink()
        lock.release()
