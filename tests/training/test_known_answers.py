"""Compares fitted bins with published figures, and with figures derived directly from the formulas."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

import woesql
from tests.support import get_woe_by_label, make_frame


def get_iv(model, feature="x"):
    return model.summary().set_index("feature")["iv"][feature]


def test_german_credit_categorical_iv(public_data_directory):
    model = woesql.fit(public_data_directory / "german.csv", "creditability", "bad", method="none")
    published_ivs = {
        "status_of_existing_checking_account": 0.666012,
        "credit_history": 0.293234,
        "purpose": 0.169195,
        "housing": 0.083293,
    }
    assert {name: get_iv(model, name) for name in published_ivs} == pytest.approx(published_ivs, abs=1e-6)


def test_german_credit_amount_woe_and_iv(public_data_directory):
    path = public_data_directory / "german.csv"
    model = woesql.fit(path, "creditability", "bad", features="credit_amount", cuts=[1400, 1800, 4000, 9200])
    published_woes = [0.033661, -0.728239, -0.258307, 0.390539, 1.170071]
    assert list(get_woe_by_label(model, "credit_amount").values()) == published_woes
    assert get_iv(model, "credit_amount") == pytest.approx(0.181220, abs=1e-6)


def test_breast_cancer_iv_with_left_closed_ranges():
    model = woesql.fit(load_breast_cancer(as_frame=True).frame, "target", features="mean radius", cuts=[13, 15, 17])
    assert get_iv(model, "mean radius") == pytest.approx(4.819661, abs=1e-6)


def test_heloc_woe_with_special_codes(public_data_directory):
    rules = {"cuts": [59.5, 63.5, 65.5, 67.5, 70.5], "special": [-9, -8, -7]}
    path = public_data_directory / "heloc.csv"
    model = woesql.fit(path, "RiskPerformance", "Bad", features="ExternalRiskEstimate", **rules)
    assert list(model.table("ExternalRiskEstimate")["woe"][4:9]) == [1.619109, 1.250170, 0.861592, 0.763856, 0.428139]


def test_laplace_smoothing():
    model = woesql.fit(make_frame(("a", 1, 1), ("b", 0, 2)), "y", smoothing={"laplace": 1})
    assert get_woe_by_label(model) == {"a": 0.510826, "b": -0.587787}


@pytest.mark.parametrize(("sign", "multiplier"), [("event", 1), ("non_event", -1)])
def test_woe_and_iv_match_matlab_bininfo(sign, multiplier):
    model = woesql.fit(make_frame(("a", 177, 365), ("b", 167, 307), ("c", 53, 131)), "y", sign=sign)
    woes = [woe * multiplier for woe in get_woe_by_label(model).values()]
    assert woes == pytest.approx([-0.019329, 0.095564, -0.20049], abs=5e-6)
    assert get_iv(model) == pytest.approx(0.0097738, abs=1e-7)
    assert model.spec.woe_formula in model.to_sql("t")


def test_employment_example_with_default_rules():
    model = woesql.fit(make_frame(("Contract", 2, 1), ("Full-time", 1, 4), ("Self-employed", 3, 1)), "y")
    assert get_woe_by_label(model) == {"Contract": 0.693147, "Full-time": -1.386294, "Self-employed": 1.098612}
    assert get_iv(model) == pytest.approx(1.174876, abs=1e-6)
    with pytest.warns(woesql.WoesqlWarning, match="1 row with an unseen category"):
        assert model.transform(pd.DataFrame({"x": ["Unemployed"]}))["x_woe"].tolist() == [0]


def test_pure_bins_are_smoothed():
    frame = make_frame(("Contract", 2, 1), ("Full-time", 0, 5), ("Self-employed", 4, 0))
    assert list(get_woe_by_label(woesql.fit(frame, "y")).values()) == [0.693147, -2.397895, 2.197225]
    epsilon_model = woesql.fit(frame, "y", smoothing={"epsilon": 1e-6})
    assert list(get_woe_by_label(epsilon_model).values()) == pytest.approx([0.6931, -13.6332, 13.4100], abs=5e-5)


def test_bin_without_events_has_negative_woe():
    model = woesql.fit(make_frame(("a", 0, 3), ("b", 50, 947)), "y", method="none")
    assert get_woe_by_label(model)["a"] == -1.425009


def test_small_bin_has_high_woe_but_low_iv():
    model = woesql.fit(make_frame((1, 90, 10), (0, 9910, 89990)), "y")
    assert get_woe_by_label(model)["[1, inf)"] == 4.394449
    assert get_iv(model) == pytest.approx(0.039141, abs=1e-6)


def test_null_gets_label_woe_and_points_of_missing_bin():
    frame = make_frame((1, 10, 40), (2, 40, 10), (None, 18, 2))
    scorecard = woesql.fit(frame, "y").scorecard(frame)
    missing_bin = scorecard.table("x").iloc[0]
    null_frame = pd.DataFrame({"x": [None]})
    assert scorecard.transform(null_frame, labels=True)["x_bin"][0] == missing_bin["bin"] == "missing"
    assert scorecard.transform(null_frame)["x_woe"][0] == missing_bin["woe"] == round(np.log(18 / 68 / (2 / 52)), 6)
    assert scorecard.score(null_frame)["score"][0] == missing_bin["points"]


@pytest.mark.parametrize("dtype", [int, float])
def test_special_codes_take_precedence_over_ranges(dtype):
    model = woesql.fit(make_frame((-9, 2, 18), (1, 15, 35), dtype=dtype), "y", special=[-9])
    assert model.transform(pd.DataFrame({"x": [-9.0, -10, 1]}))["x_woe"].tolist() == [-1.060146, 0.289781, 0.289781]


def test_column_with_only_special_codes():
    model = woesql.fit(make_frame((-9, 5, 15), (-8, 15, 5)), "y", special=[-9, -8])
    assert model.transform(pd.DataFrame({"x": [-9, 3]}))["x_woe"].tolist() == [-1.098612, 0]


def test_explicit_cuts_are_kept_with_notes_on_pure_and_empty_bins():
    frame = make_frame((1, 2, 8), (2, 8, 2), (3, 2, 8), (4, 8, 2), (5, 0, 10))
    table = woesql.fit(frame, "y", cuts=[2, 3, 4, 5, 6]).table("x")
    assert list(table["bin"][1:]) == ["(-inf, 2)", "[2, 3)", "[3, 4)", "[4, 5)", "[5, 6)", "[6, inf)"]
    assert list(table["note"][-2:]) == ["pure: no events, so smoothed", "empty"]


def test_explicit_cuts_are_not_rounded(tmp_path):
    model = woesql.fit(make_frame((0.03, 2, 8), (0.032, 5, 5), (0.04, 8, 2)), "y", cuts=[0.031, 0.034])
    model.save(tmp_path / "model.json")
    assert "[0.031, 0.034)" in get_woe_by_label(model)
    assert '"below": 0.031,' in (tmp_path / "model.json").read_text()
    assert "< 0.034 THEN" in model.to_sql("t")


def test_integer_column_gets_integer_cuts():
    assert woesql.fit(make_frame((0, 10, 90), (1, 30, 70), (2, 60, 40)), "y").spec.features[0].cuts == [1, 2]


@pytest.mark.parametrize(
    "options", [{}, {"cuts": [0.3]}, {"cuts": [0.1 + 0.2]}, {"method": "none"}, {"method": "uniform"}]
)
def test_transforming_training_rows_reproduces_bin_counts(options):
    frame = make_frame((0.2, 5, 45), (0.3, 10, 40), (0.1 + 0.2, 40, 10), (0.4, 45, 5))
    model = woesql.fit(frame, "y", **options)
    table = model.table("x").query("count > 0")
    expected = dict(zip(table["bin"], table["count"], strict=True))
    assert model.transform(frame, labels=True)["x_bin"].value_counts().to_dict() == expected


@pytest.mark.parametrize("other_counts", [[], [(0, 10, 40), (1e12, 40, 10)]])
def test_large_consecutive_integers_are_separated(other_counts):
    frame = make_frame((20_000_000, 10, 40), (20_000_001, 40, 10), *other_counts)
    assert woesql.fit(frame, "y").spec.features[0].cuts == [20_000_001]


@pytest.mark.parametrize("value_or_label", [30, "[20, 40)"])
def test_missing_values_join_named_bin(value_or_label):
    frame = make_frame((10, 5, 15), (30, 10, 10), (50, 15, 5), (None, 3, 0))
    model = woesql.fit(frame, "y", cuts=[20, 40], missing=value_or_label)
    joined_bin = model.table("x").iloc[1]
    assert (joined_bin["bin"], joined_bin["count"], joined_bin["events"]) == ("[20, 40) or missing", 23, 13)
    assert model.transform(pd.DataFrame({"x": [None, 20]}))["x_woe"].tolist() == [joined_bin["woe"]] * 2
    assert model.summary()["missing_share"][0] == 3 / 63


def test_random_labels_are_flagged_as_not_significant():
    rng = np.random.default_rng(0)
    summary = woesql.fit(pd.DataFrame(rng.normal(size=(500, 60))).assign(y=rng.random(500) < 0.3), "y").summary()
    assert summary["iv"].median() < 0.02
    assert (summary["flag"] == "could be chance").mean() >= 0.9
