"""Fills in a page's metadata, and records where each field came from."""

import re

import numpy as np
from numpy.typing import NDArray

from trotline.agents.reader.html.links.targets import base_of
from trotline.agents.reader.html.metadata.authors import find_author
from trotline.agents.reader.html.metadata.bylines import BylineCandidates
from trotline.agents.reader.html.metadata.dates import find_published_date
from trotline.agents.reader.html.metadata.languages import language_of
from trotline.agents.reader.html.metadata.sourced import NOT_FOUND, SourcedValue
from trotline.agents.reader.html.parsed_page import ParsedPage
from trotline.agents.web.urls import resolve, split
from trotline.schemas.verdicts import Page

_LANGUAGE_SAMPLE_LENGTH = 1000
# Pages under these domains may be in English, but 1/2 is in February there.
_DAY_FIRST_DOMAINS = (".uk", ".ie", ".au", ".nz", ".in", ".eu", ".sg", ".za")
_NON_US_ENGLISH = re.compile("en.(?!us)", re.IGNORECASE)


def add_metadata(page: Page, parsed: ParsedPage, is_main: NDArray[np.bool_], text: str) -> None:
    """`is_main` has a flag for each block, and `text` is the main text."""
    declared = parsed.declared
    # The bylines and dates that a listing shows belong to other pages.
    bylines = None
    if page.page_class == "content":
        bylines = BylineCandidates(parsed.document, parsed.title.block, is_main)

    language_tag = _declared_language(parsed)
    language = language_of(language_tag, f"{parsed.title.text} {text[:_LANGUAGE_SAMPLE_LENGTH]}")
    month_first = _writes_month_first(language.value, language_tag, parsed.url)
    fields = {
        "title": SourcedValue(parsed.title.text, parsed.title.source),
        "author": find_author(declared, bylines, parsed.url),
        "published": find_published_date(declared, bylines, parsed.url, month_first=month_first),
        "language": language,
        "canonical": _canonical_url(parsed),
    }
    set_fields(page, fields)
    page.json_ld = declared.json_ld


def set_fields(page: Page, fields: dict[str, SourcedValue]) -> None:
    """Sets the fields that have a value, and notes where each was found."""
    for name, found in fields.items():
        if found.value:
            setattr(page, name, found.value)
            page.sources[name] = found.source


def _declared_language(parsed: ParsedPage) -> str:
    root = parsed.document.elements[0]
    return root.get("lang") or next(parsed.declared.meta("content-language", "og:locale"), "")


def _writes_month_first(language: str, language_tag: str, url: str) -> bool:
    """Says whether 1/2 is in January on this page, as it is in American English."""
    if language not in ("en", ""):
        return False
    if _NON_US_ENGLISH.match(language_tag):
        return False
    return not split(url).host.endswith(_DAY_FIRST_DOMAINS)


def _canonical_url(parsed: ParsedPage) -> SourcedValue:
    url = _absolute_url(parsed, _canonical_href(parsed))
    if url:
        return SourcedValue(url, "<link>")
    for href in parsed.declared.metas.get("og:url", ()):
        url = _absolute_url(parsed, href)
        # Some templates put the front page in every og:url, so only the front page may name it.
        if url and (not _is_front_page(url) or _is_front_page(parsed.url)):
            return SourcedValue(url, "og:url")
    return NOT_FOUND


def _canonical_href(parsed: ParsedPage) -> str:
    """Returns the href of the first <link rel="canonical">, or an empty string."""
    for link in parsed.document.named("link"):
        if "canonical" in link.get("rel").lower():
            return link.get("href")
    return ""


def _absolute_url(parsed: ParsedPage, href: str) -> str | None:
    if not href.strip():
        return None
    return resolve(base_of(parsed.document, parsed.url), href)


def _is_front_page(url: str) -> bool:
    return split(url).path == "/"
