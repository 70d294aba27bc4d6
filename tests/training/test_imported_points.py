"""A scorecard with points alone: what it does, what a scale and data add, and what it says is lacking."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import woesql
from tests.support import assert_same_rows
from tests.support.points_cards import make_points_card, make_points_feature, make_random_card, make_random_rows


@pytest.fixture(scope="module")
def card():
    features = [make_points_feature("a", [-10, 0, 20, 40]), make_points_feature("base", [0, 10, 5, -20])]
    return make_points_card(*features, base_points=550, decimals=0)


@pytest.fixture(scope="module")
def rows(card):
    frame = make_random_rows(card, 2000)
    log_odds = (560 - card.score(frame)["score"]) / 20
    return frame.assign(y=(np.random.default_rng(1).logistic(size=len(frame)) < log_odds - 1).astype(int))


def test_card_scores_saves_and_verifies_without_a_probability(card, tmp_path):
    card.save(tmp_path / "card.json")
    content = json.loads((tmp_path / "card.json").read_text())
    assert content["format"] == 2
    assert content["scorecard"] == {"scale": {"decimals": 0, "has_odds": False}, "base_points": 550}
    scores = woesql.load(tmp_path / "card.json").score(pd.DataFrame({"a": [1], "base": [2]}), reasons=1, points=True)
    assert scores.to_dict("records") == [
        {"score": 550, "reason_1": "base", "base__points": 550, "a_points": 20, "base_points": -20}
    ]
    assert card.verify().verdict == "equivalent"
    changed_sql = card.to_sql("t", query="score").replace("550", "551")
    assert card.verify(sql=changed_sql, dialect="duckdb").verdict == "different"


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda card, rows: card.transform(rows), "no WoE values.*refit"),
        (lambda card, _: card.to_sql("t"), "no WoE values.*refit"),
        (lambda card, _: card.case_sql("a"), "no WoE values.*refit"),
        (lambda card, rows: card.psi(rows), "no training counts.*refit"),
        (lambda card, _: card.calibrate(0.1), "no scale.*set_scale"),
        (lambda card, _: card.set_bands(master_scale=[0.1]), "no scale.*set_scale"),
        (lambda card, _: card.set_scale(pdo=20), "Also give base_score and base_odds"),
        (lambda card, _: card.set_scale(20, 600, 50).calibrate(0.1), "sample_event_rate="),
        (lambda card, _: card.set_reason_baseline("mean"), "Pass the data"),
        (lambda card, rows: card.refit(rows), "target"),
    ],
)
def test_error_says_what_is_lacking(card, rows, operation, message):
    with pytest.raises(woesql.InputError, match=message):
        operation(card, rows)


@pytest.mark.parametrize(("rises_with_risk", "expected"), [(False, 1 / 101), (True, 1 / 26)])
def test_scale_adds_probabilities(card, rises_with_risk, expected):
    scaled = card.set_scale(20, 580, 50, rises_with_risk=rises_with_risk)
    scores = scaled.score(pd.DataFrame({"a": [2], "base": [0]}))
    assert scores.to_dict("records") == [{"score": 600, "probability": pytest.approx(expected)}]
    assert scaled.verify().verdict == "equivalent"


def test_calibration_moves_only_the_base_points(card):
    calibrated = card.set_scale(20, 600, 50).calibrate(0.2, sample_event_rate=0.5)
    assert calibrated.spec.features == card.spec.features
    assert calibrated.spec.scorecard.base_points == 590


def test_refit_adds_counts_drift_and_performance_and_keeps_the_points(card, rows):
    refitted = card.refit(rows, target="y")
    scores = card.score(rows, reasons=2, points=True)
    assert_same_rows(refitted.score(rows, reasons=2, points=True), scores)
    assert refitted.spec.features[0].totals.events == rows["y"].sum()
    assert refitted.spec.scorecard.training.auc == pytest.approx(roc_auc_score(rows["y"], -scores["score"]))
    assert refitted.psi(rows)["psi"].tolist() == pytest.approx([0, 0, 0])
    assert refitted.transform(rows)["a_woe"].corr(scores["a_points"]) < -0.95
    assert refitted.verify(rows).verdict == "equivalent"
    assert refitted.set_scale(20, 600, 50).refit(rows) == card.set_scale(20, 600, 50).refit(rows, target="y")


def test_refit_reports_a_reversed_direction(card, rows, caplog):
    card.set_scale(rises_with_risk=True).refit(rows, target="y")
    assert "set_scale(rises_with_risk=False)" in caplog.text


def test_refit_counts_each_segment_on_its_own_rows():
    card = make_random_card(0, has_segments=True)
    rows = make_random_rows(card, 400).assign(y=[0, 0, 0, 1] * 100)
    refitted = card.refit(rows, target="y")
    assert refitted.spec.get_segment("[1, 2)").features[0].totals.rows == (rows["route"] == 1).sum()
    assert refitted.score(rows, reasons=2).equals(card.score(rows, reasons=2))


def test_scorecard_fits_new_points_on_the_imported_bins(card, rows):
    fitted = card.scorecard(rows, target="y", whole_points=False)
    assert fitted.score(rows)["probability"].mean() == pytest.approx(rows["y"].mean(), abs=1e-4)
    assert fitted.score(rows)["score"].corr(card.score(rows)["score"]) > 0.98
