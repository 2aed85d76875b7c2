"""The parser of HTML or text that a system has exported under the name of a Word or Excel file."""

import email
import email.policy
import re
from html import escape

from selectolax.lexbor import LexborHTMLParser

from trotline.agents.reader.files.contents import BadFile, Contents, Piece, Properties, table_pieces
from trotline.agents.reader.html.dom.parsing import parse as parse_html
from trotline.agents.reader.html.page import classify_all
from trotline.agents.web.file_formats import SNIFFED_BYTES, FileFormat
from trotline.agents.web.http.charsets import decode

_HTML_TAG = re.compile(r"<(?:!doctype html|html|head|meta|body|table|div|p|h1)[\s>]", re.IGNORECASE)
_WEB_ARCHIVE = re.compile(rb"\s*MIME-Version:", re.IGNORECASE)
_SEARCHED_LENGTH = 100_000
_MAX_ERROR_LENGTH = 500
_ERROR_KINDS = ("not-found", "error", "login", "bot-wall")
_MIN_CONFIDENCE = 0.9


def parse(body: bytes, file_format: FileFormat) -> Contents:
    text = _page_of_web_archive(body) if _WEB_ARCHIVE.match(body) else decode(body).text
    start = text[:SNIFFED_BYTES].lstrip()
    if _HTML_TAG.search(start):
        tree = parse_html(text[:_SEARCHED_LENGTH]).tree
        _refuse_error_page(text, tree)
        title = tree.css_first("title")
        heading = tree.css_first("h1, h2, caption")
        return Contents(
            [Piece(text)], Properties(title.text() if title else ""), heading.text() if heading else ""
        )
    if not start or start.startswith(("<", "{")) or "\0" in start or "\ufffd" in start:
        raise BadFile("unknown-format", "it has the name of a document, but is in no format that can be read")
    return from_text(text)


def _refuse_error_page(html: str, tree: LexborHTMLParser) -> None:
    """A download script that has failed may have sent the file's headers already."""
    if (
        len(html) > _SEARCHED_LENGTH
        or tree.css_first("table")
        or len(tree.text(strip=True)) > _MAX_ERROR_LENGTH
    ):
        return
    (page,) = classify_all([(html, "https://page.invalid/download")])
    if page.junk_kind in _ERROR_KINDS and page.confidence > _MIN_CONFIDENCE:
        raise BadFile("unknown-format", f"the server sent a page in its place: {page.junk_kind}")


def _page_of_web_archive(body: bytes) -> str:
    """Word calls this format a single file web page."""
    page = email.message_from_bytes(body.lstrip(), policy=email.policy.default).get_body(("html",))
    content = page.get_payload(decode=True) if page else None
    return decode(content, page["content-type"]).text if page and isinstance(content, bytes) else ""


def from_text(text: str) -> Contents:
    """A text whose lines all have tabs is a table."""
    lines = [line for line in text.splitlines() if line.strip()]
    if lines and all("\t" in line for line in lines[1:] or lines):
        return Contents(table_pieces((line.split("\t") for line in lines), lines[-1].count("\t") + 1))
    return Contents([Piece("".join(f"<p>{escape(line)}" for line in lines))])
