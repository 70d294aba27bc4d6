import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from woesql.binning.cuts import find_shortest_cut


@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [
        (24, 25, 25),
        (0.69, 0.7, 0.695),
        (float(np.float32(0.69)), float(np.float32(0.7)), 0.695),
        (1400, 2600, 2000),
        (-3, 5, 0),
        (-25, -24, -24),
    ],
)
def test_cut_is_shortest_decimal(lower, upper, expected):
    assert find_shortest_cut(lower, upper) == expected


@settings(max_examples=300)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True).map(sorted))
def test_cut_separates_any_two_floats(pair):
    lower, upper = pair
    assert lower < find_shortest_cut(lower, upper) <= upper


@given(st.integers(-99999, 99999), st.integers(0, 4))
def test_cut_separates_float32_values(significand, decimals):
    lower = significand / 10**decimals
    upper = (significand + 1) / 10**decimals
    assert float(np.float32(lower)) < find_shortest_cut(lower, upper) <= float(np.float32(upper))
