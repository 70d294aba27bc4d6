"""The tests of each feature's IV and WoE from which findings are made."""

import math

import numpy as np
import pandas as pd
from scipy import special

from woesql.metrics.calibration import FloatArray
from woesql.metrics.sample_size import get_training_size
from woesql.metrics.woe import IV_STRENGTHS, get_convention
from woesql.monitoring.discrimination import count_parameters
from woesql.monitoring.findings import MIN_CLASS_SIZE, Check, Finding, TestFamily, describe_scope, grade_tests
from woesql.monitoring.samples import Sample
from woesql.monitoring.stability import compute_woe_moments
from woesql.monitoring.sums import get_arrays
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec

_MIN_TRAINING_IV = IV_STRENGTHS[0][0]
_MIN_RETAINED_IV_SHARE = 0.5
_MIN_REVERSAL_WOE = 0.1


@np.errstate(divide="ignore", invalid="ignore")
def check_iv(spec: ModelSpec, sample: Sample, features: pd.DataFrame) -> list[Finding]:
    """Test each feature's IV for a fall from training. `features` is `Stability.features`.

    The statistic is the directional IV. Unlike the IV, it is not inflated by a small sample, and it falls if the
    pattern reverses.
    """
    if not spec.has_counts:
        return []
    baselines = pd.DataFrame(_describe_baseline(spec, feature) for feature in spec.features)
    baselines = baselines.take(features["feature_index"].to_numpy())
    iv, training_iv, directional_iv = get_arrays(features, "iv", "training_iv", "directional_iv")
    baseline_iv, optimism, training_p_value = get_arrays(baselines, "directional_iv", "optimism", "p_value")
    event_variance, effective_events = _estimate_change_variance(features, baselines, "event")
    non_event_variance, effective_non_events = _estimate_change_variance(features, baselines, "non_event")
    standard_error = np.sqrt(sample.dispersion * (event_variance + non_event_variance))
    p_value = special.ndtr((directional_iv - baseline_iv) / standard_error)
    model_p_value = special.ndtr((directional_iv - baseline_iv + sample.dispersion * optimism) / standard_error)

    # The hold-out size of a format 1 model without points is unknown, which allows a warning only.
    has_size = features["rows"].notna().to_numpy()
    is_large_enough = np.minimum(effective_events, effective_non_events) >= MIN_CLASS_SIZE
    is_testable = (training_iv >= _MIN_TRAINING_IV) & (is_large_enough | ~has_size)
    threshold = _MIN_RETAINED_IV_SHARE * training_iv
    tests = TestFamily(
        check=Check.IV,
        sample_name=sample.name,
        figure=np.where(iv < threshold, iv, directional_iv),
        figure_format=".3f",
        direction=-1,
        warning_threshold=threshold,
        p_value=np.where(is_testable, p_value, math.nan),
        serious_threshold=threshold,
        # If the training IV could have been chance, so could its loss.
        model_p_value=np.where(has_size, np.maximum(model_p_value, training_p_value), math.nan),
        features=features["feature"],
        # The features of a scorecard are the strongest of its candidates, so each candidate counts as a test.
        min_test_count=len(spec.scorecard.selection) if spec.scorecard else 1,
    )

    def describe_test(index: int) -> str:
        row = features.iloc[index]
        subject = f"The IV of {row['feature']} {describe_scope(sample.name, sample.periods, row['period_index'])}"
        if tests.figure[index] != iv[index]:
            subject += ", in the direction of its training WoE,"
        return f"{subject} is {tests.figure[index]:.3f}, against {training_iv[index]:.3f} in training"

    return grade_tests(tests, describe_test)


def check_reversals(sample: Sample, bins: pd.DataFrame) -> list[Finding]:
    """Test each bin for a reversal of its WoE. `bins` is `Stability.bins`."""
    reversal_size, p_value = get_arrays(bins, "reversal_size", "reversal_p_value")
    tests = TestFamily(
        check=Check.WOE_REVERSAL,
        sample_name=sample.name,
        figure=reversal_size,
        figure_format=".2f",
        direction=1,
        warning_threshold=_MIN_REVERSAL_WOE,
        p_value=p_value,
        features=bins["feature"],
    )

    def describe_test(index: int) -> str:
        row = bins.iloc[index]
        scope = describe_scope(sample.name, sample.periods, row["period_index"])
        boundary = "that of the previous range" if row["is_order_reversal"] else "zero"
        return (
            f"The WoE of {row['feature']} in the bin {row['bin']} {scope} is {row['woe']:.2f}, against "
            f"{row['training_woe']:.2f} in training, so it has crossed {boundary} by {reversal_size[index]:.2f}"
        )

    return grade_tests(tests, describe_test)


def _describe_baseline(spec: ModelSpec, feature: Feature) -> dict[str, float]:
    """Return the training figures that the test of a feature's directional IV needs."""
    size = get_training_size(spec, feature.totals)
    return compute_woe_moments(feature, get_convention(spec).sign)._asdict() | {
        "effective_events": size.effective_events,
        "effective_non_events": size.effective_non_events,
        # This is the IV that the same number of parameters would fit to noise.
        "optimism": count_parameters(feature) * size.log_odds_variance,
        "p_value": feature.p_value or 0,
    }


def _estimate_change_variance(
    features: pd.DataFrame, baselines: pd.DataFrame, class_name: str
) -> tuple[FloatArray, FloatArray]:
    """Return the variance of the change in one class's mean WoE, and the effective size of the class in the sample."""
    weight, squares, variance = get_arrays(
        features, f"{class_name}s", f"{class_name}_squares", f"{class_name}_variance"
    )
    training_size, training_variance = get_arrays(baselines, f"effective_{class_name}s", f"{class_name}_variance")
    size = weight**2 / squares
    # A bin with an extreme WoE often had no training rows of the class, which understates the training variance.
    return np.fmax(variance, training_variance) * (1 / training_size + np.nan_to_num(1 / size)), size
