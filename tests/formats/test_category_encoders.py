import pytest
lazy from category_encoders import WOEEncoder

import woesql
from tests.formats.support import WOE_TOLERANCE
from tests.support import assert_same_rows

pytestmark = [pytest.mark.needs("peers"), pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")]


def test_model_matches_encoder_transform(loans):
    names = ["employment", "housing", "age"]
    training_rows = loans[[*names, "income"]].astype({"age": float, "income": float})
    training_rows["employment"] = training_rows["employment"].mask(loans.index % 17 == 0)
    encoder = WOEEncoder(cols=names).fit(training_rows, (loans["status"] == "bad").astype(int))

    # "Tent" and "Student" are unseen categories, and housing had no missing values in training.
    test_rows = training_rows.head(400).copy()
    test_rows.loc[::7, "housing"] = "Tent"
    test_rows.loc[::11, "housing"] = float("nan")
    test_rows["employment"] = test_rows["employment"].replace("Retired", "Student")

    expected = encoder.transform(test_rows)[names].add_suffix("_woe")
    assert_same_rows(woesql.from_category_encoders(encoder).transform(test_rows), expected, WOE_TOLERANCE)
