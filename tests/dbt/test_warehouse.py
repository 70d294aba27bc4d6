"""Tests how --dbt-project finds a table and a connection. test_build.py repeats this on a manifest that dbt wrote."""

import json
import traceback
from urllib.parse import unquote

import duckdb
import pytest
import yaml

import woesql
from woesql.dbt.warehouse.tables import build_target_connection, dbt_table

PASSWORD = "s3cr@t/{{ p%"


def make_node(name, **fields):
    defaults = {"resource_type": "model", "package_name": "shop", "database": "dev", "schema": "main", "alias": name}
    node = {"name": name} | defaults | fields
    return {"relation_name": '"{database}"."{schema}"."{alias}"'.format(**node)} | node


def write_manifest(project_root, *nodes, macros=()):
    document = {
        "metadata": {"adapter_type": "duckdb", "project_name": "shop"},
        "nodes": {str(index): node for index, node in enumerate(nodes)},
        "macros": {name: {"name": name, "package_name": "shop"} for name in macros},
    }
    (project_root / "target").mkdir(exist_ok=True)
    (project_root / "target" / "manifest.json").write_text(json.dumps(document))


def write_profile(project_root, **outputs):
    profile = {"target": "{{ env_var('SHOP_TARGET', 'dev') }}", "outputs": outputs}
    (project_root / "profiles.yml").write_text(yaml.dump({"shop": profile}))


@pytest.fixture
def project_root(tmp_path, loans):
    """A project whose dev target has all the loans, and whose prod target has the first 1,000."""
    root = tmp_path / "shop"
    root.mkdir()
    (root / "dbt_project.yml").write_text("name: shop\nprofile: shop\n")
    write_profile(
        root,
        dev={"type": "duckdb", "path": "dev.duckdb", "threads": "{{ env_var('UNUSED') }}"},
        prod={"type": "duckdb", "path": "{{ env_var('PROD_NAME') }}.db", "schema": "risk"},
    )
    (root / ".env").write_text("PROD_NAME=prod\n")
    loans.to_parquet(root / "loans.parquet")
    with duckdb.connect(root / "dev.duckdb") as connection:
        connection.execute(f"SET file_search_path = '{root}'; CREATE VIEW loans AS FROM 'loans.parquet'")
    with duckdb.connect(root / "prod.db") as connection:
        connection.execute(f"CREATE SCHEMA risk; CREATE TABLE risk.loans AS FROM '{root}/loans.parquet' LIMIT 1000")
    write_manifest(root, make_node("stg_loans", alias="loans"))
    return root


@pytest.mark.parametrize(("arguments", "row_count"), [((), 6000), (("--dbt-target", "prod"), 1000)])
def test_fit_reads_the_table_of_the_selected_target(cli, project_root, monkeypatch, arguments, row_count):
    monkeypatch.setenv("WOESQL_DB", "unused.duckdb")
    options = ("--target", "status", "--event", "bad", "--features", "age", "-o", "model.json")
    cli("fit", "stg_loans", *options, "--dbt-project", project_root, *arguments)
    assert woesql.load("model.json").table()["count"].sum() == row_count


def test_score_reads_a_query_with_references_and_writes_a_table(cli, project_root, scorecard):
    scorecard.save("card.json")
    query = "select * from {{ ref('stg_loans') }} where id <= 100010"
    cli("score", "card.json", query, "--dbt-project", project_root, "-o", "scores")
    with duckdb.connect(project_root / "dev.duckdb") as connection:
        assert connection.sql("SELECT COUNT(score) FROM scores").fetchall() == [(10,)]


def test_names_resolve_as_in_dbt(project_root):
    write_manifest(
        project_root,
        make_node("loans", package_name="other", alias="from_package"),
        make_node("loans", version=1, latest_version=2, alias="loans_v1"),
        make_node("loans", version=2, latest_version=2, alias="loans_v2"),
        make_node("mart", schema="main_marts", config={"schema": "marts"}),
        make_node("events", resource_type="source", source_name="raw", schema="landing"),
        make_node("inline", config={"materialized": "ephemeral"}, compiled_code="select 1"),
    )
    expected_by_name = {
        "loans": ('"dev"."main"."loans_v2"', "prod.risk.loans_v2"),
        "loans.v1": ('"dev"."main"."loans_v1"', "prod.risk.loans_v1"),
        "other.loans": ('"dev"."main"."from_package"', "prod.risk.from_package"),
        "mart": ('"dev"."main_marts"."mart"', "prod.risk_marts.mart"),
        "raw.events": ('SELECT * FROM "dev"."landing"."events"', "prod.landing.events"),
    }
    for name, expected_tables in expected_by_name.items():
        assert tuple(dbt_table(name, project_root, target=target).name for target in ("dev", "prod")) == expected_tables
    assert dbt_table("inline", project_root).name == "select 1"


