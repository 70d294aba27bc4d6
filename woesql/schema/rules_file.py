"""Serializes a model's bins as a rules file, from which `fit` reproduces them."""

import re
from typing import Any

import tomli_w

from woesql.schema import model_file
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import FeatureRules, FitRules

_MULTILINE_SCALAR_ARRAY = re.compile(r"\[\n((?: +[^\s\[\]].*,\n)+) *\]")
_MULTILINE_RECTANGLE = re.compile(r"(?<= )\[\n((?: {8}\[[\d, ]+\],\n){2}) {4}\]")
_DEFAULT_VALUES = frozendict(
    closed="left", special=(), special_woe="own", missing="own", unseen="own", case_sensitive=False
)


def serialize_rules(spec: ModelSpec) -> str:
    target = spec.target
    fit_rules = FitRules(
        columns=(*(feature.name for feature in spec.features if not feature.axes), *spec.skipped),
        weight=target.weight if target else None,
        target_type="fraction" if target and target.type == "fraction" else None,
        trials=target.trials if target else None,
        holdout=spec.holdout,
    )
    weights_are = target.weights_are if target and target.weight else None
    rules = {
        "fit": fit_rules.model_dump(exclude_none=True),
        "defaults": {"sign": spec.sign} | ({"weights_are": weights_are} if weights_are else {}),
        "features": {
            feature.name: _dump_rules(build_feature_rules(feature, spec.rules.resolve_feature_rules(feature.name)))
            for feature in spec.features
        },
    }
    # tomli-w writes one array element per line, but cuts and groups are easier to edit on one line.
    text = _MULTILINE_SCALAR_ARRAY.sub(_join_array_lines, tomli_w.dumps(model_file.to_json_values(rules)))
    text = _MULTILINE_RECTANGLE.sub(_join_array_lines, text)
    return f"# The bins of woesql model {model_file.compute_hash(spec)}.\n{text}"


def build_feature_rules(feature: Feature, given_rules: FeatureRules) -> FeatureRules:
    """Return the rules from which `fit` reproduces `feature`, which was fitted by `given_rules`."""
    rules = _build_pair_rules(feature, feature.axes) if feature.axes else _build_input_rules(feature, given_rules)
    bin_by_label = dict(zip(feature.labels, feature.bins, strict=True))
    return rules.replace(
        searched=_has_searched_bins(feature, given_rules) or None,
        edited=feature.edited or None,
        smoothing=feature.smoothing,
        note=feature.note,
        reason=feature.reason,
        reason_code=feature.reason_code,
        bin_reasons={label: bin.reason for label, bin in bin_by_label.items() if bin.reason} or None,
        bin_reason_codes={label: bin.reason_code for label, bin in bin_by_label.items() if bin.reason_code} or None,
    )


def _join_array_lines(array: re.Match[str]) -> str:
    elements = " ".join(line.strip(" ") for line in array[1].split("\n"))
    return f"[{elements.removesuffix(', ')}]"


def _dump_rules(rules: FeatureRules) -> dict[str, Any]:
    """Return the rules that are set, with a special code that has its own bin outside a list."""
    values = rules.model_dump(exclude_none=True)
    if rules.special:
        values["special"] = [codes if len(codes) > 1 else codes[0] for codes in rules.special]
    if rules.axes:
        values["axes"] = [_dump_rules(axis_rules) for axis_rules in rules.axes]
    return values


def _build_input_rules(feature: Feature, given_rules: FeatureRules) -> FeatureRules:
    """Return the rules for the input and the bins of a feature that is not a pair, or of an axis."""
    is_numeric = feature.type == "numeric"
    missing_bin = feature.bins[feature.missing_bin_index]
    missing_source = feature.missing_bin_index if missing_bin.with_missing else missing_bin.woe_from
    # The bin of a reader's missing codes copies the WoE of missing values. `fit` adds it again, and no rule could.
    special_bins = [
        bin for bin in feature.bins if bin.kind == "special" and (bin.rows or bin.woe_from != feature.missing_bin_index)
    ]
    special_woe = {bin.values[0]: bin.woe_from for bin in special_bins if bin.woe_from in ("neutral", "riskiest")}
    operand_special = {operand.column: operand.special for operand in feature.operands if operand.dtype == "number"}
    rules = {
        "expression": feature.expression,
        "operand_special": operand_special or None,
        "cuts": feature.cuts if is_numeric else None,
        "closed": "right" if feature.closed == "right" else None,
        "groups": None if is_numeric else [bin.values for bin in feature.bins if bin.kind == "group"],
        "order": given_rules.order,
        "special": [bin.values for bin in special_bins] or None,
        "special_woe": special_woe or None,
        "missing": _build_policy(feature, missing_source),
        "unseen": None if is_numeric else _build_policy(feature, feature.bins[-1].woe_from),
        "case_sensitive": feature.text_matching == "ignore_whitespace" or None,
        "allow_absent": given_rules.allow_absent,
    }
    for key, default_value in _DEFAULT_VALUES.items():
        # Such a rule may override one in [defaults], which would otherwise apply again.
        if rules[key] is None and getattr(given_rules, key) == default_value:
            rules[key] = default_value
    return FeatureRules.model_validate(rules)


def _build_pair_rules(feature: Feature, axes: tuple[Feature, Feature]) -> FeatureRules:
    axis_rules = [_build_input_rules(axis, FeatureRules()) for axis in axes]
    # An axis would otherwise take the special codes of its input's own rules, which would shift its bin indices.
    rules = {
        "columns": [axis.name for axis in axes],
        "axes": [rules.replace(special=rules.special or ()) for rules in axis_rules],
        "rectangles": [bin.axis_bins for bin in feature.bins],
    }
    return FeatureRules.model_validate(rules)


def _has_searched_bins(feature: Feature, given_rules: FeatureRules) -> bool:
    """Return whether any cut or group was chosen from the data, rather than given in `given_rules`."""
    if feature.method != "given" or given_rules.searched:
        return True
    groups = [bin for bin in feature.bins if bin.kind == "group"]
    return any(len(bin.values) > 1 for bin in groups[len(given_rules.groups or ()) :])


def _build_policy(feature: Feature, woe_source: str | int) -> object:
    """Return the `missing` or `unseen` rule for a `Bin.woe_from` value, or None if the default applies."""
    if isinstance(woe_source, str):
        return woe_source if woe_source in ("neutral", "riskiest") else None
    bin = feature.bins[woe_source]
    return {"join": bin.values[0] if bin.values else feature.labels[woe_source].removesuffix(" or missing")}
