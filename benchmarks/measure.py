"""Timing and Markdown tables, for every benchmark."""

import time
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from statistics import median


def seconds(
    work: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median time of `work`, after one run to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return median(times)


def rate(work: Callable[[], object], count: int) -> float:
    """Items per CPU second."""
    return count / seconds(work, clock=time.process_time)


def cost(call: Callable[[], object], repeats: int = 3) -> tuple[float, float]:
    """Seconds, and the most megabytes that the call allocates."""
    time = seconds(call, repeats)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time, peak / 1e6


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)
