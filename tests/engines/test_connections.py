import pytest

import woesql


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("sqlite:///no_such.db", "no database file"),
        ("snowflake://me:secret@account/db", "pip install snowflake-sqlalchemy"),
    ],
)
def test_unusable_url_is_rejected_without_exposing_password(url, message):
    with pytest.raises(woesql.InputError, match=message) as error_info:
        woesql.from_map({"x": {"< 1": 1}}).transform(woesql.table("t", url))
    assert "secret" not in str(error_info.value)


@pytest.mark.parametrize(
    "url",
    [
        "duckdb://user:hunter2@/x.db",
        "sqlite://user:a/hunter2@host/x.db",
        "chdb://user:hunter2@/x",
        "duckdb:///user:hunter2@x.db",
        "duckdb:///md:db?motherduck_token=hunter2",
        "user:hunter2@host/x.duckdb",
        "sqlite+pysqlite://user:hunter2@/x.db?password=hunter2",
        "unknown://user:a@hunter2?b@/db",
        "unknown://user:hunter2/db",
        "unknown://user:hunter2@/db",
        "host=localhost password=hunter2",
    ],
)
def test_password_is_in_no_message_repr_or_chained_exception(url):
    location = woesql.table("t", url)
    with pytest.raises(woesql.WoesqlError) as error_info:
        woesql.from_map({"x": {"< 1": 1}}).transform(location)
    assert "hunter2" not in repr(location)
    error = error_info.value
    while error:
        assert "hunter2" not in repr(error)
        error = error.__context__


def test_url_as_table_name_is_not_printed():
    with pytest.raises(woesql.InputError, match=r"^The table name is a URL[^@]*$"):
        woesql.fit(woesql.table("postgresql://user:hunter2@/db", "sqlite://"), "y")
