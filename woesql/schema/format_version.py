"""Determines the format number of a model file.

A model is saved in the oldest format that can hold it, so a format 1 model keeps its file and its hash.
"""

from collections.abc import Mapping

from woesql.schema.base import Record
from woesql.schema.feature import Bin, Feature
from woesql.schema.inputs import NumberConversion
from woesql.schema.model_spec import ModelSpec, Segment, Segments, Target
from woesql.schema.rules import DefaultRules, FeatureRules, JoinPolicy, Rules, Smoothing
from woesql.schema.scorecard import Bands, Performance, Scale, Scorecard, ScoreRange, SelectionResult

LATEST_FORMAT = 2

_RULE_KEYS = (
    "type method monotonic max_bins min_bin_size min_events cuts groups special missing unseen smoothing note reason"
)
# This table never changes. A field that it does not list belongs to format 2.
_FORMAT_1_KEYS: frozendict[type[Record], str] = frozendict(
    {
        ModelSpec: "sign target origin holdout unlabelled_rows rules skipped notes features scorecard segments",
        Target: "column event non_event weight weights_are",
        Feature: "name type dtype method trend smoothing conversion pooled_missing_rows p_value holdout_iv "
        "coefficient std_error note reason bins",
        Bin: "rows events non_events kind values below with_missing woe woe_from points",
        NumberConversion: "decimal dropped",
        Rules: "defaults features",
        DefaultRules: f"{_RULE_KEYS} sign weights_are",
        FeatureRules: _RULE_KEYS,
        JoinPolicy: "join",
        Smoothing: "epsilon laplace",
        Scorecard: "scale intercept intercept_std_error bands selection training holdout",
        Scale: "pdo base_score base_odds decimals",
        Bands: "cuts names",
        SelectionResult: "feature kept iv reason",
        Performance: "auc ks ranges roc histogram",
        ScoreRange: "rows events non_events below expected_events",
        Segments: "router cards",
        Segment: "position card",
    }
)
_FORMAT_2_VALUES = frozendict(monotonic="either")
"""Values that format 2 added to a key of format 1, and that can occur without any new key."""


def get_required_format(spec: ModelSpec) -> int:
    return LATEST_FORMAT if spec.is_points_only or _has_new_key(spec) else 1


def _has_new_key(value: object) -> bool:
    """Return whether `value` contains a record with a non-default value in a field that format 1 lacks."""
    if isinstance(value, tuple):
        return any(_has_new_key(element) for element in value if isinstance(element, Record))
    if isinstance(value, Record):
        if any(getattr(value, name, None) == new_value for name, new_value in _FORMAT_2_VALUES.items()):
            return True
        format_1_keys = _FORMAT_1_KEYS.get(type(value), "").split()
        return any(
            _has_new_key(getattr(value, name)) if name in format_1_keys else getattr(value, name) != field.default
            for name, field in type(value).model_fields.items()
        )
    return isinstance(value, Mapping) and _has_new_key(tuple(value.values()))
