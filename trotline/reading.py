"""`trotline.read_page`, which reads one page and needs no broker."""

from collections.abc import Iterable
from typing import get_args

from trotline.agents.intake.options import check_options
from trotline.agents.reader.files.contents import BadFile
from trotline.agents.reader.files.page import read_file
from trotline.agents.reader.formats.base import Document
from trotline.agents.reader.html.page import read_html_page
from trotline.agents.reader.relevance import add_relevance
from trotline.agents.web.file_formats import SNIFFED_BYTES, formats_starting
from trotline.agents.web.formats import HTML
from trotline.agents.web.http.charsets import Decoded, decode
from trotline.agents.web.http.file_names import name_in_url
from trotline.agents.web.urls import resolve
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.options import MAX_DOCUMENT_BYTES, TextMode
from trotline.schemas.verdicts import Page

PLACEHOLDER_URL = "https://page.invalid/"


def decoded(html: str | bytes) -> Decoded:
    """Checks a page that a caller gave, and decodes it if it is bytes."""
    if not isinstance(html, str | bytes):
        raise UsageError(f"give the page as str or bytes, not {type(html).__name__}")
    if len(html) > HTML.max_bytes:
        raise UsageError(f"the page is over the limit of {HTML.max_bytes >> 20} MiB")
    if isinstance(html, bytes):
        return decode(html)
    return Decoded(html, "utf-8")


def checked_url(url: str) -> str:
    resolved = resolve(url, "")
    if resolved is None:
        raise UsageError(f"{url!r} is not an http(s) URL; write it like https://example.org/")
    return resolved


def _as_list(selectors: Iterable[str] | None) -> list[str]:
    if selectors is None:
        return []
    if isinstance(selectors, str) or not isinstance(selectors, Iterable):
        return [selectors]
    return list(selectors)


def read_given_file(body: bytes, url: str, name: str, read_options: ReadOptions) -> Page:
    """Reads a PDF or office file in this process."""
    if len(body) > MAX_DOCUMENT_BYTES:
        raise UsageError(f"the document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB")
    try:
        return read_file(Document(url, read_options, text="", codec="utf-8", body=body), name).page
    except BadFile as error:
        raise TrotlineError(f"cannot read {name or 'the document'}: {error}") from None


def read_page(
    html: str | bytes,
    url: str | None = None,
    *,
    about: Iterable[str] = (),
    text: TextMode = "main",
    select: Iterable[str] | None = None,
    strip: Iterable[str] | None = None,
) -> Page:
    """Reads a page as a crawl would. Relative links are resolved against `url`.

    The bytes of a PDF or office file are read as that. If it gives no text, TrotlineError says why.
    `select` and `strip` are CSS selectors, each given as one text or as several.
    """
    if text not in get_args(TextMode):
        raise UsageError(f"text={text!r} is not known; choose from {', '.join(get_args(TextMode))}")
    terms = (about,) if isinstance(about, str) else tuple(about)
    selectors = check_options({"select": _as_list(select), "strip": _as_list(strip)})
    read_options = ReadOptions(about=terms, text=text, select=selectors.select, strip=selectors.strip)
    page_url = checked_url(url) if url else PLACEHOLDER_URL
    if isinstance(html, bytes) and formats_starting(html[:SNIFFED_BYTES]):
        return read_given_file(html, page_url, name_in_url(page_url), read_options)
    source = decoded(html)
    result = read_html_page(source.text, page_url, read_options, source.codec)
    add_relevance(result.page, result.subject, read_options)
    return result.page
