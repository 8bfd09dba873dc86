"""The client that apps embed: one draw per survey, saved before it is sent, within a budget."""

import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from .errors import InvalidDesign, InvalidInput, Refused, Unreachable, changed_design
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
        survey, kept = self._fetch(survey_id)
        if kept is not None and survey.to_json() != kept:
            self._ledger.keep_design(survey)
        return survey

    def questions(self, survey: str | Survey, *, invitation: str | None = None) -> list[Question]:
        """What to ask on this device. A sample of questions is drawn once and kept."""
        design = survey if isinstance(survey, Survey) else self.survey(survey)
        seat = _seat(invitation) if design.access == "invitation" else ""
        return list(design.questions_on(self._ledger.form_to_ask(design, seat)))

    def submit(
        self,
        survey: str | Survey,
        answers: Mapping[str, object],
        *,
        invitation: str | None = None,
        group: str | None = None,
    ) -> Receipt:
        """Randomize the answers, save the report and send it. A repeat sends that same report or nothing.

        `survey` is an id, or a design to use without asking the collector for it.
        """
        survey_id = survey.id if isinstance(survey, Survey) else survey
        seat = _seat(invitation)
        draw, is_new = self._ledger.saved_draw(survey_id, seat), False
        # Without an invitation, another invitee's draw must not pass for this person's.
        if draw is None or (draw.seat and not seat):
            draw, is_new = self._draw(survey, answers, invitation, group)
        if not draw.is_delivered:
            try:
                self._send(draw)
            except Unreachable:
                return Receipt("queued", draw.report, draw.epsilon)
            except Refused:
                self._ledger.mark_refused(draw)
                raise
            self.flush()
        return Receipt("sent" if is_new else "already_submitted", draw.report, draw.epsilon)

    def flush(self) -> int:
        """Send the waiting reports, and return how many arrived."""
        delivered = 0
        with suppress(Unreachable):
            for draw in self._ledger.waiting():
                try:
                    self._send(draw)
                    delivered += 1
                except Refused as refusal:
                    # A gateway's refusal has no code, and must not cost a whole backlog.
                    if refusal.code:
                        self._ledger.mark_refused(draw)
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

    def _fetch(self, survey_id: str) -> tuple[Survey, str | None]:
        """The design, and the text of any that this device saw before. The first one seen is kept."""
        kept = self._ledger.design(survey_id)
        try:
            text = self._collector.get(self._collector.survey_path(survey_id), patient=kept is None)
        except Unreachable:
            if kept is None:
                raise
            return Survey.from_json(kept), kept
        survey = Survey.from_json(text)
        if survey.id != survey_id:
            raise InvalidDesign(f'asked for survey "{survey_id}" and got "{survey.id}"')
        if kept is None:
            self._ledger.keep_design(survey)
        return survey, kept

    def _draw(
        self, survey: str | Survey, answers: Mapping[str, object], invitation: str | None, group: str | None
    ) -> "tuple[Draw, bool]":
        design, kept = (survey, None) if isinstance(survey, Survey) else self._fetch(survey)
        if design.access != "invitation":
            invitation = None
        elif invitation is None:
            raise InvalidInput(f'survey "{design.id}" needs an invitation')

        def randomize(form: int | None) -> Report:
            # A collector could swap in a design that only some answers fit, and watch who fails.
            if kept not in (None, design.to_json()):
                raise changed_design(design.id)
            return design.randomize(answers, form=form, group=group)

        destination = self._collector.survey_path(design.id) + "/reports", invitation
        return self._ledger.draw_once(design, _seat(invitation), self.budget, destination, randomize)

    def _send(self, draw: "Draw") -> None:
        self._collector.post(draw.path, draw.report.to_json(), draw.invitation)
        self._ledger.mark_delivered(draw)


def _seat(invitation: str | None) -> str:
    from hashlib import sha256

    if invitation is None:
        return ""
    if not isinstance(invitation, str) or not re.fullmatch(r"[\w-]{1,256}", invitation, re.ASCII):
        raise InvalidInput('an invitation is the letters and digits after "#invitation=" in its link')
    return sha256(invitation.encode()).hexdigest()
