"""Applies the `missing`, `unseen` and `special_woe` rules, and the reader's missing codes, to a feature's bins."""

from collections.abc import Mapping, Sequence

from woesql.binning.annotations import find_keyed_bin_index
from woesql.binning.merging import add_counts
from woesql.binning.spellings import get_level_key, get_match_key, remove_redundant_spellings
from woesql.common.errors import InputError
from woesql.common.text import format_list
from woesql.schema.base import Value
from woesql.schema.feature import Bin, Feature
from woesql.schema.rules import BinPolicy, JoinPolicy, WoePolicy


def apply_missing_policy(feature: Feature, policy: BinPolicy | None) -> Feature:
    """Merge the missing bin, which is the first bin, into another bin, or set the source of its WoE."""
    if policy in (None, "own"):
        return feature
    bins = list(feature.bins)
    missing_bin = bins[0]
    if not isinstance(policy, JoinPolicy):
        return feature.replace(bins=[missing_bin.replace(woe_from=policy), *bins[1:]])
    index = _find_joined_bin_index(feature, policy, "missing")
    bins[index] = bins[index].replace(with_missing=True, **dict(add_counts([missing_bin, bins[index]])))
    return feature.replace(bins=bins[1:], pooled_missing_rows=missing_bin.rows)


def apply_unseen_policy(feature: Feature, policy: BinPolicy | None) -> Feature:
    """Set the source of the unseen bin's WoE. The bin is never merged, so that drift reports can count its rows."""
    if policy in (None, "own") or feature.type == "numeric":
        return feature
    woe_from = _find_joined_bin_index(feature, policy, "unseen") if isinstance(policy, JoinPolicy) else policy
    *other_bins, unseen_bin = feature.bins
    return feature.replace(bins=[*other_bins, unseen_bin.replace(woe_from=woe_from)])


def apply_special_policy(feature: Feature, policy: WoePolicy | Mapping[str, WoePolicy] | None) -> Feature:
    """Set the source of the WoE of every special bin, or of the bins of the codes that `policy` lists."""
    if policy is None:
        return feature
    policy_by_index: dict[int | None, WoePolicy]
    if isinstance(policy, str):
        policy_by_index = dict.fromkeys(range(len(feature.bins)), policy)
    else:
        policy_by_index = {find_keyed_bin_index(feature, code): code_policy for code, code_policy in policy.items()}
    bins = []
    for index, bin in enumerate(feature.bins):
        bin_policy = policy_by_index.get(index, "own")
        bins.append(bin.replace(woe_from=bin_policy) if bin.kind == "special" and bin_policy != "own" else bin)
    return feature.replace(bins=bins)


def add_missing_codes(feature: Feature, codes: Sequence[Value]) -> Feature:
    """Give `codes` the WoE of missing values, because the compiled SQL has no reader to replace them with NULL."""
    matching = feature.text_matching
    matched_keys = {"", *(get_match_key(value, matching) for value in feature.bin_index_by_value)}
    unmatched_codes = [code for code in codes if get_match_key(code, matching) not in matched_keys]
    unlisted_codes = remove_redundant_spellings(unmatched_codes, matching)
    if not unlisted_codes:
        return feature
    first_bin, *other_bins = feature.bins
    if first_bin.kind == "missing":
        merged_bin = first_bin.replace(kind="special", values=unlisted_codes, with_missing=True)
        return feature.replace(bins=[merged_bin, *other_bins], pooled_missing_rows=first_bin.rows)
    # Inserting a bin at the start shifts every bin index by one.
    bins = [Bin(kind="special", values=unlisted_codes, woe_from=feature.missing_bin_index + 1)]
    for bin in feature.bins:
        bins.append(bin.replace(woe_from=bin.woe_from + 1) if isinstance(bin.woe_from, int) else bin)
    return feature.replace(bins=bins)


def _find_joined_bin_index(feature: Feature, policy: JoinPolicy, rule_name: str) -> int:
    """Return the index of the bin that `policy` names. `rule_name` is also the kind of the bin that joins it."""
    index = feature.find_bin_index(policy.join)
    if index is None and feature.dtype == "text":
        key = get_level_key(policy.join, feature.text_matching)
        spellings = (
            value for value in feature.bin_index_by_value if get_level_key(value, feature.text_matching) == key
        )
        index = next((feature.bin_index_by_value[value] for value in spellings), None)
    if index is None or feature.bins[index].kind == rule_name:
        other_labels = [label for label in feature.labels if label != rule_name]
        raise InputError(
            f"The rule {rule_name} = {policy.join!r} names no other bin of {feature.name!r}. Set it to 'own', "
            f"'neutral', 'riskiest', a value in the bin to join, or that bin's label: {format_list(other_labels)}."
        )
    return index
