"""Small workbooks for tests."""

import io

import xlsxwriter


def workbook(**sheets):
    """An XLSX file's bytes. A sheet is a list of rows, or text with a row a line and | between cells."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            if isinstance(rows, str):
                rows = [[cell.strip() for cell in line.split("|")] for line in rows.strip().splitlines()]
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()
