"""The number that charts and grids show for each bin: its WoE or its points."""

from dataclasses import dataclass

from woesql.metrics.woe import get_convention
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec


@dataclass(frozen=True)
class BinValues:
    column: str
    """Either "woe" or "points"."""
    values: list[float]
    risks: list[float]
    """Each value's distance from neutral, from -1 for the safest possible to 1 for the riskiest."""
    is_higher_riskier: bool


def get_bin_values(spec: ModelSpec, feature: Feature) -> BinValues:
    # The points of a pair correct those of its inputs, so they need not follow its WoE.
    if spec.has_woe and not (feature.axes and spec.scorecard):
        column = "woe"
        values = [bin.woe for bin in feature.bins]
        neutral_value = 0.0
        sign = get_convention(spec).sign
    else:
        column = "points"
        values = [bin.points or 0 for bin in feature.bins]
        neutral_value = (min(values) + max(values)) / 2
        sign = -spec.require_scorecard().scale.direction
    max_distance = max(0.1, *(abs(value - neutral_value) for value in values))
    risks = [sign * (value - neutral_value) / max_distance for value in values]
    return BinValues(column, values, risks, is_higher_riskier=sign > 0)
