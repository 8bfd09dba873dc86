"""What a device remembers: its draws, which add up to its spending, and the designs it has seen.

It is a SQLite file, whose transactions make it safe across threads, processes and crashes.
True answers never come here.
"""

import json
import math
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .errors import BudgetExceeded, DeniableError, changed_design
from .report import Report
from .survey import EPSILON_TOLERANCE, Survey

FORMAT = 1
FILE_NAME = "deniable-ledger.db"
LOCK_WAIT_SECONDS = 30
WAITING, DELIVERED, REFUSED = "waiting", "delivered", "refused"

_SCHEMA = (
    "CREATE TABLE designs (origin TEXT, survey TEXT, text TEXT, PRIMARY KEY (origin, survey))",
    "CREATE TABLE forms (origin TEXT, survey TEXT, seat TEXT, digest TEXT, form INTEGER,"
    " PRIMARY KEY (origin, survey, seat))",
    "CREATE TABLE draws (number INTEGER PRIMARY KEY AUTOINCREMENT, origin TEXT, survey TEXT, seat TEXT,"
    " path TEXT, report TEXT, invitation TEXT, epsilon REAL, state TEXT, is_own INTEGER)",
    "CREATE INDEX draws_by_survey ON draws (origin, survey)",
    f"PRAGMA user_version = {FORMAT}",
)
_SELECT_DRAWS = "SELECT number, path, report, invitation, epsilon, state, seat FROM draws WHERE origin = ?"


@dataclass(frozen=True)
class Draw:
    """A saved report, and where it goes."""

    number: int
    path: str
    report: Report
    invitation: str | None
    epsilon: float
    state: str
    seat: str

    @property
    def is_delivered(self) -> bool:
        return self.state == DELIVERED


class Ledger:
    """One collector's part of the file. A seat is an invitation's hash, or "" on an open link."""

    def __init__(self, folder: Path, origin: str) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file, self._origin = folder / FILE_NAME, origin
        self._file.touch(mode=0o600)
        with self._transaction() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise DeniableError(f"{self._file} was written by a newer client; upgrade this one")
            for statement in _SCHEMA if version == 0 else ():
                db.execute(statement)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=LOCK_WAIT_SECONDS)) as db, db:
                db.execute("PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE")
                yield db
        except sqlite3.Error as error:
            raise DeniableError(f"cannot use the ledger {self._file}: {error}") from None

    def design(self, survey_id: str) -> str | None:
        with self._transaction() as db:
            query = "SELECT text FROM designs WHERE origin = ? AND survey = ?"
            return next((text for (text,) in db.execute(query, (self._origin, survey_id))), None)

    def keep_design(self, survey: Survey) -> None:
        with self._transaction() as db:
            db.execute("REPLACE INTO designs VALUES (?, ?, ?)", (self._origin, survey.id, survey.to_json()))
            # A digest is only the collector's word, so an unchanged one does not keep the old forms.
            query = "UPDATE forms SET digest = NULL WHERE origin = ? AND survey = ?"
            db.execute(query, (self._origin, survey.id))

    def spent(self) -> float:
        with self._transaction() as db:
            return self._spent(db)

    def form_to_ask(self, survey: Survey, seat: str) -> int:
        with self._transaction() as db:
            kept = self._kept_form(db, survey, seat)
            if kept and kept[0] == survey.digest:
                return kept[1]
            form = survey.draw_form()
            row = (self._origin, survey.id, seat, survey.digest, form)
            db.execute("REPLACE INTO forms VALUES (?, ?, ?, ?, ?)", row)
            return form

    def saved_draw(self, survey_id: str, seat: str) -> Draw | None:
        with self._transaction() as db:
            return self._saved_draw(db, survey_id, seat)

    def draw_once(
        self,
        survey: Survey,
        seat: str,
        budget: float,
        destination: tuple[str, str | None],
        randomize: Callable[[int | None], Report],
    ) -> tuple[Draw, bool]:
        """The seat's one draw, and whether this call made it. Saving and charging are one write."""
        with self._transaction() as db:
            if saved := self._saved_draw(db, survey.id, seat):
                return saved, False
            spent = self._spent(db)
            if spent + survey.epsilon_total > budget + EPSILON_TOLERANCE:
                raise BudgetExceeded(
                    f'survey "{survey.id}" costs epsilon {survey.epsilon_total:.6g}, and this device has '
                    f"{max(budget - spent, 0):.6g} left of its budget of {budget:.6g}"
                )
            kept = self._kept_form(db, survey, seat)
            if kept and kept[0] != survey.digest:
                raise changed_design(survey.id)
            report = randomize(kept[1] if kept else None)
            path, invitation = destination
            row = (self._origin, survey.id, seat, path, report.to_json(), invitation, survey.epsilon_total)
            number = db.execute(f"INSERT INTO draws VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, '{WAITING}', 1)", row)
            draw = Draw(number.lastrowid or 0, path, report, invitation, survey.epsilon_total, WAITING, seat)
            return draw, True

    def waiting(self) -> list[Draw]:
        with self._transaction() as db:
            return _draws(db.execute(f"{_SELECT_DRAWS} AND state = ?", (self._origin, WAITING)))

    def mark_delivered(self, draw: Draw) -> None:
        with self._transaction() as db:
            db.execute(
                "UPDATE draws SET state = ?, invitation = NULL WHERE number = ?", (DELIVERED, draw.number)
            )
            db.execute("DELETE FROM draws WHERE number = ? AND NOT is_own", (draw.number,))

    def mark_refused(self, draw: Draw) -> None:
        with self._transaction() as db:
            query = "UPDATE draws SET state = ? WHERE number = ? AND state = ?"
            db.execute(query, (REFUSED, draw.number, WAITING))

    def start_afresh(self) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM forms WHERE origin = ?", (self._origin,))
            db.execute("DELETE FROM draws WHERE origin = ? AND state != ?", (self._origin, WAITING))
            db.execute("UPDATE draws SET is_own = 0 WHERE origin = ?", (self._origin,))

    def _spent(self, db: sqlite3.Connection) -> float:
        rows = db.execute("SELECT epsilon FROM draws WHERE origin = ? AND is_own", (self._origin,))
        return round(math.fsum(epsilon for (epsilon,) in rows), 12)

    def _saved_draw(self, db: sqlite3.Connection, survey_id: str, seat: str) -> Draw | None:
        # An open link matches every seat, so switching a survey's access wins no second draw.
        query = f"{_SELECT_DRAWS} AND survey = ? AND is_own AND (seat IN (?, '') OR ? = '')"
        return next(iter(_draws(db.execute(query, (self._origin, survey_id, seat, seat)))), None)

    def _kept_form(self, db: sqlite3.Connection, survey: Survey, seat: str) -> tuple[str | None, int] | None:
        """The digest and form that were asked. An app may have asked before it had the invitation."""
        query = "SELECT digest, form FROM forms WHERE origin = ? AND survey = ? AND seat IN (?, '')"
        return next(db.execute(f"{query} ORDER BY seat DESC", (self._origin, survey.id, seat)), None)


def _draws(rows: sqlite3.Cursor) -> list[Draw]:
    return [Draw(number, path, Report(**json.loads(report)), *rest) for number, path, report, *rest in rows]
