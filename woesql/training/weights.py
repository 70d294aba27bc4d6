"""Infers what the row weights mean, and how many independent rows they represent."""

import math
from collections.abc import Sequence

from woesql.schema.rules import WeightsAre
from woesql.training.labels import LabelGroup

_SMALL_TABLE_ROWS = 100
_MIN_RESCALED_MEAN = 50
_MAX_RESCALED_VARIATION = 0.8
_FLOAT64_FRACTION_BITS = 52


def infer_weights_are(event_groups: Sequence[LabelGroup], non_event_groups: Sequence[LabelGroup]) -> WeightsAre:
    """Return whether the weights count repeated rows or are sampling weights.

    Exposures and inverse sampling rates can be integers too, and treating them as frequencies would make noise
    significant. So integers are frequencies only if the table is small, or each class has a row of weight 1
    and the weights are distributed like counts.
    """
    groups = [*event_groups, *non_event_groups]
    if any(group.has_fractional_weights for group in groups):
        return "sampling"
    is_small_table = sum(group.row_count for group in groups) < _SMALL_TABLE_ROWS
    min_event_weight = min(group.min_weight for group in event_groups)
    min_non_event_weight = min(group.min_weight for group in non_event_groups)
    if is_small_table or (min_event_weight == min_non_event_weight == 1 and _is_distributed_like_counts(groups)):
        return "frequencies"
    return "sampling"


def _is_distributed_like_counts(groups: Sequence[LabelGroup]) -> bool:
    """Counts that range from 1 to a large mean are skewed, unlike percentages or exposures in days."""
    row_count = sum(group.row_count for group in groups)
    mean = sum(group.weight_sum for group in groups) / row_count
    variance = sum(group.squared_weight_sum for group in groups) / row_count - mean**2
    return mean < _MIN_RESCALED_MEAN or variance > (_MAX_RESCALED_VARIATION * mean) ** 2


def compute_effective_size_ratio(groups: Sequence[LabelGroup]) -> float:
    """Return sum(w) / sum(w**2) over `groups`, which is Kish's effective sample size per unit of weight."""
    return round_ratio(sum(group.weight_sum for group in groups) / sum(group.squared_weight_sum for group in groups))


def round_ratio(ratio: float) -> float:
    """Remove the last digits of a ratio of floating-point sums, which depend on the row order."""
    return float(f"{ratio:.6g}")


def compute_weight_step(groups: Sequence[LabelGroup]) -> float | None:
    """Return the power of two to round weights to, so that their sums are exact. Return None for integer weights."""
    if not any(group.has_fractional_weights for group in groups):
        return None
    return compute_summation_step(sum(group.weight_sum for group in groups))


def compute_summation_step(total: float) -> float:
    """Return a power of two whose multiples can be summed exactly, up to `total`."""
    # Weights often sum to 1, where rounding error could change the exponent. The factor moves the total off it.
    _, exponent = math.frexp(total * 1.3)
    return math.ldexp(1, exponent - _FLOAT64_FRACTION_BITS)
