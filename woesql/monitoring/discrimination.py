"""Measures how well the score ranks a sample, and how much of its training performance is due to overfitting."""

import math

import numpy as np
from scipy import special

from woesql.metrics.delong import AucEstimate, estimate_auc
from woesql.metrics.sample_size import SampleSize, get_training_size
from woesql.monitoring.samples import convert_performance
from woesql.monitoring.sums import Sums, get_arrays
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.statistics import sum_statistics

_PARAMETERS_PER_BIN = 4
"""A bin's WoE is one parameter. In simulations, the search for its boundary overfits as much as two or three more."""
_MIN_SHRINKAGE = 0.5
"""A scorecard that loses more of its separation than this is not excused by the size of its training data."""


def estimate_aucs(scores: Sums, direction: int) -> list[AucEstimate]:
    """Return the AUC of each period of `scores`. `direction` is 1 if a higher `score` is safer, and otherwise -1."""
    sums = np.array(get_arrays(scores.frame, "events", "non_events", "event_squares", "non_event_squares"))
    period_starts = np.flatnonzero(np.diff(scores.frame["period_index"])) + 1
    return [estimate_auc(*cells[:, ::-direction]) for cells in np.split(sums, period_starts, axis=1)]


def estimate_training_auc(spec: ModelSpec) -> AucEstimate:
    """Return the stored training AUC, with the variance that follows from the stored score ranges."""
    training = spec.require_scorecard().training
    size = get_scorecard_training_size(spec)
    if training is None or size is None:
        return AucEstimate()
    [estimate] = estimate_aucs(convert_performance(training, size), spec.require_scorecard().scale.direction)
    return estimate._replace(auc=training.auc)


def get_scorecard_training_size(spec: ModelSpec) -> SampleSize | None:
    """Return the size of the rows that the scorecard was fitted on, or None if it was imported without counts."""
    training = spec.require_scorecard().training
    if training:
        return get_training_size(spec, sum_statistics(training.ranges))
    return get_training_size(spec, spec.features[0].totals) if spec.has_counts else None


def count_parameters(feature: Feature) -> int:
    """Return the approximate degrees of freedom that binning used. Grouping categories uses one for each."""
    occupied_bin_count = sum(1 for bin in feature.bins if bin.weight)
    category_count = sum(len(axis.bin_index_by_value) for axis in feature.axes_or_self)
    return max(_PARAMETERS_PER_BIN * (occupied_bin_count - 1), category_count - 1)


def estimate_shrinkage(spec: ModelSpec) -> float:
    """Return the factor by which the spread of the log-odds is expected to fall on new rows of the same population.

    It is 1 - k / chi-squared for k parameters, where chi-squared is that of two normal distributions with the AUC of
    the training rows.
    """
    training = spec.require_scorecard().training
    size = get_scorecard_training_size(spec)
    if training is None or size is None:
        return 1
    chi_squared = 2 * float(special.ndtri(training.auc)) ** 2 / size.log_odds_variance
    parameter_count = sum(count_parameters(feature) for part in spec.all_specs for feature in part.features)
    return float(np.fmax(1 - parameter_count / (chi_squared or math.nan), _MIN_SHRINKAGE))


def shrink_auc(auc: float, shrinkage: float) -> float:
    """Return the AUC of two normal distributions whose distance is `shrinkage` times the one that gives `auc`."""
    return float(special.ndtr(shrinkage * special.ndtri(auc)))
