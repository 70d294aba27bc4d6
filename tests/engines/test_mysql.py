import pytest

import woesql
from tests.support import make_signal_frame

pytestmark = [pytest.mark.needs("mysql"), pytest.mark.xdist_group("mysql")]

IN_TRANSACTION_FLAG = 1


@pytest.fixture
def mysql(open_warehouse):
    return open_warehouse("mysql")


def test_transaction_state_is_unchanged(mysql):
    table = mysql.load_frame(make_signal_frame(200, 1))
    woesql.fit(table, "y")
    mysql.connection.ping(False)  # This refreshes `server_status`.
    assert not mysql.connection.server_status & IN_TRANSACTION_FLAG

    mysql.connection.cursor().execute(f"INSERT INTO {table.name} VALUES (0.5, 1)")
    model = woesql.fit(table, "y")
    assert model.table("x0")["count"].sum() == 201
    with pytest.raises(woesql.InputError, match="commit"):
        model.transform(table, into=mysql.generate_table_name())
    mysql.connection.rollback()
    assert mysql.execute(f"SELECT COUNT(*) FROM {table.name}") == [(200,)]


def test_literals_are_correct_with_no_backslash_escapes(mysql, special_text_scorecard):
    mysql.execute("SET SESSION sql_mode = CONCAT(@@sql_mode, ',NO_BACKSLASH_ESCAPES')")
    try:
        assert special_text_scorecard.verify(con=mysql.connection).ok
    finally:
        mysql.execute("SET SESSION sql_mode = DEFAULT")


def test_table_shadowed_by_a_temporary_table_survives_a_failed_replace(mysql):
    source = mysql.load_frame(make_signal_frame(200, 1))
    name = mysql.load_frame(make_signal_frame(50, 1)).name
    mysql.execute(f"CREATE TEMPORARY TABLE {name} (a INT)")
    with pytest.raises(woesql.QueryError, match="already exists"):
        woesql.fit(source, "y").transform(source, into=name, replace=True)
    mysql.execute(f"DROP TEMPORARY TABLE {name}")
    assert mysql.execute(f"SELECT COUNT(*) FROM {name}") == [(50,)]
