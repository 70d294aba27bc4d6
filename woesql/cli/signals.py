"""Converts termination signals to an exception, so that temporary files are removed and queries are cancelled."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Windows has no SIGHUP.
_TERMINATION_SIGNALS = tuple(member for member in signal.Signals if member.name in ("SIGTERM", "SIGHUP"))


class Termination(KeyboardInterrupt):
    """A termination signal arrived. Drivers cancel their query for this base class, as they do for Ctrl-C."""


@contextmanager
def raise_on_termination() -> Iterator[None]:
    """Raise `Termination` in the block on the first SIGTERM or SIGHUP, unless that signal is ignored, as by nohup."""
    received_names: list[str] = []

    def handle_signal(signal_number: int, _frame: object) -> None:
        received_names.append(signal.Signals(signal_number).name)
        # A later signal must not interrupt the cleanup.
        if len(received_names) == 1:
            raise Termination(received_names[0])

    handled_signals = []
    if threading.current_thread() is threading.main_thread():
        handled_signals = [number for number in _TERMINATION_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in handled_signals:
            signal.signal(number, handle_signal)
        yield
    except Exception:
        # DuckDB and SQLite replace the handler's exception with one of their own.
        if received_names:
            raise Termination(received_names[0]) from None
        raise
    finally:
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)
