"""Splits the features of a job into batches, each of which is one query."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from woesql.common.threads import THREAD_COUNT, map_in_threads
from woesql.engines.duckdb import DuckDbEngine, open_embedded

BATCH_SIZE = 100
"""The number of features in one query. It is within every engine's limits, and costs one scan of a row store."""

_MIN_CONCURRENT_BATCH_SIZE = 4
_MAX_CONCURRENT_BATCH_SIZE = 50


def split_into_batches[T](items: Sequence[T], size: int = BATCH_SIZE) -> list[tuple[T, ...]]:
    return list(itertools.batched(items, size, strict=False))


def map_embedded_batches[T, R](
    engine: DuckDbEngine, items: Sequence[T], process: Callable[[DuckDbEngine, Sequence[T]], R]
) -> list[R]:
    """Call `process` on batches of `items` in threads, each with its own connection to the embedded database.

    One batch is planned or post-processed in Python while another is executed. A single small batch uses `engine`.
    """
    if len(items) <= _MIN_CONCURRENT_BATCH_SIZE:
        return [process(engine, batch) for batch in split_into_batches(items)]
    batch_engines: list[DuckDbEngine] = []

    def process_on_new_connection(batch: Sequence[T]) -> R:
        batch_engine = connections.enter_context(open_embedded())
        batch_engines.append(batch_engine)
        return process(batch_engine, batch)

    def interrupt_queries() -> None:
        for batch_engine in batch_engines:
            batch_engine.connection.interrupt()

    items_per_thread = math.ceil(len(items) / THREAD_COUNT)
    batch_size = min(max(items_per_thread, _MIN_CONCURRENT_BATCH_SIZE), _MAX_CONCURRENT_BATCH_SIZE)
    # Connections close only after all threads end, because interrupting a closed connection is an error.
    with ExitStack() as connections:
        return map_in_threads(process_on_new_connection, split_into_batches(items, batch_size), interrupt_queries)
