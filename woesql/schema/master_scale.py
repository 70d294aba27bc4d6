"""A master scale: bands that are bounded by probabilities, and their conversion to bands of scores."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Self

import pydantic

from woesql.common.errors import InputError
from woesql.common.text import format_value
from woesql.schema.base import Record, Text, translate_validation_errors
from woesql.schema.model_spec import ModelSpec
from woesql.schema.scorecard import Bands, BandsLike, Rate, Scale, Scorecard, check_bands_reachable, parse_bands

_ROUNDING_TOLERANCE = 1e-9
"""A score whose probability equals a bound is computed with an error below this many points."""


class MasterScale(Record):
    """Grades, safest first. A grade includes its upper bound, and the last grade has none."""

    upper_bounds: Annotated[tuple[Rate, ...], pydantic.Field(min_length=1, max_length=100)]
    names: tuple[Text, ...]

    @pydantic.model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        if any(left >= right for left, right in itertools.pairwise(self.upper_bounds)):
            raise ValueError("two grades end at the same probability")
        return self

    def create_bands(self, scale: Scale) -> Bands:
        """Return bands in which every score on `scale` is in the grade of its probability."""
        scale.require_odds()
        cuts = [_compute_cut(bound, scale) for bound in self.upper_bounds]
        for (left_cut, right_cut), name in zip(itertools.pairwise(cuts), self.names[1:], strict=False):
            if left_cut == right_cut:
                raise InputError(
                    f"master_scale: no score has a probability in the grade {name!r}. "
                    "Merge it with a neighbour, or use a larger pdo or points with decimals."
                )
        # Bands are in ascending order of score.
        step = -scale.direction
        return Bands(cuts=tuple(cuts[::step]), names=self.names[::step], master_scale=self.upper_bounds[::step])


type MasterScaleLike = Sequence[float] | Mapping[str, float] | None


def parse_bands_or_master_scale(bands: BandsLike, master_scale: MasterScaleLike) -> Bands | MasterScale | None:
    if master_scale is None:
        return parse_bands(bands)
    if bands is not None:
        raise InputError("bands and master_scale both define the bands. Give only one of them.")
    return _parse_master_scale(master_scale)


def _parse_master_scale(master_scale: Sequence[float] | Mapping[str, float]) -> MasterScale:
    """Return grades from a list of the probabilities between them, or from each one's name and highest probability.

    The riskiest grade also takes every probability above its own highest.
    """
    with translate_validation_errors("master_scale", "Give probabilities, such as 0.025 for 2.5%."):
        adapter = pydantic.TypeAdapter(list[Annotated[float, pydantic.Field(gt=0, le=1)]])
        if isinstance(master_scale, Mapping):
            bounds = adapter.validate_python(master_scale.values())
            if len(set(bounds)) < len(bounds):
                raise InputError("master_scale: two grades end at the same probability. Give each its own.")
            names = tuple(name for _, name in sorted(zip(bounds, master_scale, strict=True)))
            return MasterScale(upper_bounds=tuple(sorted(bounds)[:-1]), names=names)
        bounds = sorted(bound for bound in adapter.validate_python(master_scale) if bound < 1)
        edges = itertools.pairwise(map(format_value, [0, *bounds, 1]))
        return MasterScale(upper_bounds=tuple(bounds), names=tuple(f"({lower}, {upper}]" for lower, upper in edges))


def resolve_bands(spec: ModelSpec, bands: Bands | MasterScale | None) -> Bands | None:
    """Return `bands` as cuts of the scores of `spec`. Raise InputError if given cuts are on another scale."""
    if isinstance(bands, MasterScale):
        return bands.create_bands(spec.require_scorecard().scale)
    if bands is not None:
        check_bands_reachable(bands, spec.score_range)
    return bands


def get_master_scale(scorecard: Scorecard) -> MasterScale | None:
    """Return the master scale from which the bands of `scorecard` were computed, if there is one."""
    bands = scorecard.bands
    if bands is None or bands.master_scale is None:
        return None
    step = -scorecard.scale.direction
    with translate_validation_errors("The stored master scale is damaged"):
        return MasterScale(upper_bounds=bands.master_scale[::step], names=bands.names[::step])


def _compute_cut(probability: float, scale: Scale) -> float:
    """Return the lowest representable score of the upper of the two bands that `probability` separates."""
    score = scale.offset - scale.factor * math.log(probability / (1 - probability))
    units_per_point: int = 10**scale.decimals
    if scale.rises_with_risk:
        return (math.floor((score + _ROUNDING_TOLERANCE) * units_per_point) + 1) / units_per_point
    return math.ceil((score - _ROUNDING_TOLERANCE) * units_per_point) / units_per_point
