"""Measures each bin's WoE and each feature's IV on a sample, beside their training values."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from woesql.metrics.calibration import CONFIDENCE_LEVEL, FloatArray, compare_rates
from woesql.metrics.psi import count_degrees_of_freedom
from woesql.metrics.ranking import compute_feature_ranking
from woesql.metrics.woe import WOE_DECIMALS, WoeConvention, compute_class_shares, get_convention
from woesql.monitoring.calibration import compare_event_rates
from woesql.monitoring.findings import MIN_CLASS_SIZE
from woesql.monitoring.samples import Sample
from woesql.monitoring.sums import LABELLED_SUMS, Sums, append_columns, get_arrays, list_bins
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.statistics import TargetStatistics

_FEATURE_KEYS = ["period_index", "feature_index"]
_PSEUDO_COUNT = 0.5
"""Haldane's correction, which gives a bin that lacks a class a finite interval."""
_CRITICAL_Z = float(special.ndtri((1 + CONFIDENCE_LEVEL) / 2))


class WoeMoments(NamedTuple):
    directional_iv: float
    """The mean WoE of the events minus that of the non-events. It is the IV if the WoE comes from the same counts."""
    event_variance: float
    non_event_variance: float


class Stability(NamedTuple):
    """The measurements of each period of a sample. They have more columns than the tables of `Evaluation`."""

    features: pd.DataFrame
    bins: pd.DataFrame | None


def measure_stability(spec: ModelSpec, sample: Sample) -> Stability:
    if sample.bins is None:
        features = _load_holdout_ivs(spec, sample.scores)
        return Stability(_add_training_figures(spec, features), None)
    bins = sample.bins.frame.merge(_describe_bins(spec))
    # A period may have only unlabelled rows.
    bins = bins[bins.groupby("period_index")["rows"].transform("sum") > 0].reset_index(drop=True)
    features, woes = _measure_features(spec, sample.convention, bins)
    bins = compare_event_rates(bins.assign(woe=woes), sample.dispersion)
    bins = _add_reversals(_add_woe_intervals(bins, sample))
    return Stability(_add_training_figures(spec, features), bins)


def compute_woe_moments(feature: Feature, sign: int) -> WoeMoments:
    """Return the moments of the stored WoE, under the counts of `feature`. They are NaN if a class is absent."""
    woes = [sign * bin.woe for bin in feature.bins]
    means = []
    variances = []
    for shares in zip(*compute_class_shares(feature), strict=True):
        mean = math.sumprod(shares, woes)
        means.append(mean)
        variances.append(math.sumprod(shares, [(woe - mean) ** 2 for woe in woes]))
    return WoeMoments(means[0] - means[1], *variances)


def _describe_bins(spec: ModelSpec) -> pd.DataFrame:
    bins = [bin for feature in spec.features for bin in feature.bins]
    return append_columns(
        list_bins(spec.features),
        feature=[feature.name for feature in spec.features for _ in feature.bins],
        bin=[label for feature in spec.features for label in feature.labels],
        is_range=[bin.kind == "range" for bin in bins],
        training_woe=[bin.woe for bin in bins] if spec.has_woe else math.nan,
    )


def _measure_features(
    spec: ModelSpec, convention: WoeConvention, bins: pd.DataFrame
) -> tuple[pd.DataFrame, list[float]]:
    """Return a row for each period and feature, and the WoE that the counts give each row of `bins`."""
    counts = iter(bins[["rows", "events", "non_events"]].to_numpy().tolist())
    features = bins.groupby(_FEATURE_KEYS)[LABELLED_SUMS].sum(min_count=1).reset_index()
    figures = []
    woes: list[float] = []
    for feature_index in features["feature_index"].tolist():
        feature = spec.features[feature_index]
        # The stored WoE is kept, so that the Gini falls if the order of the bins' risk changes.
        recounted_bins = [
            bin.model_copy(update={**dict(TargetStatistics.from_sums(*next(counts))), "woe_from": "counts"})
            for bin in feature.bins
        ]
        recounted = feature.replace(bins=recounted_bins)
        gini = compute_feature_ranking(spec, recounted).gini
        figures.append((convention.compute_iv(recounted), gini, *compute_woe_moments(recounted, convention.sign)))
        for bin, woe in zip(recounted_bins, convention.compute_exact_woe(recounted), strict=True):
            is_measurable = bin.weight and not convention.is_sparse(bin) and not math.isnan(gini)
            woes.append(round(convention.sign * woe, WOE_DECIMALS) + 0.0 if is_measurable else math.nan)
    return features.join(pd.DataFrame(figures, columns=["iv", "gini", *WoeMoments._fields])), woes


