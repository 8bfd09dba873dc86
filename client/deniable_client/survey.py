"""A published survey: checked once, with its epsilons worked out from the integers alone."""

import json
import os
from bisect import bisect_right
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

from .channel import MAX_EPSILON_PER_ANSWER, MAX_TOTAL_WEIGHT, Channel, at_most
from .design import Block, Form, possible_cells, revealed_by, worst_epsilons
from .errors import InvalidAnswer, InvalidDesign, InvalidInput
from .questions import Question, translate, variables_of
from .randomizer import RandomBytes, below, randomize_answers
from .report import MAX_REPORT_BYTES, Codec, Report

FORMAT = 1
MAX_DESIGN_BYTES = 8 * 2**20
MAX_FORMS = 1024
MAX_DESIGN_CELLS = 2**18
# Allows for the last digits of `log` differing between machines.
EPSILON_TOLERANCE = 1e-9


class Survey:
    """The questions and the design, as published at `GET /api/v1/surveys/ID`."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        """Check a parsed design. Its stated epsilons are ignored here; `from_json` also checks those."""
        try:
            if document["format"] != FORMAT:
                raise InvalidDesign(f"the design is not in format {FORMAT}; upgrade this client")
            self.id: str = document["id"]
            self.digest: str = document["digest"]
            self.title = translate(document["title"])
            self.access: str = document["access"]
            self.groups: tuple[str, ...] = tuple(document["groups"])
            if not all(isinstance(name, str) for name in (self.id, self.digest, self.access, *self.groups)):
                raise InvalidDesign("the design's id, digest, access and groups must be text")
            self.questions = tuple(Question.from_published(entry) for entry in document["questions"])
            self.variables = variables_of(self.questions)
            self.blocks = self._read_blocks(document["blocks"])
            self.forms = self._read_forms(document["forms"])
        except InvalidDesign:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InvalidDesign(f"the design is malformed ({type(error).__name__}: {error})") from None
        self.codec = Codec(self.blocks, self.forms)
        if self.codec.byte_length > MAX_REPORT_BYTES:
            raise InvalidDesign(f"a report would be longer than {MAX_REPORT_BYTES} bytes")

        sources = revealed_by(self.variables)
        self._charged = [frozenset().union(*(sources[v.id] for v in b.variables)) for b in self.blocks]
        # The bound for each answer, by variable id. A gate's bound covers its follow-ups.
        self.epsilons = dict.fromkeys(self.variables, 0.0) | worst_epsilons(
            self.blocks, self.forms, self._charged
        )
        self.epsilon_per_answer = max(self.epsilons.values())
        self.epsilon_total = worst_epsilons(self.blocks, self.forms, [["all"]] * len(self.blocks))["all"]
        if self.epsilon_per_answer > MAX_EPSILON_PER_ANSWER + EPSILON_TOLERANCE:
            raise InvalidDesign(f"the design's epsilon for one answer is above {MAX_EPSILON_PER_ANSWER}")
        stated = {"epsilon_total": self.epsilon_total, "epsilon_per_answer": self.epsilon_per_answer}
        self.document: Mapping[str, Any] = {**document, **stated}
        self._asked: dict[int, tuple[Question, ...]] = {}

    @classmethod
    def from_json(cls, text: str | bytes) -> "Survey":
        """Read a published design, and refuse one that reveals more than it states."""
        if len(text) > MAX_DESIGN_BYTES:
            raise InvalidDesign(f"the design is larger than {MAX_DESIGN_BYTES // 2**20} MiB")
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InvalidDesign(f"the design is not JSON: {error}") from None
        survey = cls(document)
        for name in ("epsilon_total", "epsilon_per_answer"):
            stated, real = document.get(name), survey.document[name]
            if not (isinstance(stated, int | float) and stated >= real - EPSILON_TOLERANCE):
                raise InvalidDesign(f"the design states {name} = {stated}, but its weights give {real:.6g}")
        return survey

    def to_json(self) -> str:
        return json.dumps(self.document, separators=(",", ":"), ensure_ascii=False)

    def __repr__(self) -> str:
        return (
            f"<Survey {self.id!r}: {len(self.questions)} questions, "
            f"epsilon {at_most(self.epsilon_per_answer, 3)} per answer, "
            f"{at_most(self.epsilon_total, 3)} in total>"
        )

    @cached_property
    def question_epsilons(self) -> dict[str, float]:
        """The bound for each whole question: for a multi_choice, all its options together."""
        charged = [{self.variables[name].question.id for name in names} for names in self._charged]
        return worst_epsilons(self.blocks, self.forms, charged)

    def draw_form(self) -> int:
        """Draw which form this device answers. Keep it: drawing again would let people pick."""
        if len(self.forms) == 1:
            return 0
        ends = list(accumulate(form.weight for form in self.forms))
        return bisect_right(ends, below(ends[-1], os.urandom))

    def questions_on(self, form: int) -> tuple[Question, ...]:
        """What to ask on a form: its sampled questions and the gates that they need."""
        if form not in self._asked:
            if type(form) is not int or not 0 <= form < len(self.forms):
                raise InvalidInput(f"form must be a whole number from 0 to {len(self.forms) - 1}")
            names = frozenset().union(*(self._charged[number] for number in self.forms[form].blocks))
            needed = {self.variables[name].question.id for name in names}
            self._asked[form] = tuple(question for question in self.questions if question.id in needed)
        return self._asked[form]

    def check_group(self, group: str | None) -> None:
        if self.groups and group not in self.groups:
            raise InvalidInput(f'survey "{self.id}" needs a group, one of: {", ".join(self.groups)}')
        if not self.groups and group is not None:
            raise InvalidInput(f'survey "{self.id}" has no groups')

    def randomize(
        self, answers: Mapping[str, object], *, form: int | None = None, group: str | None = None
    ) -> Report:
        """Make one report, with no network and no ledger. Each call is a new draw and reveals more.

        With `form`, only that form's questions need answers. Without it all do, and a form is drawn here.
        """
        return self._randomize(answers, form, group, os.urandom)

    def _randomize(
        self, answers: Mapping[str, object], form: int | None, group: str | None, random_bytes: RandomBytes
    ) -> Report:
        self.check_group(group)
        if not isinstance(answers, Mapping):
            raise InvalidAnswer("answers must map each question's id to its answer")
        if unknown := answers.keys() - self.question_epsilons.keys():
            raise InvalidAnswer(f'survey "{self.id}" has no question "{min(map(str, unknown))}"')
        questions = self.questions if form is None else self.questions_on(form)
        form = self.draw_form() if form is None else form
        blocks = [self.blocks[number] for number in self.forms[form].blocks]
        bits = self.codec.encode(form, randomize_answers(questions, blocks, answers, random_bytes))
        return Report(random_bytes(16).hex(), self.digest, bits, group)

    def describe(self, report: Report) -> list[list[dict[str, str]]]:
        """What a report says: for each block, each reported combination as variable -> value."""
        form, reported = self.codec.decode(report.bits)
        blocks = [self.blocks[number] for number in self.forms[form].blocks]
        return [
            [dict(zip([v.id for v in block.variables], block.cells[cell], strict=True)) for cell in cells]
            for block, cells in zip(blocks, reported, strict=True)
        ]

    def _read_blocks(self, entries: list[Any]) -> tuple[Block, ...]:
        places = {name: place for place, name in enumerate(self.variables)}
        blocks, cell_count = [], 0
        for entry in entries:
            names = entry["variables"]
            if not names or names != sorted(set(names), key=places.__getitem__):
                raise InvalidDesign("a block must list its variables once each, in the survey's order")
            variables = tuple(self.variables[name] for name in names)
            cells = possible_cells(variables)
            cell_count += len(cells)
            if cell_count > MAX_DESIGN_CELLS:
                raise InvalidDesign(f"the design has more than {MAX_DESIGN_CELLS} combinations of values")
            blocks.append(Block(variables, cells, Channel(len(cells), entry["picks"], *entry["weights"])))
        return tuple(blocks)

    def _read_forms(self, entries: list[Any]) -> tuple[Form, ...]:
        if not 0 < len(entries) <= MAX_FORMS:
            raise InvalidDesign(f"a design needs 1 to {MAX_FORMS} forms")
        forms = tuple(Form(entry["weight"], tuple(entry["blocks"])) for entry in entries)
        carried: set[str] = set()
        for form in forms:
            if type(form.weight) is not int or not 0 < form.weight <= MAX_TOTAL_WEIGHT // MAX_FORMS:
                raise InvalidDesign("a form's weight must be a whole number from 1 to 2^37")
            if not form.blocks or any(
                type(n) is not int or not 0 <= n < len(self.blocks) for n in form.blocks
            ):
                raise InvalidDesign("a form must list blocks that the design has")
            names = [variable.id for number in form.blocks for variable in self.blocks[number].variables]
            if len(set(names)) != len(names):
                raise InvalidDesign("a form reports one answer twice")
            carried.update(names)
        if missing := self.variables.keys() - carried:
            raise InvalidDesign(f'no form reports "{min(missing)}"')
        return forms
