"""The tests of a scorecard's calibration and discrimination from which findings are made."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from woesql.metrics.calibration import FloatArray, compare_rates
from woesql.metrics.delong import AucEstimate, compare_aucs
from woesql.monitoring.discrimination import estimate_shrinkage, get_scorecard_training_size, shrink_auc
from woesql.monitoring.findings import MIN_CLASS_SIZE, Check, Finding, TestFamily, describe_scope, grade_tests
from woesql.monitoring.samples import Sample
from woesql.monitoring.sums import get_arrays
from woesql.schema.model_spec import ModelSpec

# Each pair is the threshold of a warning and that of a serious finding.
_OVERALL_ODDS_RATIOS = (1.1, 1.25)
_GROUP_ODDS_RATIOS = (1.25, 1.5)
_GINI_DECREASES = (0.05, 0.1)
_BIN_ODDS_RATIO = 1.5


def check_event_rate(spec: ModelSpec, sample: Sample, rates: pd.DataFrame) -> list[Finding]:
    """Test the event rate of each period. `rates` is the result of `compare_event_rates`."""
    [predicted_rate] = get_arrays(rates, "predicted_rate")
    odds_ratios = _OVERALL_ODDS_RATIOS if sample.periods is None else _GROUP_ODDS_RATIOS
    tests = _create_rate_tests(Check.EVENT_RATE, sample, rates, predicted_rate, odds_ratios)
    # Every period shares the error of the intercept, which was estimated from all training rows.
    model_p_value = _compare_with_training(spec, sample, rates, predicted_rate)

    def describe_test(index: int) -> str:
        scope = describe_scope(sample.name, sample.periods, rates["period_index"].iloc[index])
        return f"The event rate {scope} is {tests.figure[index]:.2%}, against {predicted_rate[index]:.2%} predicted"

    return grade_tests(replace(tests, model_p_value=model_p_value), describe_test)


def check_score_ranges(spec: ModelSpec, sample: Sample, partitions: Sequence[pd.DataFrame]) -> list[Finding]:
    """Test the event rate of each score range and band. Each of `partitions` covers all rows, and has a `label`."""
    rates = pd.concat(partitions, ignore_index=True)
    event_rate, predicted_rate = get_arrays(rates, "event_rate", "predicted_rate")
    events, non_events, expected_events = get_arrays(rates, "events", "non_events", "expected_events")
    expected_non_events = events + non_events - expected_events
    # Overfitting makes the predictions of the outer ranges too extreme, so any rate in between is expected.
    mean_log_odds = special.logit(expected_events.sum() / (events + non_events).sum())
    log_odds_spread = special.logit(predicted_rate) - mean_log_odds
    shrunk_rate = special.expit(mean_log_odds + estimate_shrinkage(spec) * log_odds_spread)
    null_rate = np.clip(event_rate, np.minimum(predicted_rate, shrunk_rate), np.maximum(predicted_rate, shrunk_rate))
    model_p_value = _compare_with_training(
        spec,
        sample,
        rates,
        null_rate,
        event_share=expected_events / expected_events.sum() * len(partitions),
        non_event_share=expected_non_events / expected_non_events.sum() * len(partitions),
    )
    tests = _create_rate_tests(Check.RANGE_CALIBRATION, sample, rates, predicted_rate, _GROUP_ODDS_RATIOS)

    def describe_test(index: int) -> str:
        subject = f"The event rate of the {rates['label'][index]} on the {sample.name}"
        return f"{subject} is {event_rate[index]:.2%}, against {predicted_rate[index]:.2%} predicted"

    return grade_tests(replace(tests, model_p_value=model_p_value), describe_test)


def check_bin_rates(sample: Sample, bins: pd.DataFrame, overall_rates: pd.DataFrame) -> list[Finding]:
    """Test the event rate of each bin. An error of the overall rate is removed, or it would fail every bin."""
    overall_rate, overall_prediction = get_arrays(overall_rates, "event_rate", "predicted_rate")
    [predicted_rate] = get_arrays(bins, "predicted_rate")
    log_odds_shift = special.logit(overall_rate) - special.logit(overall_prediction)
    shifted_rate = special.expit(special.logit(predicted_rate) + log_odds_shift)
    tests = _create_rate_tests(Check.BIN_CALIBRATION, sample, bins, shifted_rate, (_BIN_ODDS_RATIO, math.nan))

    def describe_test(index: int) -> str:
        row = bins.iloc[index]
        return (
            f"The event rate of {row['feature']} in the bin {row['bin']} on the {sample.name} is "
            f"{row['event_rate']:.2%}, against {shifted_rate[index]:.2%} predicted at the observed overall rate"
        )

    return grade_tests(replace(tests, features=bins["feature"]), describe_test)


def check_gini(
    spec: ModelSpec, sample: Sample, training: AucEstimate, estimates: Sequence[AucEstimate]
) -> list[Finding]:
    """Test the Gini of each period, whose AUC is in `estimates`, for a fall from `training`."""
    expected = training._replace(auc=shrink_auc(training.auc, estimate_shrinkage(spec)))
    is_testable = [estimate.min_class_size >= MIN_CLASS_SIZE for estimate in estimates]
    warning_decrease, serious_decrease = _GINI_DECREASES
    tests = TestFamily(
        check=Check.GINI,
        sample_name=sample.name,
        figure=np.array([estimate.gini for estimate in estimates]),
        figure_format=".3f",
        direction=-1,
        warning_threshold=training.gini - warning_decrease,
        p_value=np.where(is_testable, [compare_aucs(training, estimate) for estimate in estimates], math.nan),
        serious_threshold=training.gini - serious_decrease,
        model_p_value=np.array([compare_aucs(expected, estimate) for estimate in estimates]),
    )

    def describe_test(index: int) -> str:
        scope = describe_scope(sample.name, sample.periods, index)
        return f"Gini {scope} is {estimates[index].gini:.3f}, against {training.gini:.3f} in training"

    return grade_tests(tests, describe_test)


def _create_rate_tests(
    check: Check, sample: Sample, rates: pd.DataFrame, predicted_rate: FloatArray, odds_ratios: tuple[float, float]
) -> TestFamily:
    """Return two-sided tests of `event_rate`, whose thresholds are `odds_ratios` away from `predicted_rate`."""
    event_rate, size = get_arrays(rates, "event_rate", "effective_rows")
    direction = np.sign(event_rate - predicted_rate)
    warning_threshold, serious_threshold = (
        special.expit(special.logit(predicted_rate) + direction * math.log(ratio)) for ratio in odds_ratios
    )
    return TestFamily(
        check=check,
        sample_name=sample.name,
        figure=event_rate,
        figure_format=".2%",
        direction=direction,
        warning_threshold=warning_threshold,
        p_value=compare_rates(event_rate, size, predicted_rate, np.full_like(size, math.inf)),
        serious_threshold=serious_threshold,
    )


@np.errstate(divide="ignore", invalid="ignore")
def _compare_with_training(
    spec: ModelSpec,
    sample: Sample,
    rates: pd.DataFrame,
    null_rate: FloatArray,
    event_share: FloatArray | float = 1,
    non_event_share: FloatArray | float = 1,
) -> FloatArray:
    """Return the p-value of each `event_rate`, if `null_rate` was estimated from these shares of the training rows."""
    training_rows = np.full_like(null_rate, math.inf)
    if size := get_scorecard_training_size(spec):
        # The few non-events with a high probability decide the level, so the spread of probabilities adds variance.
        squares, expected_events, mean_rate = get_arrays(
            rates, "probability_squares", "expected_events", "predicted_rate"
        )
        spread = squares / expected_events / mean_rate
        variance = 1 / (size.effective_events * event_share) + spread / (size.effective_non_events * non_event_share)
        training_rows = 1 / (sample.dispersion * variance * null_rate * (1 - null_rate))
    event_rate, effective_rows = get_arrays(rates, "event_rate", "effective_rows")
    return compare_rates(event_rate, effective_rows, null_rate, training_rows)
