"""Rewrite storage after a survey is closed or deleted. The duty is recorded, so it outlasts a crash."""

import secrets
import time

from .database import Database, Row, Transaction
from .schema import report_table
from .stored_survey import StoredSurvey

# How long other processes leave a claimed scrub alone, and so also the pause after a failed one.
CLAIM_SECONDS = 60


def ask_for_scrub(transaction: Transaction, survey: StoredSurvey) -> None:
    transaction.insert("pending_scrubs", [(secrets.randbits(63), survey.number, 0)])


def claim_scrubs(transaction: Transaction, *, only_due: bool = False) -> list[Row]:
    now = int(time.time())
    return transaction.rows(
        "UPDATE pending_scrubs SET due_at = ? WHERE due_at <= ? RETURNING ticket, survey",
        *(now + CLAIM_SECONDS, now if only_due else 2**62),
    )


def scrub(database: Database, claimed: list[Row]) -> None:
    if not claimed:
        return
    database.scrub([report_table(number) for _, number in claimed])
    with database.write() as transaction:
        for ticket, _ in claimed:
            transaction.run("DELETE FROM pending_scrubs WHERE ticket = ?", ticket)
    database.empty_log()
