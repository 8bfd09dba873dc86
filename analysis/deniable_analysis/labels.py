"""The wording that charts, reports and labelled files show for a variable and its values."""

from deniable_client.questions import NO, NO_ANSWER, NOT_APPLICABLE, YES, Variable, translate

from .survey_file.question_entry import MEAN

_WORDS = {YES: "Yes", NO: "No", NO_ANSWER: "No answer", NOT_APPLICABLE: "Does not apply", MEAN: "Mean"}


def variable_label(variable: Variable) -> str:
    question = variable.question
    option = f" – {translate(question.choices[variable.option])}" if variable.option else ""
    return translate(question.text) + option


def answer_label(variable: Variable | None, answer: str) -> str:
    if variable and not variable.option and answer in variable.question.choices:
        return translate(variable.question.choices[answer])
    return _WORDS.get(answer, answer)


def is_mean(variable: Variable | None, answer: str) -> bool:
    """Whether a result row holds a mean. A choice question may have a choice of that name."""
    return answer == MEAN and not (variable and MEAN in variable.values)


def mean_range(variable: Variable) -> tuple[float, float]:
    from .variable_estimates import scale_points

    points = scale_points(variable)
    return float(points.min()), float(points.max())
