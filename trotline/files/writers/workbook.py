"""Writes rows as an Excel workbook. Text is written as text, so no cell is ever a formula."""

import tempfile
import unicodedata
from collections.abc import Callable
from typing import IO, Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from trotline.files.writers.cells import MAX_ROWS, CellFitter
from trotline.files.writers.table import Spool
from trotline.schemas.errors import TrotlineError

_MAX_COLUMNS = 16_384
# Excel keeps 15 digits of a number, so a longer one, such as an id, must be text.
_MAX_EXACT_INTEGER = 10**15 - 1
_MEASURED_ROWS = 200
_MAX_WIDTH = 50
_PADDING = 3  # It leaves room for the filter's button.
_ROW_HEIGHT = 15.1  # With any height but the default, a text of many lines does not stretch its row.


def _width_of(value: object) -> int:
    text = "" if value is None else str(value)[:_MAX_WIDTH]
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


class _Sheet:
    def __init__(self, workbook: Any, names: list[str]) -> None:
        self._sheet = workbook.add_worksheet()
        self._sheet.set_default_row(_ROW_HEIGHT)
        self._sheet.freeze_panes(1, 0)
        self._wrapped = workbook.add_format({"text_wrap": True})
        bold = workbook.add_format({"bold": True})
        for column, name in enumerate(names):
            self._sheet.write_string(0, column, name, bold)
        self._widths = [_width_of(name) for name in names]
        self.row_count = 1

    def add(self, values: list[Any]) -> None:
        for column, value in enumerate(values):
            self._write(column, value)
        if self.row_count <= _MEASURED_ROWS:
            self._widths = list(map(max, self._widths, map(_width_of, values)))
        self.row_count += 1

    def _write(self, column: int, value: Any) -> None:
        if value is None or value == "":
            return
        if isinstance(value, bool):
            self._sheet.write_boolean(self.row_count, column, value)
        elif isinstance(value, float) or (isinstance(value, int) and abs(value) <= _MAX_EXACT_INTEGER):
            self._sheet.write_number(self.row_count, column, value)
        else:
            text = str(value)
            # Unless it is wrapped, a text of several lines spills over the rows below.
            self._sheet.write_string(self.row_count, column, text, self._wrapped if "\n" in text else None)

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self.row_count - 1, len(self._widths) - 1)
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width, _MAX_WIDTH) + _PADDING)


def write_table(file: IO[bytes], spool: Spool, warn: Callable[[str], None]) -> None:
    names = spool.names
    if len(names) > _MAX_COLUMNS:
        raise TrotlineError(
            f"the table has {len(names):,} columns, and Excel takes {_MAX_COLUMNS:,}; choose some with "
            "--fields, or write .jsonl. Nothing is lost, since Kafka has the records"
        )
    fitter = CellFitter(names, defuses=False)
    with tempfile.TemporaryDirectory(prefix=".trotline-", dir=spool.folder) as scratch:
        options = {
            "constant_memory": True,
            "use_zip64": True,
            "tmpdir": scratch,
            # A text of many lines then shows its first, and not its last.
            "default_format_properties": {"valign": "top"},
        }
        workbook = xlsxwriter.Workbook(file, options)
        sheets = [_Sheet(workbook, names)]
        for row in spool.rows():
            if sheets[-1].row_count == MAX_ROWS:
                sheets.append(_Sheet(workbook, names))
            sheets[-1].add(fitter.cells_of(row))
        for sheet in sheets:
            sheet.finish()
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # This is the OSError, which may say that the disk is full.

    if fitter.warning:
        warn(fitter.warning)
    if len(sheets) > 1:
        warn(f"Excel takes {MAX_ROWS:,} rows in a sheet, so the rows are spread over {len(sheets)} sheets.")
