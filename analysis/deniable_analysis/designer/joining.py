"""Joint blocks of unrelated answers, for when the total is too small to give each its own limit."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from deniable_client.design import MAX_CELLS
from deniable_client.survey import MAX_DESIGN_CELLS

from .families import Families
from .groups import LONGEST_RUN, Group, cheapest_cover, useful_cells

# Every device lists every cell, so joint blocks keep well below what clients would accept.
_MOST_CELLS = MAX_DESIGN_CELLS // 2
# Among more answers than this, blocks of two sizes side by side do as well as a rotation.
_LARGEST_ROTATION = 64


def joint_layouts(families: Families, lane: float, lanes: int) -> Iterator[list[Group]]:
    """Ways to cover every variable, from the largest joint blocks that could pay down to none."""
    by_family = families.blocks(lane)
    apart = [group for groups in by_family if len(groups) > 1 for group in groups]
    row = _alike_together(families, [groups[0] for groups in by_family if len(groups) == 1], lane)
    runs = _runs(row, lane)
    pool = _largest_pool(families, row)
    other_runs = _runs([group for group in row if group not in pool], lane) if pool else []
    found = []
    for size in range(max(map(len, runs), default=1), 0, -1):
        found.append(cheapest_cover([own[:size] for own in runs], lane))
        if size * lanes <= len(row) and (rotation := _rotation(pool, size)):
            found.append([*rotation, *cheapest_cover([own[:size] for own in other_runs], lane)])
    most_cells = max(_MOST_CELLS, sum(group.shape.cells for group in families.singles))
    for groups in dict.fromkeys((*groups, *apart) for groups in found):
        if sum(group.shape.cells for group in groups) <= most_cells:
            yield list(groups)


def _alike_together(families: Families, groups: list[Group], lane: float) -> list[Group]:
    """Blocks are joined from neighbours, which should need equally many respondents or be a pair."""
    hardest: dict[str, float] = defaultdict(float)
    for group in groups:
        circle = families.circle_of[group.variables[0]]
        hardest[circle] = max(hardest[circle], group.cost(lane))

    def place(group: Group) -> tuple[float, int]:
        circle = families.circle_of[group.variables[0]]
        return -hardest[circle], families.places[circle]

    return sorted(groups, key=place)


def _runs(row: Sequence[Group], lane: float) -> list[list[Group]]:
    """From each start: the group alone, then joined with ever more of the next."""
    most_cells = min(MAX_CELLS, useful_cells(lane))
    runs = [[group] for group in row]
    for start, own in enumerate(runs):
        for end in range(start + 1, min(start + LONGEST_RUN, len(row))):
            if own[-1].shape.cells * row[end].shape.cells > most_cells:
                break
            own.append(Group.joint(row[start : end + 1]))
    return runs


def _largest_pool(families: Families, row: Sequence[Group]) -> list[Group]:
    """The most numerous answers that are alike, and in no pair to cross-tabulate."""
    paired = {name for pair in families.pairs for name in pair}
    unpaired = (group for group in row if paired.isdisjoint(group.variables))
    pools = (list(alike) for _, alike in groupby(unpaired, lambda group: (group.shape, group.room)))
    return max((pool for pool in pools if len(pool) <= _LARGEST_ROTATION), key=len, default=[])


def _rotation(pool: Sequence[Group], size: int) -> list[Group]:
    """Overlapping blocks of `size`, with each answer in equally many. Empty where a plain cut does that."""
    count = len(pool)
    if size >= count or count % size == 0 or pool[0].shape.cells ** size > MAX_CELLS:
        return []
    step = math.gcd(count, size)
    windows = (
        Group.joint([pool[(turn * size + offset) % count] for offset in range(size)])
        for turn in range(count // step)
    )
    return [window._replace(shape=window.shape.weighted(step / size)) for window in windows]
