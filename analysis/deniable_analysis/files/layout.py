"""Where a table starts in a grid of cells: below any titles, and below Qualtrics' extra header rows."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deniable_client.errors import InvalidInput

from .cells import cell_text, is_number, name_key

HEAD_ROWS = 200
MAX_COLUMNS = 16_384
_QUALTRICS_NAMES = {"startdate", "enddate", "responseid", "recordeddate", "durationinseconds"}


@dataclass(frozen=True)
class Sheet:
    """What every format is read into."""

    names: Sequence[str]
    length: int
    column: Callable[[int], NDArray[Any]]
    # From a row's index to the number that the file's own program shows for it.
    row_number: Callable[[int], int] = (1).__add__
    # A longer name for each column, such as the question's text, or "".
    descriptions: Sequence[str] = ()
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    # Cells of the first rows, which may show the file's decimal mark.
    sample: Sequence[str] = ()
    # All that was guessed, as plain values.
    layout: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a file."""

    expect: Collection[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    # The layout of an earlier reading. With it nothing is guessed, and no row affects another.
    layout: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Layout:
    names: list[str]
    descriptions: list[str]
    # The indexes of the row of names, and of the first row below all headers.
    header: int
    start: int
    sample: Sequence[str] = ()
    is_fixed: bool = False

    def sheet(
        self,
        length: int,
        column: Callable[[int], NDArray[Any]],
        row_number: Callable[[int], int],
        **guessed: str,
    ) -> Sheet:
        layout = {"header": self.header, "start": self.start, **guessed}
        return Sheet(self.names, length, column, row_number, self.descriptions, {}, self.sample, layout)


def find_layout(rows: Iterable[Sequence[object]], source: str, hints: Hints) -> Layout:
    if hints.layout:
        header, start = hints.layout["header"], hints.layout["start"]
        above = [[cell_text(cell) for cell in row] for row in islice(rows, header, start)] or [[]]
        return Layout(above[0], above[1] if len(above) > 1 else [], header, start, is_fixed=True)
    every = ((index, [cell_text(cell) for cell in row]) for index, row in enumerate(rows))
    head = dict(islice(((index, row) for index, row in every if any(row)), HEAD_ROWS))
    if not head:
        raise InvalidInput(f"{source}: the table is empty; it needs a row of column names, then the data")
    header = _expected_header(head, hints.expect)
    header = _likely_header(head) if header is None else header
    names, below = head[header], [index for index in head if index > header]
    if len(names) > MAX_COLUMNS:
        raise InvalidInput(f"{source}: a table takes at most {MAX_COLUMNS:,} columns")
    extra = below[: _qualtrics_rows(names, [head[index] for index in below[:2]])]
    sample = [cell for index in below[len(extra) :] for cell in head[index][:200]]
    return Layout(names, head[extra[0]] if extra else [], header, max([header, *extra]) + 1, sample)


def _expected_header(head: Mapping[int, list[str]], expect: Collection[str]) -> int | None:
    """The likely header, unless only another row has one of the names that the caller wants."""
    wanted = {name_key(name) for name in expect} - {""}
    found = [index for index, row in head.items() if wanted and wanted & set(map(name_key, row))]
    likely = _likely_header(head)
    below = [index for index in head if index > likely][:2]
    described = below[: _qualtrics_rows(head[likely], [head[index] for index in below])]
    if len(found) != 1 or found[0] in described or any(map(is_number, head[found[0]])):
        return None
    return found[0] if _extent(head[found[0]]) >= _extent(head[likely]) else None


def _likely_header(head: Mapping[int, list[str]]) -> int:
    """The first row that is as wide as the table, unless it stands apart above a second row of names."""
    extents = Counter(_extent(row) for row in head.values())
    # Of extents that are equally common, the widest.
    width = max(extents, key=lambda extent: (extents[extent], extent))
    wide = [index for index, row in head.items() if _extent(row) >= width]
    if width < max(extents):
        # Most rows end in empty cells, so a title can be as wide as they are.
        first_widest = next(index for index in wide if _extent(head[index]) == max(extents))
        if _only_names(first_widest, head):
            return first_widest
    filled = {index: sum(map(bool, head[index])) for index in wide}
    wide = [index for index in wide if 2 * filled[index] >= max(filled.values())]
    for index in wide[1:10]:
        if index - 1 not in head and _only_names(index, head):
            return index
    return wide[0]


def _only_names(index: int, head: Mapping[int, list[str]]) -> bool:
    """Whether a row is words, each above a column of another kind: numbers, or values that repeat."""
    row, below = head[index], [own for number, own in head.items() if number > index]
    if len(below) < 2 or any(map(is_number, row)) or any(map(is_number, head.get(index - 1, [])[:1])):
        return False
    differs = False
    for place, name in enumerate(row):
        cells = [own[place].casefold() for own in below if place < len(own) and own[place]]
        if name.casefold() in cells:
            return False
        if name and cells:
            differs |= all(map(is_number, cells)) or len(set(cells)) <= len(cells) // 8
    return differs and 2 * sum(map(bool, row)) > _extent(row)


def _extent(row: Sequence[str]) -> int:
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def _qualtrics_rows(names: list[str], below: list[list[str]]) -> int:
    """Qualtrics puts each question's text below its name and, except in workbooks, import ids below that."""
    for count, row in enumerate(below, start=1):
        if any(cell.startswith('{"ImportId"') for cell in row):
            return count
    pairs = zip(map(name_key, names), map(name_key, below[0] if below else []), strict=False)
    return int(any(name == text and name in _QUALTRICS_NAMES for name, text in pairs))


def sheet_of_rows(rows: Sequence[Sequence[object]], layout: Layout, **guessed: str) -> Sheet:
    """Rows without any value are left out, except between the values of a lone column: no answer there."""
    kept = [index for index in range(layout.start, len(rows)) if any(map(cell_text, rows[index]))]
    if kept and len(layout.names) == 1 and not layout.is_fixed:
        kept = list(range(kept[0], kept[-1] + 1))
    body = [rows[index] for index in kept]

    def column(place: int) -> NDArray[Any]:
        return np.fromiter((row[place] if place < len(row) else "" for row in body), object, len(body))

    def row_number(row: int) -> int:
        return kept[row] + 1

    return layout.sheet(len(body), column, row_number, **guessed)
