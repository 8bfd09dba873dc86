"""HTTP to one collector, with retries that back off."""

import json
import random
import time
from http.client import HTTPException, IncompleteRead
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from .errors import InvalidInput, Refused, Unreachable
from .survey import MAX_DESIGN_BYTES

FIRST_WAIT_SECONDS = 0.25
# A collector that asks for a longer pause than this gets it, but the caller is not kept waiting.
LONGEST_WAIT_SECONDS = 10
LONGEST_PAUSE_SECONDS = 3600
_DEFAULT_PORTS = {"http": 80, "https": 443}


class _NoRedirects(HTTPRedirectHandler):
    """A followed redirect would turn the POST into a GET, or hand an invitation to another host."""

    def redirect_request(self, *args: Any) -> None:
        return None


class Collector:
    def __init__(self, url: str, timeout: float, retries: int) -> None:
        try:
            parts = urlsplit(url.strip())
            port = parts.port or _DEFAULT_PORTS[parts.scheme]
        except (KeyError, ValueError):
            parts = urlsplit("")
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
            raise InvalidInput(f'"{url}" is not an address such as https://surveys.example.org')
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
        # One spelling for each collector, so that another spelling opens no second budget.
        self.origin = f"{parts.scheme}://{host}" + f":{port}" * (port != _DEFAULT_PORTS[parts.scheme])
        self._prefix = parts.path.rstrip("/")
        self._timeout, self._retries = timeout, retries
        self._opener = build_opener(_NoRedirects)
        self._paused_until = 0.0

    def survey_path(self, survey_id: str) -> str:
        return f"{self._prefix}/api/v1/surveys/{quote(survey_id, safe='')}"

    def get(self, path: str, patient: bool) -> bytes:
        return self._call(Request(self.origin + path), self._retries if patient else 0)

    def post(self, path: str, body: str, invitation: str | None) -> None:
        headers = {"Content-Type": "application/json"}
        if invitation is not None:
            headers["Deniable-Invitation"] = invitation
        self._call(Request(self.origin + path, body.encode(), headers), self._retries)

    def _call(self, request: Request, retries: int) -> bytes:
        # The default would tell the collector this device's Python version.
        request.add_header("User-Agent", "deniable")
        problem = "it asked for a pause"
        for attempt in range(retries + 1):
            pause = self._paused_until - time.monotonic()
            if pause > LONGEST_WAIT_SECONDS:
                break
            backoff = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.5) if attempt else 0
            time.sleep(max(pause, min(backoff, LONGEST_WAIT_SECONDS)))
            try:
                return self._try(request)
            except (OSError, HTTPException) as error:
                problem = str(getattr(error, "reason", error))
        hint = "; give the server's address, not a survey's link" * ("/s/" in self._prefix)
        raise Unreachable(f"no answer from {self.origin}{self._prefix}: {problem}{hint}")

    def _try(self, request: Request) -> bytes:
        try:
            response = self._opener.open(request, timeout=self._timeout)
        except HTTPError as error:
            response = error
        with response:
            status: int = response.status
            body: bytes = response.read(MAX_DESIGN_BYTES + 1)
            # A read with a limit does not notice a dropped connection by itself.
            if response.length and len(body) <= MAX_DESIGN_BYTES:
                raise IncompleteRead(body, response.length)
        # A Wi-Fi sign-in page or a proxy's error page is no word from the collector.
        is_json = response.headers.get_content_type() == "application/json"
        # A closed survey's design stays public, but drawing for it would spend the budget on nothing.
        if response.headers.get("Deniable-State") == "closed":
            raise Refused("the survey is closed", 409, "survey_closed")
        if is_json and 200 <= status < 300:
            return body
        if is_json and 400 <= status < 500 and status not in (408, 429):
            raise _refusal(body, status)
        if (seconds := response.headers.get("Retry-After", "")).isdecimal():
            self._paused_until = time.monotonic() + min(float(seconds), LONGEST_PAUSE_SECONDS)
        moved = response.headers.get("Location")
        raise OSError(f"HTTP {status}" + (f", moved to {moved}" if moved else ", not JSON" * (not is_json)))


def _refusal(body: bytes, status: int) -> Refused:
    try:
        fields = json.loads(body)
        return Refused(str(fields["message"]), status, fields.get("error"))
    except (ValueError, LookupError, TypeError, RecursionError):
        return Refused(f"the collector refused with HTTP {status}", status)
