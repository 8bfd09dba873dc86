"""Result rows: de-biased shares and means, each with its Chebyshev and its exact interval."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from deniable_client import InvalidReport, Report, Survey
from deniable_client.questions import NO_ANSWER, NOT_APPLICABLE, Variable

from .counts import Counts
from .intervals import Floats, Interval, bonferroni, check_confidence, nearest_distribution, share_of_sum
from .means import Means
from .report_table import ReportTable
from .survey_file.question_entry import MEAN
from .text_table import Result, Row

FIGURES = (
    "estimate",
    "constrained",
    "std_error",
    "chebyshev_low",
    "chebyshev_high",
    "exact_low",
    "exact_high",
)
COLUMNS = ("question", "answer", "n", *FIGURES, "confidence", "epsilon")
QUARTILES = (0.25, 0.5, 0.75)
MISFIT_LEVEL = 0.001


def estimate(
    survey: Survey, reports: ReportTable | Counts | Iterable[Report], confidence: float = 0.95
) -> "Estimates":
    """Estimate every question from a table of reports, a list of them, or their counts."""
    if not isinstance(reports, ReportTable | Counts):
        reports = ReportTable.from_reports(survey, reports)
    if reports.survey.digest != survey.digest:
        raise InvalidReport(f'these reports were made for another design than that of survey "{survey.id}"')
    counts = reports if isinstance(reports, Counts) else Counts.of(reports)
    return Estimates(counts, check_confidence(confidence))


@dataclass(frozen=True, repr=False)
class Table(Result):
    entries: list[Row]

    def rows(self) -> list[Row]:
        return self.entries


@dataclass(frozen=True, repr=False)
class Estimates(Result):
    counts: Counts
    confidence: float

    @cached_property
    def _variables(self) -> list["_VariableEstimates"]:
        variables = self.counts.survey.variables.values()
        return [_VariableEstimates(self.counts, variable, self.confidence) for variable in variables]

    def rows(self) -> list[Row]:
        """Shares of all the reports that carry a question, and means among those who answered it."""
        return [row for own in self._variables for row in (*own.share_rows(), *own.mean_rows())]

    def conditional(self) -> Table:
        """Shares among those to whom a question applies and who answered it, where some may not have."""
        return Table([row for own in self._variables for row in own.conditional_rows()])

    def cumulative(self) -> Table:
        """For scales and bins, the share at or below each value, among those who answered."""
        return Table([row for own in self._variables for row in own.cumulative_rows()])

    def quantiles(self, levels: Sequence[float] = QUARTILES) -> Table:
        """For numbers with bins: estimates run straight across a bin, and intervals span whole bins."""
        levels = [check_confidence(level, "a quantile") for level in levels]
        return Table([row for own in self._variables for row in own.quantile_rows(levels)])

    def misfits(self) -> list[tuple[str, str]]:
        """Each question and answer whose reports no true shares explain, at p < 0.001 over all rows."""
        confidence = bonferroni(1 - MISFIT_LEVEL, sum(len(own.variable.values) for own in self._variables))
        found = []
        for own in self._variables:
            if own.shares:
                low, high = own.shares.exact(confidence)
                beyond = np.flatnonzero((high < -1e-9) | (low > 1 + 1e-9))
                found += [(own.variable.id, own.variable.values[place]) for place in beyond]
        return found


@dataclass(frozen=True)
class Figures:
    """The numbers of several rows. NaN marks what cannot be computed."""

    estimate: Floats
    constrained: Floats
    std_error: Floats
    chebyshev: Interval
    exact: Interval

    def stretched(self, low: float, high: float) -> Self:
        """From the range 0 to 1 onto the range `low` to `high`."""
        span = high - low
        intervals = (
            Interval(low + span * own.low, low + span * own.high) for own in (self.chebyshev, self.exact)
        )
        return type(self)(
            low + span * self.estimate, low + span * self.constrained, span * self.std_error, *intervals
        )

    def by_row(self) -> list[dict[str, float | None]]:
        table = np.column_stack(
            [self.estimate, self.constrained, self.std_error, *self.chebyshev, *self.exact]
        )
        return [
            {name: value if math.isfinite(value) else None for name, value in zip(FIGURES, row, strict=True)}
            for row in table.tolist()
        ]


def scale_points(variable: Variable) -> Floats:
    """The number behind each answer: a number's ends, a scale's own numbers, or else 1, 2, 3 and so on."""
    question = variable.question
    if variable.is_rounded_number:
        return np.array(question.edges, float)
    numeric = all(choice.removeprefix("-").replace(".", "", 1).isdecimal() for choice in question.choices)
    if numeric and len(points := {float(choice): None for choice in question.choices}) == len(
        question.choices
    ):
        return np.array(list(points))
    return np.arange(1.0, len(question.choices) + 1)


class _VariableEstimates:
    def __init__(self, counts: Counts, variable: Variable, confidence: float) -> None:
        self.counts, self.variable, self.confidence = counts, variable, confidence
        self.answers = [value for value in variable.values if value not in (NO_ANSWER, NOT_APPLICABLE)]
        self.everyone_answers = len(self.answers) == len(variable.values)
        self.is_ordered = variable.question.type in ("scale", "number") and not variable.is_rounded_number
        self.shares = Means.of(counts, variable.id, np.eye(len(variable.values)))

    def share_rows(self) -> list[Row]:
        shares = self.shares
        figures = self._figures(shares, nearest_distribution(shares.estimate)) if shares else None
        rows = self._rows(self.variable.values, figures)
        # The shares of a rounded number's two ends only say its mean again.
        return rows[2:] if self.variable.is_rounded_number else rows

    def mean_rows(self) -> list[Row]:
        if self.variable.question.type != "scale" and not self.variable.is_rounded_number:
            return []
        points = scale_points(self.variable)
        low, high = points.min(), points.max()
        figures = self._among_answers((points[None] - low) / (high - low), self.confidence, clip=True)
        return self._rows([MEAN], figures and figures.stretched(low, high))

    def conditional_rows(self) -> list[Row]:
        if self.everyone_answers or self.variable.is_rounded_number:
            return []
        return self._rows(self.answers, self._among_answers(np.eye(len(self.answers)), self.confidence))

    def cumulative_rows(self) -> list[Row]:
        if not self.is_ordered:
            return []
        return self._rows(self.answers[:-1], self._cumulative(self.confidence))

    def quantile_rows(self, levels: Sequence[float]) -> list[Row]:
        if not self.is_ordered or self.variable.question.type != "number":
            return []
        labels = [f"{level:g}" for level in levels]
        # Each end of an interval rests on one cumulative share.
        below = self._cumulative(bonferroni(self.confidence, 2))
        if below is None:
            return self._rows(labels, None)
        edges, wanted = np.array(self.variable.question.edges, float), np.array(levels)[:, None]

        def bins_spanned(shares: Interval) -> Interval:
            first = (np.append(shares.high, 1) >= wanted).argmax(axis=1)
            past_last = len(self.answers) - (np.append(0, shares.low)[::-1] < wanted).argmax(axis=1)
            return Interval(edges[first], edges[np.maximum(past_last, first + 1)])

        inside = np.interp(levels, [0, *below.constrained, 1], edges)
        inside[:] = inside if np.isfinite(below.constrained).all() else np.nan
        unknown = np.full(len(levels), np.nan)
        intervals = bins_spanned(below.chebyshev), bins_spanned(below.exact)
        return self._rows(labels, Figures(inside, inside, unknown, *intervals))

    def _cumulative(self, confidence: float) -> Figures | None:
        return self._among_answers(np.tri(len(self.answers))[:-1], confidence)

    def _among_answers(self, scores: Floats, confidence: float, clip: bool = False) -> Figures | None:
        """Means of scores from 0 to 1 among those who answered: a ratio, unless everyone did."""
        if not self.shares:
            return None
        valid = nearest_distribution(self.shares.estimate)[: len(self.answers)]
        constrained = scores @ valid / (valid.sum() or np.nan)
        part = self._means(scores)
        if self.everyone_answers:
            return self._figures(part, part.estimate.clip(0, 1) if clip else constrained, confidence)
        answered = self.shares.estimate[: len(self.answers)].sum()
        ratio = std_error = np.full(len(scores), np.nan)
        if answered > 1e-9:
            ratio = part.estimate / answered
            std_error = self._means(scores - ratio[:, None]).std_error / answered
        rest, each = self._means(1 - scores), bonferroni(confidence, 2)
        chebyshev = share_of_sum(part.chebyshev(each), rest.chebyshev(each))
        exact = share_of_sum(part.exact(each), rest.exact(each))
        return Figures(ratio, ratio.clip(0, 1) if clip else constrained, std_error, chebyshev, exact)

    def _means(self, scores: Floats) -> Means:
        padded = np.zeros((len(scores), len(self.variable.values)))
        padded[:, : len(self.answers)] = scores
        means = Means.of(self.counts, self.variable.id, padded)
        assert means is not None
        return means

    def _figures(self, means: Means, constrained: Floats, confidence: float | None = None) -> Figures:
        confidence = confidence or self.confidence
        intervals = means.chebyshev(confidence).clipped(0, 1), means.exact(confidence).clipped(0, 1)
        return Figures(means.estimate, constrained, means.std_error, *intervals)

    def _rows(self, answers: Sequence[str], figures: Figures | None) -> list[Row]:
        numbers: list[Any] = figures.by_row() if figures else [dict.fromkeys(FIGURES)] * len(answers)
        n = round(self.shares.n) if self.shares else 0
        epsilon = self.counts.survey.epsilons[self.variable.id]
        return [
            {"question": self.variable.id, "answer": answer, "n": n, **own}
            | {"confidence": self.confidence, "epsilon": epsilon}
            for answer, own in zip(answers, numbers, strict=True)
        ]
