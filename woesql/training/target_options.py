"""What the caller says about the target, before any row is read."""

from dataclasses import dataclass
from typing import Self, get_args

from woesql.common.errors import InputError
from woesql.common.text import suggest_choice
from woesql.schema.model_spec import Target
from woesql.schema.rules import TargetType, WeightsAre
from woesql.training.labels import normalize_label


@dataclass(frozen=True)
class TargetOptions:
    column: object
    event: object = None
    """The label of an event. It may be None if the labels are 0 and 1, or if the target has no classes."""
    weight: object = None
    weights_are: WeightsAre | None = None
    """The type of the weights, or None to infer it."""
    type: TargetType = "binary"
    trials: object = None

    def __post_init__(self) -> None:
        target_types = get_args(TargetType.__value__)
        if self.type not in target_types:
            raise InputError(f"target_type cannot be {self.type!r}. {suggest_choice(self.type, target_types)}")
        if self.type == "fraction" and self.trials is not None:
            raise InputError(
                "With trials, the target is a count of events, so it conflicts with target_type 'fraction'. "
                f"If {self.column!r} is a rate, multiply it by {self.trials!r}, or pass that column as the weight."
            )
        if not self.has_classes and not is_default_event(self.event):
            raise InputError(
                f"The event is {self.event!r}, but the target {self.column!r} is a fraction or a count, which has no "
                "labels. Remove event= or --event."
            )

    @classmethod
    def from_target(cls, target: Target) -> Self:
        return cls(target.column, target.event[0], target.weight, target.weights_are, target.type, target.trials)

    @property
    def has_classes(self) -> bool:
        return self.type == "binary" and self.trials is None

    @property
    def columns(self) -> list[object]:
        return [name for name in (self.column, self.weight, self.trials) if name is not None]


def is_default_event(event: object) -> bool:
    """Return whether `event` is None or 1, which are the only events that suit a target without classes."""
    return event is None or normalize_label(event) == 1
