"""Prometheus metrics. They are totals alone: nothing here is about one request or one person."""

import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ..store import Outcome, Store

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Metrics:
    def __init__(self) -> None:
        self._requests = Counter(stored=0, repeat=0, unavailable=0)
        self._commits = 0
        self._commit_seconds = 0.0
        self._lock = threading.Lock()

    def count_requests(self, outcomes: Iterable[Outcome]) -> None:
        names = [("stored" if one else "repeat") if isinstance(one, int) else one.code for one in outcomes]
        with self._lock:
            self._requests.update(names)

    def count_commit(self, seconds: float) -> None:
        self._commits += 1
        self._commit_seconds += seconds

    def render(self, store: Store) -> str:
        # Each worker counts for itself, and a scrape reaches one of them.
        worker = f'worker="{os.getpid()}"'
        with self._lock:
            requests = {f'{{{worker},outcome="{name}"}}': n for name, n in sorted(self._requests.items())}
        totals = {f'{{survey="{name}"}}': n for name, n in store.reports.totals().items()}
        commits = {f"_count{{{worker}}}": self._commits, f"_sum{{{worker}}}": self._commit_seconds}
        return "".join(
            [
                *_family("deniable_reports", "gauge", "Reports stored, by survey.", totals),
                *_family("deniable_intake_requests_total", "counter", "Requests, by outcome.", requests),
                *_family("deniable_commit_seconds", "summary", "Time taken by group commits.", commits),
            ]
        )


def _family(name: str, kind: str, meaning: str, samples: Mapping[str, float]) -> Iterator[str]:
    yield f"# HELP {name} {meaning}\n# TYPE {name} {kind}\n"
    for labels, value in samples.items():
        yield f"{name}{labels} {value}\n"
