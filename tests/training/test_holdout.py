import pytest

import woesql
from tests.support import assert_same_bins


def test_bins_exclude_holdout_condition_or_table(loans):
    training = loans[loans["applied"] < "2025-07-01"]
    holdout = loans[loans["applied"] >= "2025-07-01"]
    by_condition = woesql.fit(loans, "status", "bad", holdout="applied >= '2025-07-01'")
    by_table = woesql.fit(training, "status", "bad", holdout=holdout)
    assert_same_bins(by_condition, woesql.fit(training, "status", "bad"))
    assert by_condition.summary()["holdout_iv"].tolist() == by_table.summary()["holdout_iv"].tolist()


def test_condition_on_frame_uses_parsed_dates_and_sql_null_logic(loans):
    frame = loans.assign(applied=loans["applied"].dt.strftime("%d/%m/%Y"))
    model = woesql.fit(frame, "status", "bad", holdout="income > 50000 OR applied >= '2025-07-01'")
    is_holdout = (loans["income"] > 50000) | (loans["applied"] >= "2025-07-01")
    assert_same_bins(model, woesql.fit(loans[~is_holdout], "status", "bad"))


def test_holdout_labels_affect_neither_bins_nor_coefficients(model, loans):
    inverted_status = loans["status"].map({"bad": "good", "good": "bad"})
    inverted_loans = loans.assign(status=loans["status"].where(loans["id"] <= 104000, inverted_status))
    original = model.scorecard(loans, holdout="id > 104000")
    inverted = model.scorecard(inverted_loans, holdout="id > 104000")
    assert_same_bins(original, inverted)
    inverted_gini = inverted.spec.require_scorecard().holdout.gini
    assert original.spec.require_scorecard().holdout.gini == pytest.approx(-inverted_gini)


def test_scorecard_inherits_holdout_of_bins(loans, caplog):
    model = woesql.fit(loans, "status", "bad", holdout="id > 105000")
    assert model.scorecard(loans, holdout="id <= 101000").table("bureau_score")["count"].sum() == 4000
    assert model.scorecard(loans.head(5000)).spec.require_scorecard().holdout is None
    assert "was not measured" in caplog.text
