"""Single-use invitations. The store can say how many were used, and offers no way to ask which."""

import secrets
from dataclasses import dataclass

from deniable_client import InvalidInput

from .access import hash_secret
from .database import Database, Transaction
from .errors import Conflict, Forbidden
from .stored_survey import StoredSurvey
from .surveys import Surveys

MAX_INVITATIONS_AT_ONCE = 100_000
_ANY_GROUP = -1


@dataclass(frozen=True)
class InvitationTotals:
    issued: int
    used: int


class Invitations:
    def __init__(self, database: Database, surveys: Surveys) -> None:
        self._database = database
        self._surveys = surveys

    def create(self, survey_id: str, count: int, group: str | None = None) -> list[str]:
        """Returns the tokens, which cannot be read again. With `group`, they are good for that group only."""
        if not 0 < count <= MAX_INVITATIONS_AT_ONCE:
            raise InvalidInput(f"invitations are made 1 to {MAX_INVITATIONS_AT_ONCE:,} at a time")
        tokens = [secrets.token_hex(16) for _ in range(count)]
        # Sorted, so that a row's place says nothing of its line in the mailing list.
        hashes = sorted(map(hash_secret, tokens))
        with self._database.write() as transaction:
            survey = self._surveys.hold(transaction, survey_id)
            if survey.state == "closed":
                raise survey.closed_error()
            if survey.design.access != "invitation":
                message = f'survey "{survey_id}" is open to anyone with its link; invitations need '
                raise Conflict(message + 'access = "invitation" in the survey file', "no_invitations")
            if group is not None:
                survey.design.check_group(group)
            place = _ANY_GROUP if group is None else survey.design.groups.index(group)
            transaction.insert("invitations", [(survey.number, hashed, place) for hashed in hashes])
            transaction.insert("unspent_invitations", [(survey.number, hashed) for hashed in hashes])
            transaction.run(
                """INSERT INTO invitation_totals VALUES (?, ?, ?, 0) ON CONFLICT (survey, group_number)
                DO UPDATE SET issued = invitation_totals.issued + excluded.issued""",
                *(survey.number, place, count),
            )
        return tokens

    def totals(self, survey_id: str) -> InvitationTotals:
        parts = self.totals_by_group(survey_id).values()
        return InvitationTotals(sum(part.issued for part in parts), sum(part.used for part in parts))

    def totals_by_group(self, survey_id: str) -> dict[str | None, InvitationTotals]:
        """By the group that they were made for. None stands for any group."""
        with self._database.read() as transaction:
            survey = self._surveys.read(transaction, survey_id)
            query = "SELECT group_number, issued, used FROM invitation_totals WHERE survey = ? ORDER BY 1"
            rows = transaction.rows(query, survey.number)
        return {
            None if place == _ANY_GROUP else survey.design.groups[place]: InvitationTotals(issued, used)
            for place, issued, used in rows
        }


def spend(transaction: Transaction, survey: StoredSurvey, token: str | None, group_number: int) -> None:
    """Use up an invitation for a report of this group, or raise and change nothing."""
    if token is None:
        message = f'survey "{survey.id}" takes reports one at a time, each with an invitation'
        raise Forbidden(message, "invitation_required")
    key = survey.number, hash_secret(token)
    place = transaction.value("SELECT group_number FROM invitations WHERE survey = ? AND hash = ?", *key)
    if place is None:
        raise Forbidden(f'this is not an invitation to survey "{survey.id}"', "invitation_invalid")
    if place not in (_ANY_GROUP, group_number):
        raise Forbidden("this invitation is for another group", "invitation_invalid")
    if not transaction.run("DELETE FROM unspent_invitations WHERE survey = ? AND hash = ?", *key):
        raise Conflict("this invitation has already been used", "invitation_used")
    query = "UPDATE invitation_totals SET used = used + 1 WHERE survey = ? AND group_number = ?"
    transaction.run(query, survey.number, place)
