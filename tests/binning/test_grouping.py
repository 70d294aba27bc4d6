import numpy as np
import pandas as pd

import woesql
from tests.support import get_woe_by_label, make_frame


def test_high_cardinality_levels_are_pooled_unless_rates_differ():
    rng = np.random.default_rng(0)
    noise = rng.integers(800, size=30_000)
    signal = rng.integers(100, size=30_000)
    outlier = rng.integers(600, size=30_000)
    outlier[:600] = 7
    y = (rng.logistic(size=30_000) < rng.normal(size=100)[signal] - 1) | (outlier == 7)
    frame = pd.DataFrame({"noise": noise, "signal": signal, "outlier": outlier}).astype(str).assign(y=y)
    model = woesql.fit(frame, "y")
    assert model.summary().set_index("feature")["bins"].to_dict() == {"signal": 10, "outlier": 2, "noise": 1}
    assert "7" in get_woe_by_label(model, "outlier")


def test_rare_categories_are_pooled():
    model = woesql.fit(make_frame(("a", 100, 900), ("b", 300, 700), ("c", 9, 11), ("d", 1, 19)), "y")
    assert list(get_woe_by_label(model)) == ["a", "b", "c, d"]
