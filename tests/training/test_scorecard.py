from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import woesql
from tests.support import assert_same_rows
from woesql.verification import reference

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


def test_default_scale_is_preserved_by_save_and_load(scorecard, tmp_path):
    scorecard.save(tmp_path / "scorecard.json")
    scale = woesql.load(tmp_path / "scorecard.json").spec.require_scorecard().scale
    assert (scale.factor, scale.offset) == pytest.approx((28.8539, 487.123), abs=5e-4)
    assert scale.compute_probability(600) == pytest.approx(1 / 51)


@pytest.mark.parametrize("whole_points", [False, True])
def test_points_sum_to_score_and_probability_follows_scale(model, loans, whole_points):
    scorecard = model.scorecard(loans, pdo=40, base_score=500, base_odds=20, whole_points=whole_points)
    scores = scorecard.score(loans.assign(housing=["Tent", None, "Own"] * 2000), points=True, allow_drift=True)
    decimals = scores.map(lambda number: Decimal(repr(number)))
    assert (decimals.filter(like="_points").sum(axis=1) == decimals["score"]).all()
    assert (scores["score"] % 1 == 0).all() == whole_points
    np.testing.assert_allclose(scores["probability"], 1 / (1 + 20 * 2 ** ((scores["score"] - 500) / 40)), rtol=1e-12)


def test_reasons_omit_zero_losses_and_break_ties_by_feature_order():
    rows = []
    for a in ("good", "bad"):
        for b in ("good", "bad"):
            event_count = 10 + 25 * [a, b].count("bad")
            rows += [(a, b, 1)] * event_count + [(a, b, 0)] * 60
    frame = pd.DataFrame(rows, columns=["a", "b", "y"])
    scorecard = woesql.fit(frame, "y", rules={"features": {"b": {"reason": "B is poor"}}}).scorecard(frame)
    assert scorecard.table("a")["points"].tolist() == scorecard.table("b")["points"].tolist()

    applicants = pd.DataFrame({"a": ["good", "good", "bad", "bad"], "b": ["good", "bad", "good", "bad"]})
    reasons = scorecard.score(applicants, reasons=3).filter(like="reason").fillna("-")
    assert reasons.to_numpy().tolist() == [
        ["-", "-", "-"],
        ["B is poor", "-", "-"],
        ["a", "-", "-"],
        ["a", "B is poor", "-"],
    ]


def test_features_with_same_reason_text_give_one_reason(loans):
    rules = {"features": {name: {"reason": "Debt"} for name in ("utilisation", "months_since_arrears")}}
    scorecard = woesql.fit(loans, "status", "bad", rules=rules).scorecard(loans)
    scores = scorecard.score(loans, reasons=6, points=True)
    assert (scores.filter(like="reason") == "Debt").sum(axis=1).max() == 1
    assert_same_rows(scores, reference.compute_scores(scorecard.spec, loans, 6))


def test_score_assigns_stored_or_overridden_bands(scorecard, loans):
    scores = scorecard.score(loans)
    expected = np.select([scores["score"] < 530, scores["score"] < 560], ["decline", "refer"], "accept")
    assert (scores["band"] == expected).all()
    assert set(scorecard.score(loans, bands=[550])["band"]) == {"(-inf, 550)", "[550, inf)"}


def test_scorecard_from_map_keeps_imported_woe(loans):
    imported = woesql.from_map({"housing": {"Rent": 0.3, "Own": -0.5, "Mortgage": -0.2}})
    scorecard = imported.scorecard(loans, target="status", event="bad")
    assert_same_rows(scorecard.transform(loans), imported.transform(loans))
    assert scorecard.verify(loans).ok


def test_passthrough_columns_do_not_shadow_internal_aliases(scorecard, loans, tmp_path):
    frame = loans.assign(age_points=7.0, age_loss=1e9, loss_1=0, kept_1=1)
    frame.to_parquet(tmp_path / "rows.parquet")
    assert_same_rows(
        scorecard.score(tmp_path / "rows.parquet", reasons=2, keep="*"), scorecard.score(frame, reasons=2, keep="*")
    )
