"""Confidence sequences: intervals that hold at all times at once, so that one may stop on liking them."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..counts import Counts
from ..estimates import EstimateTables
from ..intervals import Floats, Interval, check_confidence
from ..means import Means, carriers
from ..report_table import ReportTable
from ..text_table import Result, Row
from ..variable_estimates import VariableEstimates

# Each bet is the best one for some number of reports. The stakes favour the sizes that surveys have,
# and must never depend on the data.
_DOUBLINGS = np.arange(3.0, 31.0)
_STAKES = 1 / (1 + ((_DOUBLINGS - 10) / 3) ** 2)
_LOG_STAKES = np.log(_STAKES / _STAKES.sum())
_BETS = 3 / np.sqrt(2**_DOUBLINGS)
_BISECTIONS = 26


def confidence_sequence(reports: Counts | ReportTable, confidence: float = 0.95) -> "Sequences":
    """Intervals that cover the truth after every report at once, with at least `confidence`.

    They need only the running counts, never the order in which reports came.
    """
    counts = reports if isinstance(reports, Counts) else Counts.of(reports)
    return Sequences(counts, check_confidence(confidence))


@dataclass(frozen=True, repr=False)
class Sequences(Result):
    counts: Counts
    confidence: float

    def rows(self) -> list[Row]:
        """A row for each of `estimate(...).rows()`, in the same order."""
        return [
            {name: row[name] for name in ("question", "answer", "n", "estimate")}
            | {
                "anytime_low": row["exact_low"],
                "anytime_high": row["exact_high"],
                "confidence": self.confidence,
            }
            for row in _AnytimeTables(self.counts, self.confidence).rows()
        ]


@dataclass(frozen=True, repr=False)
class _AnytimeTables(EstimateTables):
    counts: Counts
    confidence: float

    @cached_property
    def _variables(self) -> list[VariableEstimates]:
        variables = self.counts.survey.variables.items()
        return [
            VariableEstimates(v, partial(self._means, name), None, self.confidence) for name, v in variables
        ]

    def _means(self, name: str, by_value: Floats) -> "_AnytimeMeans | None":
        means = Means.of(self.counts, name, by_value)
        if means is None:
            return None
        # Bets are scaled by the design alone, and not by which carriers have reports so far.
        best = max(carriers(self.counts.survey)[name], key=lambda carrier: carrier.precision)
        return _AnytimeMeans(means, best.scores(by_value).worst_variance)


class _AnytimeMeans(Means):
    """Means of scores from 0 to 1, whose exact interval is a confidence sequence."""

    def __init__(self, means: Means, typical_variance: Floats) -> None:
        super().__init__(means.parts)
        self._deviation = np.sqrt(typical_variance)

    def exact(self, confidence: float) -> Interval:
        """Bet against each possible mean. By Ville's inequality the true one rarely ever pays much.

        The upper end for a score is one minus the lower end for one minus that score.
        """
        sides = []
        for part in self.parts:
            scores = part.scores
            mean, (low, high) = scores.debias(scores.by_cell @ part.cell_counts / part.n), scores.extremes
            ends = (mean, 1 - mean), (low, 1 - high), (high, 1 - low), [scores.worst_variance] * 2
            sides.append([np.concatenate(both) for both in ends])
        mean, low, high, variance = np.array(sides).transpose(1, 0, 2)[..., None]
        counts = np.array([part.n for part in self.parts])
        bets = _BETS * np.tile(self._deviation, 2)[:, None] / variance
        needed = np.log(2 / (1 - confidence))
        refuted, standing = np.zeros(mean.shape[1]), np.ones(mean.shape[1])
        for _ in range(_BISECTIONS):
            middle = (refuted + standing) / 2
            guess = middle[:, None]
            room = high - guess
            fair = _log_fair_price(bets, room, np.minimum(variance, room * (guess - low)))
            winnings = np.tensordot(counts, bets * (mean - guess) - fair, 1)
            won = np.logaddexp.reduce(winnings + _LOG_STAKES, axis=1) >= needed
            refuted, standing = np.where(won, middle, refuted), np.where(won, standing, middle)
        lower, flipped = np.split(refuted, 2)
        return Interval(lower, 1 - flipped)


def _log_fair_price(bets: Floats, room: Floats, variance: Floats) -> Floats:
    """Bennett's limit on log E exp(bet * X), for X of mean 0 that is at most `room`; exact for a coin."""
    up = variance / (variance + room**2)
    price: Floats = np.logaddexp(np.log(up) + bets * room, np.log1p(-up) - bets * variance / room)
    return price
