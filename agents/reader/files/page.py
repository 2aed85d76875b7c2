"""Reads a document into a page: runs its format's parser, and takes the text, links and metadata."""

import contextlib
import hashlib
import importlib
import re
from datetime import date
from itertools import islice
from typing import NamedTuple

from trotline.agents.reader.documents import finish
from trotline.agents.reader.files.containers import format_of, name_for
from trotline.agents.reader.files.contents import MAX_TEXT_BYTES, BadFile, Contents, Piece
from trotline.agents.reader.files.titles import title_of
from trotline.agents.reader.formats.base import Document, ParseResult
from trotline.agents.reader.html.dom.layout import document_of
from trotline.agents.reader.html.dom.parsing import parse
from trotline.agents.reader.html.dom.strings import tidy, without_controls
from trotline.agents.reader.html.links.finder import links_of
from trotline.agents.reader.html.links.kept import MAX_LINKS, within_limits
from trotline.agents.reader.html.metadata.languages import language_of
from trotline.agents.reader.html.metadata.sourced import SourcedValue
from trotline.agents.reader.html.page_metadata import set_fields
from trotline.agents.reader.html.page_text import shown_text, written
from trotline.agents.web.file_formats import EXPORT, has_document_extension
from trotline.agents.web.urls import resolve, split
from trotline.schemas.links import Link
from trotline.schemas.public import Attachment, File
from trotline.schemas.verdicts import Page

_WORD_CHARACTER = re.compile(r"\w")
_BARE_URL = re.compile(r"https?://[!#-&*-;=?-Z_a-z~]+")
# These are the names of accounts that a computer comes with.
_NO_AUTHOR = re.compile(
    r"admin(?:istrator)?|user|owner|unknown|lenovo|dell|hp|pc|.{0,20}用户|.{0,20} user", re.IGNORECASE
)
# Programs write an earlier year when they do not know the date.
_EARLIEST_YEAR = 1990
_MAX_AUTHOR_LENGTH = 200
_LANGUAGE_SAMPLE_LENGTH = 1000


class ReadFile(NamedTuple):
    page: Page
    media_type: str  # The one that it was read as.


class _Written(NamedTuple):
    text: str
    subject: str  # The text on one line.
    links: list[Link]
    truncated: bool


def read_file(document: Document, name: str, link_text: str = "") -> ReadFile:
    """Raises BadFile if it gives no text. `name` is the one that it came under."""
    body = document.body
    file_format = format_of(body)
    if file_format is EXPORT and name.lower().endswith(".pdf"):
        raise BadFile("unknown-format", "it has the name of a PDF, but is none; it may be an error page")
    parser = importlib.import_module(f"{__package__}.{file_format.parser}")
    contents: Contents = parser.parse(body, file_format)

    page = Page(
        page_class="content",
        confidence=1.0,
        probabilities={"content": 1.0, "nav-shell": 0.0, "junk": 0.0},
        reasons=["it is a document"],
        truncated=contents.truncated,
        selected=False if document.read_options.select else None,
    )
    subject = _add_text_and_links(page, contents, document)
    if not _WORD_CHARACTER.search(subject):
        raise BadFile("empty-file", "the file has no text")

    name = name_for(name, link_text, body)
    sha256 = hashlib.sha256(body).hexdigest()
    page.file = File(name=name, bytes=len(body), sha256=sha256, pages=contents.properties.pages)
    title = title_of(contents.properties.title, contents.heading, link_text, name)
    _add_metadata(page, contents, subject, title)
    return ReadFile(finish(document, ParseResult(page, subject)), file_format.media_type)


def _add_text_and_links(page: Page, contents: Contents, document: Document) -> str:
    """Returns the text on one line."""
    mode = document.read_options.text
    texts = []
    subjects = []
    links = list(document.header_links)
    text_bytes = 0
    for piece in contents.pieces:
        if text_bytes > MAX_TEXT_BYTES:
            page.truncated = True
            break
        written_piece = _write(piece, document)
        texts.append(written_piece.text)
        subjects.append(written_piece.subject)
        links += written_piece.links
        page.truncated |= written_piece.truncated
        text_bytes += len((written_piece.text or written_piece.subject).encode())

    subject = " ".join(subjects)
    if mode != "none":
        page.text = ("\n" if mode in ("body", "html") else "\n\n").join(filter(None, texts))
        _cut_to_limit(page, page.text)
    page.links = within_limits(links + _other_links(contents, subject, document.url))
    for link in page.links:
        if has_document_extension(split(link.url).path):
            link.role = "document"
            page.attachments.append(Attachment(link.url, link.anchor or link.url.rpartition("/")[2]))
    return subject


def _cut_to_limit(page: Page, text: str) -> None:
    """One piece may be far over the limit by itself, and its verdict must still fit the topic."""
    data = text.encode()
    if len(data) > MAX_TEXT_BYTES:
        page.text = data[:MAX_TEXT_BYTES].decode(errors="ignore")
        page.truncated = True


def _write(piece: Piece, document: Document) -> _Written:
    mode = document.read_options.text
    plain_text = None if piece.text is None else without_controls(piece.text)
    if plain_text is not None and mode in ("main", "none"):
        return _Written(plain_text, plain_text.replace("\n", " "), links=[], truncated=False)

    parsed = parse(piece.html)
    text = shown_text(document_of(parsed.tree, None))
    # The subject must be the same in every mode, since the hashes are made of it.
    subject = text.on_one_line() if plain_text is None else plain_text.replace("\n", " ")
    links = links_of(text.document, document.url).links if text.document.anchors else []
    return _Written(written(text, mode, document.url) or "", subject, links, parsed.truncated)


def _other_links(contents: Contents, text: str, url: str) -> list[Link]:
    """Documents often spell out an address, with no link behind it."""
    spelled_out = [match[0].rstrip(".,;:!?") for match in islice(_BARE_URL.finditer(text), MAX_LINKS)]
    # A line's end may have broken an address that a link has whole.
    linked = " ".join(contents.hrefs)
    hrefs = contents.hrefs + [href for href in dict.fromkeys(spelled_out) if href not in linked]
    targets = [resolve(url, href) for href in dict.fromkeys(hrefs)]
    return [Link(target) for target in targets if target and target != url]


def _add_metadata(page: Page, contents: Contents, text: str, title: SourcedValue) -> None:
    properties = contents.properties
    author = tidy(properties.author)[:_MAX_AUTHOR_LENGTH]
    # A cover and a table of contents have few words to tell a language by.
    middle = max(len(text) - _LANGUAGE_SAMPLE_LENGTH, 0) // 2
    language = language_of("", text[middle : middle + _LANGUAGE_SAMPLE_LENGTH])
    fields = {
        "title": title,
        "author": SourcedValue("" if _NO_AUTHOR.fullmatch(author) else author, "the file's properties"),
        "published": SourcedValue(_checked_day(properties.created), "the day that the file was made"),
        "language": language if language.value else language_of("", text),
    }
    set_fields(page, fields)


def _checked_day(text: str) -> str:
    with contextlib.suppress(ValueError):
        day = date.fromisoformat(text)
        if day.year >= _EARLIEST_YEAR:
            return day.isoformat()
    return ""
