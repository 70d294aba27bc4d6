"""Builds generated projects with dbt on DuckDB and PostgreSQL. dbt starts slowly, so each build checks many things."""

import re
import shutil

import duckdb
import numpy as np
import pytest

import woesql
from tests.support import EXAMPLES, assert_same_rows, special_text
from tests.support.dbt_projects import ADAPTERS, PSI_COLUMNS, SKIP_NOT_NULL, DbtProject
from tests.support.points_cards import make_random_card, make_random_rows
from tests.support.synthetic_models import make_categorical, make_derived, make_model, make_numeric, make_random_pair
from woesql.verification import reference

pytestmark = pytest.mark.needs("dbt")

CLEAN_BUILD_SUMMARY = "WARN=0 ERROR=0 SKIP=0"
DEFAULT_REASON_COUNT = 3
POSTGRES_MAX_IDENTIFIER_LENGTH = 63


def assert_tables_match_reference(project, model, frame, prefix):
    expected_by_kind = {
        "bins": reference.compute_labels(model.spec, frame),
        "score": reference.compute_scores(model.spec, frame, DEFAULT_REASON_COUNT),
    }
    if model.spec.has_woe:
        expected_by_kind["woe"] = reference.compute_woe(model.spec, frame)
    for kind, expected in expected_by_kind.items():
        rows = project.fetch_rows(f"{prefix}_{kind}")
        assert set(rows["model_hash"]) == {model.hash}
        # Columns are matched by position, because long names are shortened in the database.
        assert_same_rows(rows.drop(columns=["id", "model_hash"]).set_axis(expected.columns, axis=1), expected)


def make_two_way_model():
    """Return a scorecard with two-way bins, a derived feature, right-closed ranges, and pooled missing values."""
    ratio = make_numeric("ratio", [0.25, 0.5], special=[-1], closed="right")
    grade = make_categorical("grade", [("a", "b"), ("c",)])
    term = make_numeric("term", [12, 24], closed="right")
    term = term.replace(bins=[term.bins[1], term.bins[2].replace(with_missing=True), term.bins[3]])
    burden = make_derived("burden", "ratio * 100 / term", [1, 3], {"ratio": [-1]})
    return make_model(make_random_pair("ratio_by_grade", ratio, grade, seed=1), term, burden, has_points=True)


@pytest.fixture(scope="module")
def frame_and_models():
    """Return models by prefix, and a frame with the inputs of all of them."""
    frame = special_text.make_frame().rename(columns=lambda name: name[:POSTGRES_MAX_IDENTIFIER_LENGTH])
    rules = {
        "features": {
            "kind": {"method": "none", "note": special_text.NOTE, "reason": special_text.NOTE},
            "select": {"cuts": [-0.5, 0.5]},
        }
    }
    scorecard = woesql.fit(frame, "outcome", "b'ad", rules=rules, max_bins=2).scorecard(
        frame, max_coefficient_p_value=1
    )
    model_by_prefix = {
        "loans": scorecard,
        "points": make_random_card(seed=3, feature_count=3, has_segments=True),
        "pairs": make_two_way_model(),
    }
    generator = np.random.default_rng(0)
    frame = frame.join(make_random_rows(model_by_prefix["points"], len(frame)).drop(columns="id", errors="ignore"))
    frame = frame.assign(
        ratio=generator.choice([np.nan, -1, 0.25, 0.3, 0.9], len(frame), p=[0.05, 0.05, 0.3, 0.3, 0.3]),
        grade=generator.choice(["a", "b", "c"], len(frame)),
        term=generator.choice([12, 24, 36.0], len(frame)),
    )
    return frame, model_by_prefix


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_each_kind_of_model_builds_and_matches_reference(dbt, tmp_path, adapter, frame_and_models):
    frame, model_by_prefix = frame_and_models
    scorecard = model_by_prefix["loans"]
    project = DbtProject(tmp_path, adapter, frame)
    (project.root / "models" / "staging.yml").write_text(
        "models: [{name: stg_loans, columns: [{name: id, data_type: bigint}]}]"
    )
    options = {"keep": "id", "dialect": ["duckdb", "postgres"]}
    scorecard.to_dbt(project.root, "stg_loans", materialized="table", tags=["risk {{ x }}"], **options)
    for prefix in ("points", "pairs"):
        model_by_prefix[prefix].to_dbt(project.root, "stg_loans", prefix=prefix, iv=False, **options)
    (project.root / "models" / "macro_caller.sql").write_text(
        "select id, {{ loans_case('kind', 'loans.kind') }} as kind_woe,"
        " {{ pairs_case('ratio_by_grade', ['ratio', 'grade'], output='points') }} as ratio_by_grade_points"
        " from {{ ref('stg_loans') }} as loans"
    )

    # The counts of the two-way model are arbitrary, so its rows have drifted.
    assert CLEAN_BUILD_SUMMARY in dbt.run(project.root, "build", *SKIP_NOT_NULL, "pairs_psi_warn", "pairs_psi_error")

    for prefix, model in model_by_prefix.items():
        assert_tables_match_reference(project, model, frame, prefix)
    macro_results = project.fetch_rows("macro_caller")
    assert_same_rows(macro_results, reference.compute_woe(scorecard.spec, frame)[["kind_woe"]])
    assert_same_rows(macro_results, project.fetch_rows("pairs_score")[["ratio_by_grade_points"]])
    assert project.fetch_rows("loans_iv", "1")["iv"].sum() == pytest.approx(scorecard.summary()["iv"].sum())
    assert set(project.fetch_rows("loans_bin_table", "1")["bin"]) == set(scorecard.table()["bin"])
    expected_psi = model_by_prefix["pairs"].psi(frame).sort_values("feature")[PSI_COLUMNS]
    assert_same_rows(project.fetch_rows("pairs_psi", "feature"), expected_psi, tolerance=1e-9)

    nodes = project.read_nodes()
    node = nodes["model.shop.loans_woe"]
    description = node["columns"]["kind_woe"]["description"]
    assert sorted(node["depends_on"]["nodes"]) == ["model.shop.stg_loans", "seed.shop.loans_bin_table"]
    assert node["tags"] == ["risk {{ x }}"]
    assert "{{ 1+1 }}" in description
    assert "<script>" not in description
    assert node["config"]["meta"]["woesql_model"] == scorecard.hash
    assert nodes["model.shop.pairs_score"]["contract"]["enforced"]
    for prefix, model in model_by_prefix.items():
        compiled_path = project.root / nodes[f"model.shop.{prefix}_score"]["compiled_path"]
        assert model.verify(sql=compiled_path, dialect=adapter).verdict == "equivalent"