def test_manifest_of_another_target_raises_if_naming_is_custom(project_root):
    write_manifest(project_root, make_node("stg_loans"), macros=["generate_schema_name"])
    assert dbt_table("stg_loans", project_root).name == '"dev"."main"."stg_loans"'
    with pytest.raises(woesql.InputError, match="dbt parse --target prod"):
        dbt_table("stg_loans", project_root, target="prod")


@pytest.mark.parametrize(
    ("path", "content", "expected_message"),
    [
        ("dbt_project.yml", None, "has no dbt_project.yml"),
        ("dbt_project.yml", "profile: other", "no profile 'other'"),
        ("profiles.yml", None, "Set DBT_PROFILES_DIR"),
        ("profiles.yml", "shop: {target: ci, outputs: {dev: {}}}", "no target 'ci'"),
        ("profiles.yml", f"shop:\n  password: '{PASSWORD}\n  x: [", "not valid YAML at line 3"),
        ("profiles.yml", "shop: {outputs: {default: {type: \"{{ env_var('NO_TYPE') }}\"}}}", "variable NO_TYPE"),
        ("profiles.yml", "shop: {outputs: {default: {type: spark, schema: s}}}", "type 'spark'.*--db"),
        ("dev.duckdb", None, "Run dbt build"),
        ("target/manifest.json", None, "Run dbt build or dbt parse"),
        ("target/manifest.json", "[]", "not a valid dbt manifest"),
        ("target/manifest.json", '{"metadata": {}, "nodes": {}}', "no model, seed, snapshot or source 'stg_loans'"),
    ],
)
def test_invalid_project_raises(project_root, monkeypatch, path, content, expected_message):
    monkeypatch.setenv("HOME", str(project_root))
    (project_root / path).unlink()
    if content:
        (project_root / path).write_text(content)
    with pytest.raises(woesql.InputError, match=expected_message) as raised:
        dbt_table("stg_loans", project_root)
    assert "s3cr" not in "".join(traceback.format_exception(raised.value))


def test_dbt_target_needs_a_project(cli):
    assert "needs --dbt-project" in cli("fit", "x.csv", "--target", "y", "--dbt-target", "prod", code=2).stderr


@pytest.mark.parametrize(
    ("settings", "expected_url"),
    [
        (
            {"type": "postgres", "host": "db", "port": "{{ '54' | as_number }}", "dbname": "d", "role": "a b"},
            "postgresql://u:***@:54/d?connect_timeout=10&host=db&options=-c+role%3Da%5C+b",
        ),
        ({"type": "mysql", "server": "db", "schema": "s"}, "mysql://u:***@db/s"),
        (
            {"type": "snowflake", "account": "a", "database": "d", "schema": "s", "warehouse": "w"},
            "snowflake://u:***@a/d/s?warehouse=w",
        ),
    ],
)
def test_target_becomes_a_url(project_root, settings, expected_url):
    write_profile(project_root, dev=settings | {"user": "u", "password": PASSWORD})
    url = build_target_connection(project_root, None)
    assert url.password == PASSWORD
    assert unquote(str(url)) == unquote(expected_url)


@pytest.mark.needs("postgres")
def test_connection_error_hides_secrets(cli, project_root, monkeypatch):
    monkeypatch.setenv("DBT_ENV_SECRET_HOST", str(project_root / "hidden_socket"))
    host = "{{ env_var('DBT_ENV_SECRET_HOST') }}"
    write_profile(
        project_root, dev={"type": "postgres", "host": host, "user": "u", "password": PASSWORD, "dbname": "d"}
    )
    output = cli("fit", "stg_loans", "--target", "y", "--dbt-project", project_root, "--show-sql", code=2).output
    assert "Cannot connect to postgresql" in output
    assert "s3cr" not in output
    assert "hidden_socket" not in output
