import pandas as pd
import pytest

import woesql
from tests.formats.support import EXPORTS, WOE_TOLERANCE
from tests.support import assert_same_rows

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


@pytest.mark.parametrize("input_type", ["file", "frames"])
def test_model_matches_woebin_ply(input_type, caplog):
    bins = EXPORTS / "scorecardpy_bins.csv"
    if input_type == "frames":
        bins = dict(iter(pd.read_csv(bins).groupby("variable")))
    model = woesql.from_scorecardpy(bins)
    expected = pd.read_csv(EXPORTS / "scorecardpy_result.csv").fillna(0)
    assert_same_rows(model.transform(EXPORTS / "rows.csv"), expected, WOE_TOLERANCE)
    assert "arrears: scorecardpy's table gives its special codes their own WoE" in caplog.text
