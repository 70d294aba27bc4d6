"""Exit codes, and the conversion of exceptions to an error message and an exit code."""

import enum
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer

from woesql.cli.output import print_message
from woesql.cli.signals import Termination, raise_on_termination
from woesql.common.errors import QueryError, WoesqlError


class ExitCode(enum.IntEnum):
    """The exit status of a command that did not succeed."""

    CHECK_FAILED = 1
    INVALID_INPUT = 2
    INTERRUPTED = 130
    BROKEN_PIPE = 141
    TERMINATED = 143


@contextmanager
def handle_errors(*, show_sql: bool) -> Iterator[None]:
    """Convert a `WoesqlError`, a signal or a closed pipe in the block to a message on stderr and an exit code.

    The message for a failed query suggests `--show-sql`, unless `show_sql` says that it is already set.
    """
    try:
        with raise_on_termination(), _flush_stdout_on_exit():
            yield
    except WoesqlError as error:
        print_message(f"error: {error}")
        if isinstance(error, QueryError) and error.sql and not show_sql:
            print_message("Run again with --show-sql to see the statement.")
        raise typer.Exit(ExitCode.INVALID_INPUT) from None
    except BrokenPipeError:
        # Python flushes stdout again at exit, which would report the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(ExitCode.BROKEN_PIPE) from None
    except Termination as termination:
        with suppress(OSError):  # After SIGHUP, the terminal may no longer exist.
            print_message(f"Terminated by {termination}. No file or table was left partially written.")
        raise typer.Exit(ExitCode.TERMINATED) from None
    except KeyboardInterrupt:
        print_message("Interrupted. No file or table was left partially written.")
        raise typer.Exit(ExitCode.INTERRUPTED) from None


@contextmanager
def _flush_stdout_on_exit() -> Iterator[None]:
    """Flush stdout when the command finishes, so that a closed pipe raises its error here and not at exit."""
    try:
        yield
    except typer.Exit:
        sys.stdout.flush()
        raise
    sys.stdout.flush()
