"""Applies an action of the page to the bins of one feature, through the library's editing functions."""

from collections.abc import Sequence

from woesql.binning.editing import EditableFeature
from woesql.binning.inputs import TargetContext
from woesql.common.errors import InputError
from woesql.common.text import format_count, format_value
from woesql.editor import actions
from woesql.editor.counts import FeatureCounts
from woesql.editor.prebins import find_best_split, sort_prebins
from woesql.editor.starting_model import StartingModel
from woesql.schema.rules import FeatureRules


def edit_bins(
    start: StartingModel, editable: EditableFeature, action: actions.BinAction
) -> tuple[EditableFeature, str]:
    """Return the edited feature with its hold-out IV, and a description of the edit."""
    counts = start.counts.get_counts(editable)
    if isinstance(action, actions.MergeAction):
        _check_indices(action.bins, len(editable.feature.bins))
        edited = editable.merge_bins(action.bins, start.convention)
        description = f"Merge {format_count(len(action.bins), 'bin')}"
    else:
        rules, description = _plan_edit(editable, action, counts, TargetContext(start.convention))
        edited = editable.replace_bins(start.counts.get_counts(editable, rules).bin_with_rules(rules))
    holdout = start.counts.get_counts(edited).count_holdout(edited.feature, start.convention)
    if holdout is not None:
        edited = edited.replace_holdout_counts(holdout.bins, start.convention)
    return edited, description


def _plan_edit(
    editable: EditableFeature,
    action: actions.SplitAction
    | actions.NumbersAction
    | actions.MoveAction
    | actions.PolicyAction
    | actions.RebinAction,
    counts: FeatureCounts,
    target: TargetContext,
) -> tuple[FeatureRules, str]:
    bin_count = len(editable.feature.bins)
    match action:
        case actions.NumbersAction(type="set_cuts"):
            return editable.plan_cuts(action.parse_numbers()), "Change the cuts"
        case actions.NumbersAction():
            return editable.plan_special_codes(action.parse_numbers()), "Change the special codes"
        case actions.PolicyAction():
            _check_indices([action.policy], bin_count)
            return editable.plan_policy(action.rule, action.policy), f"Change the treatment of {action.rule} values"
        case actions.MoveAction():
            _check_indices([action.destination], bin_count)
            _check_indices(action.prebins, len(counts.prebins.bins))
            values = [value for index in action.prebins for value in counts.prebins.bins[index].values]
            if not values:
                raise InputError("No category is selected. Select the categories to move.")
            subject = repr(format_value(values[0])) if len(values) == 1 else f"{len(values):,} categories"
            return editable.plan_move(values, action.destination), f"Move {subject}"
        case actions.RebinAction():
            return _plan_automatic_bins(editable, action.trend, counts), "Bin automatically"
        case actions.SplitAction():
            _check_indices([action.bin], bin_count)
            return _plan_split(editable, action.bin, counts, target), "Split a bin"


def _plan_automatic_bins(editable: EditableFeature, trend: str, counts: FeatureCounts) -> FeatureRules:
    search_rules = editable.plan_search(trend)
    searched = counts.bin_with_rules(search_rules)
    if searched.type == "numeric":
        return editable.plan_cuts(searched.cuts)
    return editable.plan_groups([bin.values for bin in searched.bins if bin.kind == "group"])


def _plan_split(
    editable: EditableFeature, bin_index: int, counts: FeatureCounts, target: TargetContext
) -> FeatureRules:
    feature = editable.feature
    label = feature.labels[bin_index]
    if feature.bins[bin_index].kind not in ("range", "group"):
        raise InputError(f"Cannot split {label!r}. Select a range or a group.")
    prebins = [
        counts.prebins.bins[prebin_index]
        for prebin_index, index in sort_prebins(counts.prebins, editable)
        if index == bin_index and counts.prebins.bins[prebin_index].is_ordinary
    ]
    split_index = find_best_split(prebins, target)
    if split_index is None:
        advice = "Type a cut instead." if feature.type == "numeric" else "Select a group of several categories."
        raise InputError(f"Cannot split {label!r}, because its rows are all in one pre-bin. {advice}")
    if (cut := prebins[split_index - 1].below) is not None:
        return editable.plan_cuts(sorted([*feature.cuts, cut]))
    values = [value for prebin in prebins[split_index:] for value in prebin.values]
    return editable.plan_move(values, "group")


def _check_indices(indices: Sequence[int | str], count: int) -> None:
    for index in indices:
        if isinstance(index, int) and index >= count:
            raise InputError(f"There is no bin or pre-bin at index {index}. Reload the page.")
