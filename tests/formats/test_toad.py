import pandas as pd
import pytest

import woesql
from tests.formats.support import EXPORTS, WOE_TOLERANCE
from tests.support import assert_same_rows

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


def test_model_matches_toad_transform():
    model = woesql.from_toad(EXPORTS / "toad_combiner.json", EXPORTS / "toad_woe.json")
    expected = pd.read_csv(EXPORTS / "toad_result.csv").add_suffix("_woe")
    assert_same_rows(model.transform(EXPORTS / "rows.csv"), expected, WOE_TOLERANCE)
