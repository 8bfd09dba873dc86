"""The least that a draft must be for the builder's forms to show it."""

from typing import Any, TypedDict

import msgspec

from deniable_client.errors import InvalidInput

from .fields import Table


class _Section(TypedDict, total=False):
    id: str


class _Question(_Section, total=False):
    section: str
    choices: list[Any]
    applies_if: dict[str, Any]


class _Draft(TypedDict, total=False):
    language: str
    questions: list[_Question]
    sections: list[_Section]
    groups: list[Any]
    cross_tabulate: list[tuple[str, str]]
    interface: dict[str, dict[str, Any]]


def editable(document: Table) -> Table:
    try:
        msgspec.convert(document, _Draft)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"the builder cannot show this draft ({error}); upload a corrected file") from None
    document.setdefault("questions", [])
    return document
