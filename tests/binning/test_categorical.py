import woesql
from tests.support import get_woe_by_label, make_frame


def test_case_and_unicode_variants_are_merged_with_warning(caplog):
    model = woesql.fit(make_frame(("Rent", 5, 20), ("RENT ", 5, 20), ("café", 10, 5), ("cafe\u0301", 10, 5)), "y")
    assert model.table("x")["count"].tolist() == [0, 30, 50, 0]
    assert "'RENT' = 'Rent'" in caplog.text


def test_numbers_are_categories_with_type_or_groups_rule():
    frame = make_frame((1, 10, 40), (2, 40, 10), (3, 10, 40), (4, 25, 25))
    assert list(get_woe_by_label(woesql.fit(frame, "y", type="categorical"))) == ["1", "2", "3", "4"]
    assert list(get_woe_by_label(woesql.fit(frame, "y", groups=[[1, 3]]))) == ["1, 3", "2", "4"]


def test_booleans_are_categories():
    assert list(get_woe_by_label(woesql.fit(make_frame((True, 10, 40), (False, 40, 10)), "y"))) == ["false", "true"]
