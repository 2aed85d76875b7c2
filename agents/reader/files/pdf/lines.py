"""Reads the lines of a PDF's page, in the order in which the file has them.

That order is nearly always the order of reading, also with columns. Only some tables are stored otherwise.
"""

import ctypes
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2
import pypdfium2.raw as pdfium

from trotline.agents.reader.files.wrapping import BREAKING_HYPHEN, joined

_LINE = re.compile(
    rf"[^\s{BREAKING_HYPHEN}](?:[^\r\n{BREAKING_HYPHEN}]*[^\s{BREAKING_HYPHEN}])?{BREAKING_HYPHEN}?"
)
_SPACES = re.compile(" +")
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
# These are in units of the font's size.
_MIN_CELL_GAP = 0.95
_MAX_LETTER_WIDTH = 0.5  # The mean width in a line of prose. A Chinese character takes twice as much.
_MIN_LETTER_WIDTH = 0.42
_SAME_LINE = 0.5
_MIN_PROSE_LENGTH = 30  # In narrow letters.
# A table that is not stored row by row has this many rows that are broken up, each with this many cells.
_MIN_BROKEN_ROWS = 5
_MIN_CELLS = 4
_MAX_CELL_LENGTH = 20


@dataclass(slots=True, eq=False)
class Line:
    text: str
    left: float
    right: float
    y: float  # That of its baseline, from the bottom of the page.
    size: float
    cells: list["Line"]  # The parts that wide gaps divide it into. It is empty if there are no such gaps.


# By the height of a font's boxes, its size and how far its baseline is above their bottom.
Fonts = dict[float, tuple[float, float]]


def lines_of(text_page: pypdfium2.PdfTextPage, rotation: int, fonts: Fonts) -> list[Line]:
    """`fonts` is filled on the way, and serves for the document's next page."""
    lines: list[Line] = []
    for line in _LineReader(text_page, rotation, fonts).lines():
        last = lines[-1] if lines else None
        if last is None or abs(line.y - last.y) > _SAME_LINE * max(line.size, last.size):
            lines.append(line)
        elif line.text == last.text and abs(line.left - last.left) < line.size:
            continue  # Bold type is sometimes faked by printing twice.
        elif -line.size < line.left - last.right < _MIN_CELL_GAP * line.size:
            _extend(last, line)
        else:
            lines.append(line)
    return _in_rows(lines) or lines


def _extend(line: Line, rest: Line) -> None:
    """PDFium starts a new line after a superscript."""
    space = " " if rest.left - line.right > rest.size / 5 else ""
    if line.cells or rest.cells:
        *first_cells, last = line.cells or [line]
        first, *other_cells = rest.cells or [rest]
        shared = Line(last.text + space + first.text, last.left, first.right, last.y, last.size, [])
        line.cells = [*first_cells, shared, *other_cells]
    line.text += space + rest.text
    line.right = rest.right


