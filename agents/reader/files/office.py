"""The parser of Word and PowerPoint files."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice

import office_oxide

from trotline.agents.reader.files.containers import properties_of
from trotline.agents.reader.files.contents import BadFile, Contents, Piece, locked
from trotline.agents.reader.files.titles import MEASURED_LINES, SizedLine, first_heading
from trotline.agents.web.file_formats import FileFormat

_SPAN_TAG = re.compile("</?span[^>]*>")
_TAG = re.compile("<[^>]*>")
_RUNNING_TEXT = re.compile(r"<(header|footer)>.*?</\1>", re.DOTALL)
_LINE = re.compile(r"<(p|h[1-6])\b[^>]*>(.*?)</\1>", re.DOTALL)
_FONT_SIZE = re.compile(r"font-size:([0-9.]+)pt")
# The library leaves out the size that a heading has from its style.
_MIN_HEADING_SIZES = {"h1": 16, "h2": 14}
_BODY_SIZE = 11
_BLOCK_END = re.compile(r"</?(?:table|ul|ol)\b[^>]*>|</p>\n")
_PIECE_LENGTH = 500_000


def parse(body: bytes, file_format: FileFormat) -> Contents:
    html = html_of(body, file_format)
    without_running_text = _RUNNING_TEXT.sub("", html)
    lines = list(islice(_sized_lines(without_running_text), MEASURED_LINES))
    if not lines and "<img" in html:
        raise BadFile("scanned", "it has only pictures, and no text")
    return Contents(pieces_of(html), properties_of(body), first_heading(lines))


def html_of(body: bytes, file_format: FileFormat) -> str:
    try:
        return office_oxide.Document.from_bytes(body, file_format.name).to_html()  # type: ignore[arg-type]
    except office_oxide.OfficeOxideError as error:
        raise refusal_for(error) from None


def refusal_for(error: Exception) -> BadFile:
    if re.search("password|encrypted", str(error), re.IGNORECASE):
        return locked()
    return BadFile("damaged", f"the file cannot be read: {str(error)[:200]}")


def _sized_lines(html: str) -> Iterator[SizedLine]:
    for line in _LINE.finditer(html):
        text = unescape(_TAG.sub("", line[2].replace("<br />", " "))).strip()
        stated_size = _FONT_SIZE.search(line[2])
        size = float(stated_size[1]) if stated_size else _BODY_SIZE
        if text:
            yield SizedLine(text, max(size, _MIN_HEADING_SIZES.get(line[1], 0)))


def pieces_of(html: str) -> Iterator[Piece]:
    """Cuts the library's HTML between paragraphs that are in no table or list."""
    html = _without_repeats(_SPAN_TAG.sub("", html))
    start = 0
    depth = 0
    for tag in _BLOCK_END.finditer(html):
        if tag[0] != "</p>\n":
            depth += -1 if tag[0].startswith("</") else 1
        if depth == 0 and tag.end() - start > _PIECE_LENGTH:
            yield Piece(html[start : tag.end()])
            start = tag.end()
    yield Piece(html[start:])


def _without_repeats(html: str) -> str:
    """Each section has the document's header and footer again."""
    seen = set()

    def once(running_text: re.Match[str]) -> str:
        is_repeat = running_text[0] in seen
        seen.add(running_text[0])
        return "" if is_repeat else running_text[0]

    return _RUNNING_TEXT.sub(once, html)
