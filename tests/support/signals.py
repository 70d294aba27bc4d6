"""Sends a signal to the test process while a query is running."""

import signal
import threading
import time
from contextlib import contextmanager

_TIMEOUT_SECONDS = 120


class Terminated(BaseException):
    """What a command line program raises from its SIGTERM handler."""


def wait_until(condition):
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "The condition did not become true."
        time.sleep(0.05)


@contextmanager
def raise_on_sigterm():
    def raise_terminated(signal_number, frame):
        raise Terminated

    previous_handler = signal.signal(signal.SIGTERM, raise_terminated)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


@contextmanager
def signal_when(condition, signal_number=signal.SIGTERM):
    """Send `signal_number` to the main thread when `condition()` is true, unless the block has ended."""
    has_ended = threading.Event()

    def send_signal():
        wait_until(lambda: has_ended.is_set() or condition())
        if not has_ended.is_set():
            signal.pthread_kill(threading.main_thread().ident, signal_number)

    thread = threading.Thread(target=send_signal)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