class _LineReader:
    """Each call to PDFium is slow, so this measures only the ends of a line unless it may have cells."""

    def __init__(self, text_page: pypdfium2.PdfTextPage, rotation: int, fonts: Fonts) -> None:
        self._page = text_page.raw
        self._text: str = text_page.get_text_range(errors="replace")
        self._has_same_indexes = len(self._text) == text_page.count_chars()
        self._rotation = rotation
        self._box = pdfium.FS_RECTF()
        self._box_pointer = ctypes.pointer(self._box)
        self._fonts = fonts

    def lines(self) -> Iterator[Line]:
        # By size, the greatest mean width of a letter in a long line that turned out to have no cells.
        letter_widths: dict[float, float] = {}
        for match in _LINE.finditer(self._text):
            line = self._measure(*match.span())
            text = line.text
            # UTF-8 has one byte for a narrow character, and three for one that is twice as wide.
            letters = len(text) if text.isascii() else (len(text) + len(text.encode(errors="replace"))) / 2
            letter_width = (line.right - line.left) / letters
            usual_width = letter_widths.get(line.size) or _MAX_LETTER_WIDTH * line.size
            if letter_width > usual_width and " " in text:
                line.cells = self._cells(*match.span(), line)
                if not line.cells and letters > _MIN_PROSE_LENGTH:
                    letter_widths[line.size] = letter_width + line.size / letters / 2
            yield line

    def _index(self, position: int) -> int:
        """PDFium's index of a character is its position, except on a page with unusual ones."""
        if self._has_same_indexes:
            return position
        units = position + len(_BEYOND_16_BITS.findall(self._text, 0, position))
        return int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._page, units))

    def _box_at(self, position: int) -> tuple[float, float, float, float]:
        """Returns a character's left, right, bottom and top, as the page is shown."""
        box = self._box
        # This runs for every line and many words, so it saves the call where it can.
        index = position if self._has_same_indexes else self._index(position)
        pdfium.FPDFText_GetLooseCharBox(self._page, index, self._box_pointer)
        if self._rotation == 0:
            return box.left, box.right, box.bottom, box.top
        if self._rotation == 90:
            return box.bottom, box.top, -box.right, -box.left
        if self._rotation == 180:
            return -box.right, -box.left, -box.top, -box.bottom
        return -box.top, -box.bottom, box.left, box.right

    def _measure(self, start: int, end: int) -> Line:
        left, _, bottom, top = self._box_at(start)
        _, right, last_bottom, last_top = self._box_at(end - 1)
        position = start
        if (bottom, top) != (last_bottom, last_top):
            # One end may be a bullet or a footnote's mark, in a font of its own.
            position = (start + end) // 2
            while self._text[position].isspace():
                position -= 1
            _, _, bottom, top = self._box_at(position)
        height = round(top - bottom, 2)
        if height not in self._fonts:
            self._fonts[height] = self._font_at(position, bottom)
        size, descent = self._fonts[height]
        return Line(self._text[start:end], left, right, bottom + descent, size, [])

    def _font_at(self, position: int, bottom: float) -> tuple[float, float]:
        index = self._index(position)
        x = ctypes.c_double()
        y = ctypes.c_double()
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetCharOrigin(self._page, index, x, y)
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._page, index) * complex(matrix.c, matrix.d))
        baseline = (y.value, -x.value, -y.value, x.value)[self._rotation // 90]
        return round(size, 1) or 1.0, baseline - bottom

    def _cells(self, start: int, end: int, line: Line) -> list[Line]:
        cells = []
        min_gap = _MIN_CELL_GAP * line.size
        left = line.left
        word_left = line.left
        word_start = start
        for spaces in _SPACES.finditer(self._text, start, end):
            word_end, next_start = spaces.span()
            next_left = self._box_at(next_start)[0]
            # A word that leaves no room for a gap need not be measured.
            min_width = _MIN_LETTER_WIDTH * line.size * (word_end - word_start)
            if not 0 < next_left - word_left < min_width + min_gap:
                right = self._box_at(word_end - 1)[1]
                if abs(next_left - right) > min_gap:
                    cells.append(Line(self._text[start:word_end], left, right, line.y, line.size, []))
                    start = next_start
                    left = next_left
            word_start = next_start
            word_left = next_left
        if cells:
            cells.append(Line(self._text[start:end], left, line.right, line.y, line.size, []))
        return cells


def _in_rows(lines: list[Line]) -> list[Line] | None:
    """Returns the page from top to bottom if it is a table whose rows are broken up, as Excel prints some."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: -line.y):
        if rows and rows[-1][0].y - line.y < line.size / 4:
            rows[-1].append(line)
        else:
            rows.append([line])

    if sum(len(row) > 1 for row in rows) < _MIN_BROKEN_ROWS:
        return None
    cells_by_row = [[cell for line in row for cell in line.cells or [line]] for row in rows]
    broken = [cells for row, cells in zip(rows, cells_by_row, strict=True) if len(row) > 1]
    wide = [cells for cells in broken if len(cells) >= _MIN_CELLS]
    if len(wide) < max(_MIN_BROKEN_ROWS, len(rows) / 2):
        return None
    # Columns of prose share their baselines too.
    if statistics.median(len(cell.text) for cells in wide for cell in cells) > _MAX_CELL_LENGTH:
        return None
    return [_as_row(sorted(cells, key=lambda cell: cell.left)) for cells in cells_by_row]


def _as_row(cells: list[Line]) -> Line:
    first = cells[0]
    if len(cells) == 1:
        return first
    return Line(
        joined([cell.text for cell in cells]), first.left, cells[-1].right, first.y, first.size, cells
    )
