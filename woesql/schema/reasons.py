"""The reason that each bin gives, and the baseline from which a row's shortfall in points is measured.

A reason's shortfall is the sum of direction * (baseline - points) over the features whose bin has that reason. A row is
given the reasons with a positive shortfall, largest first, and equal shortfalls in the order of `list_reasons`.
"""

from dataclasses import dataclass

from woesql.schema.feature import Bin, Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.scorecard import MAX_POINT_DECIMALS, Scale


@dataclass(frozen=True)
class Reason:
    text: str
    code: str | None = None


def get_bin_reason(feature: Feature, bin: Bin) -> Reason:
    code = bin.reason_code or feature.reason_code
    return Reason(bin.reason or feature.reason or code or feature.name, code)


def list_reasons(spec: ModelSpec) -> list[Reason]:
    """Return the distinct reasons of a scorecard and its segments, in order of first appearance."""
    features = (feature for scorecard_spec in spec.all_specs for feature in scorecard_spec.features)
    return list(dict.fromkeys(get_bin_reason(feature, bin) for feature in features for bin in feature.bins))


def get_baseline_points(feature: Feature, scale: Scale) -> float:
    if feature.baseline_points is not None:
        return feature.baseline_points
    select_best = min if scale.rises_with_risk else max
    return select_best(bin.points or 0 for bin in feature.bins)


def get_shortfall_decimals(spec: ModelSpec) -> int:
    """Return the decimal places of a shortfall: those of the points, or more if a baseline has more."""
    baselines = [feature.baseline_points or 0 for feature in spec.all_features]
    for decimals in range(spec.require_scorecard().scale.decimals, MAX_POINT_DECIMALS):
        if all(round(baseline, decimals) == baseline for baseline in baselines):
            return decimals
    return MAX_POINT_DECIMALS
