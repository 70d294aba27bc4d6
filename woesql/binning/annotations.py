"""Applies the rules that describe a feature or name one of its bins, and do not change which rows a bin holds."""

from collections.abc import Mapping

from woesql.common.text import format_list
from woesql.schema.feature import Feature
from woesql.schema.rules import FeatureRules

_BIN_FIELD_BY_RULE = frozendict(bin_reasons="reason", bin_reason_codes="reason_code")


def apply_annotations(feature: Feature, rules: FeatureRules) -> Feature:
    """Return `feature` with the note, the reasons and the `edited` flag of `rules`."""
    fields = {
        "edited": bool(rules.edited),
        "note": rules.note,
        "reason": rules.reason,
        "reason_code": rules.reason_code,
    }
    bins = list(feature.bins)
    for rule_name, field in _BIN_FIELD_BY_RULE.items():
        for key, text in (getattr(rules, rule_name) or {}).items():
            index = find_keyed_bin_index(feature, key)
            if index is not None:
                bins[index] = bins[index].replace(**{field: text})
    # Most features have none of these rules, and validating a copy of each would slow the fit of a wide table.
    has_changes = (
        rules.bin_reasons
        or rules.bin_reason_codes
        or any(getattr(feature, key) != value for key, value in fields.items())
    )
    return feature.replace(bins=bins, **fields) if has_changes else feature


def find_keyed_bin_index(feature: Feature, key: str) -> int | None:
    """Return the index of the bin that has `key` as its label or holds it as a value, or None if no bin does."""
    if key in feature.labels:
        return feature.labels.index(key)
    index = feature.find_bin_index(key)
    if index is not None or feature.dtype != "number":
        return index
    try:
        number = float(key)
    except ValueError:
        return None
    return feature.find_bin_index(number)


def find_bin_key_error(feature: Feature, rules: FeatureRules) -> str | None:
    """Return a message if a key of a per-bin rule names no suitable bin, or two keys disagree about one bin."""
    for rule_name in ("special_woe", *_BIN_FIELD_BY_RULE):
        rule = getattr(rules, rule_name)
        if not isinstance(rule, Mapping):
            continue
        is_special_rule = rule_name == "special_woe"
        indices = [index for index, bin in enumerate(feature.bins) if bin.kind == "special" or not is_special_rule]
        key_by_index: dict[int, str] = {}
        prefix = f"The rule {rule_name} for {feature.name!r}"
        for key, value in rule.items():
            index = find_keyed_bin_index(feature, key)
            if index is None or index not in indices:
                if is_special_rule:
                    return f"{prefix} lists {key!r}, which is not one of its special codes. Add it to the rule special."
                labels = format_list(feature.labels)
                return f"{prefix} lists {key!r}, which names no bin. Use a value in the bin, or its label: {labels}."
            other_key = key_by_index.setdefault(index, key)
            if rule[other_key] != value:
                return (
                    f"{prefix} has different values for {other_key!r} and {key!r}, which are both in the bin "
                    f"{feature.labels[index]!r}. Remove one, or separate them with cuts, groups or special."
                )
    return None
