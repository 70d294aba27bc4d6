"""On every engine, the score query gives the reference's reasons, and pushes down a filter on a kept column."""

import re

import pandas as pd
import pytest

from tests.support import assert_same_rows
from tests.support.points_cards import make_random_card, make_random_rows
from woesql.verification import reference

ROW_COUNT = 600
KEY = 417

PLAN_PATTERNS = {
    "duckdb": ("EXPLAIN (FORMAT json)", rf'"Filters": "\(?id ?= ?{KEY}'),
    "sqlite": ("EXPLAIN QUERY PLAN", r"SEARCH t USING INDEX \w+ \(id=\?\)"),
    "postgres": ("EXPLAIN", rf"Index Cond: \(id = {KEY}\)"),
    "mysql": ("EXPLAIN FORMAT=TREE", rf"Index lookup on t using \w+ \(id ?= ?{KEY}\)"),
    "mariadb": ("EXPLAIN", r"DERIVED t ref \w+"),
    "clickhouse": ("EXPLAIN actions = 1", rf"(?s)ReadFromMergeTree.*id.*{KEY}"),
    "spark": ("EXPLAIN FORMATTED", rf"PushedFilters: .*EqualTo\(id,{KEY}\)"),
    "trino": ("EXPLAIN", rf'ScanFilter\w*\[.*filterPredicate = \("?id"? = BIGINT \'{KEY}\'\)'),
}
"""For each engine, the statement that prints a plan, and its text if the table scan applies the filter."""


@pytest.fixture(scope="module")
def card():
    return make_random_card(3, has_segments=True).set_scale(20, 500, 50).set_bands([500])


def create_indexed_table(warehouse, rows):
    table_name = warehouse.load_frame(rows).name
    schema, _, name = table_name.rpartition(".")
    if warehouse.name == "clickhouse":
        warehouse.execute(f"CREATE TABLE {table_name}_s ENGINE = MergeTree ORDER BY () AS SELECT * FROM {table_name}")
        return f"{table_name}_s"
    if warehouse.name in ("sqlite", "postgres", "mysql", "mariadb"):
        warehouse.execute(f"CREATE INDEX {name}_id ON {name if schema == 'main' else table_name} (id)")
    return table_name


def test_view_pushes_a_filter_down_and_equals_the_reference(warehouse, card):
    rows = make_random_rows(card, ROW_COUNT)
    table_name = create_indexed_table(warehouse, rows)
    view_name = warehouse.generate_table_name()
    warehouse.execute(card.to_sql(table_name, warehouse.name, "score", "id", reasons=2, points=True, view=view_name))
    plain_query = card.to_sql(table_name, warehouse.name, "score", "id")
    explain, pattern = PLAN_PATTERNS[warehouse.name]
    for source in (view_name, f"({plain_query}) AS scores"):
        plan_rows = warehouse.execute(f"{explain} SELECT * FROM {source} WHERE id = {KEY}")
        plan = "\n".join(" ".join(map(str, row)) for row in plan_rows)
        assert re.search(pattern, plan), plan
        assert "Sort " not in plan

    expected = reference.compute_scores(card.spec, rows, 2)
    actual = pd.DataFrame(warehouse.execute(f"SELECT * FROM {view_name} ORDER BY id"), columns=["id", *expected])
    assert_same_rows(actual, expected)
    warehouse.execute(f"DROP VIEW {view_name}")
