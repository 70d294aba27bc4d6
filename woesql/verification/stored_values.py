"""Recomputes the WoE and the points in a model file from its other contents, which detects manual edits."""

import math
import statistics

import pandas as pd

from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.verification import reference
from woesql.verification.result import Mismatch

_WOE_DECIMALS = 6
_WOE_TOLERANCE = 6e-7
"""Rounding to the stored decimals changes a WoE by up to 5e-7."""
_IMPORTED_LOG_ODDS_TOLERANCE = 1e-4


def find_stored_value_mismatches(spec: ModelSpec) -> list[Mismatch]:
    mismatches = []
    for part in spec.all_specs:
        for feature in part.features:
            if part.has_counts:
                mismatches += _find_woe_mismatches(part, feature)
        if part.scorecard and not part.is_points_only:
            for feature, shift in zip(part.features, list_calibration_shifts(part), strict=True):
                mismatches += _find_points_mismatches(part, feature, shift)
    return mismatches


def _find_woe_mismatches(spec: ModelSpec, feature: Feature) -> list[Mismatch]:
    bin_counts = pd.DataFrame(
        [{"count": bin.rows, "events": bin.events, "non_events": bin.non_events} for bin in feature.bins]
    )
    counted_woes = reference.compute_iv_table(spec, feature, bin_counts)["woe"].tolist()
    mismatches = []
    for label, bin, counted_woe in zip(feature.labels, feature.bins, counted_woes, strict=True):
        expected = counted_woe if bin.woe_from == "counts" else _get_assigned_woe(spec, feature, bin.woe_from)
        if expected is not None and abs(expected - bin.woe) > _WOE_TOLERANCE:
            output = f"the stored WoE of {label}"
            mismatches.append(
                Mismatch(feature=feature.name, output=output, expected=round(expected, _WOE_DECIMALS), actual=bin.woe)
            )
    return mismatches


def _get_assigned_woe(spec: ModelSpec, feature: Feature, woe_from: str | int) -> float | None:
    """Return the WoE that a rule assigns, or None for an imported WoE, which nothing else determines."""
    if isinstance(woe_from, int):
        return feature.bins[woe_from].woe
    if woe_from == "riskiest":
        woes = [0.0, *(bin.woe for bin in feature.bins if bin.woe_from in ("counts", "given"))]
        return max(woes) if spec.sign == "event" else min(woes)
    return 0.0 if woe_from == "neutral" else None


def list_calibration_shifts(spec: ModelSpec) -> list[float]:
    """Return the part of each feature's points that comes from dividing a calibration unevenly among the features."""
    scorecard = spec.require_scorecard()
    feature_count = len(spec.features)
    if scorecard.calibration is None or scorecard.score_limits:
        return [0] * feature_count
    even_shift = -scorecard.scale.factor * scorecard.calibration.log_odds_shift / feature_count
    return [shift - even_shift for shift in scorecard.calibration.split_score_shift(scorecard.scale, feature_count)]


def _find_points_mismatches(spec: ModelSpec, feature: Feature, shift: float) -> list[Mismatch]:
    scorecard = spec.require_scorecard()
    scale = scorecard.scale
    assert scorecard.intercept is not None
    factor = scale.direction * scale.pdo / math.log(2)
    intercept_points = scale.base_score - factor * (math.log(scale.base_odds) + scorecard.intercept)
    base_points = intercept_points / len(spec.features) + shift
    woe_points = [-factor * ((feature.coefficient or 0) * bin.woe + bin.adjustment) for bin in feature.bins]
    point_unit = 10**-scale.decimals
    tolerance = point_unit / 2 + 1e-8
    if spec.origin and scorecard.training is None:
        # Another tool may divide the intercept unevenly, round in either direction, and use unrounded WoE values.
        base_points = statistics.median(
            (bin.points or 0) - points for bin, points in zip(feature.bins, woe_points, strict=True)
        )
        tolerance = 2 * point_unit + abs(factor) * _IMPORTED_LOG_ODDS_TOLERANCE
    mismatches = []
    for label, bin, points in zip(feature.labels, feature.bins, woe_points, strict=True):
        expected = base_points + points
        if abs(expected - (bin.points or 0)) > tolerance:
            mismatches.append(
                Mismatch(
                    feature=feature.name,
                    output=f"the stored points of {label}",
                    expected=round(expected, scale.decimals),
                    actual=bin.points,
                )
            )
    return mismatches
