"""The state of feature selection: which candidates remain, and the reason for each decision.

The functions in `selection_filters` and a search strategy from `selection_search` drop candidates from a `Selection`.
"""

import enum
import itertools
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from woesql.common.errors import InputError, logger
from woesql.metrics import woe
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.scorecard import SelectionCriteria, SelectionResult

_IV_DECIMALS = 6
_MAX_LISTED_DROP_REASONS = 8


class Caveat(enum.Enum):
    """A problem with a kept feature. The values are templates for text in model files, and must not change."""

    REVERSED_SIGN = "its coefficient reverses its WoE"
    SEPARATION = "it separates the classes, so its coefficient is held at 1"
    POSSIBLE_LEAKAGE = "IV {iv:.2f} is high enough to be a leak"


@dataclass(frozen=True)
class Decision:
    """The outcome of selection for one candidate."""

    feature_name: str
    iv: float
    is_kept: bool
    reason: str
    caveats: tuple[Caveat, ...] = ()
    step: int | None = None
    marginal_iv: float | None = None

    def format_caveats(self) -> str:
        return "; ".join(caveat.value.format(iv=self.iv) for caveat in self.caveats)

    def to_result(self) -> SelectionResult:
        """Return the form that a model stores, in which the caveats follow the reason."""
        reason = f"{self.reason}; {self.format_caveats()}" if self.caveats else self.reason
        return SelectionResult(
            feature=self.feature_name,
            kept=self.is_kept,
            iv=round(self.iv, _IV_DECIMALS),
            reason=reason,
            step=self.step,
            marginal_iv=None if self.marginal_iv is None else round(self.marginal_iv, _IV_DECIMALS) + 0.0,
        )


def log_caveats(decisions: Iterable[Decision], segment_label: str | None = None) -> None:
    scope = "" if segment_label is None else f" in the segment {segment_label}"
    for decision in decisions:
        if decision.caveats:
            logger.warning(f"Kept {decision.feature_name}{scope}, but {decision.format_caveats()}.")


