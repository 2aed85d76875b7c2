"""Groups a PDF's lines into paragraphs, headings and tables."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from trotline.agents.reader.files.contents import Piece, table_piece
from trotline.agents.reader.files.pdf.lines import Line
from trotline.agents.reader.files.titles import MIN_HEADING_SCALE
from trotline.agents.reader.files.wrapping import BREAKING_HYPHEN, UNSPACED, joined

_BULLET = re.compile("[•◦▪■●○‣\uf0a7\uf0b7\uf06c] ?")
_NUMBERED = re.compile(
    r"[0-9]{1,2}(?:[.)] |[.、．](?![0-9]))|[一二三四五六七八九十]{1,3}、"
    r"|[(（][0-9一二三四五六七八九十]{1,3}[)）]|第.{1,6}[章条] "
)
_MARKER = re.compile(r"[0-9A-Za-z]{1,2}(?:\.[0-9]{1,2}){0,4}[.)]?|\W|第.{1,6}[章节条]")
_SENTENCE_END = re.compile(r"[.!?:。！？：；][\"”’)）]?$")
_MAX_HEADING_LENGTH = 150
_MIN_TITLE_SCALE = 1.6
_NEIGHBOURS = 4
_BLOCKS_PER_PIECE = 2000
_MAX_OVERFULL_SHARE = 0.1
# These are in units of the font's size.
_MIN_COLUMN_WIDTH = 11
_MAX_SPACING = 2.6
_MIN_INDENT = 0.7
_MAX_INDENT = 4
_WIDE_GAP = 2.5


class _Column(NamedTuple):
    left: float
    right: float


def pieces_of(lines: list[Line], body_size: float) -> Iterator[Piece]:
    _clear_false_cells(lines)
    blocks = []
    for is_table, group in groupby(_paragraphs(lines), lambda paragraph: bool(paragraph[0].cells)):
        paragraphs = list(group)
        if is_table:
            blocks.append(_table([row for (row,) in paragraphs]))
        else:
            blocks += [_block(paragraph, body_size) for paragraph in paragraphs]
        if len(blocks) > _BLOCKS_PER_PIECE or (is_table and len(paragraphs) > _BLOCKS_PER_PIECE):
            yield _as_one_piece(blocks)
            blocks = []
    yield _as_one_piece(blocks)


def _clear_false_cells(lines: list[Line]) -> None:
    """A row has another next to it, unless it is mostly figures."""
    may_be_row = [False, *map(_may_be_row, lines), False]
    for number, line in enumerate(lines, 1):
        has_neighbour = may_be_row[number - 1] or may_be_row[number + 1]
        if not may_be_row[number] or not (has_neighbour or _has_figures(line)):
            line.cells = []


def _may_be_row(line: Line) -> bool:
    """A gap also follows a heading's number, an item's marker, and a sentence in justified text."""
    if not line.cells or (len(line.cells) == 2 and _MARKER.fullmatch(line.cells[0].text)):
        return False
    return any(
        not cell.text.endswith((".", ",", ":", "?", "!"))
        or following.left - cell.right > _WIDE_GAP * line.size
        for cell, following in pairwise(line.cells)
    )


def _has_figures(line: Line) -> bool:
    return sum(cell.text[-1].isdigit() for cell in line.cells) > max(len(line.cells) / 2, 2)


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    paragraph: list[Line] = []
    for number, line in enumerate(lines):
        neighbours = lines[max(number - _NEIGHBOURS, 0) : number + _NEIGHBOURS]
        if paragraph and not _continues(paragraph, line, neighbours):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _continues(paragraph: list[Line], line: Line, neighbours: list[Line]) -> bool:
    last = paragraph[-1]
    size = last.size
    if last.cells or line.cells or abs(line.size - size) > size / 4 or _BULLET.match(line.text):
        return False
    if last.text.endswith(BREAKING_HYPHEN):
        return True
    if not _is_full(last, line, neighbours):
        return False

    has_ended = bool(_SENTENCE_END.search(last.text))
    spacing = last.y - line.y
    if spacing <= 0:
        # The line is in the next column, or on the next page.
        return not has_ended and not _NUMBERED.match(line.text)
    usual_spacing = paragraph[-2].y - last.y if len(paragraph) > 1 else 0
    if spacing > _MAX_SPACING * size or 0 < usual_spacing < spacing - size / 3:
        return False
    is_indented = line.left - last.left > _MIN_INDENT * size
    if is_indented and len(paragraph) > 1 and usual_spacing > 0:
        return False
    return not (has_ended and (is_indented or _NUMBERED.match(line.text)))


def _is_full(line: Line, next_line: Line, neighbours: list[Line]) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    if line.right - line.left < _MIN_COLUMN_WIDTH * line.size:
        return False
    first_word = next_line.text.partition(" ")[0]
    if not first_word.isascii() and UNSPACED.search(first_word):
        word_width = 2 * line.size
    else:
        word_width = (next_line.right - next_line.left) * (len(first_word) + 2) / len(next_line.text)

    end = line.right + word_width
    longer = [each for each in neighbours if each.right > end and _is_in_column(each, line)]
    # An address that cannot be broken may stick out, so one line does not set the margin.
    lines_for_margin = 2 if len(neighbours) > _NEIGHBOURS else 1
    return next_line not in longer and len(longer) < lines_for_margin


def _is_in_column(other: Line, line: Line) -> bool:
    return not other.cells and abs(other.left - line.left) < _MAX_INDENT * line.size


def _block(paragraph: list[Line], body_size: float) -> Piece:
    text = " ".join(joined([line.text for line in paragraph]).split())
    bullet = _BULLET.match(text)
    if bullet:
        item = text[bullet.end() :]
        return Piece(f"<li>{escape(item, quote=False)}", f"- {item}")

    scale = paragraph[0].size / body_size
    is_sentence = len(text) > _MAX_HEADING_LENGTH or text.endswith(("。", ".", "，"))
    tag = "p"
    if scale >= MIN_HEADING_SCALE and not is_sentence:
        tag = "h1" if scale >= _MIN_TITLE_SCALE else "h2"
    return Piece(f"<{tag}>{escape(text, quote=False)}</{tag}>", text)


def _as_one_piece(blocks: list[Piece]) -> Piece:
    html_parts = []
    text_parts = []
    for is_list, group in groupby(blocks, lambda block: block.html.startswith("<li>")):
        htmls, texts = zip(*group, strict=True)
        html_parts.append(f"<ul>{''.join(htmls)}</ul>" if is_list else "".join(htmls))
        text_parts.append(("\n" if is_list else "\n\n").join(texts))
    return Piece("".join(html_parts), "\n\n".join(text_parts))


def _table(rows: list[Line]) -> Piece:
    columns = _columns_of(rows)
    return table_piece([_in_columns(row.cells, columns) for row in rows])


def _columns_of(rows: list[Line]) -> list[_Column]:
    """They are those of the fullest rows. A few rows have too many cells, where a cell's text has a gap."""
    counts = sorted(len(row.cells) for row in rows)
    count = counts[-1 - int(len(counts) * _MAX_OVERFULL_SHARE)]
    full_rows = [row.cells for row in rows if len(row.cells) == count]
    return [
        _Column(median(cell.left for cell in cells), median(cell.right for cell in cells))
        for cells in zip(*full_rows, strict=True)
    ]


def _in_columns(cells: list[Line], columns: list[_Column]) -> list[str]:
    """An empty cell leaves no trace in a PDF, so each of the others goes to the column that it is nearest."""
    if len(cells) >= len(columns):
        return [joined([cell.text]) for cell in cells]
    texts = [""] * len(columns)
    first_free = 0
    for number, cell in enumerate(cells):
        last_possible = len(columns) - (len(cells) - number)
        choices = range(first_free, last_possible + 1)
        column = min(
            choices, key=lambda each: max(columns[each].left - cell.right, cell.left - columns[each].right)
        )
        texts[column] = joined([cell.text])
        first_free = column + 1
    return texts
