"""A model's tables as lists of dicts, from which data frames, terminal output, reports and dbt seeds are made."""

import math
from typing import Any

from woesql.common.errors import InputError
from woesql.metrics import woe
from woesql.metrics.ranking import compute_feature_ranking
from woesql.schema.feature import Bin, Feature, format_range_labels
from woesql.schema.model_spec import ModelSpec
from woesql.schema.scorecard import Performance

type TableRows = list[dict[str, Any]]

_OPTIONAL_BIN_COLUMNS = ("adjustment", "reason", "reason_code")


def build_summary_table(spec: ModelSpec) -> TableRows:
    """Return one row per feature, in descending order of IV."""
    rows = [_summarize_feature(spec, feature) for feature in spec.features]
    return sorted(rows, key=lambda row: 0 if math.isnan(row["iv"]) else -row["iv"])


def build_bin_table(spec: ModelSpec, feature: Feature) -> TableRows:
    """Return one row per bin, in the order in which the SQL tests them."""
    is_weighted = spec.target is not None and spec.target.is_weighted
    has_integer_counts = spec.target is None or (spec.target.has_classes and not is_weighted)
    has_woe = spec.has_woe
    optional_columns = [name for name in _OPTIONAL_BIN_COLUMNS if any(getattr(bin, name) for bin in feature.bins)]
    bin_ivs = woe.get_convention(spec).compute_bin_ivs(feature)
    rows = []
    for label, bin, iv in zip(feature.labels, feature.bins, bin_ivs, strict=True):
        row: dict[str, Any] = {"bin": label, "count": bin.rows}
        if is_weighted:
            row["weight"] = bin.weight
        row |= {
            "share": _divide(bin.weight, feature.totals.weight),
            "events": round(bin.events) if has_integer_counts else bin.events,
            "non_events": round(bin.non_events) if has_integer_counts else bin.non_events,
            "event_rate": bin.event_rate,
            "woe": bin.woe if has_woe else math.nan,
            "iv": iv,
        }
        if bin.points is not None:
            row["points"] = bin.points
        row |= {name: getattr(bin, name) for name in optional_columns}
        row["note"] = format_bin_note(spec, feature, bin)
        rows.append(row)
    return rows


def build_all_bins_table(spec: ModelSpec) -> TableRows:
    """Return the bin tables of all features, in which every row has the same columns."""
    rows = [{"feature": feature.name} | row for feature in spec.features for row in build_bin_table(spec, feature)]
    columns = [name for name in rows[0] if name not in (*_OPTIONAL_BIN_COLUMNS, "note")]
    columns += [name for name in _OPTIONAL_BIN_COLUMNS if any(name in row for row in rows)]
    return [{name: row.get(name) for name in (*columns, "note")} for row in rows]


def format_bin_note(spec: ModelSpec, feature: Feature, bin: Bin) -> str:
    """Return the reason why the bin's WoE differs from the plain formula, or "" if it does not."""
    if isinstance(bin.woe_from, int):
        return f"by rule, as {feature.labels[bin.woe_from]}"
    if bin.woe_from == "given":
        return "WoE as given" if feature.totals.weight else ""
    if bin.woe_from != "counts":
        return f"{bin.woe_from} by rule"
    if not bin.weight:
        return "empty" if bin.is_ordinary else "none in training"
    if woe.get_convention(spec).is_sparse(bin):
        return "too few rows to judge, so 0"
    if not bin.events:
        return "pure: no events, so smoothed"
    if not bin.non_events:
        return "pure: no non-events, so smoothed"
    return ""


def build_selection_table(spec: ModelSpec) -> TableRows:
    """Return one row per candidate. Only stepwise selection has the columns `step` and `marginal_iv`."""
    results = spec.require_scorecard().selection
    is_stepwise = any(result.step is not None or result.marginal_iv is not None for result in results)
    columns = ["feature", "kept", "iv", *(("step", "marginal_iv") if is_stepwise else ()), "reason"]
    return [{name: getattr(result, name) for name in columns} for result in results]


def build_coefficient_table(spec: ModelSpec) -> TableRows:
    """Return the intercept and each feature's coefficient, with its two-sided Wald test."""
    scorecard = spec.require_scorecard()
    if scorecard.intercept is None:
        raise InputError("This scorecard has points but no coefficients. To estimate them, use refit and scorecard.")
    terms: list[tuple[str, float, float | None, float | None]]
    terms = [("(intercept)", scorecard.intercept, scorecard.intercept_std_error, None)]
    terms += [(feature.name, feature.coefficient or 0, feature.std_error, feature.vif) for feature in spec.features]
    rows = []
    for name, coefficient, std_error, vif in terms:
        z = _divide(coefficient, std_error)
        rows.append(
            {
                "feature": name,
                "coefficient": coefficient,
                "std_error": std_error or math.nan,
                "z": z,
                "p_value": math.erfc(abs(z) / math.sqrt(2)),
                "vif": vif or math.nan,
            }
        )
    return rows


