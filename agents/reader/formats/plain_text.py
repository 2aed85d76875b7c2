"""The parser of plain text."""

import re
from collections.abc import Sequence
from html import escape

from trotline.agents.reader.formats.base import Document, ParseResult
from trotline.agents.reader.html.dom.strings import without_controls
from trotline.agents.reader.html.metadata.languages import language_of
from trotline.agents.reader.html.page import classify_all
from trotline.agents.reader.html.writing.escaping import MIN_FENCE_LENGTH, fence
from trotline.schemas.verdicts import Page

_CLASSIFIED_LENGTH = 20_000
_BLANK_LINE = re.compile(r"\n\s*\n")


def _as_html(text: str) -> str:
    paragraphs = _BLANK_LINE.split(escape(text))
    return "<p>" + "<p>".join(paragraphs)


def parse(document: Document) -> ParseResult:
    (result,) = parse_all([document])
    return result


def parse_all(documents: Sequence[Document]) -> list[ParseResult]:
    # The model knows only HTML, so it is shown each text as a page of paragraphs.
    pages = classify_all([(_as_html(each.text[:_CLASSIFIED_LENGTH]), each.url) for each in documents])
    return list(map(_finish, documents, pages))


def _finish(document: Document, page: Page) -> ParseResult:
    text = document.text
    page.links = list(document.header_links)
    language, _ = language_of("", text)
    page.language = language or None

    mode = document.read_options.text
    if mode != "none":
        page.text = without_controls(text)
    if mode == "markdown":
        code_fence = fence(text, MIN_FENCE_LENGTH)
        page.text = f"{code_fence}\n{page.text}\n{code_fence}"
    elif mode == "html":
        # An HTML parser drops a line break that comes right after <pre>, so the text's own first one is safe.
        page.text = f"<pre>\n{escape(page.text or '', quote=False)}</pre>"
    if document.read_options.select:
        page.selected = False
    return ParseResult(page, subject=text)
