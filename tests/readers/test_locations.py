import pytest

import woesql


def test_url_as_path_is_rejected_without_exposing_password():
    with pytest.raises(woesql.InputError, match="is a URL") as error_info:
        woesql.from_map({"x": {"< 1": 1}}).transform("postgresql://me:secret@host/db")
    assert "secret" not in str(error_info.value)


@pytest.mark.parametrize(
    ("option", "value"),
    [("decimal", ";"), ("separator", "::"), ("skip_rows", -1), ("skip_footer", -1), ("header_rows", 0)],
)
def test_invalid_option_error_names_the_parameter_and_value(option, value):
    with pytest.raises(woesql.InputError, match=f"{option} .* not {value!r}"):
        woesql.file("loans.csv", **{option: value})