def build_performance_table(spec: ModelSpec) -> TableRows:
    """Return one row for each sample on which the scorecard, or a segment's scorecard, was measured."""
    scorecard_by_suffix = {"": spec.scorecard}
    scorecard_by_suffix |= {f", segment {label}": segment.scorecard for label, segment in spec.segment_specs.items()}
    rows = []
    for suffix, scorecard in scorecard_by_suffix.items():
        if scorecard and scorecard.training:
            rows.append(_summarize_performance(f"training{suffix}", scorecard.training))
        if scorecard and scorecard.holdout:
            rows.append(_summarize_performance(f"hold-out{suffix}", scorecard.holdout))
    return rows


def build_gains_table(performance: Performance) -> TableRows:
    """Return the event rate, predicted rate, lift and cumulative shares of each score range, lowest score first."""
    total_events = sum(score_range.events for score_range in performance.ranges)
    total_weight = sum(score_range.weight for score_range in performance.ranges)
    cumulative_events = 0.0
    cumulative_weight = 0.0
    rows = []
    for label, score_range in zip(format_range_labels(performance.cuts), performance.ranges, strict=True):
        events = score_range.events
        cumulative_events += events
        cumulative_weight += score_range.weight
        rows.append(
            {
                "score": label,
                "count": score_range.rows,
                "events": int(events) if events.is_integer() else events,
                "event_rate": score_range.event_rate,
                "predicted_rate": _divide(score_range.expected_events, score_range.weight),
                "lift": _divide(score_range.event_rate * total_weight, total_events),
                "rows_so_far": _divide(cumulative_weight, total_weight),
                "events_so_far": _divide(cumulative_events, total_events),
            }
        )
    return rows


def _summarize_feature(spec: ModelSpec, feature: Feature) -> dict[str, Any]:
    convention = woe.get_convention(spec)
    iv = convention.compute_iv(feature)
    ranking = compute_feature_ranking(spec, feature)
    row = {
        "feature": feature.name,
        "type": feature.type,
        "bins": sum(1 for bin in feature.bins if bin.is_ordinary or bin.rows),
        "iv": iv,
        "strength": woe.classify_iv(iv),
        "p_value": math.nan if feature.p_value is None else feature.p_value,
        "gini": ranking.gini,
        "ks": ranking.ks,
        "information_gain": woe.compute_information_gain(feature),
        "missing_share": _compute_missing_share(feature),
        "trend": feature.trend or "",
        "flag": _get_flag(feature, iv),
    }
    if feature.holdout_iv is not None:
        row["holdout_iv"] = feature.holdout_iv
    if feature.coefficient is not None:
        row |= {"coefficient": feature.coefficient, "std_error": feature.std_error or math.nan}
    return row


def _compute_missing_share(feature: Feature) -> float:
    """Return the weighted share of missing values, like the `share` of the bin table."""
    if feature.axes:
        # A rectangle can hold both missing and other values.
        return math.nan
    bin = feature.bins[feature.missing_bin_index]
    missing_weight = bin.weight if bin.kind == "missing" else 0
    if feature.pooled_missing_rows:
        # The model stores only the number of pooled rows, so each is given the mean weight of its bin.
        missing_weight = feature.pooled_missing_rows * _divide(bin.weight, bin.rows)
    return _divide(missing_weight, feature.totals.weight)


def _get_flag(feature: Feature, iv: float) -> str:
    if (feature.p_value or 0) > woe.SIGNIFICANCE_LEVEL:
        return "could be chance"
    return "possible leak" if iv >= woe.LEAKAGE_IV else ""


def _summarize_performance(sample: str, performance: Performance) -> dict[str, Any]:
    return {
        "sample": sample,
        "rows": sum(score_range.rows for score_range in performance.ranges),
        "gini": performance.gini,
        "auc": performance.auc,
        "ks": performance.ks,
    }


def _divide(numerator: float | None, denominator: float | None) -> float:
    """Return NaN if either is None or `denominator` is zero."""
    return math.nan if numerator is None else numerator / (denominator or math.nan)
