import pytest
from sklearn.metrics import roc_auc_score, roc_curve

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


def test_evaluation_matches_scikit_learn(scorecard, loans):
    recent_loans = loans.tail(2500)
    result = scorecard.evaluate(recent_loans)
    scores = scorecard.score(recent_loans)
    is_event = recent_loans["status"] == "bad"
    false_positive_rates, true_positive_rates, _ = roc_curve(is_event, -scores["score"])
    assert result.auc == pytest.approx(roc_auc_score(is_event, -scores["score"]), abs=1e-8)
    assert result.ks == pytest.approx(max(true_positive_rates - false_positive_rates), abs=1e-8)
    assert result.gains["count"].sum() == 2500
    assert result.gains["events"].sum() == is_event.sum()

    predicted_events = (result.calibration["predicted_rate"] * result.calibration["count"]).sum()
    assert predicted_events == pytest.approx(scores["probability"].sum(), abs=1e-3)
    expected_ivs = scorecard.refit(recent_loans).summary().set_index("feature")["iv"].to_dict()
    assert result.features.set_index("feature")["iv"].to_dict() == pytest.approx(expected_ivs)


def test_evaluation_counts_rows_by_named_band(scorecard, loans):
    bands = scorecard.evaluate(loans).bands
    expected = scorecard.score(loans)["band"].value_counts().to_dict()
    assert dict(zip(bands["band"], bands["count"], strict=True)) == expected
