"""Stores the hold-out's counts and IV in a feature."""

from collections.abc import Sequence

from woesql.metrics.woe import WoeConvention
from woesql.schema.feature import Feature
from woesql.schema.statistics import TargetStatistics, sum_statistics

_IV_DECIMALS = 6


def store_holdout_counts(feature: Feature, counts: Sequence[TargetStatistics], convention: WoeConvention) -> Feature:
    """Return `feature` with `counts` as the hold-out counts of its bins, and with the IV that they give."""
    statistics = [sum_statistics([bin_counts]) for bin_counts in counts]
    pairs = list(zip(feature.bins, statistics, strict=True))
    recounted = feature.replace(bins=[bin.replace(**dict(holdout)) for bin, holdout in pairs])
    return feature.replace(
        holdout_iv=round(convention.compute_iv(recounted), _IV_DECIMALS),
        bins=[bin.replace(holdout=holdout) for bin, holdout in pairs],
    )
