"""The client that apps embed: one draw per survey, saved before it is sent, within a budget."""

import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from .errors import InvalidDesign, InvalidInput, Refused, Unreachable
from .questions import Question
from .report import Report
from .survey import Survey

if TYPE_CHECKING:
    from .ledger import Draw

DEFAULT_STATE_DIR = "~/.deniable"


@dataclass(frozen=True)
class Receipt:
    """What became of a submission. With "already_submitted", `report` is the earlier one."""

    status: Literal["sent", "queued", "already_submitted"]
    report: Report
    epsilon: float


class Client:
    """Safe to share between threads, and between processes that use the same `state_dir`."""

    def __init__(
        self,
        url: str,
        *,
        budget: float,
        state_dir: str | os.PathLike[str] = DEFAULT_STATE_DIR,
        timeout: float = 10,
        retries: int = 3,
    ) -> None:
        # Loaded here, since HTTP and SQLite would treble the import time of an app that only randomizes.
        from pathlib import Path

        from .collector import Collector
        from .ledger import Ledger

        if isinstance(budget, bool) or not isinstance(budget, int | float) or not 0 < budget < math.inf:
            raise InvalidInput("budget must be a finite epsilon above 0")
        self.budget = budget
        self._collector = Collector(url, timeout, retries)
        self._ledger = Ledger(Path(state_dir).expanduser(), self._collector.origin)

    def survey(self, survey_id: str) -> Survey:
        """The checked design: from the collector or, while offline, as this device last saw it."""
        kept = self._ledger.design(survey_id)
        try:
            text = self._collector.get(self._collector.survey_path(survey_id), patient=kept is None)
        except Unreachable:
            if kept is None:
                raise
            return Survey.from_json(kept)
        survey = Survey.from_json(text)
        if survey.id != survey_id:
            raise InvalidDesign(f'asked for survey "{survey_id}" and got "{survey.id}"')
        if survey.to_json() != kept:
            self._ledger.keep_design(survey)
        return survey

    def questions(self, survey_id: str, *, invitation: str | None = None) -> list[Question]:
        """What to ask on this device. A sample of questions is drawn once and kept."""
        survey = self.survey(survey_id)
        seat = _seat(invitation) if survey.access == "invitation" else ""
        return list(survey.questions_on(self._ledger.form_to_ask(survey, seat)))

    def submit(
        self,
        survey_id: str,
        answers: Mapping[str, object],
        *,
        invitation: str | None = None,
        group: str | None = None,
    ) -> Receipt:
        """Randomize the answers, save the report and send it. A repeat sends that same report or nothing."""
        draw, is_new = self._ledger.saved_draw(survey_id, _seat(invitation)), False
        if draw is None:
            draw, is_new = self._draw(self.survey(survey_id), answers, invitation, group)
        if not draw.is_delivered:
            try:
                self._send(draw)
            except Unreachable:
                return Receipt("queued", draw.report, draw.epsilon)
            self.flush()
        return Receipt("sent" if is_new else "already_submitted", draw.report, draw.epsilon)

    def flush(self) -> int:
        """Send the waiting reports, and return how many arrived."""
        delivered = 0
        with suppress(Unreachable):
            for draw in self._ledger.waiting():
                with suppress(Refused):
                    self._send(draw)
                    delivered += 1
        return delivered

    def waiting(self) -> int:
        """How many reports wait for a connection."""
        return len(self._ledger.waiting())

    def spent(self) -> float:
        """The epsilon that this device has given to this collector."""
        return self._ledger.spent()

    def start_afresh(self) -> None:
        """Hand the device to a different person: a new budget and new draws. Waiting reports are kept."""
        self._ledger.start_afresh()

    def _draw(
        self, survey: Survey, answers: Mapping[str, object], invitation: str | None, group: str | None
    ) -> "tuple[Draw, bool]":
        if survey.access != "invitation":
            invitation = None
        elif invitation is None:
            raise InvalidInput(f'survey "{survey.id}" needs an invitation')
        return self._ledger.draw_once(
            survey,
            _seat(invitation),
            self.budget,
            (self._collector.survey_path(survey.id) + "/reports", invitation),
            lambda form: survey.randomize(answers, form=form, group=group),
        )

    def _send(self, draw: "Draw") -> None:
        try:
            self._collector.post(draw.path, draw.report.to_json(), draw.invitation)
        except Refused:
            self._ledger.mark_refused(draw)
            raise
        self._ledger.mark_delivered(draw)


def _seat(invitation: str | None) -> str:
    from hashlib import sha256

    if invitation is None:
        return ""
    if not isinstance(invitation, str) or not re.fullmatch(r"[\w-]{1,256}", invitation, re.ASCII):
        raise InvalidInput('an invitation is the letters and digits after "#invitation=" in its link')
    return sha256(invitation.encode()).hexdigest()
