"""Tests whether observed event rates agree with predicted ones.

Each argument is an array with one element for each group of rows. A `size` is an effective number of rows.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

CONFIDENCE_LEVEL = 0.95

type FloatArray = NDArray[np.float64]


class HosmerLemeshow(NamedTuple):
    """The Hosmer-Lemeshow test on rows that the model was not fitted on."""

    statistic: float = math.nan
    degrees_of_freedom: int = 0
    p_value: float = math.nan


def compute_jeffreys_p_value(rate: FloatArray, size: FloatArray, predicted_rate: FloatArray) -> FloatArray:
    """Return the one-sided p-value of the Jeffreys test, which is small if `predicted_rate` is too low."""
    return np.asarray(special.betainc(rate * size + 0.5, (1 - rate) * size + 0.5, predicted_rate))


def compute_jeffreys_interval(rate: FloatArray, size: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the equal-tailed interval for `rate`. It includes 0 if there is no event, and 1 if there is no other."""
    tail = (1 - CONFIDENCE_LEVEL) / 2
    lower = special.betaincinv(rate * size + 0.5, (1 - rate) * size + 0.5, tail)
    upper = special.betaincinv(rate * size + 0.5, (1 - rate) * size + 0.5, 1 - tail)
    return np.minimum(lower, rate), np.maximum(upper, rate)


def compute_hosmer_lemeshow(rate: FloatArray, size: FloatArray, predicted_rate: FloatArray) -> HosmerLemeshow:
    """Return the test over the groups that have rows. Nothing was fitted to them, so each is a degree of freedom."""
    is_testable = (size > 0) & (predicted_rate > 0) & (predicted_rate < 1)
    group_count = int(is_testable.sum())
    if not group_count:
        return HosmerLemeshow()
    predicted = predicted_rate[is_testable]
    terms = size[is_testable] * (rate[is_testable] - predicted) ** 2 / (predicted * (1 - predicted))
    statistic = float(terms.sum())
    return HosmerLemeshow(statistic, group_count, float(special.chdtrc(group_count, statistic)))


def compare_rates(rate: FloatArray, size: FloatArray, other_rate: FloatArray, other_size: FloatArray) -> FloatArray:
    """Return the two-sided p-value of the likelihood-ratio test that two rates are equal, with Yates's correction.

    `other_size` is infinite if `other_rate` is known exactly. Unlike the Jeffreys test, this stays accurate in the far
    tail when less than one event is expected, which a correction for many tests depends on.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled_rate = other_rate + (rate - other_rate) * size / (size + other_size)
        deviance = _compute_deviance(rate, size, pooled_rate) + _compute_deviance(other_rate, other_size, pooled_rate)
    return np.asarray(special.chdtrc(1, np.maximum(deviance, 0)))


def _compute_deviance(rate: FloatArray, size: FloatArray, null_rate: FloatArray) -> FloatArray:
    """Return the binomial deviance of `rate` from `null_rate`, after moving half an event towards `null_rate`."""
    corrected_rate = np.clip(null_rate, rate - 0.5 / size, rate + 0.5 / size)
    divergence = special.rel_entr(corrected_rate, null_rate) + special.rel_entr(1 - corrected_rate, 1 - null_rate)
    return np.asarray(np.where(np.isinf(size), 0, 2 * size * divergence))
