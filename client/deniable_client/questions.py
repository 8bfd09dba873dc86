"""Questions as people see them, and the variables that carry their answers."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from .errors import InvalidDesign

YES, NO = "yes", "no"
NO_ANSWER, NOT_APPLICABLE = "no_answer", "not_applicable"
MINIMUM, MAXIMUM = "min", "max"
TYPES = ("yes_no", "choice", "scale", "multi_choice", "number")
MAX_CHOICES = 256
MAX_VARIABLES = 1000

# A text in each of its languages, the survey's main language first.
Text = Mapping[str, str]


def translate(text: Text, language: str | None = None) -> str:
    """The text in `language`, or else in the survey's main language."""
    return text.get(language or "") or next(iter(text.values()), "")


@dataclass(frozen=True)
class Question:
    id: str
    type: str
    text: Text = field(repr=False)
    choices: Mapping[str, Text] = field(default_factory=dict)
    optional: bool = False
    # Each gate variable, with the values for which this question applies. All must hold.
    applies_if: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A number's minimum, the edges between its bins if it has any, and its maximum.
    edges: tuple[float, ...] = ()

    @classmethod
    def from_published(cls, entry: Mapping[str, Any]) -> "Question":
        choices = entry.get("choices", [])
        if len({choice["id"] for choice in choices}) != len(choices):
            raise InvalidDesign(f'question "{entry["id"]}": two choices are the same')
        return cls(
            id=entry["id"],
            type=entry["type"],
            text=dict(entry["text"]),
            choices={choice["id"]: dict(choice["text"]) for choice in choices},
            optional=bool(entry.get("optional")),
            applies_if={gate: tuple(values) for gate, values in entry.get("applies_if", {}).items()},
            edges=tuple(entry.get("edges", ())),
        )

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise InvalidDesign(f'question "{self.id}": {problem}')

    def _problem(self) -> str | None:
        if self.type not in TYPES:
            return f"type must be one of {', '.join(TYPES)}"
        if not all(isinstance(name, str) for name in (self.id, *self.choices)):
            return "ids must be text"
        if NO_ANSWER in self.choices or NOT_APPLICABLE in self.choices:
            return f'"{NO_ANSWER}" and "{NOT_APPLICABLE}" are reserved; use optional or applies_if'
        if len(self.choices) > MAX_CHOICES:
            return f"choices takes at most {MAX_CHOICES} entries"
        if self.type == "number":
            rising = len(self.edges) >= 2 and all(low < high for low, high in pairwise(self.edges))
            if not rising or not math.isfinite(self.edges[-1] - self.edges[0]):
                return "min, any bin edges and max must be finite and rise in that order"
            if len(self.choices) != (len(self.edges) - 1 if len(self.edges) > 2 else 0):
                return "each bin needs one label"
        elif self.type != "yes_no" and len(self.choices) < 2:
            return "choices needs at least two entries"
        return None

    @cached_property
    def variables(self) -> tuple["Variable", ...]:
        extras = (NO_ANSWER,) * self.optional + (NOT_APPLICABLE,) * bool(self.applies_if)
        if self.type == "multi_choice":
            values = (YES, NO, *extras)
            return tuple(Variable(f"{self.id}.{option}", values, self, option) for option in self.choices)
        answers = (YES, NO) if self.type == "yes_no" else tuple(self.choices) or (MINIMUM, MAXIMUM)
        return (Variable(self.id, answers + extras, self),)


@dataclass(frozen=True)
class Variable:
    """One answer with finitely many values: a question, or one option of a multi_choice."""

    id: str
    values: tuple[str, ...]
    question: Question = field(repr=False, compare=False)
    option: str | None = None

    @property
    def is_rounded_number(self) -> bool:
        """Whether the answer is a number that is rounded at random to its minimum or its maximum."""
        return self.question.type == "number" and not self.question.choices


def variables_of(questions: Iterable[Question]) -> dict[str, Variable]:
    """Every variable by id, in the survey's order, with each gate checked."""
    variables: dict[str, Variable] = {}
    seen: set[str] = set()
    for question in questions:
        where = f'question "{question.id}"'
        for gate, values in question.applies_if.items():
            if gate not in variables:
                raise InvalidDesign(f'{where}: applies_if names "{gate}", which is not an earlier question')
            if variables[gate].is_rounded_number:
                raise InvalidDesign(f'{where}: the number "{gate}" needs bins before it can be a gate')
            allowed = [value for value in variables[gate].values if value != NOT_APPLICABLE]
            if not values or not set(values) <= set(allowed):
                raise InvalidDesign(f'{where}: applies_if for "{gate}" takes {", ".join(allowed)}')
        names = {question.id, *(variable.id for variable in question.variables)}
        if names & seen:
            raise InvalidDesign(f"{where}: another question has the same id")
        seen |= names
        variables.update((variable.id, variable) for variable in question.variables)
        if len(variables) > MAX_VARIABLES:
            raise InvalidDesign(f"a survey takes at most {MAX_VARIABLES} questions and multi_choice options")
    return variables
