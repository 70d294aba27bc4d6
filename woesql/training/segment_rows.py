"""Applies a function to each scorecard of a model, with the rows that the scorecard is trained on."""

from collections.abc import Callable

from woesql.common.errors import InputError, logger
from woesql.datasets import filters
from woesql.datasets.base import Dataset
from woesql.schema.model_spec import ModelSpec
from woesql.training.profile import Profile
from woesql.training.refit import profile_target


def map_scorecard_rows(
    spec: ModelSpec, dataset: Dataset, profile: Profile, update: Callable[[ModelSpec, Dataset, Profile], ModelSpec]
) -> ModelSpec:
    """Return `spec` with `update` applied to its default scorecard on all rows, and to each segment on its own."""
    default_spec = update(spec.replace(segments=None), dataset, profile)
    if spec.segments is None:
        return default_spec
    router = spec.segments.router
    target_spec = default_spec.replace(target=profile.target_encoding.target)
    segments = []
    for segment in spec.segments.cards:
        segment_dataset = filters.filter_by_bin(dataset, router, segment.position)
        try:
            segment_profile = profile_target(segment_dataset, target_spec)
        except InputError as error:
            logger.warning(f"The segment {router.labels[segment.position]} was not measured. {error}")
            segments.append(segment)
        else:
            segments.append(segment.replace(card=update(segment.card, segment_dataset, segment_profile)))
    return default_spec.replace(segments=spec.segments.replace(cards=segments))
