"""The one place where reports enter the database: once per id, while open, under the cap, if invited."""

from collections.abc import Sequence

import numpy as np

from .counts import add_counts
from .database import ID_BYTES, Database, Transaction
from .errors import Conflict, Rejected, unknown_survey
from .invitations import spend
from .stored_survey import GROUP_BYTES, StoredSurvey
from .submission import Outcome, Submission
from .surveys import Surveys, record_closing, total


class _Repeated(Exception):
    """An id was there after all: its report is a retry, or another server has just stored it."""


def admit(
    database: Database, surveys: Surveys, survey: StoredSurvey, submissions: Sequence[Submission]
) -> list[Outcome]:
    """Store submissions in one transaction. It is on disk when this returns."""
    expect_repeats = False
    while True:
        try:
            with database.write() as transaction:
                transaction.lock(survey.number, shared=True)
                current = surveys.read(transaction, survey.id)
                if current.number != survey.number:
                    raise unknown_survey(survey.id)
                return _admit(database, transaction, current, submissions, expect_repeats)
        except _Repeated:
            expect_repeats = True


def _admit(
    database: Database,
    transaction: Transaction,
    survey: StoredSurvey,
    submissions: Sequence[Submission],
    expect_repeats: bool,
) -> list[Outcome]:
    by_invitation = survey.design.access == "invitation"
    if is_limited := by_invitation or survey.max_reports is not None:
        # These rules look at other writers' reports, so writers take turns. The lock is the negative
        # number, since each of them already shares the survey's own.
        transaction.lock(-survey.number)
    room = None if survey.max_reports is None else survey.max_reports - total(transaction, survey)
    is_open = survey.state == "open"
    batches = [{record[:ID_BYTES]: record for record in reversed(records)} for records, _ in submissions]
    known: set[bytes] = set()
    # Repeats are rare, so they are looked for only where one must be told from a report to refuse.
    if expect_repeats or is_limited or not is_open:
        known = transaction.known_ids(survey.table, sorted([key for batch in batches for key in batch]))

    taken: list[bytes] = []
    outcomes: list[Outcome] = []
    for batch, (_, invitation) in zip(batches, submissions, strict=True):
        for repeat in known.intersection(batch):
            del batch[repeat]
        try:
            # A repeat passes every rule: its sender may have missed the first acknowledgement.
            if batch and (not is_open or room == len(taken)):
                raise survey.closed_error()
            if room is not None and batch and len(batch) > (left := room - len(taken)):
                raise Conflict(
                    f'survey "{survey.id}" has room for only {left:,} more reports', "cap_exceeded"
                )
            if batch and by_invitation:
                record, *others = batch.values()
                group = int.from_bytes(record[ID_BYTES:][:GROUP_BYTES]) if survey.design.groups else 0
                spend(transaction, survey, None if others else invitation, group)
        except Rejected as refusal:
            outcomes.append(refusal)
        else:
            known.update(batch)
            taken.extend(batch.values())
            outcomes.append(len(batch))
    if not taken:
        return outcomes

    # In key order, rows say nothing of who came first, and two servers cannot deadlock on them.
    taken.sort()
    if transaction.insert_reports(survey.table, taken) != len(taken):
        raise _Repeated
    records = np.frombuffer(b"".join(taken), np.uint8).reshape(len(taken), -1)
    add_counts(database, transaction, survey, records[:, ID_BYTES:])
    if room == len(taken):
        record_closing(transaction, survey)
    return outcomes
