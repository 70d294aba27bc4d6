"""The immutable state of an editing session, and the history that undo and redo move through."""

from dataclasses import dataclass, field

from woesql.binning.editing import EditableFeature
from woesql.schema.rules import Trend


@dataclass(frozen=True)
class EditorState:
    """The differences from the starting model, by feature name."""

    features: frozendict[str, EditableFeature] = frozendict()
    inclusion: frozendict[str, bool] = frozendict()
    """Whether a feature is in the scorecard."""
    trends: frozendict[str, Trend | None] = field(default=frozendict(), compare=False)
    """The trend that automatic binning last found, against which later edits are checked."""


@dataclass(frozen=True)
class Step:
    state: EditorState
    description: str = ""
    feature_name: str | None = None
    """The feature to show when the step is undone or redone."""


class History:
    def __init__(self) -> None:
        self._steps = [Step(EditorState())]
        self._index = 0

    @property
    def state(self) -> EditorState:
        return self._steps[self._index].state

    @property
    def undoable_step(self) -> Step | None:
        return self._steps[self._index] if self._index else None

    @property
    def redoable_step(self) -> Step | None:
        return self._steps[self._index + 1] if self._index + 1 < len(self._steps) else None

    def add_step(self, step: Step, *, coalesce: bool = False) -> None:
        """Add `step`. With `coalesce`, it replaces a latest step that has the same description, as in typing."""
        if not (coalesce and self._steps[self._index].description == step.description):
            self._index += 1
        self._steps[self._index :] = [step]

    def undo_step(self) -> Step | None:
        if step := self.undoable_step:
            self._index -= 1
        return step

    def redo_step(self) -> Step | None:
        if step := self.redoable_step:
            self._index += 1
        return step
