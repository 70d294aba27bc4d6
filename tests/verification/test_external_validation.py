"""Checks that `verify(sql=...)` runs no statement of the SQL, and passes none that it does not understand."""

import re

import pytest

import woesql
from tests.support import EXAMPLES
from woesql.engines import duckdb

INCONCLUSIVE_CASES = [
    ("COPY (SELECT 1) TO 'out.csv'", "the statement COPY"),
    (f"SELECT age AS x, 1 AS age_woe FROM read_csv('{EXAMPLES}/loans.csv')", "READ_CSV("),
    (f"SELECT 1 AS age_woe FROM '{EXAMPLES}/loans.csv'", f"reading the file {EXAMPLES}/loans.csv"),
    ("SELECT age * length(getenv(home)) AS age_woe FROM t", "GETENV(home)"),
    ("SELECT woesql_native_number(age) AS age_woe FROM t", "WOESQL_NATIVE_NUMBER(age)"),
    ("SELECT age + (SELECT MAX(x) FROM secrets) AS age_woe FROM t", "an aggregate over the table 'secrets'"),
    ("SELECT 1 AS age_woe FROM t JOIN secrets USING (id)", "not on a known key of 'secrets'"),
    ("WITH RECURSIVE a AS (SELECT * FROM a) SELECT 1 AS age_woe FROM a", "recursive or data-modifying CTE 'a'"),
    ("WITH a AS (DELETE FROM t RETURNING *) SELECT 1 AS age_woe FROM a", "recursive or data-modifying CTE 'a'"),
    ("SELECT CASE WHEN current_date > '2030-01-01' THEN age END AS age_woe FROM t", "CURRENT_DATE"),
    ("SELECT 1 AS age_woe", "computes no result"),
    ("SELECT 1 AS age_woe FROM t LIMIT 100000", "LIMIT 100000"),
    ("SELECT " + "NOT " * 5000 + "1 FROM t", "ecursion depth"),
    ("SELECT age FROM t", "no computed output of the model among the columns 'age'"),
    ("SELECT age + 2e AS age_woe FROM t", "2e"),
    ("CREATE VIEW a AS SELECT * FROM a", "nested too deeply"),
]
INVALID_CASES = [
    ("DROP TABLE t", "contains no SELECT, UPDATE or MERGE"),
    ("SELECT 1 AS age_woe FROM {{ ref('t') }}", "dbt compile"),
    ("SELECT " + "(" * 5000 + "1" + ")" * 5000 + " FROM t", "Depth of brackets and CASE in the SQL: 31"),
    ("SELECT 'unclosed FROM t", "Cannot read the SQL as duckdb"),
]


def get_case_id(text):
    return text.replace(str(EXAMPLES), "")[:45]


@pytest.mark.parametrize(("sql", "expected_obstacle"), INCONCLUSIVE_CASES, ids=get_case_id)
def test_unsupported_sql_is_inconclusive_and_writes_no_file(map_model, sql, expected_obstacle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = map_model.verify(sql=sql)
    assert (result.verdict, result.ok) == ("inconclusive", False)
    assert expected_obstacle in " ".join(result.obstacles)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("sql", "expected_message"), INVALID_CASES, ids=get_case_id)
def test_invalid_sql_raises(map_model, sql, expected_message):
    with pytest.raises(woesql.InputError, match=re.escape(expected_message)):
        map_model.verify(sql=sql)


def test_sandboxed_duckdb_cannot_read_files():
    with duckdb.open_sandboxed() as engine, pytest.raises(woesql.QueryError, match=r"disabled|[Pp]ermission"):
        engine.fetch_rows(f"SELECT * FROM read_csv('{EXAMPLES}/loans.csv')")
