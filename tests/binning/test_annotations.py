"""The rules that name single bins: `special_woe`, `bin_reasons` and `bin_reason_codes`."""

import pytest

import woesql
from tests.support import get_woe_by_label, make_frame

FRAME = make_frame((-9, 5, 45), (-8, 10, 40), (0, 20, 80), (1, 50, 50), (None, 10, 20), dtype=float)


def fit_feature(defaults=None, **rules):
    feature_rules = {"special": [-9, -8], "cuts": [0], "closed": "right", **rules}
    return woesql.fit(FRAME, "y", rules={"defaults": defaults or {}, "features": {"x": feature_rules}})


@pytest.mark.parametrize("sign", ["event", "non_event"])
def test_special_code_is_neutral_or_riskiest(sign):
    woe = get_woe_by_label(fit_feature({"sign": sign}, special_woe={-9: "neutral", "-8": "riskiest"}))
    assert woe["special: -9"] == 0
    assert woe["special: -8"] == woe["(0, inf)"] != 0


def test_default_policy_applies_to_every_code_that_a_feature_has():
    woe = get_woe_by_label(fit_feature({"special_woe": "neutral"}))
    assert woe["special: -9"] == woe["special: -8"] == 0
    woe = get_woe_by_label(fit_feature({"special_woe": {-9: "neutral", 999: "neutral", 1: "neutral"}}))
    assert [label for label, value in woe.items() if value == 0] == ["special: -9"]


def test_reasons_are_keyed_by_label_or_value():
    model = fit_feature(bin_reasons={"missing": "No file", -9: "No trade", 0: "None", "(0,inf)": "Some"})
    assert [bin.reason for bin in model.spec.features[0].bins] == ["No file", "No trade", None, "None", "Some"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"special_woe": {1: "neutral"}}, "'1', which is not one of its special codes"),
        ({"special_woe": {-9: "safest"}}, "'own', 'neutral' or 'riskiest', not 'safest'"),
        ({"bin_reasons": {"[0, 5)": "Low"}}, "names no bin"),
        ({"bin_reason_codes": {1: 10, 2: 20}}, "different values for '1' and '2'"),
        ({"defaults": {"reason_code": "A"}}, "describes one feature"),
    ],
)
def test_invalid_key_is_rejected(rules, message):
    with pytest.raises(woesql.InputError, match=message):
        fit_feature(**rules)
