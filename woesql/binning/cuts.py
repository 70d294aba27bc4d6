"""Chooses the numeric values of cuts, allowing for columns that are stored as 32-bit floats."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from woesql.binning.histogram import FloatArray, IndexArray
from woesql.schema.base import Value
from woesql.schema.rules import Closed

_MAX_FLOAT32_MAGNITUDE = 3e38
_MAX_ROUNDABLE_MAGNITUDE = 1e300
"""Rounding a larger number could overflow."""
_FLOAT64_SIGNIFICANT_DIGITS = 17
_RELATIVE_STEPS = np.array([1, 0.5, 0.1, 0.05, 0.01, 0.005, 0.001])
_DIGIT_COUNTS = np.array([1, 1.5, 2, 2.5, 3, 3.5, 4])
"""The digit count of a cut that is a multiple of each of `_RELATIVE_STEPS`, in units of its leading digit."""
_MAX_COUNTED_DIGITS = 5
_STEP_TOLERANCE = 1e-10


def find_shortest_cut(lower: float, upper: float, closed: Closed = "left") -> float:
    """Return the shortest decimal that separates two values, preferring one that also separates their float32 forms.

    The cut can equal `upper` if ranges are closed on the left, and `lower` if they are closed on the right.
    """
    if closed == "right":
        # Adding 0.0 turns -0.0 into 0.0.
        return -find_shortest_cut(-upper, -lower) + 0.0
    safe_lower = max(_list_representations(lower))
    safe_upper = min(_list_representations(upper))
    if safe_lower < safe_upper:
        lower = safe_lower
        upper = safe_upper
    if lower < 0 <= upper:
        return 0.0
    magnitude = max(abs(lower), abs(upper))
    if magnitude > _MAX_ROUNDABLE_MAGNITUDE:
        return upper
    midpoint = lower / 2 + upper / 2
    min_decimals = -math.floor(math.log10(magnitude))
    for decimals in range(min_decimals, min_decimals + _FLOAT64_SIGNIFICANT_DIGITS):
        multiple_of_five = round(round(midpoint * 2, decimals) / 2, decimals + 1)
        for cut in (round(midpoint, decimals), round(upper, decimals), multiple_of_five):
            if lower < cut <= upper:
                return cut
    return upper


def count_cut_digits(
    lowers: FloatArray, uppers: FloatArray, closed: Closed, value_range: float = math.inf
) -> FloatArray:
    """Return the number of significant digits of the shortest cut between each pair of values, up to 5.

    A final 5 counts as half a digit, so 25 is rounder than 24. If all values lie within `value_range`, the
    leading digits that they share are not counted.
    """
    if closed == "right":
        return count_cut_digits(-uppers, -lowers, "left", value_range)
    with np.errstate(all="ignore"):
        magnitudes = np.minimum(np.maximum(np.abs(lowers), np.abs(uppers)), 10 * value_range)
        leading_units = 10 ** np.floor(np.log10(magnitudes))
        steps = _RELATIVE_STEPS[:, None] * leading_units
        safe_uppers = np.minimum(uppers, uppers.astype(np.float32))
        cuts = np.floor(safe_uppers / steps + _STEP_TOLERANCE) * steps
        is_cut = cuts.astype(np.float32) > lowers.astype(np.float32)
    return np.where(is_cut.any(axis=0), _DIGIT_COUNTS[is_cut.argmax(axis=0)], _MAX_COUNTED_DIGITS)


def find_range_indices(cuts: Sequence[float], values: FloatArray, closed: Closed) -> IndexArray:
    """Return the index of the range that holds each of `values`."""
    return np.searchsorted(cuts, values, side="right" if closed == "left" else "left")


def compute_uniform_cuts(low: float, high: float, bin_count: int) -> list[float]:
    """Return the cuts of `bin_count` bins of equal width, rounded to a thousandth of that width."""
    width = high / bin_count - low / bin_count
    if width <= 0:
        return []
    decimals = 3 - math.floor(math.log10(width))
    return sorted({round(low + width * index, decimals) for index in range(1, bin_count)})


def add_float32_representations(codes: Iterable[Value]) -> list[float]:
    """Return `codes`, and the float32 value of each non-integer code: -999.9 is stored as -999.9000244..."""
    numbers = [float(code) for code in codes]
    float32_forms = [float(np.float32(number)) for number in numbers if not number.is_integer()]
    return list(dict.fromkeys(numbers + float32_forms))


def _list_representations(value: float) -> tuple[float, ...]:
    """Return `value`, its float32 value, and the shortest decimal that converts to that float32."""
    if abs(value) > _MAX_FLOAT32_MAGNITUDE:
        return (value,)
    float32_value = np.float32(value)
    return value, float(float32_value), float(str(float32_value))
