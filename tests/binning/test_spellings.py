import pandas as pd
import pytest

import woesql
from tests.support import assert_same_bins, get_woe_by_label, make_frame


def test_whitespace_and_case_variants_are_one_category_with_most_frequent_label():
    variants = [("Rent", 20, 20), ("RENT", 5, 5), ("Rent\t", 5, 5), ("Rent\u00a0", 5, 5), ("Own", 5, 45), ("\t", 9, 9)]
    model = woesql.fit(make_frame(*variants), "y")
    assert model.table("x")[["bin", "count"]].values.tolist() == [
        ["missing", 18],
        ["Own", 50],
        ["Rent", 70],
        ["unseen", 0],
    ]
    woes = model.transform(pd.DataFrame({"x": ["rent", "\u00a0RENT\n"]}))["x_woe"]
    assert woes.tolist() == [get_woe_by_label(model)["Rent"]] * 2


@pytest.mark.parametrize("rules", [{"case_sensitive": True}, {"groups": [["A"], ["a"]]}])
def test_case_sensitive_codes_stay_separate_and_survive_export(rules, tmp_path):
    frame = make_frame(("a", 10, 40), ("A", 30, 10), ("A\t", 10, 0))
    model = woesql.fit(frame, "y", **rules)
    assert get_woe_by_label(model) == {"A": 1.386294, "a": -1.386294}
    assert model.spec.features[0].text_matching == "ignore_whitespace"
    model.to_rules(tmp_path / "rules.toml")
    assert_same_bins(woesql.fit(frame, "y", rules=tmp_path / "rules.toml"), model)


def test_groups_that_separate_cases_conflict_with_case_sensitive_false():
    with pytest.raises(woesql.InputError, match="case_sensitive = false"):
        woesql.fit(make_frame(("a", 10, 40), ("A", 40, 10)), "y", groups=[["a"], ["A"]], case_sensitive=False)


def test_rules_match_any_spelling():
    frame = make_frame(("Rent", 10, 40), ("Own", 40, 10), ("Other", 9, 9), ("Refused\t", 20, 20), (None, 5, 5))
    model = woesql.fit(frame, "y", groups=[["rent\t", "OTHER"]], special=["refused"], missing="OWN ")
    assert list(get_woe_by_label(model)) == ["special: refused", "rent, OTHER", "Own or missing"]


def test_misspelled_category_raises_unless_allowed():
    frame = make_frame(("level_0", 10, 40), ("level_1", 40, 10), ("level_2", 25, 25))
    with pytest.raises(woesql.InputError, match=r"'levl_1'.*Did you mean 'level_1'.*allow_absent"):
        woesql.fit(frame, "y", groups=[["level_0", "levl_1"]])
    allowed = woesql.fit(frame, "y", groups=[["level_0", "levl_1"]], allow_absent=True)
    assert "level_0, levl_1" in get_woe_by_label(allowed)
    assert "level_0, level_9" in get_woe_by_label(woesql.fit(frame, "y", groups=[["level_0", "level_9"]]))
