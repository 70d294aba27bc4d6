"""Ensures that a scorecard is not fitted for the wrong class of a 0/1 target.

An event is usually the rarer class. If 1 was only inferred to be the event and is the clear majority, it may well mean
"repaid", which would invert every score and reason code.
"""

from woesql.common.errors import InputError, logger
from woesql.common.text import format_value, normalize_column_name
from woesql.datasets.base import Dataset
from woesql.schema.model_spec import ModelSpec, Target
from woesql.training.bins import rebin_features
from woesql.training.profile import Profile
from woesql.training.refit import recount_bins

_MAX_INFERRED_EVENT_RATE = 0.6
_UNCONFIRMED_EVENT_NOTE = (
    "The event was inferred, and it is the majority class. A scorecard requires an explicit event."
)
"""The entry of `ModelSpec.notes` that marks such bins. It is stored in model files, and must not change."""
_DIRECTIONAL_TRENDS = ("increasing", "decreasing", "peak", "valley")


def flag_inferred_event(spec: ModelSpec) -> ModelSpec:
    """Return `spec`, whose event was inferred, with a note if that event is the clear majority."""
    if not _has_majority_event(spec):
        return spec
    logger.warning(_UNCONFIRMED_EVENT_NOTE)
    return spec.replace(notes=(*spec.notes, _UNCONFIRMED_EVENT_NOTE))


def update_event_flag(old: ModelSpec, refitted: ModelSpec, event: object) -> ModelSpec:
    """Return `refitted` with the note that applies after `old` was refitted with the argument `event`."""
    if event is not None:
        return _remove_flag(refitted)
    if _is_flagged(old) or not _has_target_column(old, refitted.require_target()):
        return flag_inferred_event(_remove_flag(refitted))
    return refitted


def resolve_event(spec: ModelSpec, training: Dataset, profile: Profile, *, event: object) -> ModelSpec:
    """Return the bins of `spec` for the target of `profile`. `event` is the argument of `Model.scorecard`."""
    target = profile.target_encoding.target
    bins_spec = _remove_flag(spec).replace(target=target)
    if event is None:
        if not _has_target_column(spec, target):
            first_feature_spec = bins_spec.replace(features=bins_spec.features[:1])
            _check_minority_event(recount_bins(first_feature_spec, training, profile))
        elif _is_flagged(spec):
            _check_minority_event(spec)
        return bins_spec
    if spec.target is None or not profile.is_non_event(spec.target.event[0]):
        return bins_spec
    # A trend rule describes the event rate, so it may have been written for either class.
    all_rules = [spec.rules.defaults, *spec.rules.features.values()]
    if not _is_flagged(spec) or any(rules.monotonic in _DIRECTIONAL_TRENDS for rules in all_rules):
        raise InputError(
            f"The bins' event is {spec.target}, not {event!r}. Use the bins' event, or fit the bins again with "
            f"fit(..., event={event!r}) or woesql fit --event {event}."
        )
    logger.warning(
        f"The bins were fitted for the inferred event {spec.target}, so they were fitted again for {target}."
    )
    return rebin_features(bins_spec, training).replace(skipped=spec.skipped, holdout=spec.holdout)


def _check_minority_event(spec: ModelSpec) -> None:
    if not _has_majority_event(spec):
        return
    target = spec.require_target()
    raise InputError(
        f"The event was inferred to be {target}, but that is {spec.features[0].totals.event_rate:.0%} of the rows. "
        "The event is the adverse outcome, which gets low scores. Say which it is, with event= or --event: "
        f"{format_value(target.non_event[0])} or {format_value(target.event[0])}."
    )


def _has_majority_event(spec: ModelSpec) -> bool:
    return spec.require_target().has_classes and spec.features[0].totals.event_rate > _MAX_INFERRED_EVENT_RATE


def _has_target_column(spec: ModelSpec, target: Target) -> bool:
    return spec.target is not None and normalize_column_name(spec.target.column) == normalize_column_name(target.column)


def _is_flagged(spec: ModelSpec) -> bool:
    return _UNCONFIRMED_EVENT_NOTE in spec.notes


def _remove_flag(spec: ModelSpec) -> ModelSpec:
    return spec.replace(notes=[note for note in spec.notes if note != _UNCONFIRMED_EVENT_NOTE])
