"""A survey file's error in the builder's words, for someone who has never seen the file."""

import re
from dataclasses import dataclass

from ...wording import sentence
from .fields import Table
from .outline import outline

_PLACE = re.compile(r'survey "[^"]*"(?:, (?:question "(?P<question>[^"]*)"|section (?P<section>\d+)))?[,:] ')
_WORDING = {
    r", under \[\[questions\]\]": "",
    r"^(text|title) is missing": r"write its \1",
    r"^(choices is missing|choices needs at least two entries)": "give it at least two choices",
    r"^(min|max) is missing": "give its lowest and its highest number",
    r"^min must be below max": "the lowest number must be below the highest",
    r"^(bins must be a count|a bin's edge must).*": "write the bins as a count, or like 2.5, 10, 1500",
    r", without quotes": "",
    r"\bapplies_if\b": "the skip logic",
    r"\bcross_tabulate\b": "the cross-tabulation",
    r"\bredirect\b": "the address to continue to",
    r"\bepsilon_total\b": "epsilon for the whole report",
    r"\bepsilon_per_answer\b": "epsilon for one answer",
    r"\bthe file\b": "the draft",
}


@dataclass(frozen=True)
class Fault:
    message: str
    # Its place in the outline, where it lies in one question or section.
    item: int | None


def fault_of(error: Exception, document: Table) -> Fault:
    place = _PLACE.match(message := str(error))
    message = message[place.end() :] if place else message
    for pattern, words in _WORDING.items():
        message = re.sub(pattern, words, message)
    items = list(enumerate(outline(document)))
    for kind in ("question", "section"):
        alike = [(spot, item) for spot, item in items if item.is_section == (kind == "section")]
        for number, (spot, item) in enumerate(alike, start=1):
            if place and place[kind] == (str(number) if item.is_section else item.table.get("id", "")):
                return Fault(sentence(f"{kind} {number}: {message}"), spot)
    return Fault(sentence(message.replace("write its", "give the survey a")), None)
