"""Single-use links. Only how many were used can be read, never which."""

from dataclasses import dataclass

from ..store import Store
from .links import link


@dataclass(frozen=True)
class Totals:
    # None where the invitations are good for any group.
    group: str | None
    issued: int
    used: int


def invite(store: Store, base_url: str, survey_id: str, count: int, group: str | None = None) -> list[str]:
    """New links, which cannot be read again. The token is in the fragment, which no server or log sees."""
    survey = store.surveys.get(survey_id).design
    survey.check_group(group)
    start = f"{link(base_url, survey, group)}#invitation="
    return [start + token for token in store.invitations.create(survey_id, count, group)]


def totals(store: Store, survey_id: str) -> list[Totals]:
    parts = store.invitations.totals_by_group(survey_id)
    return [Totals(group, part.issued, part.used) for group, part in parts.items()]


def mail_merge_file(links: list[str]) -> bytes:
    """A CSV to paste beside a column of addresses. A link holds no comma or quote, and starts no formula."""
    return "\r\n".join(["link", *links, ""]).encode()
