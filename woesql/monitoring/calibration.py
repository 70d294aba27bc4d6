"""Compares observed with predicted event rates, in any grouping of a sample's rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from woesql.metrics.calibration import FloatArray, compute_jeffreys_interval, compute_jeffreys_p_value
from woesql.monitoring.sums import LABELLED_SUMS, Sums, append_columns, get_arrays


@np.errstate(divide="ignore", invalid="ignore")
def compare_event_rates(groups: pd.DataFrame, dispersion: float) -> pd.DataFrame:
    """Return `groups`, which has the columns LABELLED_SUMS, with each group's rates and Jeffreys test.

    The new columns are `event_rate`, `predicted_rate`, `effective_rows`, `lower`, `upper` and `p_value`.
    """
    events, non_events, expected_events = get_arrays(groups, "events", "non_events", "expected_events")
    weight = events + non_events
    event_rate = events / weight
    predicted_rate = np.minimum(expected_events / weight, 1)
    # The variance of observed minus expected events comes mostly from the rows with a high probability.
    size_biased_rate = groups["probability_squares"].to_numpy() / expected_events
    size_biased_rate = np.where(np.isnan(size_biased_rate), predicted_rate, size_biased_rate)
    design_effect = _compute_design_effect(groups, np.where(np.isnan(size_biased_rate), event_rate, size_biased_rate))
    effective_rows = weight / design_effect / dispersion
    lower, upper = compute_jeffreys_interval(event_rate, effective_rows)
    return append_columns(
        groups,
        event_rate=event_rate,
        predicted_rate=predicted_rate,
        effective_rows=effective_rows,
        lower=lower,
        upper=upper,
        p_value=compute_jeffreys_p_value(event_rate, effective_rows, predicted_rate),
    )


def sum_by_period(scores: Sums) -> pd.DataFrame:
    """Return the LABELLED_SUMS of each period."""
    return scores.frame.groupby("period_index")[LABELLED_SUMS].sum(min_count=1).reset_index()


def sum_by_score_range(scores: Sums, cuts: Sequence[float]) -> pd.DataFrame:
    """Return the LABELLED_SUMS of each range of the score between `cuts`, including the empty ranges."""
    range_indices = np.searchsorted(cuts, scores.frame["score"], side="right")
    sums = scores.frame.groupby(range_indices)[LABELLED_SUMS].sum(min_count=1)
    return sums.reindex(range(len(cuts) + 1), fill_value=0)


def compute_brier_score(scores: Sums, dispersion: float) -> float:
    """Return the weighted mean squared difference between the label and the probability of each row."""
    events, non_events, expected_events = get_arrays(scores.frame, "events", "non_events", "expected_events")
    weight = events + non_events
    probability = np.divide(expected_events, weight, out=np.zeros_like(weight), where=weight > 0)
    binary_error = (events * (1 - probability) ** 2 + non_events * probability**2).sum() / weight.sum()
    # For a fraction y, the error above is too large by the mean of y * (1 - y), which follows from its variance.
    event_rate = events.sum() / weight.sum()
    return float(binary_error - event_rate * (1 - event_rate) * (1 - dispersion))


def _compute_design_effect(groups: pd.DataFrame, rate: FloatArray) -> FloatArray:
    """Return the weight that is worth one independent row in estimating each group's event rate.

    The classes are treated separately, since a sample often has every event but few of the non-events.
    """
    events, event_squares = get_arrays(groups, "events", "event_squares")
    non_events, non_event_squares = get_arrays(groups, "non_events", "non_event_squares")
    class_ratio = 1.0
    if events.sum() and non_events.sum():
        class_ratio = (event_squares.sum() / events.sum()) / (non_event_squares.sum() / non_events.sum())
    non_event_weight = np.where(non_events > 0, non_event_squares / non_events, event_squares / events / class_ratio)
    # A group with few events may by chance have none of the heavy ones, which would overstate its precision.
    event_weight = np.fmax(event_squares / events, non_event_weight * class_ratio)
    return np.asarray((1 - rate) * event_weight + rate * non_event_weight)
