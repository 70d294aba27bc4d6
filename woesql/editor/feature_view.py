"""Describes the open feature to the page. The result holds counts, cuts and categories, but no value of a row."""

from typing import Any

from woesql.common.text import format_count, format_value
from woesql.editor.checks import list_bin_flags, list_feature_flags
from woesql.editor.counts import FeatureCounts
from woesql.editor.prebins import sort_prebins
from woesql.editor.session import EditorSession
from woesql.metrics.woe import WoeConvention
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec

type Json = dict[str, Any]


def describe_feature(session: EditorSession, name: str, scorecard: ModelSpec | None) -> Json:
    """Return the feature `name`. Its points come from `scorecard`, which must match the current bins."""
    start = session.start
    editable = session.get_feature(name)
    feature = editable.feature
    starting = start.get_feature(name).feature
    counts = start.counts.get_counts(editable)
    holdout = counts.count_holdout(feature, start.convention)
    iv = start.convention.compute_iv(feature)
    holdout_iv = None if holdout is None else start.convention.compute_iv(holdout)
    has_holdout_ivs = feature.holdout_iv is not None and starting.holdout_iv is not None
    flags = list_feature_flags(start.bins_spec, feature, session.get_expected_trend(name))
    prebin_indices = sort_prebins(counts.prebins, editable)
    return {
        "name": name,
        "type": feature.type,
        "description": _describe_input(feature, is_ordinal=editable.is_ordinal),
        "is_ordered": feature.type == "numeric" or editable.is_ordinal,
        "can_reset": name in session.state.features,
        "iv": iv,
        "iv_change": iv - start.convention.compute_iv(starting),
        "holdout_iv": holdout_iv,
        "holdout_iv_change": (feature.holdout_iv or 0) - (starting.holdout_iv or 0) if has_holdout_ivs else None,
        "trend": feature.trend,
        "p_value": feature.p_value,
        "point_decimals": scorecard.require_scorecard().scale.decimals if scorecard else None,
        "note": feature.note,
        "flags": [flag._asdict() for flag in flags],
        "cuts": [format_value(cut) for cut in feature.cuts],
        "special_codes": [format_value(code) for bin in feature.bins if bin.kind == "special" for code in bin.values],
        "policies": {rule: editable.get_policy(rule) for rule in ("missing", "unseen", "special")},
        "bins": _describe_bins(session, feature, holdout, scorecard),
        "prebins": [_describe_prebin(counts, *indices, start.convention) for indices in prebin_indices],
    }


def _describe_input(feature: Feature, *, is_ordinal: bool) -> str:
    bin_count = sum(bin.is_ordinary for bin in feature.bins)
    if feature.axes:
        return f"{feature.axes[0].name} by {feature.axes[1].name}, {format_count(bin_count, 'two-way bin')}"
    if feature.type == "numeric":
        description = f"Numeric, {format_count(bin_count, 'range')}"
    else:
        description = f"{'Ordinal' if is_ordinal else 'Categorical'}, {format_count(bin_count, 'group')}"
    if feature.closed == "right":
        description += " closed on the right"
    return f"{description}, from {feature.expression}" if feature.expression else description


def _describe_bins(
    session: EditorSession, feature: Feature, holdout: Feature | None, scorecard: ModelSpec | None
) -> list[Json]:
    convention = session.start.convention
    flags = list_bin_flags(session.start.bins_spec, feature, session.get_expected_trend(feature.name))
    ivs = convention.compute_bin_ivs(feature)
    scored = next((other for other in scorecard.features if other.name == feature.name), None) if scorecard else None
    return [
        _describe_counts(feature, holdout, index, convention)
        | {
            "kind": bin.kind,
            "with_missing": bin.with_missing,
            "iv": ivs[index],
            "points": scored.bins[index].points if scored else None,
            "flags": flags[index],
        }
        for index, bin in enumerate(feature.bins)
    ]


def _describe_prebin(counts: FeatureCounts, index: int, bin_index: int, convention: WoeConvention) -> Json:
    prebin = counts.prebins.bins[index]
    description = _describe_counts(counts.prebins, counts.holdout_prebins, index, convention)
    if prebin.kind == "group":
        is_single = len(prebin.values) == 1
        description["label"] = (
            format_value(prebin.values[0]) if is_single else f"{len(prebin.values):,} rarer categories"
        )
    cut = None if prebin.below is None else format_value(prebin.below)
    return description | {"index": index, "bin_index": bin_index, "cut": cut, "category_count": len(prebin.values)}


def _format_bin_label(feature: Feature, index: int) -> str:
    """Return the bin's label, without the names of a pair's inputs, which the heading already gives."""
    if feature.axes is None:
        return feature.labels[index]
    return " \N{MULTIPLICATION SIGN} ".join(
        "any" if len(indices) == len(axis.bins) else axis.format_union_label(indices)
        for axis, indices in zip(feature.axes, feature.bins[index].axis_bins or (), strict=True)
    )


def _describe_counts(feature: Feature, holdout: Feature | None, index: int, convention: WoeConvention) -> Json:
    bin = feature.bins[index]
    holdout_bin = holdout.bins[index] if holdout else None
    has_holdout_woe = holdout_bin is not None and holdout_bin.weight and not convention.is_sparse(holdout_bin)
    return {
        "label": _format_bin_label(feature, index),
        "is_ordinary": bin.is_ordinary,
        "rows": bin.rows,
        "weight": bin.weight,
        "share": bin.weight / feature.totals.weight,
        "events": bin.events,
        "event_rate": bin.event_rate if bin.weight else None,
        "woe": bin.woe,
        "holdout_woe": holdout_bin.woe if holdout_bin and has_holdout_woe else None,
    }