class Selection:
    """The candidate features of one scorecard. Those in `criteria.include` or `criteria.features` are forced."""

    def __init__(self, spec: ModelSpec, criteria: SelectionCriteria) -> None:
        self.criteria = criteria
        self.convention = woe.get_convention(spec)
        self.sign = self.convention.sign
        self.event_rate = spec.features[0].totals.event_rate
        self._features = list(spec.features)
        self._iv_by_name = {feature.name: self.convention.compute_iv(feature) for feature in spec.features}
        self._forced_names = {spec.get_feature(name).name for name in (*criteria.include, *criteria.features)}
        self.searched_names: set[str] = set()
        self._acceptance_reasons: dict[str, str] = {}
        self._marginal_iv_by_name: dict[str, float] = {}
        self._step_by_name: dict[str, int] = {}
        self._drop_reasons = {spec.get_feature(name).name: "left out on request" for name in criteria.exclude}
        if conflicting_names := self._forced_names & self._drop_reasons.keys():
            raise InputError(
                f"{min(conflicting_names)!r} is both included and excluded. "
                "Remove it from include, features or exclude."
            )
        if criteria.features:
            self._drop_unlisted_features(spec)
        self.excluded_names = frozenset(self._drop_reasons)
        if criteria.max_features and len(self._forced_names) > criteria.max_features:
            raise InputError(
                f"{len(self._forced_names)} features are included, but max_features is {criteria.max_features}. "
                "Include fewer, or increase max_features."
            )

    def add_feature(self, feature: Feature, reason: str) -> None:
        """Add a candidate that a search created. `reason` is stored if it is kept."""
        self._features.append(feature)
        self.searched_names.add(feature.name)
        self._iv_by_name[feature.name] = self.convention.compute_iv(feature)
        self._acceptance_reasons[feature.name] = reason

    def record_marginal_iv(self, feature: Feature, marginal_iv: float) -> None:
        self._marginal_iv_by_name[feature.name] = marginal_iv

    def record_step(self, feature: Feature) -> None:
        """Record that the next step of a stepwise search added `feature`."""
        step = self._assign_next_step(feature)
        self._acceptance_reasons[feature.name] = f"added at step {step}"

    def get_iv(self, feature: Feature) -> float:
        return self._iv_by_name[feature.name]

    def is_forced(self, feature: Feature) -> bool:
        return feature.name in self._forced_names

    def list_remaining(self) -> list[Feature]:
        """Return the candidates in order of priority: forced first, then by descending IV."""
        remaining = [feature for feature in self._features if feature.name not in self._drop_reasons]
        return sorted(remaining, key=lambda feature: (not self.is_forced(feature), -self.get_iv(feature)))

    def check_not_empty(self) -> None:
        """Raise InputError if every candidate has been dropped."""
        if len(self._drop_reasons) == len(self._features):
            listed_reasons = itertools.islice(self._drop_reasons.items(), _MAX_LISTED_DROP_REASONS)
            reasons = "; ".join(f"{name}: {reason}" for name, reason in listed_reasons)
            raise InputError(f"No feature is left for the scorecard ({reasons}). To keep one, list it in include.")

    def drop_unless_forced(self, feature: Feature, reason: str) -> None:
        if not self.is_forced(feature):
            self._drop_reasons[feature.name] = reason

    def drop_feature(self, feature: Feature, reason: str) -> None:
        """Drop `feature`, or raise InputError if it is forced."""
        if self.is_forced(feature):
            raise InputError(f"{feature.name!r} was forced in, but {reason}. Remove it from include or features.")
        if feature.name in self._step_by_name:
            step = self._assign_next_step(feature)
            reason = f"{self._acceptance_reasons[feature.name]} and removed at step {step}: {reason}"
        self._drop_reasons[feature.name] = reason

    def list_decisions(self, coefficients: Mapping[str, float], separating_names: Collection[str]) -> list[Decision]:
        """Return the decision for every candidate, by step and then by descending IV.

        `coefficients` has those of the kept features.
        """
        decisions = []
        for name, iv in self._iv_by_name.items():
            is_kept = name in coefficients
            caveats = []
            if coefficients.get(name, 0) * self.sign < 0:
                caveats.append(Caveat.REVERSED_SIGN)
            if name in separating_names and is_kept:
                caveats.append(Caveat.SEPARATION)
            # The IV of a searched pair includes that of its inputs, which have their own caveats.
            if iv >= woe.LEAKAGE_IV and is_kept and name not in self.searched_names:
                caveats.append(Caveat.POSSIBLE_LEAKAGE)
            decision = Decision(
                name,
                iv,
                is_kept=is_kept,
                reason=self._get_acceptance_reason(name) if is_kept else self._drop_reasons[name],
                caveats=tuple(caveats),
                step=self._step_by_name.get(name),
                marginal_iv=self._marginal_iv_by_name.get(name),
            )
            decisions.append(decision)
        return sorted(decisions, key=lambda decision: (decision.step or math.inf, -decision.iv))

    def _get_acceptance_reason(self, name: str) -> str:
        if name in self._forced_names:
            return "included on request"
        return self._acceptance_reasons.get(name, "passed every test")

    def _assign_next_step(self, feature: Feature) -> int:
        self._step_by_name[feature.name] = max(self._step_by_name.values(), default=0) + 1
        return self._step_by_name[feature.name]

    def _drop_unlisted_features(self, spec: ModelSpec) -> None:
        listed_names = {spec.get_feature(name).name for name in self.criteria.features}
        if unlisted_names := self._forced_names - listed_names:
            raise InputError(
                f"{min(unlisted_names)!r} is in include but not in features, which is the exact list. "
                "Add it to features, or remove it from include."
            )
        for feature in spec.features:
            if feature.name not in listed_names:
                self._drop_reasons[feature.name] = "it is not listed in features"
