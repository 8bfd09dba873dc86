"""Result rows for any study, and the share of any conjunction of answers."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from deniable_client import InvalidInput
from deniable_client.questions import Variable

from ..counts import Counts
from ..estimates import EstimateTables, Table
from ..intervals import Floats, bonferroni, check_confidence
from ..means import Means
from ..report_table import ReportTable
from ..studies.study import Study, StudySource, as_study, value_place
from ..studies.tally import Tally
from ..text_table import Row
from ..variable_estimates import FIGURES, Figures, VariableEstimates
from .crosstabs import refuse_rounded_numbers
from .statistic import Ratio, RowMeans, student_interval

# Questions and the value, or the values, that each must have; or texts such as "a=yes", "b!=no", "c=x|y".
Conditions: TypeAlias = Mapping[str, Any] | Iterable[str] | str


def prevalence(
    data: StudySource, *questions: str, confidence: float = 0.95, simultaneous: bool = False
) -> "StudyEstimates":
    """Result rows for a study's randomized variables, or for those named, under its sampling design.

    With `simultaneous`, the intervals of all rows hold together, and each row states its own higher level.
    """
    study = as_study(data)
    variables = randomized_variables(study, questions)
    count = sum(map(distinct_rows, variables)) if simultaneous else 1
    level = bonferroni(check_confidence(confidence), count) if count > 1 else check_confidence(confidence)
    return StudyEstimates(study, variables, level)


def randomized_variables(study: Study, names: Sequence[str]) -> list[Variable]:
    """The variables of these questions, or else all. A multi_choice stands for its options."""
    found: dict[str, Variable] = {} if names else dict(study.variables)
    for name in names:
        own = [v for v in study.variables.values() if v.question.id == name] or [study.variable(name)]
        if own[0].id not in study.variables:
            raise InvalidInput(f'"{name}" is not a randomized question')
        found |= {variable.id: variable for variable in own}
    return list(found.values())


def distinct_rows(variable: Variable) -> int:
    """How many statements a variable's rows make: of two shares, the second only repeats the first."""
    values, is_number = len(variable.values), variable.is_rounded_number
    shares = values - 2 if is_number else 1 if values == 2 else values
    return shares + (is_number or variable.question.type == "scale")


class StudyEstimates(EstimateTables):
    def __init__(self, study: Study, variables: Sequence[Variable], confidence: float) -> None:
        self.study, self.variables, self.confidence = study, variables, confidence
        self._tallies: dict[str, Tally] = {}

    @cached_property
    def _variables(self) -> list[VariableEstimates]:
        study, data = self.study, self.study.data
        # Plain reports go by their counts, so that an export gives the very rows that its server gave.
        counts = Counts.of(data) if isinstance(data, ReportTable) and study.sample.is_simple else None
        means_of = partial(Means.of, counts) if counts else self._row_means
        return [
            VariableEstimates(own, partial(means_of, own.id), study.epsilon(own.id), self.confidence)
            for own in self.variables
        ]

    def _tally(self, name: str) -> Tally:
        if name not in self._tallies:
            self._tallies[name] = Tally(self.study, [name])
        return self._tallies[name]

    def _row_means(self, name: str, by_value: Floats) -> RowMeans | None:
        return RowMeans(self._tally(name), [by_value]) if self._tally(name).n else None

    def approximate(self) -> Table:
        """Student's intervals from the standard errors: they gain from strata, but need large samples."""
        rows = []
        for row in self.rows():
            ends: list[float | None] = [None, None]
            if row["std_error"]:
                freedom = self._tally(row["question"]).degrees_of_freedom
                ends = list(
                    map(float, student_interval(row["estimate"], row["std_error"], freedom, self.confidence))
                )
            kept = {name: row[name] for name in ("question", "answer", "n", "estimate", "std_error")}
            rows.append(kept | {"approx_low": ends[0], "approx_high": ends[1], "confidence": self.confidence})
        return Table(rows)


def share(data: StudySource, where: Conditions, given: Conditions = (), confidence: float = 0.95) -> Table:
    """The share who meet all conditions of `where`, among those who meet all of `given`."""
    study = as_study(data)
    event, condition = _allowed_values(study, where), _allowed_values(study, given)
    if not event:
        raise InvalidInput("a share needs at least one condition, such as cheated=yes")
    check_confidence(confidence)
    tally = Tally(study, list(event | condition))
    refuse_rounded_numbers(tally.variables)
    whole = [condition.get(v.id, np.ones(len(v.values)))[None] for v in tally.variables]
    part = [factor * event.get(v.id, 1) for v, factor in zip(tally.variables, whole, strict=True)]
    figures: Row = dict.fromkeys(FIGURES)
    if tally.n:
        own = Ratio.within(tally, part, whole) if condition else RowMeans(tally, part)
        (figures,) = Figures.of(own, own.estimate.clip(0, 1), confidence).by_row()
    labels = {"where": _describe(study, event), "given": _describe(study, condition) or None}
    return Table([labels | {"n": tally.n, **figures, "confidence": confidence}])


def _allowed_values(study: Study, conditions: Conditions) -> dict[str, Floats]:
    allowed: dict[str, Floats] = {}
    texts = [conditions] if isinstance(conditions, str) else conditions
    stated = ((*pair, False) for pair in texts.items()) if isinstance(texts, Mapping) else map(_split, texts)
    for name, wanted, negated in stated:
        variable = study.variable(name)
        if isinstance(wanted, str) and wanted not in variable.values:
            wanted = wanted.split("|")
        values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
        met = np.isin(np.arange(len(variable.values)), [value_place(variable, value) for value in values])
        allowed[variable.id] = allowed.get(variable.id, 1.0) * (met != negated)
    return allowed


def _split(condition: str) -> tuple[str, str, bool]:
    name, equals, wanted = condition.partition("=")
    if not equals:
        raise InvalidInput(f'"{condition}" is not a condition such as cheated=yes or how!=notes|phone')
    return name.removesuffix("!").strip(), wanted.strip(), name.endswith("!")


def _describe(study: Study, allowed: Mapping[str, Floats]) -> str:
    values = {name: np.compress(own > 0, study.variable(name).values) for name, own in allowed.items()}
    return " and ".join(f"{name}={'|'.join(own)}" for name, own in values.items())
