"""Summarizes a target that has no classes: a fraction, or a count of events out of a number of trials."""

from collections.abc import Sequence
from typing import NamedTuple

from woesql.common.errors import InputError
from woesql.common.text import format_count, format_value
from woesql.schema.model_spec import Target
from woesql.training.labels import LabelGroup, Moments, WeightState
from woesql.training.weights import round_ratio

_VALID_LABEL = 1
"""The profile query's label for a row with a valid value. It is 0 for an invalid value, and NULL for a missing one."""
_MIN_DISPERSION = 1e-9


class Precision(NamedTuple):
    """How much evidence one unit of weight carries."""

    kish_ratios: tuple[float, float]
    """The number of independent trials that it represents, among events and among non-events."""
    dispersion: float
    """The variance of the target, relative to that of a 0/1 target with the same mean."""


def find_valid_group(groups: Sequence[LabelGroup], target: Target, dataset_name: str) -> LabelGroup:
    """Return the group of the labelled rows. Raise InputError if a value is out of range, or all values are equal."""
    labelled_groups = [group for group in groups if group.label is not None]
    invalid_row_count = sum(group.row_count for group in labelled_groups if group.label != _VALID_LABEL)
    if invalid_row_count:
        raise InputError(_describe_invalid_rows(target, format_count(invalid_row_count, "row"), dataset_name))
    valid_groups = [group for group in labelled_groups if group.weight_state is WeightState.POSITIVE]
    if not valid_groups:
        raise InputError(
            f"No row of {dataset_name} has a value for the target {target.column!r}. Check the column, and any filter."
        )
    [group] = valid_groups
    low, high = group.target_range
    # Rows with equal rates still have both events and non-events among their trials.
    if low == high and (not target.trials or low in (0, 1)):
        raise InputError(
            f"The target {target} has the value {format_value(low)} in every row of {dataset_name}. "
            "Include rows with other values."
        )
    return group


def compute_precision(group: LabelGroup, target: Target) -> Precision:
    """Return the precision of the labelled rows in `group`."""
    moments = group.moments
    # The variance of a sum grows with a frequency, but with the square of a sampling weight.
    variance_moments = group.squared_weight_moments if target.weights_are == "sampling" else moments
    if target.trials:
        event_ratio = moments.first / variance_moments.first
        non_event_ratio = (moments.total - moments.first) / (variance_moments.total - variance_moments.first)
        return Precision((round_ratio(event_ratio), round_ratio(non_event_ratio)), dispersion=1)
    mean = moments.first / moments.total
    dispersion = _compute_mean_square(variance_moments, mean) / (mean * (1 - mean))
    ratio = round_ratio(moments.total / variance_moments.total)
    return Precision((ratio, ratio), round_ratio(max(dispersion, _MIN_DISPERSION)))


def _compute_mean_square(moments: Moments, centre: float) -> float:
    return (moments.second - 2 * centre * moments.first) / moments.total + centre**2


def _describe_invalid_rows(target: Target, rows: str, dataset_name: str) -> str:
    if target.trials:
        return (
            f"In {rows} of {dataset_name}, the target {target.column!r} is not between 0 and the trials "
            f"{target.trials!r}, or the trials are missing. Correct or remove those rows."
        )
    return (
        f"The target {target.column!r} is outside the range from 0 to 1 in {rows} of {dataset_name}. "
        "Divide a percentage by 100, and cap or remove any other such value."
    )
