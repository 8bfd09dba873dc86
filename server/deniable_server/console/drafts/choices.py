"""A question's choices as lines of text: `Label`, or `code | Label`."""

from difflib import SequenceMatcher
from typing import Any

from deniable_client.questions import MAX_CHOICES

from .fields import Table, lines, reworded, text_in


def choice_id(choice: Any) -> str:
    return str(choice.get("id", "") if isinstance(choice, dict) else choice).strip()


def choice_text(choice: Any) -> object:
    return (choice.get("text") if isinstance(choice, dict) else None) or choice_id(choice)


def choices_of(question: Table) -> list[Any]:
    low, high = question.get("min"), question.get("max")
    if type_of(question) == "scale" and type(low) is int and type(high) is int:
        return list(range(low, min(high, low + MAX_CHOICES) + 1))
    return list(question.get("choices") or [])


def type_of(question: Table) -> str:
    return str(question.get("type", "")).strip().casefold()


def show_choices(question: Table, main: str) -> list[str]:
    def line(choice: Any) -> str:
        code, label = choice_id(choice), " ".join(text_in(choice_text(choice), main, main).split())
        return label if code == label and "|" not in label else f"{code} | {label}"

    return [line(choice) for choice in choices_of(question)]


def read_choices(question: Table, typed: str, main: str) -> tuple[list[Any], dict[str, str]]:
    """The new choices, and the ids that changed. A moved or reworded line keeps its translations."""
    old, before, after = choices_of(question), show_choices(question, main), lines(typed)
    by_line = dict(zip(before, old, strict=True))
    by_id = {choice_id(choice): choice for choice in old}
    codes = [line.partition("|")[0].strip() for line in after]
    rewritten = _rewritten(list(by_id), codes)
    choices, renamed = [], {}
    for line, code in zip(after, codes, strict=True):
        if line in by_line:
            choices.append(by_line[line])
            continue
        if code in rewritten:
            renamed[rewritten[code]] = code
        earlier = by_id.get(rewritten.get(code, code), "")
        text = reworded(choice_text(earlier), main, main, line.partition("|")[2].strip() or code)
        choices.append(code if text == code else {"id": code, "text": text})
    return choices, renamed


def _rewritten(before: list[str], after: list[str]) -> dict[str, str]:
    """For each new id that took the very place of an old one, that old id."""
    before, after = before[:MAX_CHOICES], after[:MAX_CHOICES]
    found: dict[str, str] = {}
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        gone = [code for code in before[start:end] if code not in after]
        come = [code for code in after[new_start:new_end] if code not in before]
        if kind == "replace" and len(gone) == len(come):
            found |= dict(zip(come, gone, strict=True))
    return found
