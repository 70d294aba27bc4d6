"""Divides the values of the target column into events and non-events."""

import enum
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from woesql.common.errors import InputError
from woesql.common.text import format_list, format_value, normalize_text
from woesql.readers.numbers import MISSING_MARKERS
from woesql.schema.base import Value

_NUMBER_BY_WORD = frozendict(true=1.0, false=0.0, yes=1.0, no=0.0)
_AMBIGUOUS_WORDS = ("yes", "no")
"""Either of these could be the event, so there is no default."""
_MAX_LISTED_LABELS = 8
_MAX_COUNTED_LABELS = 50
"""The profile query returns a limited number of labels, so a larger count may be incomplete."""


class WeightState(enum.IntEnum):
    """The codes by which the profile query classifies a row's weight."""

    INVALID = -1
    ZERO = 0
    POSITIVE = 1


@dataclass(frozen=True)
class Moments:
    """The sums of v, v * y and v * y * y, for weights v and targets y."""

    total: float = 0
    first: float = 0
    second: float = 0


@dataclass(frozen=True)
class LabelGroup:
    """One row of the profile query: the rows with the same spelling of the label and the same weight state."""

    label: Any
    row_count: int
    weight_state: WeightState
    weight_sum: float
    squared_weight_sum: float
    min_weight: float
    has_fractional_weights: bool
    bounds: Sequence[tuple[Any, ...]]
    """The minimum and maximum of each numeric column. They are None if the column has no values."""
    target_range: tuple[float, float] = (0, 0)
    """This field and the next two are set only for a target that has no classes."""
    moments: Moments = Moments()
    """The moments for v = weight * trials."""
    squared_weight_moments: Moments = Moments()
    """The moments for v = weight * weight * trials."""


def normalize_label(label: object) -> Value | None:
    """Return a key that is equal for "Yes" and "yes", and for 1, 1.0 and true. Return None for a missing label."""
    if label is None or label == "":
        return None
    text = normalize_text(str(label).strip())
    try:
        number = float(text)
    except ValueError:
        return _NUMBER_BY_WORD.get(text, text)
    return None if math.isnan(number) else number


def split_classes(
    groups: Sequence[LabelGroup], *, target: str, event: object, dataset_name: str
) -> tuple[list[LabelGroup], list[LabelGroup]]:
    """Return the groups of the event class and those of the non-event class. `event` defaults to 1 for 0/1 labels."""
    classes = _group_by_class(groups)
    labels = sorted(_convert_for_display(class_groups[0].label) for class_groups in classes.values())
    label_list = format_list(labels, _MAX_LISTED_LABELS)
    if not classes:
        raise InputError(
            f"No row of {dataset_name} has a value for the target {target!r}. Check the column, and any filter."
        )
    if len(classes) == 1:
        raise InputError(
            f"The target {target!r} has one value in {dataset_name}: {label_list}. It needs exactly two; "
            "include rows of both classes."
        )
    if len(classes) > 2:
        class_count = "many" if len(classes) > _MAX_COUNTED_LABELS else len(classes)
        raise InputError(
            f"The target {target!r} has {class_count} values in {dataset_name}: {label_list}. It needs exactly two; "
            "recode it, or set it to NULL in the rows to exclude. For a fraction from 0 to 1, add "
            'target_type="fraction" or --target-type fraction; for counts, add trials= or --trials.'
        )

    if event is None:
        is_ambiguous = any(normalize_text(str(group.label)) in _AMBIGUOUS_WORDS for group in groups)
        if classes.keys() != {0.0, 1.0} or is_ambiguous:
            raise InputError(
                f"The target {target!r} holds {label_list}. Say which is the event, with --event or event=."
            )
        event = 1
    event_key = normalize_label(event)
    if event_key is None or event_key not in classes:
        raise InputError(
            f"The event {event!r} is not in the target {target!r}, which holds {label_list}. Choose one of those."
        )
    event_groups = classes.pop(event_key)
    [non_event_groups] = classes.values()
    return event_groups, non_event_groups


def _group_by_class(groups: Sequence[LabelGroup]) -> dict[Value, list[LabelGroup]]:
    classes = defaultdict(list)
    for group in groups:
        key = normalize_label(group.label)
        if key is not None:
            classes[key].append(group)
    if len(classes) <= 2:
        return classes
    # A marker such as "NA" counts as a missing label only if it cannot be one of the two classes.
    return {key: class_groups for key, class_groups in classes.items() if key not in MISSING_MARKERS}


def _convert_for_display(label: Value) -> Value:
    """Return an integral float as an int, so that a message shows 1 and not 1.0."""
    if isinstance(label, float) and format_value(label).lstrip("-").isdigit():
        return int(label)
    return label
