"""What intake answers, in a form that Flask and the fast front both send as it is."""

from typing import NamedTuple

import msgspec

from ..store import Outcome

# Anyone may send a report, from any site, and no cookie is read.
HEADERS = [
    ("content-type", "application/json"),
    ("access-control-allow-origin", "*"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
]
RETRY_SECONDS = {429: "60", 503: "1"}


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


_STORED = Reply(201, HEADERS, b'{"status":"stored"}')
_REPEAT = Reply(200, HEADERS, b'{"status":"repeat"}')


def reply_to(outcome: Outcome, batch_size: int | None = None) -> Reply:
    if not isinstance(outcome, int):
        wait = RETRY_SECONDS.get(outcome.status)
        extra = [("retry-after", wait), ("access-control-expose-headers", "retry-after")] if wait else []
        body = msgspec.json.encode({"error": outcome.code, "message": str(outcome)})
        return Reply(outcome.status, HEADERS + extra, body)
    if batch_size is None:
        return _STORED if outcome else _REPEAT
    body = msgspec.json.encode({"stored": outcome, "repeats": batch_size - outcome})
    return Reply(201 if outcome else 200, HEADERS, body)
