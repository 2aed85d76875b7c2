"""What the parser of a document returns or raises.

A parser is a function `parse(body: bytes, file_format: FileFormat) -> Contents`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from typing import NamedTuple

from trotline.schemas.fetches import Failure, FailureKind

MAX_PAGES = 5000
MAX_UNPACKED_BYTES = 500 << 20
MAX_TEXT_BYTES = 20 << 20  # The rest of a longer text is left out.
# Each piece of HTML stays well within the HTML parser's limit on tags.
_CELLS_PER_PIECE = 50_000
_CELL_END = "\n"  # No cell has it.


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


class Piece(NamedTuple):
    html: str
    # The same as plain text, if the parser can give that. It spares a parse of the HTML, which has no links.
    text: str | None = None


@dataclass
class Contents:
    # The text is in pieces that are written one by one. A large workbook makes them only on demand.
    pieces: Iterable[Piece]
    properties: Properties = field(default_factory=Properties)
    heading: str = ""  # The title that a reader sees.
    hrefs: list[str] = field(default_factory=list)  # The links that are not in the HTML.
    truncated: bool = False


def table_piece(rows: Sequence[Sequence[str]]) -> Piece:
    html_rows = [
        "<tr><td>" + escape(_CELL_END.join(row), quote=False).replace(_CELL_END, "<td>") for row in rows
    ]
    lines = [" | ".join(row).strip() for row in rows]
    return Piece(f"<table>{''.join(html_rows)}</table>", "\n".join(lines))


def table_pieces(rows: Iterable[Sequence[str]], width: int) -> Iterator[Piece]:
    one_line_rows = ([" ".join(cell.split()) for cell in row] for row in rows)
    filled_rows = filter(any, one_line_rows)
    rows_per_piece = _CELLS_PER_PIECE // max(width, 1) + 1
    while True:
        some_rows = list(islice(filled_rows, rows_per_piece))
        if not some_rows:
            return
        yield table_piece(some_rows)
