"""What the parser of a document returns or raises.

A parser is a function `parse(body: bytes, file_format: FileFormat) -> Contents`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import islice

from trotline.schemas.fetches import Failure, FailureKind

MAX_PAGES = 5000
MAX_UNPACKED_BYTES = 500 << 20
MAX_TEXT_BYTES = 20 << 20  # The rest of a longer text is left out.
# Each piece of HTML stays well within the HTML parser's limit on tags.
_CELLS_PER_PIECE = 50_000


class BadFile(Exception):
    """The file gives no text."""

    def __init__(self, kind: FailureKind, detail: str) -> None:
        super().__init__(detail)
        self.failure = Failure(kind, detail)


def cut_short() -> BadFile:
    return BadFile("cut-short", "the file is cut short: its end is missing")


def locked() -> BadFile:
    return BadFile("locked", "it is encrypted, and needs a password")


@dataclass
class Properties:
    """What a file says of itself."""

    title: str = ""
    author: str = ""
    created: str = ""  # As YYYY-MM-DD.
    pages: int | None = None


@dataclass
class Contents:
    # The text as HTML, in pieces that are parsed one by one. A large workbook makes them only on demand.
    pieces: Iterable[str]
    properties: Properties = field(default_factory=Properties)
    heading: str = ""  # The title that a reader sees.
    hrefs: list[str] = field(default_factory=list)  # The links that are not in the HTML.
    truncated: bool = False


def row_html(cells: Iterable[str]) -> str:
    return "<tr><td>" + "<td>".join(escape(cell, quote=False) for cell in cells)


def table_pieces(rows: Iterable[Sequence[str]], width: int) -> Iterator[str]:
    filled_rows = filter(any, rows)
    while some_rows := list(islice(filled_rows, _CELLS_PER_PIECE // max(width, 1) + 1)):
        yield f"<table>{''.join(map(row_html, some_rows))}</table>"
