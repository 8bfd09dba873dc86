"""Read request bodies under limits of size and time, without holding a thread for a slow sender."""

import threading
import time
from collections.abc import Callable
from typing import Any

from ..intake.limits import MAX_BODY_BYTES, MAX_REPORT_BODY_BYTES, cut_short, too_large
from ..store import Rejected, Unavailable
from ..store.errors import TimedOut

BODY_SECONDS = 30
# The most that one worker holds of bodies that are longer than a report.
MAX_HELD_BYTES = 3 * MAX_BODY_BYTES
Done = Callable[[bytes | Rejected], object]


class BodyReader:
    def __init__(self) -> None:
        # When each read began. A timer for each would cost more than the read itself.
        self.started: dict[_Read, float] = {}
        self.lock = threading.RLock()
        self.held_bytes = 0

    def read(self, headers: Any, protocol: Any, limit: int, done: Done) -> None:
        """Calls `done` once. A body that may be longer than a report goes to `release` after use."""
        stated = None if "transfer-encoding" in headers else int(headers.get("content-length") or 0)
        if stated == 0:
            done(b"")
        elif stated is None or MAX_REPORT_BODY_BYTES < stated <= limit:
            _PiecewiseRead(self, done, protocol.reader(), limit).ask()
        elif stated > limit:
            done(too_large(limit))
        else:
            read = _Read(self, done)
            read.abort = protocol.read(read.finish, read.fail)

    def release(self, body: bytes | bytearray) -> None:
        with self.lock:
            self.held_bytes -= _excess(body)

    def end_overdue(self) -> None:
        began_by = time.monotonic() - BODY_SECONDS
        for read, start in self.started.copy().items():
            if start <= began_by:
                read.finish(TimedOut("the body of the request did not arrive in time; try again"))
                if read.abort is not None:
                    read.abort()


class _Read:
    abort: Callable[[], None] | None = None

    def __init__(self, bodies: BodyReader, done: Done) -> None:
        self._bodies, self._done = bodies, done
        bodies.started[self] = time.monotonic()

    def finish(self, result: bytes | Rejected) -> None:
        # Of the data and the time limit, whichever takes the entry gives the answer.
        if self._bodies.started.pop(self, None) is not None:
            self._done(result)

    def fail(self) -> None:
        self.finish(cut_short())


class _PiecewiseRead(_Read):
    def __init__(self, bodies: BodyReader, done: Done, reader: Any, limit: int) -> None:
        self._reader, self._limit, self._body = reader, limit, bytearray()
        super().__init__(bodies, done)

    def ask(self) -> None:
        self.abort = self._reader.read(self._take, self.fail)

    def finish(self, result: bytes | Rejected) -> None:
        with self._bodies.lock:
            if isinstance(result, Rejected):
                self._bodies.release(self._body)
            self._body.clear()
            super().finish(result)

    def _take(self, piece: bytes, is_last: bool) -> None:
        bodies = self._bodies
        with bodies.lock:
            if self not in bodies.started:
                return
            bodies.release(self._body)
            self._body += piece
            bodies.held_bytes += _excess(self._body)
            if len(self._body) > self._limit:
                self.finish(too_large(self._limit))
            elif _excess(self._body) and bodies.held_bytes > MAX_HELD_BYTES:
                self.finish(Unavailable("the server is busy with other large uploads; try again shortly"))
            elif is_last:
                self.finish(bytes(self._body))
            else:
                self.ask()


def _excess(body: bytes | bytearray) -> int:
    return max(0, len(body) - MAX_REPORT_BODY_BYTES)