def test_challenger_runs_beside_the_champion_in_a_package(dbt, tmp_path, loans):
    bins = woesql.fit(loans, "status", "bad", features=["utilisation", "housing"], max_bins=3)
    champion = bins.scorecard(loans)
    challenger = bins.scorecard(loans, segment_by="housing")
    project = DbtProject(tmp_path / "shop", "duckdb", loans)
    package = tmp_path / "package"
    champion.to_dbt(package, source=f"{project.schema}.stg_loans", keep="id", dialect="duckdb", iv=False)
    challenger.to_dbt(package, version=2, latest_version=2, by="year", date="applied")
    assert champion.to_dbt(package, check=True).current
    # This is what `dbt deps` does for a local package.
    (project.root / "packages.yml").write_text("packages:\n  - local: ../package\n")
    (project.root / "dbt_packages").mkdir()
    (project.root / "dbt_packages" / "loans_woesql").symlink_to(package)
    (project.root / "models" / "stg_loans.sql").unlink()
    (project.root / "models" / "decisions.sql").write_text("select * from {{ ref('loans_score') }}")
    with duckdb.connect(project.root / "db.duckdb") as connection:
        connection.execute(f"CREATE SCHEMA {project.schema}; CREATE TABLE {project.schema}.stg_loans AS FROM loans")

    output = dbt.run(project.root, "build", *SKIP_NOT_NULL)

    assert "PASS loans_v2_constants" in output
    for table, model in {"loans_score": champion, "loans_score_v2": challenger, "decisions": challenger}.items():
        assert_same_rows(project.fetch_rows(table), reference.compute_scores(model.spec, loans, DEFAULT_REASON_COUNT))
    assert project.fetch_rows("loans_psi_v2", "1")["period"].nunique() == 2
    assert project.read_nodes()["test.loans_woesql.loans_psi_error"]["depends_on"]["nodes"] == [
        "model.loans_woesql.loans_psi.v1"
    ]


def edit_file(path, pattern, replacement):
    text, edit_count = re.subn(pattern, replacement, path.read_text(encoding="utf-8"), count=1)
    assert edit_count == 1
    path.write_text(text, encoding="utf-8")


def test_example_builds_and_fails_once_a_constant_is_edited(dbt, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("target", "*.duckdb"))
    root = tmp_path / "examples" / "dbt"
    woesql.load(EXAMPLES / "card.json").to_dbt(root)
    assert CLEAN_BUILD_SUMMARY in dbt.run(root, "build")

    edits = {
        "macros": ("macros/woesql/loans.sql", r"\{0\} < 25", "{0} <= 25"),
        "seed": ("seeds/woesql/loans/loans_bin_table.csv", r"\[25, 35\)", "[26, 35)"),
        "loans_score.sql": ("models/woesql/loans/loans_score.sql", " - 600", " - 601"),
        "loans_psi.sql": ("models/woesql/loans/loans_psi.sql", r"0\.25", "0.26"),
        "loans_iv.sql": ("models/woesql/loans/loans_iv.sql", "'weak'", "'strong'"),
        "loans_score_in_range.sql": ("tests/woesql/loans/loans_score_in_range.sql", "model_hash =", "model_hash !="),
        "loans_input.sql": ("tests/woesql/loans/loans_input.sql", ">= 50", ">= 51"),
    }
    for path, pattern, replacement in edits.values():
        edit_file(root / path, pattern, replacement)
    # Formatting is not an edit.
    edit_file(root / "models/woesql/loans/loans_bins.sql", "\nselect\n", "\nSELECT\r\n  ")
    # A failing constants test skips the unit tests, so they run on a copy whose constants test is not selected.
    woesql.load(EXAMPLES / "card.json").to_dbt(root, "stg_loans", prefix="copy", iv=False)
    edit_file(root / "macros/woesql/copy.sql", *edits["macros"][1:])
    selection = ("--select", "loans_bin_table", "loans_bins", "copy_woe")
    output = dbt.run(root, "build", *selection, "--store-failures", expect_success=False)

    assert "FAIL 1 copy_woe::copy_woe_probes_1" in output
    assert "SKIP relation main.copy_woe" in output
    assert "SKIP relation main.loans_bins" in output
    with duckdb.connect(root / "lending.duckdb") as connection:
        assert set(connection.sql("FROM main_dbt_test__audit.loans_constants").df()["edited"]) == set(edits)
