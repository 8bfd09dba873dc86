"""Blocks whose epsilon is still open, and the cheapest way to cut a row of answers into them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .shapes import Shape

LONGEST_RUN = 16


class Group(NamedTuple):
    variables: tuple[str, ...]
    shape: Shape
    payers: frozenset[str]
    # The most epsilon that it could have, and the number of blocks that must be able to share that.
    room: float
    sharers: int = 1
    # How many unrelated answers it joins.
    joined: int = 1

    @classmethod
    def joint(cls, groups: Sequence["Group"]) -> "Group":
        return cls(
            tuple(name for group in groups for name in group.variables),
            Shape.product(group.shape for group in groups),
            frozenset().union(*(group.payers for group in groups)),
            min(group.room for group in groups),
            joined=len(groups),
        )

    def epsilon(self, lane: float) -> float:
        return min(lane, self.room / self.sharers)

    def cost(self, lane: float) -> float:
        return self.shape.best(self.epsilon(lane)).cost


def useful_cells(lane: float) -> int:
    """Past this, doubling a block's cells about doubles its variance, which sampling does more cheaply."""
    return 16 + round(2 * math.exp(lane))


def cheapest_cover(runs: Sequence[Sequence[Group]], lane: float) -> list[Group]:
    """Cut a row into runs with the least total cost, which is what matters when they take turns.

    `runs[start][length - 1]` is the block that starts there and has that length.
    """
    costs, lengths = [0.0] * (len(runs) + 1), [1] * len(runs)
    for start in reversed(range(len(runs))):
        costs[start] = math.inf
        for length, group in enumerate(runs[start], start=1):
            # A tie goes to the longer run, which is asked more often.
            if (cost := group.cost(lane) + costs[start + length]) <= costs[start] * (1 + 1e-9):
                costs[start], lengths[start] = cost, length
    cover, start = [], 0
    while start < len(runs):
        cover.append(runs[start][lengths[start] - 1])
        start += lengths[start]
    return cover
