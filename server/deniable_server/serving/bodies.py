"""Read request bodies under limits of size and time, without holding a thread for a slow sender."""

import asyncio
import time
from typing import Any

from granian.rsgi import RSGIReadError

from ..intake.limits import MAX_BODY_BYTES, MAX_REPORT_BODY_BYTES, cut_short, too_large
from ..store import Unavailable
from ..store.errors import TimedOut

BODY_SECONDS = 30
# The most that one worker holds of bodies that are longer than a report.
MAX_HELD_BYTES = 3 * MAX_BODY_BYTES


class BodyReader:
    def __init__(self) -> None:
        # When each read began. A timer for each would cost more than the read itself.
        self._started: dict[Any, float] = {}
        self._held_bytes = 0

    async def read(self, headers: Any, protocol: Any, limit: int) -> bytes:
        """The whole body. One that may be longer than a report goes to `release` after use."""
        stated = None if "transfer-encoding" in headers else int(headers.get("content-length") or 0)
        if stated == 0:
            return b""
        if stated is not None and stated > limit:
            raise too_large(limit)
        task = asyncio.current_task()
        self._started[task] = time.monotonic()
        try:
            is_short = stated is not None and stated <= MAX_REPORT_BODY_BYTES
            body: bytes = await (protocol.read() if is_short else self._read_pieces(protocol, limit))
        except RSGIReadError:
            raise cut_short() from None
        except asyncio.CancelledError:
            if task in self._started:
                raise
            raise TimedOut("the body of the request did not arrive in time; try again") from None
        finally:
            self._started.pop(task, None)
        return body

    def release(self, body: bytes) -> None:
        self._held_bytes -= _excess(len(body))

    def end_reads_older_than(self, seconds: float) -> None:
        began_by = time.monotonic() - seconds
        for task in [task for task, start in self._started.items() if start <= began_by]:
            del self._started[task]
            task.cancel()

    async def _read_pieces(self, protocol: Any, limit: int) -> bytes:
        body = bytearray()
        try:
            async for piece in protocol.reader():
                self._held_bytes += _excess(len(body) + len(piece)) - _excess(len(body))
                body += piece
                if len(body) > limit:
                    raise too_large(limit)
                if _excess(len(body)) and self._held_bytes > MAX_HELD_BYTES:
                    raise Unavailable("the server is busy with other large uploads; try again shortly")
        except BaseException:
            self._held_bytes -= _excess(len(body))
            raise
        return bytes(body)


def _excess(length: int) -> int:
    return max(0, length - MAX_REPORT_BODY_BYTES)
