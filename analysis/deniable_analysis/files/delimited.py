"""CSV and its relatives. The csv module reads the head and any ragged file, and numpy's C reader the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from deniable_client.errors import InvalidInput

from .cells import is_number
from .layout import HEAD_ROWS, Hints, Layout, Sheet, find_layout, sheet_of_rows

SEPARATORS = "\t;,|"
# Unrestricted guessing takes a few accents for Baltic or Central European letters.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SEPARATOR_LINE = re.compile(rb'"?sep=([!#-~\t])"?[,;\t]*\r?\n')
_HEAD_BYTES = 2**17
_MAX_FIXED_WIDTH = 64
# An export of reports holds its whole design in one cell.
csv.field_size_limit(max(csv.field_size_limit(), 2**24))


def read_delimited(data: bytes, source: str, hints: Hints) -> Sheet:
    if hints.layout:
        encoding = hints.layout["encoding"]
        data = data.decode(encoding, "replace").removeprefix("\ufeff").replace("\0", "").encode()
    else:
        match = from_bytes(
            data, cp_isolation=[hints.encoding] if hints.encoding else ENCODINGS, threshold=100
        ).best()
        if match is None or b"\0" in (data := str(match).encode()):
            raise InvalidInput(f"{source}: not readable as text; save it as CSV UTF-8, or give --encoding")
        encoding = match.encoding
    if declared := _SEPARATOR_LINE.match(data):
        data = data[declared.end() - 1 :]
    separator = (
        hints.layout["separator"] if hints.layout else declared[1].decode() if declared else _separator(data)
    )
    text = _Text(data, source, encoding, separator)
    layout = find_layout(text.rows(), source, hints)
    return text.regular_sheet(layout) or text.ragged_sheet(layout)


def _separator(data: bytes) -> str:
    """The mark that cuts the most rows into equally many cells, as many as some row of names has."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")

    def score(mark: str) -> tuple[float, int]:
        reader = csv.reader(io.StringIO(head, newline=None), delimiter=mark, skipinitialspace=True)
        rows = list(islice(filter(None, reader), HEAD_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width = max(widths, key=lambda own: (widths[own], own), default=1)
        first = next((row for row in rows if len(row) >= width), [])
        # A lone column of decimal commas has no header that the comma cuts.
        if width == 1 or (all(is_number(cell) for cell in first) and rows.index(first) > 0):
            return 0, 0
        share = widths.total() / len(rows)
        return (round(share, 1), widths[width]) if share > 0.25 else (0, 0)

    return max(SEPARATORS, key=score)


class _Text:
    def __init__(self, data: bytes, source: str, encoding: str, separator: str) -> None:
        self.data, self.source, self.separator = data, source, separator
        self._guessed = {"encoding": encoding, "separator": separator}

    def _lines(self, encoding: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), encoding)

    def rows(self, lines: Iterator[str] | None = None) -> Iterator[list[str]]:
        lines = lines or self._lines("utf-8")
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            yield from reader
        except csv.Error:
            raise InvalidInput(f"{self.source}, line {reader.line_num}: a quote above never closes") from None

    def ragged_sheet(self, layout: Layout) -> Sheet:
        rows, width = list(self.rows()), len(layout.names)
        for number, row in enumerate(rows[layout.start :], start=layout.start + 1):
            if len(row) > width and not layout.is_fixed and any(map(str.strip, row[width:])):
                raise InvalidInput(
                    f"{self.source}, row {number}: {len(row)} cells under {width} column names; "
                    f'put quotes around any value that holds "{self.separator}", or add the missing name'
                )
        return sheet_of_rows(rows, layout, **self._guessed)

    def _load(self, layout: Layout, dtype: Any, column: int | None = None) -> NDArray[Any]:
        # As Latin-1 each byte is a character, so UTF-8 reaches the array unchanged.
        lines = self._lines("utf-8" if dtype is object else "latin1")
        for _ in islice(self.rows(lines), layout.start):
            pass
        return np.loadtxt(lines, dtype, None, self.separator, usecols=column, ndmin=1, quotechar='"')

    def regular_sheet(self, layout: Layout) -> Sheet | None:
        """A long file whose rows all have the header's length, as fixed-width bytes."""
        data, count = self.data, len(layout.names)
        head = [row for row in islice(self.rows(), layout.start, layout.start + HEAD_ROWS) if row]
        if len(head) < HEAD_ROWS // 2 or any(len(row) != count for row in head):
            return None
        # numpy keeps a quote that follows a space, and drops the empty lines that are a lone column's gaps.
        if (b'"' in data and re.search(rb' "(?<=[\n\r,;|\t ] ")', data)) or (
            count == 1 and re.search(rb"\n[\r\n]|\r\r", data)
        ):
            return None
        longest = [max(len(cell.encode()) for cell in cells) for cells in zip(*head, strict=True)]
        widths = [min(2 ** max(length.bit_length(), 1), _MAX_FIXED_WIDTH) for length in longest]
        try:
            records = self._load(layout, [(str(place), f"S{width}") for place, width in enumerate(widths)])
        except ValueError:
            return None
        octets = records.view(np.uint8).reshape(len(records), -1)
        starts = np.cumsum([0, *widths])

        def whole(place: int) -> NDArray[Any]:
            if not octets[:, starts[place + 1] - 1].any():
                return records[str(place)]
            wider = self._load(layout, f"S{_MAX_FIXED_WIDTH}", place)
            longest = int(np.strings.str_len(wider).max())
            cut = longest == _MAX_FIXED_WIDTH
            return self._load(layout, object, place) if cut else wider.astype(f"S{-(-longest // 8) * 8}")

        blank = np.flatnonzero(octets[:, 0] <= ord(" "))
        for start in starts[1:-1]:
            blank = blank[octets[blank, start] <= ord(" ")]
        if octets[blank].any() or (count == 1 and blank.size):
            return None

        def column(place: int) -> NDArray[Any]:
            return np.delete(whole(place), blank) if blank.size else whole(place)

        def row_number(row: int) -> int:
            below = enumerate(islice(self.rows(), layout.start, None), start=layout.start + 1)
            return next(islice((number for number, cells in below if any(cells)), row, None))

        return layout.sheet(len(records) - blank.size, column, row_number, **self._guessed)
