"""What `woesql dbt` does to a project's files. test_dbt_build.py runs dbt on them."""

import pytest

import woesql
from tests.support import EXAMPLES


@pytest.fixture
def project(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop\nmodel-paths: [transform]\nmacro-paths: [lib/macros]\n")
    return tmp_path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_regenerating_gives_the_same_bytes_in_the_projects_own_paths(scorecard, project):
    scorecard.to_dbt(project, "stg_loans")
    before = contents(project)
    assert {"transform/woesql/loans/loans_score.sql", "lib/macros/woesql/loans.sql"} < before.keys()
    assert scorecard.to_dbt(project, "stg_loans").current
    assert contents(project) == before


def test_files_no_longer_needed_go_and_check_writes_nothing(scorecard, model, project):
    scorecard.to_dbt(project, "stg_loans")
    before = contents(project)
    assert not model.to_dbt(project, "stg_loans", check=True).current
    assert contents(project) == before
    model.to_dbt(project, "stg_loans")
    assert not [name for name in contents(project) if "score" in name]


@pytest.mark.parametrize("name", ["loans_woe.sql", "loans_score.sql"], ids=["rewritten", "removed"])
def test_an_edited_file_is_kept_unless_forced(scorecard, model, project, name):
    scorecard.to_dbt(project, "stg_loans")
    (project / "transform/woesql/loans" / name).write_text("-- mine")
    before = contents(project)
    with pytest.raises(woesql.InputError, match=f"{name}.*--force"):
        model.to_dbt(project, "stg_loans")
    assert contents(project) == before
    model.to_dbt(project, "stg_loans", force=True)
    assert b"-- mine" not in contents(project).values()


def test_windows_line_ends_are_no_edit(scorecard, project):
    scorecard.to_dbt(project, "stg_loans")
    for name, content in contents(project).items():
        (project / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert scorecard.to_dbt(project, "stg_loans", check=True).current


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("lib/macros/woesql/loans.sql", "-- mine", "not woesql's"),
        ("transform/marts/loans_woe.sql", "select 1", "already has loans_woe"),
        ("transform/woesql/loans/woesql_manifest.json", '{"files": {"../woesql/x": "0"}}', "outside the project"),
        ("transform/woesql/loans/woesql_manifest.json", '{"files": {"dbt_project.yml": "0"}}', "damaged"),
        (
            "transform/woesql/loans/woesql_manifest.json",
            '{"input": "ref(\'int_loans\')", "files": {}}',
            "another --prefix",
        ),
    ],
)
def test_what_is_not_woesqls_is_left_alone(model, project, name, content, told):
    (project / name).parent.mkdir(parents=True)
    (project / name).write_text(content)
    before = contents(project)
    with pytest.raises(woesql.InputError, match=told):
        model.to_dbt(project, "stg_loans")
    assert contents(project) == before


def test_a_source_is_declared_once(model, scorecard, project):
    model.to_dbt(project, source="raw.loans", prefix="first")
    scorecard.to_dbt(project, source="raw.loans", prefix="second")
    assert [name for name in contents(project) if "sources" in name] == ["transform/woesql/first/_first__sources.yml"]
    assert model.to_dbt(project, source="raw.loans", prefix="first", check=True).current


def test_a_folder_of_other_things_is_refused(model, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(woesql.InputError, match=r"has no dbt_project\.yml"):
        model.to_dbt(tmp_path, "stg_loans")


def test_the_example_project_is_current(cli):
    cli(
        "dbt",
        EXAMPLES / "card.json",
        "--ref",
        "stg_loans",
        "--keep",
        "id",
        "--dialect",
        "duckdb",
        "-o",
        EXAMPLES / "dbt",
        "--check",
    )
