"""Seeded synthetic frames. The optbinning worker imports this module, so it must run on Python 3.14."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

TARGET = "y"
TEXT_COLUMN_PREFIX = "t"

_CATEGORY_COUNTS = (3, 4, 5, 8, 10, 12, 20, 30, 40, 50)
_DEFAULT_MISSING_SHARE = 0.08


@dataclass(frozen=True, kw_only=True)
class FrameSpec:
    """The parameters of a synthetic frame. Four in five features are numeric, and the others are text."""

    row_count: int = 1_000_000
    feature_count: int = 50
    # Changes the rows, but not the relationship between the features and the target.
    seed: int = 11
    skew: float = 1
    # Applies to every numeric feature. By default, every third one has _DEFAULT_MISSING_SHARE.
    missing_share: float | None = None
    # Applies to every text feature. By default, they cycle through _CATEGORY_COUNTS.
    category_count: int | None = None
    base_log_odds: float = -2.5


def make_frame(spec):
    """Return the frame that `spec` describes, with a binary target column."""
    row_rng = np.random.default_rng(spec.seed)
    effect_rng = np.random.default_rng(spec.feature_count)
    effect_scale = 2.2 / np.sqrt(spec.feature_count)
    log_odds = np.full(spec.row_count, float(spec.base_log_odds))
    columns = {}

    for index in range(spec.feature_count * 4 // 5):
        normal_values = row_rng.normal(size=spec.row_count)
        log_odds += normal_values * effect_scale * effect_rng.uniform()
        values = _apply_distribution(normal_values, feature_index=index, skew=spec.skew)
        missing_share = spec.missing_share
        if missing_share is None and index % 3 == 0:
            missing_share = _DEFAULT_MISSING_SHARE
        if missing_share:
            values = np.where(row_rng.random(spec.row_count) < missing_share, np.nan, values)
        columns[f"n{index}"] = values

    for index in range(spec.feature_count // 5):
        category_count = spec.category_count or _CATEGORY_COUNTS[index % len(_CATEGORY_COUNTS)]
        codes = row_rng.integers(category_count, size=spec.row_count)
        log_odds += effect_rng.normal(size=category_count)[codes] * effect_scale * 0.6
        categories = pd.Series([f"level_{code}" for code in range(category_count)])
        columns[f"{TEXT_COLUMN_PREFIX}{index}"] = categories.take(codes).array

    columns[TARGET] = (row_rng.logistic(size=spec.row_count) < log_odds).astype(int)
    return pd.DataFrame(columns)


def compute_checksum(frame):
    """Return a hash of the values in `frame`, to check that two processes built the same frame."""
    return int(pd.util.hash_pandas_object(frame).sum())


def _apply_distribution(normal_values, *, feature_index, skew):
    """Map standard normal values to one of five distributions, chosen by `feature_index`."""
    match feature_index % 5:
        case 0:  # Normal, like a bureau score.
            return normal_values * 50 + 600
        case 1:  # Log-normal, like an income.
            return np.exp(normal_values * skew + 10)
        case 2:  # Integer, like an age.
            return np.round(normal_values * 12 + 45).astype(int)
        case 3:  # A skewed count.
            return np.floor(np.exp(normal_values * 0.8 * skew)).astype(int)
        case _:  # A ratio between 0 and 1.
            return 1 / (1 + np.exp(-normal_values * skew))
