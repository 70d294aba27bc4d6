import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from woesql.binning.inputs import TargetContext
from woesql.binning.pair_axes import PairAxis
from woesql.binning.pairs import PairBinner
from woesql.metrics.woe import WoeConvention
from woesql.schema.feature import Bin, Feature, create_range_feature
from woesql.schema.rules import FeatureRules


def make_categorical_axis(group_count, *, is_ordinal=False):
    groups = [Bin(kind="group", values=(f"level_{index}",)) for index in range(group_count)]
    bins = (Bin(kind="missing"), *groups, Bin(kind="unseen"))
    return PairAxis(Feature(name="b", type="categorical", dtype="text", method="given", bins=bins), is_ordinal)


def make_binner(counts, events, axes):
    """Return a binner for the residuals of the model that has only an intercept."""
    rate = events.sum() / counts.sum()
    sums = np.array([counts, events, counts - events, counts * rate, counts * rate * (1 - rate)], dtype=float)
    return PairBinner(sums, axes, TargetContext(WoeConvention()))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(0, 6), st.integers(1, 5), st.integers(1, 8), st.booleans())
def test_rectangles_have_exact_counts_and_obey_the_rules(seed, cut_count, group_count, max_bins, is_ordinal):
    rng = np.random.default_rng(seed)
    numeric_axis = PairAxis(create_range_feature("a", range(cut_count)))
    counts = rng.integers(20, 200, (cut_count + 2, group_count + 2))
    counts[:, -1] = 0
    events = rng.binomial(counts, rng.uniform(0.1, 0.9, counts.shape))
    axes = (numeric_axis, make_categorical_axis(group_count, is_ordinal=is_ordinal))
    pair = make_binner(counts, events, axes).create_pair("ab", FeatureRules(max_bins=max_bins, min_bin_size=60)).feature

    first, second = pair.axes
    row_indices = [0, *(first.find_bin_index(value - 0.5) for value in range(cut_count + 1))]
    column_indices = [0, *(second.find_bin_index(f"level_{index}") for index in range(group_count)), -1]
    grid = np.array(pair.bin_index_grid)[np.ix_(row_indices, column_indices)]
    assert [bin.events for bin in pair.bins] == np.bincount(grid.ravel(), events.ravel()).tolist()
    *searched_bins, unseen_bin = pair.bins
    assert (unseen_bin.rows, unseen_bin.woe) == (0, 0)
    assert len(searched_bins) <= max_bins
    assert len(searched_bins) == 1 or min(bin.rows for bin in searched_bins) >= 60
    for index in range(len(searched_bins)):
        is_covered = grid == index
        ordered_masks = [is_covered.any(axis=1)[1:], *([is_covered.any(axis=0)[1:]] if is_ordinal else [])]
        for mask in ordered_masks:
            assert (np.diff(np.flatnonzero(mask)) == 1).all()


def test_interaction_is_found_without_main_effects():
    counts = np.pad(np.full((4, 4), 200), [(1, 0), (1, 1)])
    rates = np.pad(0.3 + 0.1 * np.outer([1, 1, -1, -1], [1, -1, 1, -1]), [(1, 0), (1, 1)])
    axes = (PairAxis(create_range_feature("a", [1, 2, 3])), make_categorical_axis(4))
    binner = make_binner(counts, (counts * rates).round(), axes)
    pair = binner.create_pair("ab", FeatureRules()).feature
    assert binner.measure_interaction().log_p_value < -50
    assert {label: bin.event_rate for label, bin in zip(pair.labels, pair.bins, strict=True) if bin.rows} == {
        "a: (-inf, 2); b: level_0, level_2": 0.4,
        "a: (-inf, 2); b: level_1, level_3": 0.2,
        "a: [2, inf); b: level_0, level_2": 0.2,
        "a: [2, inf); b: level_1, level_3": 0.4,
    }


def test_main_effects_alone_are_not_an_interaction():
    counts = np.pad(np.full((4, 4), 500), [(1, 0), (1, 1)])
    rates = np.pad(1 / (1 + np.exp(np.add.outer([0, 0.2, 0.4, 0.6], [0, 0.5, 0.1, 0.3]))), [(1, 0), (1, 1)])
    axes = (PairAxis(create_range_feature("a", [1, 2, 3])), make_categorical_axis(4))
    assert make_binner(counts, counts * rates, axes).measure_interaction().log_p_value > 0
