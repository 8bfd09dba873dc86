"""Sections and questions as one list, in the order in which respondents meet them."""

import copy
from dataclasses import dataclass
from itertools import count

from deniable_client.errors import InvalidInput

from .conditions import follow_renaming
from .fields import Table, put

SECTION = "section"
NEW_QUESTIONS: dict[str, Table] = {
    "yes_no": {},
    "choice": {},
    "multi_choice": {},
    "scale": {"choices": ["Never", "Rarely", "Sometimes", "Often", "Always"]},
    "number": {"min": 0, "max": 10},
}


@dataclass(frozen=True, eq=False)
class Item:
    # The document's own table, not a copy.
    table: Table
    is_section: bool = False


def outline(document: Table) -> list[Item]:
    sections = document.get("sections") or []
    if not sections:
        return [Item(question) for question in document.get("questions", [])]
    members = {section.get("id"): [Item(section, is_section=True)] for section in sections}
    current = next(iter(members.values()))
    for question in document.get("questions", []):
        current = members.get(question.get("section"), current)
        current.append(Item(question))
    return [item for own in members.values() for item in own]


def _arrange(document: Table, items: list[Item], focus: Item | None) -> int | None:
    """Write the list back, and return where `focus` now is."""
    sections = [item.table for item in items if item.is_section]
    current = sections[0] if sections else {}
    for item in items:
        if item.is_section:
            current = item.table
        else:
            put(item.table, "section", current.get("id", ""))
    put(document, "sections", sections)
    document["questions"] = [item.table for item in items if not item.is_section]
    places = (place for place, item in enumerate(outline(document)) if focus and item.table is focus.table)
    return next(places, None)


def _free_id(items: list[Item], prefix: str) -> str:
    taken = {item.table.get("id") for item in items}
    return next(name for number in count(1) if (name := f"{prefix}{number}") not in taken)


def add(document: Table, kind: str) -> int | None:
    items = outline(document)
    if kind == SECTION:
        new = Item({"id": _free_id(items, "part")}, is_section=True)
    elif kind in NEW_QUESTIONS:
        new = Item({"id": _free_id(items, "q"), "type": kind, **copy.deepcopy(NEW_QUESTIONS[kind])})
    else:
        raise InvalidInput(f'there is no question type "{kind}"')
    return _arrange(document, [*items, new], new)


def rearrange(document: Table, action: str, place: int) -> int | None:
    """Move, duplicate or remove the item at `place`. Returns the place of the item to edit next."""
    items = outline(document)
    focus: Item | None = items[place]
    item = items[place]
    if action in ("up", "down"):
        items.insert(max(0, place + (1 if action == "down" else -1)), items.pop(place))
    elif action == "duplicate":
        name = _free_id(items, "part" if item.is_section else "q")
        focus = Item(copy.deepcopy(item.table) | {"id": name}, item.is_section)
        items.insert(place + 1, focus)
    elif action == "remove":
        if not item.is_section:
            follow_renaming(document, item.table.get("id", ""), None, {})
        del items[place]
        focus = None
    else:
        raise InvalidInput(f'the builder has no action "{action}"')
    return _arrange(document, items, focus)
