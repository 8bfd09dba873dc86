"""Figures and lists as people would say them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_MOST_NAMES = 6


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: tuple[str, ...]


def odds(epsilon: float) -> int:
    """The most right guesses out of 100 between two equally likely truths, given the report. Rounded up."""
    # The slack keeps two coins at 75, although their stated epsilon is rounded up.
    return math.ceil(100 / (1 + math.exp(-epsilon)) - 1e-9)


def odds_text(epsilon: float) -> str:
    return f"{right if (right := odds(epsilon)) < 100 else 'more than 99'} out of 100"


def guess_text(epsilon: float) -> str:
    if odds(epsilon) == 100:
        return "can be right more than 99 times out of 100"
    return f"is right at most {odds(epsilon)} times out of 100"


def points(margin: float) -> str:
    """A margin on a share, in percentage points."""
    size = 100 * margin
    return f"±{size:,.{0 if size >= 100 else 1 if size >= 1 else 2}f} points"


def some(names: Sequence[str]) -> str:
    """Quoted names in a sentence, cut short where there are many."""
    quoted = [f'"{name}"' for name in names]
    if len(quoted) > _MOST_NAMES:
        quoted[_MOST_NAMES - 1 :] = [f"{len(quoted) - _MOST_NAMES + 1} more"]
    return either(quoted, "and")


def either(words: Sequence[str], joint: str = "or") -> str:
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else words[0]


def span(numbers: Sequence[float], spec: str = ",") -> str:
    low, high = format(min(numbers), spec), format(max(numbers), spec)
    return low if low == high else f"{low} to {high}"
