"""Reads a seed file into rows of cells, whether it is a plain list, a CSV or TSV export, or a workbook."""

import csv
import datetime
import io
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from trotline.files.delimiters import IN_URLS_TOO, find_delimiter
from trotline.files.text import decode, read_bytes
from trotline.files.typed_urls import is_url
from trotline.schemas.errors import UsageError

MAX_FILE_BYTES = 256 << 20
# The layout of a file is worked out from its first lines.
SAMPLE_LINES = 200

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_XLSX_SIGNATURE = b"PK\x03\x04"


class SeedRow(NamedTuple):
    line_number: int
    cells: list[str]
    # A workbook and a plain list have none.
    delimiter: str | None = None

    @property
    def could_be_one_url(self) -> bool:
        if self.delimiter not in IN_URLS_TOO or len(self.cells) < 2:
            return False
        return is_url(self.cells[0]) and bool(self.cells[1])

    @property
    def has_url(self) -> bool:
        return any(is_url(cell) for cell in self.cells)


def read_rows(name: str) -> Iterable[SeedRow]:
    data = read_bytes(name, MAX_FILE_BYTES)
    if data.startswith(_XLS_SIGNATURE):
        raise UsageError(f"{name} is an old Excel file; save it as .xlsx or CSV")
    if data.startswith(_XLSX_SIGNATURE):
        return _workbook_rows(data, name)

    text = decode(data, name)
    lines = text.split("\n")
    delimiter = find_delimiter(lines[:SAMPLE_LINES])
    if delimiter is None:
        return _list_rows(lines)
    return _csv_rows(text, delimiter)


def _list_rows(lines: list[str]) -> Iterator[SeedRow]:
    for line_number, line in enumerate(lines, start=1):
        words = line.split()
        if words and is_url(words[0]):
            # Whatever follows the line's URLs is a comment.
            for url in itertools.takewhile(is_url, words):
                yield SeedRow(line_number, [url])
        else:
            yield SeedRow(line_number, [line])


def _csv_rows(text: str, delimiter: str) -> Iterator[SeedRow]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield SeedRow(reader.line_num, cells, delimiter)
    except csv.Error as error:
        raise UsageError(f"line {reader.line_num} of the seed list: {error}; check its quotes") from None


def _workbook_rows(data: bytes, name: str) -> list[SeedRow]:
    """Returns the rows of the first sheet that has a URL."""
    # Importing it here spares every other command the time to load it.
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [_sheet_rows(sheet) for sheet in workbook.worksheets]
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        raise UsageError(f"{name} is not a readable .xlsx workbook ({error}); save it as CSV") from None
    for rows in sheets:
        if any(row.has_url for row in rows):
            return rows
    return []


def _sheet_rows(sheet: Any) -> list[SeedRow]:
    rows = []
    for line_number, values in enumerate(sheet.values, start=1):
        rows.append(SeedRow(line_number, [_cell_text(value) for value in values]))
    return rows


def _cell_text(value: object) -> str:
    # A workbook stores a date as its midnight.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return value.date().isoformat()
    return "" if value is None else str(value)
