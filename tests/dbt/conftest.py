import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import dbt_projects


@pytest.fixture(scope="session")
def dbt(tmp_path_factory):
    """Runs dbt and sqlfluff from the virtual environment of the executable WOESQL_TEST_DBT."""
    python_path = Path(shutil.which(os.environ.get("WOESQL_TEST_DBT", "dbt"))).resolve().with_name("python")
    # -I keeps tests/support, whose module names could shadow others, off the import path.
    command = [python_path, "-I", Path(dbt_projects.__file__).with_name("dbt_server.py")]
    environment = os.environ | {"DO_NOT_TRACK": "1", "DBT_USE_COLORS": "false"}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield dbt_projects.DbtRunner(server, tmp_path_factory.mktemp("dbt") / "output.txt")
