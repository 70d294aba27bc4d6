import pytest

import woesql
from tests.support import make_frame


@pytest.mark.parametrize(("common_value", "rare_value", "last_value"), [(0, 2, 3), ("ok", "fraud", "fraud")])
@pytest.mark.parametrize(("common_counts", "rare_counts"), [((1500, 47_800), (490, 210)), ((100, 876), (24, 0))])
def test_default_minimum_size_keeps_rare_strong_signal(
    common_value, rare_value, last_value, common_counts, rare_counts
):
    frame = make_frame((common_value, *common_counts), (rare_value, *rare_counts))
    # A third number prevents the numeric column from being treated as a flag.
    frame.loc[frame.index[-5:], "x"] = last_value
    assert woesql.fit(frame, "y").summary()["iv"][0] > 0.5
