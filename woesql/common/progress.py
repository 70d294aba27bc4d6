"""A progress bar that appears on a terminal after a delay."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

_DELAY_SECONDS = 1.0
_display_lock = threading.Lock()


@contextmanager
def show_progress(description: str, step_count: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar by a number of steps. Only one bar is shown at a time."""
    if not (sys.stderr and sys.stderr.isatty() and _display_lock.acquire(blocking=False)):
        yield lambda _steps: None
        return
    columns = (description, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = progress.add_task(description, total=step_count)
    timer = threading.Timer(_DELAY_SECONDS, progress.start)
    timer.start()
    try:
        yield lambda steps: progress.advance(task, steps)
    finally:
        timer.cancel()
        timer.join()
        if progress.live.is_started:
            progress.stop()
        _display_lock.release()
