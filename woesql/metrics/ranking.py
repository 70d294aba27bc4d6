"""AUC, Gini and KS: how well an ordering by risk separates events from non-events."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from woesql.metrics.woe import get_convention
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec


@dataclass(frozen=True)
class Ranking:
    auc: float
    ks: float
    roc: list[tuple[float, float]]
    """The (false positive rate, true positive rate) points of the ROC curve, starting from the highest risk."""

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1


def compute_ranking(groups: Iterable[tuple[float, float, float]]) -> Ranking:
    """Return the statistics of (risk, events, non_events) groups, or NaN if a class is absent. Equal risks are ties."""
    events_by_risk: dict[float, float] = defaultdict(float)
    non_events_by_risk: dict[float, float] = defaultdict(float)
    for risk, events, non_events in groups:
        events_by_risk[risk] += events
        non_events_by_risk[risk] += non_events
    total_events = sum(events_by_risk.values())
    total_non_events = sum(non_events_by_risk.values())
    if not (total_events and total_non_events):
        return Ranking(math.nan, math.nan, [])
    auc = 0.0
    roc = [(0.0, 0.0)]
    for risk in sorted(events_by_risk, reverse=True):
        event_share = events_by_risk[risk] / total_events
        non_event_share = non_events_by_risk[risk] / total_non_events
        false_positive_rate, true_positive_rate = roc[-1]
        auc += non_event_share * (true_positive_rate + event_share / 2)
        roc.append((false_positive_rate + non_event_share, true_positive_rate + event_share))
    ks = max(abs(true_positive_rate - false_positive_rate) for false_positive_rate, true_positive_rate in roc)
    return Ranking(auc, ks, roc)


def compute_feature_ranking(spec: ModelSpec, feature: Feature) -> Ranking:
    """Return the statistics of ordering rows by the feature's stored WoE or, if `spec` has no WoE, by its points."""
    if spec.has_woe:
        sign = get_convention(spec).sign
        risks = [sign * bin.woe for bin in feature.bins]
    else:
        direction = spec.require_scorecard().scale.direction
        risks = [-direction * (bin.points or 0) for bin in feature.bins]
    return compute_ranking((risk, bin.events, bin.non_events) for risk, bin in zip(risks, feature.bins, strict=True))
