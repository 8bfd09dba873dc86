"""Cells for spreadsheets, in which users' text must stay text."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape

MAX_XLSX_ROWS = 2**20 - 1
MAX_XLSX_COLUMNS = 2**14
_MAX_XLSX_TEXT = 32_767
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell after one.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_XLSX_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def csv_cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if not _NEGATIVE_NUMBER.fullmatch(value):
        value = _FORMULA_START.sub(r"\1'", value)
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def csv_line(values: Iterable[object]) -> str:
    return ",".join(map(csv_cell, values)) + "\r\n"


def csv_start(texts: Iterable[str]) -> bytes:
    """Excel needs a byte order mark to read accents, and some scripts trip on it: so only where it helps."""
    return b"" if all(text.isascii() for text in texts) else "\ufeff".encode()


def xlsx_cell(value: object) -> str:
    if value is None or value == "":
        return "<c/>"
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    if isinstance(value, int | float):
        return f"<c><v>{value}</v></c>"
    text = _XLSX_ESCAPED.sub(
        lambda match: f"_x{ord(match[0]):04X}_", escape(str(value)[:_MAX_XLSX_TEXT], False)
    )
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def xlsx_bytes(title: str, names: Sequence[str], rows: Iterable[bytes]) -> bytes:
    """A workbook of one sheet, from its `<row>` elements.

    XlsxWriter makes the file and its header. Rows are spliced in, as it takes minutes for a million.
    """
    from xlsxwriter import Workbook

    frame, whole = io.BytesIO(), io.BytesIO()
    with Workbook(frame, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(names):
            sheet.write_string(0, place, name, bold)
            sheet.set_column(place, place, min(max(len(name) + 2, 14), 40))
    with (
        zipfile.ZipFile(frame) as old,
        zipfile.ZipFile(whole, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            with new.open(name, "w") as member:
                content = old.read(name)
                if name == "xl/worksheets/sheet1.xml" and names:
                    head, end, content = re.sub(rb"<dimension [^>]*>", b"", content).partition(
                        b"</sheetData>"
                    )
                    member.write(head)
                    member.writelines(rows)
                    member.write(end)
                member.write(content)
    return whole.getvalue()
