from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import woesql
from woesql.binning import rounding
from woesql.binning.cuts import count_cut_digits, find_shortest_cut
from woesql.binning.features import bin_column
from woesql.binning.histogram import Histogram
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.binning.numeric import satisfies_trend
from woesql.metrics.woe import WoeConvention
from woesql.schema.rules import FeatureRules


def count_digits(number):
    return len(Decimal(repr(number)).normalize().as_tuple().digits)


@pytest.mark.parametrize("closed", ["left", "right"])
def test_cuts_are_round_and_counts_are_exact(closed):
    rng = np.random.default_rng(0)
    z = rng.normal(size=20_000)
    values = {
        "normal": z,
        "income": np.exp(z + 10).round(),
        "skewed": np.exp(4 * z),
        "negative": -np.exp(z),
        "cents": (z + 5).round(2),
        "float32": (z + 5).round(3).astype("float32"),
    }
    frame = pd.DataFrame(values).assign(y=rng.logistic(size=len(z)) < z - 1)
    features = woesql.fit(frame, "y", closed=closed).spec.features
    for feature in features:
        ranges = pd.cut(frame[feature.name].astype(float), [-np.inf, *feature.cuts, np.inf], right=closed == "right")
        expected = frame.groupby(ranges)["y"].agg(["size", "sum"]).to_numpy().tolist()
        assert [[bin.rows, bin.events] for bin in feature.bins[1:]] == expected
    digit_counts = [count_digits(cut) for feature in features for cut in feature.cuts]
    assert max(digit_counts) <= 3
    assert np.mean(np.array(digit_counts) <= 2) > 0.7


@pytest.mark.parametrize("threshold", [40_000, 37_500])
def test_sharp_threshold_is_found_and_not_rounded_away(threshold):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 100_000, 20_000)
    frame = pd.DataFrame({"x": x, "y": rng.random(len(x)) < np.where(x < threshold, 0.6, 0.05)})
    assert woesql.fit(frame, "y", max_bins=2).spec.features[0].cuts == [threshold]


@pytest.mark.parametrize(
    ("lower", "upper", "left_digits", "right_digits"),
    [(19, 20, 1, 2), (20, 21, 2, 1), (24, 25, 1.5, 2), (-1.51, -1.49, 1.5, 1.5), (0.69, 0.7, 2.5, 2)],
)
def test_digit_count_describes_shortest_cut(lower, upper, left_digits, right_digits):
    for closed, expected in [("left", left_digits), ("right", right_digits)]:
        assert count_cut_digits(np.array([lower], float), np.array([upper], float), closed) == [expected]
        assert count_digits(find_shortest_cut(lower, upper, closed)) == np.ceil(expected)


@settings(max_examples=60)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from(["increasing", "either", "peak", "auto"]),
    st.sampled_from([10, 100, 300]),
)
def test_rounding_keeps_trend_and_sizes(seed, monotonic, min_bin_size):
    rng = np.random.default_rng(seed)
    values = np.unique(rng.normal(size=300).round(3))
    rows = rng.integers(1, 12, len(values))
    events = rng.binomial(rows, 1 / (1 + np.exp(-np.sin(values * rng.uniform(0, 3)))))
    histogram = Histogram(rows * 1.0, events * 1.0, (rows - events) * 1.0, values, values)
    column = ColumnSpec("x", "number", FeatureRules(monotonic=monotonic, min_bin_size=min_bin_size))
    with pytest.MonkeyPatch.context() as patch:
        # Any loss is accepted, so that the constraints alone limit each move.
        patch.setattr(rounding, "_MAX_LOSS_FROM_SEARCH", 1e9)
        patch.setattr(rounding, "_MAX_LOSS_FROM_BEST", 1e9)
        feature = bin_column(histogram, column, TargetContext(WoeConvention())).feature
    assert satisfies_trend(feature.bins, column)
    assert min(bin.rows for bin in feature.bins[1:]) >= min_bin_size
