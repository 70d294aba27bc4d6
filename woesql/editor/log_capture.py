"""Passes the library's warnings to the page, or discards those that the user has already seen."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from woesql.common.errors import logger


def collect_logged_warnings(messages: list[str]) -> AbstractContextManager[None]:
    """Append each warning that is logged in the block to `messages`. It is also logged as usual."""

    def append_message(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            messages.append(record.getMessage())
        return True

    return _filter_records(append_message)


def suppress_logged_warnings() -> AbstractContextManager[None]:
    return _filter_records(lambda _record: False)


@contextmanager
def _filter_records(accept_record: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    # The innermost block decides first, so that a suppressed warning is not collected.
    logger.filters.insert(0, accept_record)
    try:
        yield
    finally:
        logger.removeFilter(accept_record)
