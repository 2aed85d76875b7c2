"""Records as rows of CSV, for spreadsheets."""

import csv
from typing import IO, Any

import orjson

from trotline.schemas.public import Record

MAX_CELL = 32_767  # UTF-16 units; Excel breaks the row at a longer one
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def _fits(text: str) -> bool:
    return len(text) <= MAX_CELL // 2 or len(text.encode("utf-16-le")) <= 2 * MAX_CELL


def _cell(value: Any) -> tuple[Any, bool]:
    """Also returns whether it was cut. A list loses its last elements, and so stays JSON."""
    if isinstance(value, dict | list):
        whole = len(value)
        while not _fits(text := orjson.dumps(value).decode()) and isinstance(value, list):
            value = value[: len(value) * 9 // 10]
        return text, len(value) < whole
    if not isinstance(value, str):
        return value, False
    if value.startswith(("\t", "\r")) or value.lstrip().startswith(_FORMULA_STARTS):
        value = f"'{value}"
    if _fits(value):
        return value, False
    return value.encode("utf-16-le")[: 2 * MAX_CELL].decode("utf-16-le", errors="ignore"), True


class Table:
    def __init__(self, file: IO[str]) -> None:
        self._writer = csv.DictWriter(file, Record.__struct_fields__, extrasaction="ignore")
        self._writer.writeheader()
        self.cut = 0  # records

    def add(self, record: dict[str, Any]) -> None:
        cells = {name: _cell(value) for name, value in record.items()}
        row = {name: value for name, (value, _) in cells.items()}
        if any(was_cut for _, was_cut in cells.values()):
            row["truncated"], self.cut = True, self.cut + 1
        self._writer.writerow(row)
