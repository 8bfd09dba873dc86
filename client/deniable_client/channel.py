"""A mechanism as a channel: the table P(report | truth), in exact integers."""

import math
from dataclasses import dataclass
from functools import cached_property

from .errors import InvalidDesign

MAX_EPSILON_PER_ANSWER = 10
# Draws take 48 random bits, which a JavaScript number holds exactly.
MAX_TOTAL_WEIGHT = 2**47


def round_up(epsilon: float) -> float:
    """Round up to 12 decimals, past any error of `log`, so that a stated epsilon is never too low."""
    return math.ceil(epsilon * (1 + 1e-15) * 1e12) / 1e12


def at_most(bound: float, digits: int = 4) -> str:
    """A bound for people to read, rounded up to so many digits, so that it never claims too much privacy."""
    if not 0 < bound < math.inf:
        return f"{bound:g}"
    scale = 10 ** (digits - 1 - math.floor(math.log10(bound)))
    # The slack keeps 0.2 at 0.2, although its twelfth decimal was rounded up.
    return f"{math.ceil((bound - min(2e-12, bound / 1e6)) * scale) / scale:g}"


@dataclass(frozen=True)
class Channel:
    """Report `picks` of `size` cells. Sets with the true cell have `truth_weight`, the rest `other_weight`.

    Changing the truth can only swap a set's weight between those two, so epsilon is the log of their ratio.
    One pick is k-ary randomized response, more is subset selection, and `Channel(2, 1, 3, 1)` is two coins.
    """

    size: int
    picks: int
    truth_weight: int
    other_weight: int

    def __post_init__(self) -> None:
        if any(type(n) is not int for n in (self.size, self.picks, self.truth_weight, self.other_weight)):
            raise InvalidDesign("a mechanism's picks and weights must be whole numbers")
        if not 0 < self.picks < self.size:
            raise InvalidDesign(f"a mechanism over {self.size} values must pick 1 to {self.size - 1} of them")
        if self.other_weight <= 0:
            raise InvalidDesign("a mechanism has a weight of zero or less, which would reveal answers")
        if self.truth_weight <= self.other_weight:
            raise InvalidDesign("a mechanism must give the truth more weight than other values")
        if self.total_weight > MAX_TOTAL_WEIGHT:
            raise InvalidDesign("a mechanism's weights add up to more than 2^47")

    @cached_property
    def keep_weight(self) -> int:
        """The true cell is among those reported with probability `keep_weight / total_weight`."""
        return self.picks * self.truth_weight

    @cached_property
    def total_weight(self) -> int:
        return self.keep_weight + (self.size - self.picks) * self.other_weight

    @property
    def p(self) -> float:
        """The chance that a cell is reported when it is the true one."""
        return self.keep_weight / self.total_weight

    @property
    def q(self) -> float:
        """The chance that a cell is reported when it is not the true one."""
        return (self.picks * self.total_weight - self.keep_weight) / ((self.size - 1) * self.total_weight)

    @cached_property
    def log_ratio(self) -> float:
        """Epsilon before rounding, for adding up."""
        return math.log1p((self.truth_weight - self.other_weight) / self.other_weight)

    @property
    def epsilon(self) -> float:
        return round_up(self.log_ratio)

    @cached_property
    def width(self) -> int:
        """Bits in a report: a cell's number, or a mask with one bit a cell."""
        return (self.size - 1).bit_length() if self.picks == 1 else self.size
