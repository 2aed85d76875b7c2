"""What the parser of a page format takes and returns.

A parser is a function `parse(document: Document) -> ParseResult`. It gives the page its class, text,
metadata and links. Relevance, the fingerprint and the X-Robots-Tag header are dealt with afterwards.

A format that is quicker to read in batches also has `parse_all`, which takes several documents. Each of its
results must be what `parse` would give.
"""

import importlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from trotline.agents.web.formats import HTML, Format
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.links import Link
from trotline.schemas.verdicts import Page

if TYPE_CHECKING:
    from trotline.agents.reader.html.links.surroundings import Surroundings
    from trotline.agents.reader.html.shown import Shown


class Document(NamedTuple):
    url: str
    read_options: ReadOptions
    text: str  # The decoded body, for a text format.
    codec: str  # The encoding that the text came in.
    body: bytes = b""  # The decompressed body, for any other format.
    page_format: Format = HTML
    directives: tuple[str, ...] = ()  # Those of the X-Robots-Tag header.
    header_links: tuple[Link, ...] = ()  # Those of the Refresh and Link headers.
    is_app: bool = False  # It was a shell, which scripts have filled in a browser.


class ParseResult(NamedTuple):
    page: Page
    subject: str  # The text from which the relevance and the fingerprint are computed.
    # Pages of this format come from templates, and may differ only in the URL or the date that they show.
    is_templated: bool = False
    # The subject is a short, small part of the page, so it may be a notice that many pages share.
    may_be_boilerplate: bool = False
    pictures: tuple[str, ...] = ()  # The URLs of the main text's pictures.
    shown: "Shown | None" = None  # The blocks of a page that was read as HTML.
    surroundings: Sequence["Surroundings"] = ()


BatchParser = Callable[[Sequence[Document]], list[ParseResult]]


@cache
def parser_of(page_format: Format) -> BatchParser:
    module = importlib.import_module(f"{__package__}.{page_format.name}")
    parse = module.parse

    def parse_each(documents: Sequence[Document]) -> list[ParseResult]:
        return [parse(document) for document in documents]

    return getattr(module, "parse_all", parse_each)
