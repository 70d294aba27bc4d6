"""Translates hand edits of one feature into the rules that produce them."""

import bisect
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

from woesql.binning.holdout_counts import store_holdout_counts
from woesql.binning.merging import merge_feature_bins
from woesql.binning.numeric import classify_trend
from woesql.binning.overlaps import inherit_bin_reasons
from woesql.binning.pairs import assign_rectangle_policies
from woesql.binning.spellings import get_match_key
from woesql.common.errors import InputError
from woesql.common.text import format_value
from woesql.metrics.woe import WoeConvention
from woesql.schema.base import Value, translate_validation_errors
from woesql.schema.feature import Bin, Feature, format_range_labels
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import BinPolicy, FeatureRules, Groups, JoinPolicy, Rules, WoePolicy
from woesql.schema.rules_file import build_feature_rules
from woesql.schema.statistics import TargetStatistics

type PolicyRule = Literal["missing", "unseen", "special"]

_SEARCH_KEYS = ("max_bins", "min_bin_size", "min_events")
_OVERRIDE_BY_DEFAULT_RULE = frozendict(closed="left", special=(), special_woe="own", missing="own", unseen="own")
"""The value that cancels each rule of the [defaults] table."""


@dataclass(frozen=True)
class EditableFeature:
    """A feature without points, and its entry in the model's rules.

    Each `plan_*` method returns the rules for an edit. Binning the column by those rules, and passing the result to
    `replace_bins`, completes it.
    """

    feature: Feature
    rules: FeatureRules
    model_rules: Rules
    """The rules of the model before any edit, which supply the defaults and the limits of a search."""

    @classmethod
    def from_spec(cls, spec: ModelSpec, feature: Feature) -> Self:
        return cls(feature, spec.rules.get_feature_rules(feature.name), spec.rules)

    @property
    def is_ordinal(self) -> bool:
        return self.rules.order is not None

    @cached_property
    def explicit_rules(self) -> FeatureRules:
        """The rules that reproduce the bins, without the per-bin reasons, which an edit can invalidate."""
        return self._build_rules(self.feature).replace(bin_reasons=None, bin_reason_codes=None)

    def plan_cuts(self, cuts: Sequence[float]) -> FeatureRules:
        self._require_type("numeric", "set_cuts")
        rules = self._change_rules(cuts=cuts)
        index = self.get_policy("missing")
        if not isinstance(index, int) or self.feature.bins[index].kind != "range":
            return rules
        # A label names the range that missing values join, so it must follow the cuts.
        new_cuts = rules.cuts or ()
        [(lower, upper)] = self.feature.find_range_runs([index])
        if lower is None or upper is None:
            new_index = 0 if lower is None else len(new_cuts)
        else:
            new_index = bisect.bisect_right(new_cuts, lower / 2 + upper / 2)
        return rules.replace(missing=JoinPolicy(join=format_range_labels(new_cuts, self.feature.closed)[new_index]))

    def plan_groups(self, groups: Sequence[Sequence[Value]]) -> FeatureRules:
        """Return rules with these groups. A listed category is no longer special, and the others are regrouped."""
        self._require_type("categorical", "set_groups")
        parsed_groups = self._change_rules(groups=groups, special=(), order=None).groups or ()
        special = self._remove_values(self._list_values("special"), [v for group in parsed_groups for v in group])
        return self._change_rules(groups=parsed_groups, **self._build_special_rules(special))

    def plan_move(self, values: Sequence[Value], destination: int | Literal["group", "special"]) -> FeatureRules:
        """Return rules that move the categories `values` to the bin at an index, or to a new bin of a kind."""
        self._require_type("categorical", "moving categories")
        bins = self.feature.bins
        if isinstance(destination, int) and not bins[destination].values:
            raise InputError(f"Cannot move categories to the {bins[destination].kind} bin. Choose a group.")
        new_values = self._remove_values([bin.values for bin in bins], values)
        source_index = self.feature.find_bin_index(values[0])
        values_by_kind: dict[str, list[tuple[Value, ...]]] = defaultdict(list)
        for index, bin in enumerate(bins):
            if group := new_values[index] + (tuple(values) if index == destination else ()):
                values_by_kind[bin.kind].append(group)
            # A new bin follows the bin that its categories left.
            if isinstance(destination, str) and index == (len(bins) - 1 if source_index is None else source_index):
                values_by_kind[destination].append(tuple(values))
        # Missing and unseen values stay in their bin, unless all of its categories moved.
        policies = {
            rule: JoinPolicy(join=(new_values[joined_index] or values)[0])
            for rule in ("missing", "unseen")
            if isinstance(joined_index := self.get_policy(rule), int)
        }
        special_rules = self._build_special_rules(values_by_kind["special"])
        return self._change_rules(groups=values_by_kind["group"], **special_rules, **policies)

    def plan_special_codes(self, codes: Collection[float]) -> FeatureRules:
        """Return rules with exactly these special codes. Codes that shared a bin still do."""
        self._require_type("numeric", "special codes")
        removed_codes = self.feature.bin_index_by_value.keys() - set(codes)
        special = self._remove_values(self._list_values("special"), removed_codes)
        special += [(code,) for code in codes if code not in self.feature.bin_index_by_value]
        changes = self._build_special_rules(special)
        if (missing_values := self.feature.bins[self.feature.missing_bin_index].values) and removed_codes:
            kept_code = next((code for code in missing_values if code in codes), None)
            changes["missing"] = "own" if kept_code is None else JoinPolicy(join=kept_code)
        return self._change_rules(**changes)

    def plan_policy(self, rule: PolicyRule, policy: WoePolicy | int) -> FeatureRules:
        """Return rules with a policy for missing, unseen or special values. An integer is the bin to join."""
        if self.get_policy(rule) is None:
            raise InputError(f"{self.feature.name!r} has no {rule} bin of its own, so it takes no such policy.")
        new_policy: BinPolicy
        if isinstance(policy, str):
            new_policy = policy
        else:
            label = self.feature.labels[policy].removesuffix(" or missing")
            new_policy = JoinPolicy(join=next(iter(self.feature.bins[policy].values), label))
        return self._change_rules(**{"special_woe" if rule == "special" else rule: new_policy})

    def plan_search(self, monotonic: str) -> FeatureRules:
        """Return rules that search for cuts or groups with this trend, within the model's limits on bins."""
        if self.feature.axes:
            self._require_type("numeric", "automatic binning")
        model_rules = self.model_rules.resolve_feature_rules(self.feature.name)
        limits = {key: getattr(model_rules, key) for key in _SEARCH_KEYS}
        # Missing values stay out of the search, because the bin that they joined may not exist afterwards.
        policies = {rule: "own" for rule in ("missing", "unseen") if isinstance(self.get_policy(rule), int)}
        return self._change_rules(
            cuts=None,
            groups=None,
            searched=None,
            type=self.feature.type,
            method="optimal",
            monotonic=monotonic,
            **limits,
            **policies,
        )

    def get_policy(self, rule: PolicyRule) -> WoePolicy | Literal["mixed"] | int | None:
        """Return the policy for these values, or the index of the bin that they join. None means no such bin."""
        feature = self.feature
        if feature.axes:
            return None
        if rule == "missing" and feature.bins[feature.missing_bin_index].with_missing:
            return feature.missing_bin_index
        sources = {bin.woe_from for bin in feature.bins if bin.kind == rule}
        if len(sources) != 1:
            return "mixed" if sources else None
        match source := sources.pop():
            case "counts" | "given":
                return "own"
            case int() if rule == "special":
                return "mixed"
            case _:
                return source

    def merge_bins(self, bin_indices: Collection[int], convention: WoeConvention) -> Self:
        """Return the feature with these bins merged. Its p-value, which precedes any choice of bins, is kept."""
        merged = merge_feature_bins(self.feature, bin_indices, is_ordinal=self.is_ordinal)
        if merged.axes:
            merged = assign_rectangle_policies(merged, convention)
        bins = [bin.replace(woe_from="counts") if bin.woe_from == "given" else bin for bin in merged.bins]
        trend = classify_trend(bins) if merged.type == "numeric" or self.is_ordinal else None
        edited = self.replace_bins(convention.assign_woe(merged.replace(bins=bins, trend=trend)))
        holdout_counts = [bin.holdout for bin in bins if bin.holdout]
        return edited.replace_holdout_counts(holdout_counts, convention) if holdout_counts else edited

    def replace_bins(self, binned: Feature) -> Self:
        """Return the feature with the bins of `binned`, marked as edited, and the rules that reproduce it."""
        feature = self.feature.replace(
            method="given",
            edited=True,
            holdout_iv=None,
            bins=self._restore_missing_codes(inherit_bin_reasons(binned, self.feature)),
            trend=binned.trend,
            p_value=binned.p_value,
            training_range=binned.training_range,
            pooled_missing_rows=binned.pooled_missing_rows,
        )
        return replace(self, feature=feature, rules=self._build_rules(feature))

    def replace_holdout_counts(self, counts: Sequence[TargetStatistics], convention: WoeConvention) -> Self:
        return replace(self, feature=store_holdout_counts(self.feature, counts, convention))

    def replace_note(self, note: str | None) -> Self:
        with translate_validation_errors(f"Cannot edit {self.feature.name!r}"):
            return replace(self, feature=self.feature.replace(note=note), rules=self.rules.replace(note=note))

    def _restore_missing_codes(self, binned: Feature) -> list[Bin]:
        """Return the bins of `binned`. Codes that took the WoE of missing values still do, which no rule can state."""
        bins = list(binned.bins)
        for previous in self.feature.bins:
            if previous.kind != "special" or previous.woe_from != self.feature.missing_bin_index:
                continue
            index = binned.bin_index_by_value.get(previous.values[0])
            source_index = binned.missing_bin_index
            if index is not None and index != source_index and bins[index].kind == "special":
                bins[index] = bins[index].replace(woe_from=source_index, woe=bins[source_index].woe)
        return bins

    def _build_rules(self, feature: Feature) -> FeatureRules:
        # `searched` keeps `fit` from testing bins that were chosen by looking at the data.
        rules = build_feature_rules(feature, self.rules).replace(searched=True, edited=True)
        if feature.axes:
            return rules
        defaults = self.model_rules.defaults
        overrides = {
            key: value
            for key, value in _OVERRIDE_BY_DEFAULT_RULE.items()
            if getattr(rules, key) is None and getattr(defaults, key) is not None
        }
        if feature.type != "numeric":
            overrides.pop("closed", None)
        return rules.replace(**overrides)

    def _change_rules(self, **changes: Any) -> FeatureRules:
        # An empty list of special codes keeps a search from inferring any.
        changes.setdefault("special", self.explicit_rules.special or ())
        with translate_validation_errors(f"Cannot edit {self.feature.name!r}"):
            return self.explicit_rules.replace(**changes)

    def _build_special_rules(self, special: Sequence[tuple[Value, ...]]) -> dict[str, Any]:
        """Return the rules `special` and `special_woe`. A bin keeps the policy of its first code."""
        groups: Groups = tuple(filter(None, special))
        policy_by_code = {
            code: bin.woe_from
            for bin in self.feature.bins
            if bin.kind == "special" and bin.woe_from in ("neutral", "riskiest")
            for code in bin.values
        }
        policies = {format_value(code): policy_by_code[code] for code, *_ in groups if code in policy_by_code}
        return {"special": groups, "special_woe": policies or "own"}

    def _list_values(self, kind: str) -> list[tuple[Value, ...]]:
        return [bin.values for bin in self.feature.bins if bin.kind == kind]

    def _remove_values(self, groups: Sequence[tuple[Value, ...]], values: Collection[Value]) -> list[tuple[Value, ...]]:
        matching = self.feature.text_matching
        keys = {get_match_key(value, matching) for value in values}
        return [tuple(value for value in group if get_match_key(value, matching) not in keys) for group in groups]

    def _require_type(self, expected_type: str, edit_name: str) -> None:
        if self.feature.type == expected_type:
            return
        advice = {
            "numeric": "It has ranges, so use set_cuts, or fit it with the rule type = 'categorical'.",
            "categorical": "It has categories, so use set_groups.",
            "pair": "It has two-way bins. Merge them with merge_bins, or edit its axes and rectangles in the rules.",
        }
        raise InputError(f"Cannot apply {edit_name} to {self.feature.name!r}. {advice[self.feature.type]}")
