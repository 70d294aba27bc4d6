import pandas as pd
import pytest

import woesql
from tests.support import make_frame


@pytest.mark.parametrize(
    ("policy", "expected_woe"), [("own bin", 0), ("neutral", 0), ("riskiest", 1.609438), ("a", -1.609438)]
)
def test_policy_sets_woe_of_unseen_and_missing_values(policy, expected_woe):
    model = woesql.fit(make_frame(("a", 10, 50), ("b", 50, 10)), "y", unseen=policy, missing=policy)
    with pytest.warns(woesql.WoesqlWarning):
        assert model.transform(pd.DataFrame({"x": ["new", None]}))["x_woe"].tolist() == [expected_woe] * 2


def test_sparse_missing_bin_has_zero_woe_and_note():
    row = woesql.fit(make_frame((1, 10, 50), (2, 50, 10), (None, 3, 1)), "y").table("x").iloc[0]
    assert (row["count"], row["woe"], row["note"]) == (4, 0, "too few rows to judge, so 0")


@pytest.mark.parametrize("method", ["optimal", "uniform"])
def test_trend_holds_after_missing_rows_join_a_range(method):
    frame = make_frame((1, 10, 90), (2, 25, 75), (3, 50, 50), (None, 20, 380))
    model = woesql.fit(frame, "y", missing=3, monotonic="increasing", method=method)
    assert model.table("x")["count"].tolist() == [100, 600]
    assert model.spec.features[0].trend == "increasing"


def test_explicit_cuts_are_checked_after_missing_rows_join_a_range():
    frame = make_frame((1, 10, 90), (2, 25, 75), (3, 50, 50), (None, 20, 380))
    assert woesql.fit(frame, "y", missing=3, cuts=[2, 3]).spec.features[0].trend == "peak"
    with pytest.raises(woesql.InputError, match=r"missing = 3 .* conflicts with monotonic.*14\.0%"):
        woesql.fit(frame, "y", missing=3, cuts=[2, 3], monotonic="increasing")
