"""The sampling variance of the AUC by DeLong's method, and the interval and the test that follow from it."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from woesql.metrics.calibration import CONFIDENCE_LEVEL, FloatArray


class AucEstimate(NamedTuple):
    """An AUC with its sampling error."""

    auc: float = math.nan
    variance: float = math.nan
    min_class_size: float = 0
    """The effective number of rows in the smaller class."""

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def interval(self) -> tuple[float, float]:
        half_width = special.ndtri((1 + CONFIDENCE_LEVEL) / 2) * math.sqrt(self.variance)
        lower, upper = np.clip([self.auc - half_width, self.auc + half_width], 0, 1).tolist()
        return lower, upper


def estimate_auc(
    events: FloatArray, non_events: FloatArray, event_squares: FloatArray, non_event_squares: FloatArray
) -> AucEstimate:
    """Return the AUC of groups that are in ascending order of risk. Rows in one group are ties.

    The squares are the sums of squared weights. For unweighted rows and frequency weights, they equal the counts.
    """
    if not (events.sum() and non_events.sum()):
        return AucEstimate()
    # A row's placement is the share of the other class that is ranked correctly against it.
    event_placements = (np.cumsum(non_events) - non_events / 2) / non_events.sum()
    non_event_placements = 1 - (np.cumsum(events) - events / 2) / events.sum()
    auc = float(np.average(event_placements, weights=events))
    event_variance, event_size = _estimate_mean_variance(event_placements - auc, events, event_squares)
    non_event_variance, non_event_size = _estimate_mean_variance(
        non_event_placements - auc, non_events, non_event_squares
    )
    return AucEstimate(auc, event_variance + non_event_variance, min(event_size, non_event_size))


def compare_aucs(baseline: AucEstimate, current: AucEstimate) -> float:
    """Return the one-sided p-value for a fall from `baseline` to `current`, which are independent samples."""
    standard_error = math.sqrt(baseline.variance + current.variance)
    if not standard_error:
        return float(current.auc >= baseline.auc)
    # With few events the variance is itself uncertain, which Student's distribution allows for.
    degrees_of_freedom = min(baseline.min_class_size, current.min_class_size) - 1
    return float(special.stdtr(degrees_of_freedom, (current.auc - baseline.auc) / standard_error))


def _estimate_mean_variance(deviations: FloatArray, weights: FloatArray, squares: FloatArray) -> tuple[float, float]:
    """Return the variance of the weighted mean of a class's placements, and the effective size of the class."""
    size = float(weights.sum() ** 2 / squares.sum())
    if size <= 1:
        return math.nan, size
    return float((squares * deviations**2).sum() / weights.sum() ** 2 * size / (size - 1)), size
