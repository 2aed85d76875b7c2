"""Removes page numbers, and all but the first of a header or a footer. They would break up paragraphs."""

import re
from collections import defaultdict
from collections.abc import Iterator

from trotline.agents.reader.files.pdf.lines import Line

_NUMBER = re.compile("[0-9]{1,5}")
_PAGE_NUMBER = re.compile(r"[\s—–-]*(?:page |第 ?)?[0-9]{1,5}(?: ?页)?[\s—–-]*", re.IGNORECASE)
_MIN_PAGES = 3
_MAX_CELLS = 3
_MAX_LENGTH = 150
_MAX_SCALE = 1.3  # Against the size of the body text.
_MIN_GAP = 1.6  # In units of the font's size.


def without_margins(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    lines_by_form: defaultdict[tuple[int, str], list[Line]] = defaultdict(list)
    for page_number, lines in enumerate(pages):
        for line in _outermost(lines):
            if _may_be_header_or_footer(line, body_size):
                for form in _forms(line.text, page_number):
                    lines_by_form[round(line.y), form].append(line)

    dropped: set[Line] = set()
    for (_, form), lines in lines_by_form.items():
        is_page_number = _PAGE_NUMBER.fullmatch(lines[0].text) and form != lines[0].text
        if is_page_number and len(lines) > 1:
            dropped.update(lines)
        elif len(lines) >= _MIN_PAGES:
            dropped.update(lines[1:])
    return [[line for line in lines if line not in dropped] for lines in pages]


def _may_be_header_or_footer(line: Line, body_size: float) -> bool:
    """A row of a table, or the title of several slides, belongs to the text."""
    is_short = len(line.cells) <= _MAX_CELLS and len(line.text) <= _MAX_LENGTH
    return is_short and line.size < _MAX_SCALE * body_size


def _outermost(lines: list[Line]) -> list[Line]:
    """Returns the top and the bottom line, if a gap parts them from the others."""
    by_height = sorted(lines, key=lambda line: line.y)
    if len(by_height) < 2:
        return []
    pairs = [(by_height[0], by_height[1]), (by_height[-1], by_height[-2])]
    return [line for line, next_line in pairs if abs(line.y - next_line.y) > _MIN_GAP * line.size]


def _forms(text: str, page_number: int) -> Iterator[str]:
    """Yields texts of which one stays the same if a number in the line counts the pages."""
    yield text
    for number in _NUMBER.finditer(text):
        yield f"{text[: number.start()]}\n{int(number[0]) - page_number}\n{text[number.end() :]}"
