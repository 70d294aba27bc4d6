"""Starts the optbinning worker, and sends requests to it."""

import json
import subprocess
from contextlib import contextmanager

from benchmarks.context import REPOSITORY_ROOT, get_required_variable


@contextmanager
def start_optbinning_worker():
    """Yield a function `call_worker(method, **arguments)` that calls a method of `OptbinningWorker`.

    A call blocks until the worker replies, so optbinning and woesql never run concurrently.
    """
    command = [get_required_variable("WOESQL_OPTBINNING_PYTHON"), "-m", "benchmarks.optbinning_worker"]
    with subprocess.Popen(
        command, cwd=REPOSITORY_ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def call_worker(method, **arguments):
            print(json.dumps({"method": method, "arguments": arguments}), file=process.stdin, flush=True)
            reply = process.stdout.readline()
            if not reply:
                raise RuntimeError(f"The optbinning worker exited during {method}(). Its traceback is on stderr.")
            return json.loads(reply)

        yield call_worker
