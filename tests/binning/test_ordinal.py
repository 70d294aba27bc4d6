import pytest

import woesql
from tests.support import assert_same_bins, make_frame

FRAME = make_frame(("low", 10, 90), ("Mid", 40, 60), ("high", 30, 70), ("top", 60, 40), ("n/k", 25, 25))
ORDER = ["none", "low", "mid", "high", "higher", "top"]


def fit_ordinal(frame=FRAME, **rules):
    return woesql.fit(frame, "y", rules={"features": {"x": {"order": ORDER, **rules}}})


def list_groups(model):
    return [list(bin.values) for bin in model.spec.features[0].bins if bin.kind == "group"]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"monotonic": "either"}, [["none", "low"], ["mid", "high", "higher"], ["top"]]),
        ({"monotonic": "none"}, [["none", "low"], ["mid"], ["high", "higher"], ["top"]]),
        ({"monotonic": "decreasing"}, [ORDER]),
        ({"groups": [["higher", "top"]], "monotonic": "none"}, [["none", "low"], ["mid"], ["high"], ["higher", "top"]]),
    ],
)
def test_only_neighbours_share_a_bin(rules, expected):
    assert list_groups(fit_ordinal(**rules)) == expected


def test_unordered_category_is_counted_as_unseen_unless_special():
    model = fit_ordinal()
    assert model.spec.features[0].bins[-1].rows == 50
    assert "50 rows whose category is not in the rule order" in model.spec.notes[0]
    assert not fit_ordinal(special=["n/k"]).spec.notes


def test_numeric_codes_can_be_ordered():
    frame = make_frame((3, 10, 90), (1, 30, 70), (2, 60, 40))
    feature = fit_ordinal(frame, order=[3, 1, 2]).spec.features[0]
    assert feature.labels == ("missing", "3", "1", "2", "unseen")
    assert feature.trend == "increasing"


def test_order_survives_export_and_refit(tmp_path):
    model = fit_ordinal(monotonic="either")
    model.to_rules(tmp_path / "rules.toml")
    assert_same_bins(woesql.fit(FRAME, "y", rules=tmp_path / "rules.toml"), model)
    assert model.refit(FRAME.assign(y=1 - FRAME["y"]), event=1).spec.features[0].trend == "decreasing"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"order": ["low", "mid", "hihg"]}, "Did you mean 'high'"),
        ({"order": ["low", "low"]}, "listed twice in order"),
        ({"groups": [["mid"], ["high"]], "monotonic": "increasing"}, "groups for 'x' conflict with monotonic"),
        ({"order": None, "monotonic": "either"}, "rank the categories with order"),
        ({"closed": "right"}, "is for numbers"),
    ],
)
def test_invalid_order_is_rejected(rules, message):
    with pytest.raises(woesql.InputError, match=message):
        fit_ordinal(**rules)