def _load_holdout_ivs(spec: ModelSpec, scores: Sums | None) -> pd.DataFrame:
    """Return the same table as `_measure_features`, for a hold-out whose bins were not stored."""
    convention = get_convention(spec)
    ivs = pd.Series([feature.holdout_iv for feature in spec.features], dtype=float)
    training_ivs = [convention.compute_iv(feature) for feature in spec.features]
    totals = {name: scores.frame[name].sum() if scores else math.nan for name in LABELLED_SUMS}
    # Sampling error adds this much to an IV for each degree of freedom.
    iv_bias = totals["event_squares"] / totals["events"] ** 2 + totals["non_event_squares"] / totals["non_events"] ** 2
    degrees_of_freedom = np.array([count_degrees_of_freedom(feature) for feature in spec.features])
    unbiased_ivs = (ivs - np.nan_to_num(iv_bias) * degrees_of_freedom).clip(lower=0)
    # This is the upper bound of the directional IV, by the Cauchy-Schwarz inequality.
    features = pd.DataFrame({"iv": ivs, "gini": math.nan, "directional_iv": np.sqrt(unbiased_ivs * training_ivs)})
    variances = {"event_variance": math.nan, "non_event_variance": math.nan}
    return append_columns(features, period_index=0, feature_index=range(len(features)), **variances, **totals)


def _add_training_figures(spec: ModelSpec, features: pd.DataFrame) -> pd.DataFrame:
    convention = get_convention(spec)
    training_figures = pd.DataFrame(
        {
            "feature": feature.name,
            "training_iv": convention.compute_iv(feature),
            "training_gini": compute_feature_ranking(spec, feature).gini,
        }
        for feature in spec.features
    )
    return features.join(training_figures, on="feature_index")


@np.errstate(divide="ignore", invalid="ignore")
def _add_woe_intervals(bins: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    log_event_share, event_variance = _estimate_log_share(bins, "event", sample.dispersion)
    log_non_event_share, non_event_variance = _estimate_log_share(bins, "non_event", sample.dispersion)
    corrected_woe = sample.convention.sign * (log_event_share - log_non_event_share)
    half_width = _CRITICAL_Z * np.sqrt(event_variance + non_event_variance)
    [woe] = get_arrays(bins, "woe")
    lower = np.minimum(corrected_woe - half_width, woe)
    upper = np.maximum(corrected_woe + half_width, woe)
    return append_columns(bins, woe_lower=lower, woe_upper=upper)


def _estimate_log_share(bins: pd.DataFrame, class_name: str, dispersion: float) -> tuple[FloatArray, FloatArray]:
    """Return the logarithm of each bin's share of one class, and its variance by the delta method."""
    weight, squares = get_arrays(bins, f"{class_name}s", f"{class_name}_squares")
    squares = dispersion * squares
    total_weight = _sum_over_feature(bins, weight)
    total_squares = _sum_over_feature(bins, squares)
    other_squares = total_squares - squares
    row_weight = total_squares / total_weight
    weight = weight + _PSEUDO_COUNT * row_weight
    squares = squares + _PSEUDO_COUNT * row_weight**2
    variance = squares * (1 / weight - 1 / total_weight) ** 2 + other_squares / total_weight**2
    # That is too small if the bin holds most of a few rows, so the variance of its own count replaces it.
    is_small_class = total_weight / row_weight < MIN_CLASS_SIZE
    return np.log(weight / total_weight), np.where(is_small_class, squares / weight**2, variance)


@np.errstate(divide="ignore", invalid="ignore")
def _add_reversals(bins: pd.DataFrame) -> pd.DataFrame:
    """Test whether each WoE has changed its sign or, for a range, its order relative to the previous range."""
    woe, training_woe, rate, size = get_arrays(bins, "woe", "training_woe", "event_rate", "effective_rows")
    events, non_events = get_arrays(bins, "events", "non_events")
    other_events = _sum_over_feature(bins, events) - events
    other_rate = other_events / (other_events + _sum_over_feature(bins, non_events) - non_events)
    other_size = _sum_over_feature(bins, np.nan_to_num(size)) - size
    sign_reversal = -np.sign(training_woe) * woe
    sign_p_value = np.where(sign_reversal > 0, compare_rates(rate, size, other_rate, other_size), 1)

    # A feature's ranges are its last bins, so the previous range is in the previous row.
    is_range = bins["is_range"].to_numpy()
    follows_range = is_range & np.roll(is_range, 1) & (bins["bin_index"].to_numpy() > 0)
    training_step = np.where(follows_range, training_woe - np.roll(training_woe, 1), math.nan)
    order_reversal = -np.sign(training_step) * (woe - np.roll(woe, 1))
    order_p_value = np.where(order_reversal > 0, compare_rates(rate, size, np.roll(rate, 1), np.roll(size, 1)), 1)

    is_order_reversal = order_p_value < sign_p_value
    p_value = np.where(np.isnan(woe), math.nan, np.fmin(sign_p_value, order_p_value))
    return append_columns(
        bins,
        reversed=p_value < 1 - CONFIDENCE_LEVEL,
        is_order_reversal=is_order_reversal,
        reversal_size=np.where(is_order_reversal, order_reversal, sign_reversal),
        reversal_p_value=p_value,
    )


def _sum_over_feature(bins: pd.DataFrame, values: FloatArray) -> FloatArray:
    """Return, for each row of `bins`, the sum of `values` over the bins of the same period and feature."""
    group_indices = np.cumsum(bins["bin_index"].to_numpy() == 0)
    return np.asarray(np.bincount(group_indices, values)[group_indices], dtype=float)
