"""The only code that touches a true answer. It knows nothing of networks, files or pages.

The noise is drawn without looking at the answer, and only then shifted by it. So the random bytes
used are the same whatever was answered, and a changed cell can never land on the true one.
"""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping

from .channel import Channel
from .design import Block
from .errors import InvalidAnswer
from .questions import MAXIMUM, MINIMUM, NO, NO_ANSWER, NOT_APPLICABLE, YES, Question

RandomBytes = Callable[[int], bytes]
DRAW_RANGE = 2**48
ROUNDING_STEPS = 2**32


def below(bound: int, random_bytes: RandomBytes = os.urandom) -> int:
    """A uniform whole number from 0 to `bound - 1`. Rejecting the top of the range avoids modulo bias."""
    while True:
        draw = int.from_bytes(random_bytes(6))
        if draw < DRAW_RANGE - DRAW_RANGE % bound:
            return draw % bound


def randomize_cell(channel: Channel, truth: int, random_bytes: RandomBytes = os.urandom) -> list[int]:
    """The cells to report, in rising order, so that their order says nothing of the truth."""
    past_keeping = below(channel.total_weight, random_bytes) - channel.keep_weight
    if channel.picks == 1:
        offset = 0 if past_keeping < 0 else 1 + past_keeping // channel.other_weight
        return [(truth + offset) % channel.size]
    offsets = list(range(1, channel.size))
    for place in range(channel.picks):
        other = place + below(len(offsets) - place, random_bytes)
        offsets[place], offsets[other] = offsets[other], offsets[place]
    if past_keeping < 0:
        offsets[0] = 0
    return sorted((truth + offset) % channel.size for offset in offsets[: channel.picks])


def randomize_answers(
    questions: Iterable[Question],
    blocks: Iterable[Block],
    answers: Mapping[str, object],
    random_bytes: RandomBytes,
) -> list[list[int]]:
    """The cells to report for each block. Every answer is checked before any noise is drawn."""
    values: dict[str, str] = {}
    for question in questions:
        # Drawn for every number, answered or not, to keep the draws apart from the answers.
        rounding = below(ROUNDING_STEPS, random_bytes) if question.variables[0].is_rounded_number else 0
        applies = all(values[gate] in allowed for gate, allowed in question.applies_if.items())
        found = _true_values(question, answers.get(question.id), applies, rounding)
        for variable, value in zip(question.variables, found, strict=True):
            values[variable.id] = value
    return [
        randomize_cell(
            block.channel,
            block.cell_numbers[tuple([values[variable.id] for variable in block.variables])],
            random_bytes,
        )
        for block in blocks
    ]


def _true_values(question: Question, answer: object, applies: bool, rounding: int) -> list[str]:
    count = len(question.variables)
    # numpy's scalars and arrays become plain values.
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    omitted = answer in (None, NO_ANSWER, NOT_APPLICABLE)
    given = None if omitted else _read_answer(question, answer, rounding)
    if not applies:
        return [NOT_APPLICABLE] * count
    if given is not None:
        return given
    if question.optional:
        return [NO_ANSWER] * count
    raise InvalidAnswer(f'question "{question.id}" needs an answer')


def _read_answer(question: Question, answer: object, rounding: int) -> list[str]:
    # Messages never repeat the answer: apps log their errors.
    where = f'question "{question.id}"'
    if question.type == "number":
        low, high = question.edges[0], question.edges[-1]
        if isinstance(answer, bool) or not isinstance(answer, int | float) or not low <= answer <= high:
            raise InvalidAnswer(f"{where} takes a number from {low:g} to {high:g}")
        if question.choices:
            return [list(question.choices)[bisect_right(question.edges[1:-1], answer)]]
        return [MAXIMUM if rounding < (answer - low) / (high - low) * ROUNDING_STEPS else MINIMUM]
    if question.type == "multi_choice":
        if isinstance(answer, list | tuple | set | frozenset):
            ticked = {_choice_id(option) for option in answer}
            if ticked <= question.choices.keys():
                return [YES if option in ticked else NO for option in question.choices]
        raise InvalidAnswer(f"{where} takes a list of any of: {', '.join(question.choices)}")
    if question.type == "yes_no":
        if isinstance(answer, bool):
            return [YES if answer else NO]
        if isinstance(answer, str) and answer in (YES, NO):
            return [answer]
        raise InvalidAnswer(f'{where} takes "yes", "no", True or False')
    if (choice := _choice_id(answer)) in question.choices:
        return [str(choice)]
    raise InvalidAnswer(f"{where} takes one of: {', '.join(question.choices)}")


def _choice_id(answer: object) -> str | None:
    return str(answer) if type(answer) is int or isinstance(answer, str) else None
