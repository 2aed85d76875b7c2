"""The parser of Excel files.

office_oxide shows a number as its cell does, and keeps links and merged cells. But it stops at 10,000 rows,
and needs seven times a workbook's unpacked size in memory. So calamine reads the large ones.
"""

import io
import re
from collections.abc import Iterator
from html import escape

from python_calamine import CalamineError, CalamineWorkbook

from trotline.agents.reader.files.containers import properties_of, unpacked_size
from trotline.agents.reader.files.contents import Contents, Piece, table_pieces
from trotline.agents.reader.files.office import html_of, pieces_of, refusal_for
from trotline.agents.reader.html.dom.parsing import parse as parse_html
from trotline.agents.web.file_formats import FileFormat

_MAX_SMALL_BYTES = 16 << 20
_MAX_SMALL_CELLS = 100_000
_LEFT_OUT = re.compile(r"<p>\[[^<]{0,200}(?:not shown|truncated)[^<]{0,200}\]</p>")
_SEARCHED_LENGTH = 20_000
_SEARCHED_ROWS = 3
_SIGNIFICANT_DIGITS = 15  # As many as Excel has.


def parse(body: bytes, file_format: FileFormat) -> Contents:
    properties = properties_of(body)
    if unpacked_size(body) <= _MAX_SMALL_BYTES:
        html = html_of(body, file_format)
        if not _LEFT_OUT.search(html) and html.count("<td") <= _MAX_SMALL_CELLS:
            properties.pages = properties.pages or html.count("<h2>") or None
            # The names of empty sheets are no text.
            pieces = pieces_of(html) if "<table" in html else []
            return Contents(pieces, properties, _heading_of(html))

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
    except CalamineError as error:
        raise refusal_for(error) from None
    properties.pages = len(workbook.sheet_names)
    return Contents(_pieces_of_large(workbook), properties)


def _heading_of(html: str) -> str:
    """A table's title stands above it in a merged cell."""
    tree = parse_html(html[:_SEARCHED_LENGTH]).tree
    for row in tree.css("tr")[:_SEARCHED_ROWS]:
        cells = [cell for cell in row.iter() if cell.text().strip()]
        if len(cells) == 1 and "colspan" in cells[0].attributes and not cells[0].text().startswith("附"):
            return cells[0].text()
    return ""


def _pieces_of_large(workbook: CalamineWorkbook) -> Iterator[Piece]:
    for name in workbook.sheet_names:
        try:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError as error:
            raise refusal_for(error) from None
        if sheet.height:
            yield Piece(f"<h2>{escape(name)}</h2>")
            yield from table_pieces(
                ([_as_text(value) for value in row] for row in sheet.iter_rows()), sheet.width
            )


def _as_text(value: object) -> str:
    return f"{value:.{_SIGNIFICANT_DIGITS}g}" if isinstance(value, float) else str(value)
