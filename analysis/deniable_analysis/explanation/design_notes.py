"""Sentences on a design as a whole: what was chosen, what it reveals and what it cannot tell."""

import numpy as np

from deniable_client import Survey
from deniable_client.channel import Channel, at_most

from .answers import describe_channel, gates_of
from .words import guess_text, some, span

_MOST_LINES = 12
_TWO_COINS = Channel(2, 1, 3, 1)


def chosen(survey: Survey) -> tuple[str, ...]:
    lines = []
    if len(survey.forms) == 1:
        lines.append("Everyone is asked every question.")
    else:
        asked = [len(survey.questions_on(form)) for form in range(len(survey.forms))]
        reported = [sum(len(survey.blocks[n].variables) for n in form.blocks) for form in survey.forms]
        lines.append(
            f"Answers are sampled. Before any answer, each device draws one of {len(survey.forms):,} forms, "
            f"which shows {span(asked)} of the {len(survey.questions):,} questions and reports "
            f"{span(reported)} of the {len(survey.variables):,} answers."
        )
    alike: dict[tuple[int, Channel], list[list[str]]] = {}
    for block in survey.blocks:
        alike.setdefault((len(block.variables), block.channel), []).append([v.id for v in block.variables])
    for (count, channel), blocks in list(alike.items())[:_MOST_LINES]:
        carried = {name for block in blocks for name in block}
        names = [name for name in survey.variables if name in carried]
        if count == 1:
            coins = " with two coins" * (channel == _TWO_COINS)
            how = f"randomized {'each ' * (len(names) > 1)}by itself{coins}"
        else:
            how = "randomized jointly, " + ("as one" if len(blocks) == 1 else f"{count} at a time")
        outcome = describe_channel(channel, "value" if count == 1 else "combination")
        lines.append(f"{some(names)} {'are' if len(names) > 1 else 'is'} {how}: {outcome}.")
    if len(alike) > _MOST_LINES:
        lines.append(f"There are {len(alike) - _MOST_LINES:,} further mechanisms of the same kinds.")
    if numbers := _rounded_numbers(survey):
        lines.append(
            f"For {some(numbers)}, the number is first rounded at random to its minimum or its maximum, "
            "in a way that keeps the mean."
        )
    return tuple(lines)


def gives_up(survey: Survey) -> tuple[str, ...]:
    lines = [
        f"Any one answer: epsilon {at_most(survey.epsilon_per_answer)}. Someone who sees the report and must "
        f"choose between two equally likely answers {guess_text(survey.epsilon_per_answer)}, against 50 "
        "without it."
    ]
    if len(survey.variables) > 1:
        lines.append(
            f"The whole report: epsilon {at_most(survey.epsilon_total)}. Between two equally likely sets of "
            f"answers that may differ everywhere, the best guess {guess_text(survey.epsilon_total)}. Where "
            "answers go together, this is the bound that protects them."
        )
    ticked: dict[float, list[str]] = {}
    for question in survey.questions:
        if question.type == "multi_choice":
            ticked.setdefault(survey.question_epsilons[question.id], []).append(question.id)
    lines += [
        f"All the options of {'each of ' * (len(names) > 1)}{some(names)} together: epsilon "
        f"{at_most(epsilon)}, so the best guess between two sets of ticks {guess_text(epsilon)}."
        for epsilon, names in ticked.items()
    ]
    if gates := gates_of(survey):
        lines.append(
            f'"Does not apply" in a follow-up would give away its gate, so the bound for {some(gates)} '
            "covers the follow-ups too."
        )
    return tuple(lines)


def cannot_estimate(survey: Survey) -> tuple[str, ...]:
    lines = ["Any one person's answers, or a list of who gave an answer."]
    if numbers := _rounded_numbers(survey):
        lines.append(f"Anything but the mean of {some(numbers)}. A histogram or a median needs bins.")
    if follow_ups := [question.id for question in survey.questions if question.applies_if]:
        lines.append(
            f"Precise shares within a small group. The margins for {some(follow_ups)} are for shares of "
            "everyone; among those to whom a follow-up applies they are wider, the more so if they are few."
        )
    if len(survey.forms) > 1:
        on_form = np.zeros((len(survey.forms), len(survey.variables)), np.float32)
        places = {name: place for place, name in enumerate(survey.variables)}
        by_block = [[places[variable.id] for variable in block.variables] for block in survey.blocks]
        for row, form in zip(on_form, survey.forms, strict=True):
            row[[place for number in form.blocks for place in by_block[number]]] = 1
        apart = np.argwhere(np.triu(on_form.T @ on_form == 0))
        if len(apart):
            example = some([list(places)[place] for place in apart[0]])
            lines.append(
                f"Cross-tables of answers that no form reports together: {len(apart):,} of the "
                f"{len(places) * (len(places) - 1) // 2:,} pairs, such as {example}. "
                "Name the pairs that you need under cross_tabulate."
            )
    return tuple(lines)


def caveats(survey: Survey) -> tuple[str, ...]:
    if not survey.document.get("hide_follow_ups") or not (gates := gates_of(survey)):
        return ()
    return (
        "Follow-ups that do not apply are hidden (hide_follow_ups). Time spent is not randomized, so whoever "
        f"records it, such as a panel, gets a hint at the answer to {some(gates)}.",
    )


def _rounded_numbers(survey: Survey) -> list[str]:
    return [name for name, variable in survey.variables.items() if variable.is_rounded_number]
