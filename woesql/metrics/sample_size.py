"""Converts the weighted counts that a model stores to numbers of independent rows."""

import math
from typing import NamedTuple

from woesql.schema.model_spec import ModelSpec
from woesql.schema.statistics import TargetStatistics


class SampleSize(NamedTuple):
    """The weighted size of each class of a sample, and the weight that counts as one independent row in each."""

    events: float
    non_events: float
    event_weight: float = 1
    """sum(w**2) / sum(w) over the events for sampling weights, and 1 for frequencies."""
    non_event_weight: float = 1

    @property
    def effective_events(self) -> float:
        return self.events / self.event_weight

    @property
    def effective_non_events(self) -> float:
        return self.non_events / self.non_event_weight

    @property
    def log_odds_variance(self) -> float:
        """The sampling variance of the log-odds of the event rate."""
        if not (self.events and self.non_events):
            return math.inf
        return 1 / self.effective_events + 1 / self.effective_non_events


def get_training_size(spec: ModelSpec, totals: TargetStatistics) -> SampleSize:
    """Return the size of the training rows of `spec`, whose counts are `totals`."""
    if spec.target is None or spec.target.weights_are != "sampling" or not totals.rows:
        return SampleSize(totals.events, totals.non_events)
    if spec.target.effective_size_ratios is None:
        # A format 1 file stores only the number of rows and their total weight.
        mean_weight = totals.weight / totals.rows
        return SampleSize(totals.events, totals.non_events, mean_weight, mean_weight)
    event_ratio, non_event_ratio = spec.target.effective_size_ratios
    return SampleSize(totals.events, totals.non_events, 1 / event_ratio, 1 / non_event_ratio)


def estimate_holdout_size(spec: ModelSpec, totals: TargetStatistics) -> SampleSize:
    """Return the size of the hold-out, assuming that its weights have the distribution of the training weights."""
    training_totals = spec.features[0].totals
    training_size = get_training_size(spec, training_totals)
    if totals.weight == totals.rows or training_size.event_weight == training_size.non_event_weight == 1:
        return SampleSize(totals.events, totals.non_events)
    # A hold-out in a second table may have weights on another scale.
    scale = (totals.weight / totals.rows) / (training_totals.weight / training_totals.rows)
    return SampleSize(
        totals.events, totals.non_events, scale * training_size.event_weight, scale * training_size.non_event_weight
    )
