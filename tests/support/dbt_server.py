"""Runs dbt and sqlfluff commands in forks of one process, because importing dbt takes half the time of a small build.

This script runs in dbt's own environment. It reads one JSON request from each line of stdin, and prints the exit code.
"""

import json
import os
import sys
from importlib import import_module, metadata

for module_name in ("dbt.cli.main", "dbt.task.build", "dbt.adapters.duckdb", "dbt.adapters.postgres"):
    import_module(module_name)

for line in sys.stdin:
    request = json.loads(line)
    if process_id := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1]), flush=True)
        continue
    os.chdir(request["directory"])
    os.dup2(os.open(request["output_path"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.stdout.fileno())
    sys.argv = request["command"]
    [entry_point] = metadata.entry_points(group="console_scripts", name=sys.argv[0])
    sys.exit(entry_point.load()())
