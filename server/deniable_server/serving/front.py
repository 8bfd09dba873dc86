"""The RSGI app in front of Flask. It hands single reports straight to intake, and the rest to Flask."""

import asyncio
import re
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from flask import Flask

from ..intake.committer import TIDY_SECONDS, Intake
from ..intake.limits import MAX_BODY_BYTES, MAX_REPORT_BODY_BYTES
from ..intake.replies import Reply, reply_to
from ..intake.routes import EXTENSION
from ..store import Rejected
from .bodies import BODY_SECONDS, BodyReader
from .wsgi_bridge import environ_of, respond, split_address

FLASK_THREADS = 12
_REPORT_PATH = re.compile("/api/v1/surveys/([^/]+)/reports")


class Front:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._intake: Intake = app.extensions[EXTENSION]
        self._bodies = BodyReader()
        self._threads = ThreadPoolExecutor(FLASK_THREADS, "flask")
        self._tidier = ThreadPoolExecutor(1, "tidy")
        self._loop = asyncio.get_event_loop()
        self._answered: deque[tuple[asyncio.Future[Reply], Reply]] = deque()
        self._is_woken = False
        self._loop.call_soon(self._tick)

    async def __rsgi__(self, scope: Any, protocol: Any) -> None:
        if scope.method == "POST" and (path := _REPORT_PATH.fullmatch(scope.path)):
            protocol.write_bytes(*await self._take_report(path[1], scope, protocol))
            return
        try:
            body = await self._bodies.read(scope.headers, protocol, MAX_BODY_BYTES)
        except Rejected as refusal:
            protocol.write_bytes(*reply_to(refusal))
            return
        try:
            arguments = self._app, environ_of(scope, body), protocol, self._loop
            await self._loop.run_in_executor(self._threads, respond, *arguments)
        finally:
            self._bodies.release(body)

    def __rsgi_del__(self) -> None:
        self._threads.shutdown()
        self._tidier.shutdown()
        self._intake.store.close()

    async def _take_report(self, survey_id: str, scope: Any, protocol: Any) -> Reply:
        intake, headers = self._intake, scope.headers
        try:
            body = await self._bodies.read(headers, protocol, MAX_REPORT_BODY_BYTES)
            if intake.rate_limit.per_minute:
                forwarded_for = ",".join(headers.get_all("x-forwarded-for"))
                intake.check_rate(split_address(scope.client)[0], forwarded_for)
        except Rejected as refusal:
            return intake.refuse(refusal)
        future: asyncio.Future[Reply] = self._loop.create_future()
        intake.submit(survey_id, body, partial(self._answer, future), headers.get("deniable-invitation"))
        return await future

    def _answer(self, future: asyncio.Future[Reply], reply: Reply) -> None:
        """Runs on the writer's thread, and wakes the event loop once for a whole commit."""
        self._answered.append((future, reply))
        if not self._is_woken:
            self._is_woken = True
            self._loop.call_soon_threadsafe(self._deliver)

    def _deliver(self) -> None:
        self._is_woken = False
        while self._answered:
            future, reply = self._answered.popleft()
            future.set_result(reply)

    def _tick(self) -> None:
        self._loop.call_later(TIDY_SECONDS, self._tick)
        self._bodies.end_reads_older_than(BODY_SECONDS)
        self._loop.run_in_executor(self._tidier, self._intake.tidy)
