"""The tables as one workbook, since Excel misreads the symbols of a UTF-8 CSV."""

import io
import json
import math
from datetime import datetime
from typing import Any

from xlsxwriter import Workbook

from consist.analysis.rows import Row, worded
from consist.analysis.tables import brief, columns_of

_ROWS = 2**20 - 1  # of a sheet, below its heading
_LONGEST_TEXT = 32767  # that a cell of Excel holds
_UNDATED = datetime(2000, 1, 1)  # so that equal runs give equal bytes


def workbook(tables: dict[str, list[Row]]) -> bytes:
    """Return an .xlsx file with a sheet for each named table, or several if it is too long for one."""
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"created": _UNDATED})
        bold = book.add_format({"bold": True})
        for name, rows in tables.items():
            for number, start in enumerate(range(0, len(rows), _ROWS), 1):
                sheet = book.add_worksheet(name + f" {number}" * (number > 1))
                _fill(sheet, worded(rows[start : start + _ROWS]), bold)
    return buffer.getvalue()


def _fill(sheet: Any, rows: list[Row], bold: Any) -> None:
    """Write the rows into an Excel sheet, under headings in the format `bold`. No text becomes a formula or a date."""
    for column, name in enumerate(rows[0]):
        sheet.write_string(0, column, name, bold)
        widest = max(columns_of(brief(row[name])) for row in rows[:1000])
        sheet.set_column(column, column, min(max(widest + 1, len(name) + 4, 12), 60))
        for line, value in enumerate((row[name] for row in rows), 1):
            if isinstance(value, bool):
                sheet.write_boolean(line, column, value)
            elif isinstance(value, int | float) and math.isfinite(value):
                sheet.write_number(line, column, value)
            elif value is not None:
                text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)
                sheet.write_string(line, column, text[:_LONGEST_TEXT])
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(rows), len(rows[0]) - 1)
