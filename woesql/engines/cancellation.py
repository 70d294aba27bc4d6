"""Cancels a DB-API statement on the server when Ctrl-C or a signal handler raises an exception in the caller."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from woesql.common.threads import map_in_threads

_CANCEL_RETRY_SECONDS = 0.1
_STOP_SIGNALS = tuple(member for member in signal.Signals if member.name in ("SIGINT", "SIGTERM", "SIGHUP"))


def run_cancellable[Result](connection: Any, run_statement: Callable[[], Result]) -> Result:
    """Call `run_statement`, which uses `connection`. If the wait is interrupted, cancel the statement.

    Trino's driver needs nothing here: closing a cursor cancels its query.
    """
    if hasattr(connection, "interrupt"):  # sqlite3, whose connections may be used only by the thread that made them.
        with _call_on_signal(connection.interrupt):
            return run_statement()
    if hasattr(connection, "server_thread_id"):
        return run_in_thread(run_statement, partial(_kill_pymysql_query, connection))
    if hasattr(connection, "cancel"):  # psycopg, psycopg2 and oracledb.
        return run_in_thread(run_statement, getattr(connection, "cancel_safe", connection.cancel))
    return run_statement()


def run_in_thread[Result](run_statement: Callable[[], Result], cancel: Callable[[], object]) -> Result:
    """Call `run_statement` in a worker thread. If the wait is interrupted, call `cancel` until the statement ends.

    In the calling thread, a driver would defer the signal until the statement ends, or close its connection.
    """

    def request_cancellation() -> None:
        with suppress(Exception):  # The interruption is the error to report.
            cancel()
        time.sleep(_CANCEL_RETRY_SECONDS)

    return map_in_threads(lambda function: function(), [run_statement], request_cancellation)[0]


def _kill_pymysql_query(connection: Any) -> None:
    """Send KILL QUERY over a second connection, because the MySQL protocol has no cancellation message."""
    second_connection = type(connection)(
        host=connection.host,
        port=connection.port,
        unix_socket=connection.unix_socket,
        user=connection.user,
        password=connection.password,
        ssl=connection.ctx if connection.ssl else None,
    )
    with closing(second_connection):
        second_connection.query(f"KILL QUERY {connection.thread_id():d}")


@contextmanager
def _call_on_signal(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` from another thread on a stop signal, whose Python handler cannot run during a C call."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def watch_signals() -> None:
        with reader:
            while signal_numbers := reader.recv(1):
                if signal_numbers[0] in _STOP_SIGNALS:
                    callback()
                if previous_descriptor != -1:
                    with suppress(OSError):  # An event loop also waits for signals in this way.
                        os.write(previous_descriptor, signal_numbers)

    watcher = threading.Thread(target=watch_signals, daemon=True)
    previous_descriptor = signal.set_wakeup_fd(writer.fileno())
    try:
        watcher.start()
        yield
    finally:
        try:
            signal.set_wakeup_fd(previous_descriptor)
        finally:
            writer.close()
        watcher.join()
