"""Threads that send reports to servers without a pause, and keep what they were told."""

import http.client
import threading
import time
from collections import Counter, deque
from contextlib import closing

from sent_reports import REPORTS, new_report
from servers import PATIENCE_SECONDS, wait_for


class Load:
    """With `work`, a list of (report, headers), it sends those until each has had a 2xx or a 4xx."""

    def __init__(self, port, survey, work=None, threads=6):
        self.acknowledged, self.refused, self.unsure = [], [], []
        self.statuses = Counter()
        self._port, self._survey = port, survey
        self._work = None if work is None else deque(work)
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._send) for _ in range(threads)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def wait_for_more(self, count=100):
        goal = len(self.acknowledged) + count
        wait_for(lambda: len(self.acknowledged) >= goal)

    def _send(self):
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, PATIENCE_SECONDS)) as connection:
            while not self._stop.is_set() and time.monotonic() < deadline:
                try:
                    report, headers = (
                        (new_report(self._survey), {}) if self._work is None else self._work.pop()
                    )
                except IndexError:
                    return
                try:
                    connection.request("POST", REPORTS, report.to_json(), headers)
                    response = connection.getresponse()
                    response.read()
                    status = response.status
                except (OSError, http.client.HTTPException):
                    connection.close()
                    status = None
                self.statuses[status] += 1
                if status is not None and status < 500:
                    (self.acknowledged if status < 300 else self.refused).append(report)
                    continue
                self.unsure.append(report)
                if self._work is not None:
                    self._work.append((report, headers))
                self._stop.wait(0.02)
