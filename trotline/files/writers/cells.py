"""Fits a value into a spreadsheet's cell."""

from typing import Any, NamedTuple

import orjson

from trotline.files.writers.table import Row
from trotline.formatting import counted

# Excel breaks the row at a longer cell. It counts in UTF-16 code units, of two bytes each.
MAX_CELL = 32_767
_MAX_CELL_BYTES = 2 * MAX_CELL
MAX_ROWS = 1_048_576  # In one sheet, with its header.

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class _Cell(NamedTuple):
    value: Any
    truncated: bool


def _fits(text: str) -> bool:
    # A character is at most two code units, so short text need not be encoded to be measured.
    if len(text) <= MAX_CELL // 2:
        return True
    return len(text.encode("utf-16-le")) <= _MAX_CELL_BYTES


def _to_json(value: object) -> str:
    return orjson.dumps(value).decode()


def defused(text: str) -> str:
    """A CSV file cannot mark a cell as text, so an apostrophe keeps a spreadsheet from running it."""
    could_be_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if could_be_formula else text


def _text_cell(text: str) -> _Cell:
    if _fits(text):
        return _Cell(text, truncated=False)
    kept = text.encode("utf-16-le")[:_MAX_CELL_BYTES]
    # The cut may split a surrogate pair, whose remaining half is then dropped.
    return _Cell(kept.decode("utf-16-le", errors="ignore"), truncated=True)


def _list_cell(elements: list[Any]) -> _Cell:
    """A list that is too long loses its last elements, so that the cell is still valid JSON."""
    count = len(elements)
    text = _to_json(elements)
    while not _fits(text):
        count = count * 9 // 10
        text = _to_json(elements[:count])
    return _Cell(text, truncated=count < len(elements))


class CellFitter:
    """Turns rows into cells, and counts the rows that it had to cut."""

    def __init__(self, names: list[str], *, defuses: bool) -> None:
        self._names = names
        self._defuses = defuses
        self._truncated_rows = 0

    def cells_of(self, row: Row) -> list[Any]:
        cells = [self._cell(row.get(name)) for name in self._names]
        values = [cell.value for cell in cells]
        if any(cell.truncated for cell in cells):
            self._truncated_rows += 1
            if isinstance(row.get("truncated"), bool):
                values[self._names.index("truncated")] = True
        return values

    def _cell(self, value: Any) -> _Cell:
        if isinstance(value, str):
            return _text_cell(defused(value) if self._defuses else value)
        if isinstance(value, list):
            return _list_cell(value)
        if isinstance(value, dict):
            return _text_cell(_to_json(value))
        return _Cell(value, truncated=False)

    @property
    def warning(self) -> str | None:
        if not self._truncated_rows:
            return None
        marked = ", and marked each as truncated" if "truncated" in self._names else ""
        return (
            f"Cut {counted(self._truncated_rows, 'row')} to Excel's {MAX_CELL:,} characters a cell{marked}. "
            "A .jsonl or .parquet file has them whole."
        )
