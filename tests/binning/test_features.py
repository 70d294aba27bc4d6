import numpy as np
import pytest

import woesql
from tests.support import make_frame
from woesql.binning.features import bin_column
from woesql.binning.histogram import Histogram
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.metrics.woe import WoeConvention
from woesql.schema.rules import FeatureRules

COUNTS = [(-9, 20, 20), (1, 10, 90), (2, 12, 88), (3, 30, 70), (4, 60, 40)]


@pytest.mark.parametrize(
    "rules", [{}, {"max_bins": 2}, {"cuts": [2, 4]}, {"special": [-9], "missing": "riskiest"}, {"groups": [[1, 4]]}]
)
def test_binning_a_stored_histogram_matches_fit(rules):
    values, events, non_events = np.array(COUNTS, dtype=float).T
    histogram = Histogram(events + non_events, events, non_events, low=values, high=values)
    column = ColumnSpec("x", "number", FeatureRules(**rules))
    result = bin_column(histogram, column, TargetContext(WoeConvention()))
    assert result.feature.bins == woesql.fit(make_frame(*COUNTS), "y", **{"special": []} | rules).spec.features[0].bins
    assert result.warning is None
