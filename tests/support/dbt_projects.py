"""Creates dbt projects, and runs dbt and sqlfluff on them."""

import json
import uuid
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import yaml

from tests.support.warehouses import OPENERS, get_postgres_settings

ADAPTERS = ["duckdb", pytest.param("postgres", marks=pytest.mark.needs("postgres"))]
PSI_COLUMNS = ["feature", "psi", "status", "count", "critical_value"]
SKIP_NOT_NULL = ("--exclude", "test_name:not_null")
RELEASED_PROJECT = Path(__file__).parents[1] / "fixtures" / "dbt_release" / "project"
"""Written by the first release, from the scorecard beside it. Never regenerate it."""


def read_files(directory):
    """Return the bytes of each file under `directory`, keyed by relative path."""
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


class DbtRunner:
    """The client of a running dbt_server.py."""

    def __init__(self, server, output_path):
        self._server = server
        self._output_path = output_path

    def run(self, project_root, *arguments, expect_success=True):
        """Run dbt in `project_root`, check its exit code and that it reports no deprecation, and return its output."""
        exit_code, output = self._run_command(project_root, ["dbt", *arguments])
        assert (exit_code == 0) == expect_success, output[-4000:]
        assert "deprecat" not in output.lower(), output
        return output

    def lint(self, project_root, dialect):
        """Run sqlfluff's default rules on the generated models and tests, and return the violations of each file."""
        options = ["--templater", "dbt", "--dialect", dialect, "--format", "json"]
        _, output = self._run_command(project_root, ["sqlfluff", "lint", *options, "models/woesql", "tests/woesql"])
        return {Path(file["filepath"]).stem: file["violations"] for file in json.loads(output)}

    def _run_command(self, directory, command):
        request = {"directory": str(directory), "command": command, "output_path": str(self._output_path)}
        print(json.dumps(request), file=self._server.stdin, flush=True)
        return int(self._server.stdout.readline()), self._output_path.read_text(encoding="utf-8")


class DbtProject:
    """A new dbt project for the `adapter` duckdb or postgres, whose model stg_loans selects the rows of `frame`."""

    def __init__(self, root, adapter, frame):
        self.root = root
        self.adapter = adapter
        self.schema = f"dbt_{uuid.uuid4().hex[:8]}"
        (root / "models").mkdir(parents=True)
        if adapter == "postgres":
            self.warehouse = OPENERS["postgres"](root)
            connection_settings = get_postgres_settings() | {"password": "{{ env_var('SHOP_PASSWORD', '') }}"}
        else:
            connection_settings = {"path": str(root / "db.duckdb")}
        target = {"type": adapter, "schema": self.schema, **connection_settings}
        (root / "profiles.yml").write_text(yaml.dump({"shop": {"target": "dev", "outputs": {"dev": target}}}))
        (root / "dbt_project.yml").write_text("name: shop\nprofile: shop\n")
        self.load_input(frame)

    def load_input(self, frame):
        """Make stg_loans select the rows of `frame` when it is next built."""
        if self.adapter == "postgres":
            input_table = self.warehouse.load_frame(frame).name
        else:
            frame.to_parquet(self.root / "rows.parquet", index=False)
            input_table = "'rows.parquet'"
        (self.root / "models" / "stg_loans.sql").write_text(f"select * from {input_table}")

    def fetch_rows(self, table, order_by="id", schema_suffix=""):
        sql = f"SELECT * FROM {self.schema}{schema_suffix}.{table} ORDER BY {order_by}"
        if self.adapter == "postgres":
            cursor = self.warehouse.connection.execute(sql)
            rows = pd.DataFrame(cursor.fetchall(), columns=[column.name for column in cursor.description])
            self.warehouse.connection.commit()
            return rows
        with closing(
            duckdb.connect(self.root / "db.duckdb", config={"file_search_path": str(self.root)})
        ) as connection:
            return connection.sql(sql).df()

    def read_nodes(self):
        return json.loads((self.root / "target" / "manifest.json").read_text(encoding="utf-8"))["nodes"]
