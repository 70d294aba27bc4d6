"""Wall-clock timing. The optbinning worker imports this module, so it must run on Python 3.14."""

import time

# A first run shorter than this is repeated even if it used the time budget, because it may include warm-up.
_MAX_REPEATED_RUN_SECONDS = 2


def time_call(function):
    """Call `function` once, and return the elapsed seconds."""
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def measure_best_times(timers, *, budget_seconds, max_runs):
    """Run `timers` alternately, and return the shortest time of each, by name.

    `timers` maps a name to a function that does one run and returns its seconds. Each timer runs up to `max_runs`
    times, and stops earlier once its runs total `budget_seconds`. Alternating exposes all to the same machine load.
    """
    durations = {name: [] for name in timers}
    for _ in range(max_runs):
        for name, timer in timers.items():
            if _needs_another_run(durations[name], budget_seconds):
                durations[name].append(timer())
    return {name: min(run_durations) for name, run_durations in durations.items()}


def _needs_another_run(durations, budget_seconds):
    if len(durations) == 1 and durations[0] < _MAX_REPEATED_RUN_SECONDS:
        return True
    return sum(durations) < budget_seconds
