"""Finds the documents that a page links to or embeds."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.dom.strings import tidy
from trotline.agents.reader.html.links.anchors import Anchors
from trotline.agents.reader.html.links.kept import MAX_ANCHOR_LENGTH
from trotline.agents.reader.html.links.targets import Targets
from trotline.agents.web.file_formats import DOCUMENT_EXTENSIONS, DOCUMENT_TYPES, has_document_extension
from trotline.agents.web.formats import has_ignored_extension
from trotline.agents.web.http.file_names import name_in_url
from trotline.agents.web.urls import resolve, split
from trotline.schemas.links import Link
from trotline.schemas.public import Attachment

MAX_ATTACHMENTS = 10_000

_DOCUMENTS = "|".join(extension[1:] for extension in DOCUMENT_EXTENSIONS)
# These are not read, but a notice's forms often come in one.
_OTHERS = "ofd|zip|rar|7z"
# Most links have none of this, and are passed over quickly.
_CUE = re.compile(rf"\.(?:{_DOCUMENTS}|{_OTHERS})|down|attach|file")
# A file's size or type often follows its name, as in "form.doc (24 KB)".
_FILE_NAME = re.compile(
    rf"\w\W?\.({_DOCUMENTS}|{_OTHERS})\s*(?:$|[(（\[【]|[0-9.]+\s?[km]b?$)", re.IGNORECASE
)
_DOWNLOAD_SCRIPT = re.compile(
    r"/(?:\w{0,20}down(?:load)?(?:file|attach\w{0,4})?|attach(?:ment)?|(?:get|show|view)_?file)"
    r"(?:\.(?:jspx?|do|action|php|as[ph]x?))?$",
    re.IGNORECASE,
)
_NAMES_ONE_FILE = re.compile(r"[?&]\w{0,20}(?:id|file|name|path|url|key)=[^&]", re.IGNORECASE)
_ATTACHMENT_WORD = re.compile("附件|attach", re.IGNORECASE)
_CHINESE = re.compile("[\u4e00-\u9fff]")
_FILE_IN_VIEWER = re.compile(r"viewer\.html\?(?:[^#]*&)?file=([^&#]+)")


class _Found(NamedTuple):
    url: str
    name: str
    is_sure: bool  # It cannot be a page, so a crawl that wants no documents need not ask for it.


def embedded_documents(document: Document, targets: Targets) -> Iterator[Link]:
    """Yields the links of <embed> and <object>, and the file that a frame with PDF.js shows."""
    for element in document.named("embed") + document.named("object") + document.named("iframe"):
        url = targets.of_guess(element.get("src") or element.get("data"))
        in_viewer = _FILE_IN_VIEWER.search(url or "")
        if url and in_viewer:
            url = resolve(url, unquote(in_viewer[1]))
        if url and (
            in_viewer or element.get("type") in DOCUMENT_TYPES or has_document_extension(split(url).path)
        ):
            yield Link(url, tidy(element.get("title"))[:MAX_ANCHOR_LENGTH], role="document")


def attachments_of(
    document: Document, targets: Targets, anchors: Anchors, links: list[Link]
) -> list[Attachment]:
    """It also gives their role to those of the links that surely lead to a document."""
    by_url: dict[str, _Found] = {}
    for found in (*_among_links(links), *_by_attributes(document, targets, anchors)):
        earlier = by_url.get(found.url, found)
        by_url[found.url] = _Found(found.url, earlier.name or found.name, earlier.is_sure or found.is_sure)
    if not by_url:
        return []

    for link in links:
        if not link.role and link.url in by_url and by_url[link.url].is_sure:
            link.role = "document"
    first = list(by_url.values())[:MAX_ATTACHMENTS]
    return [Attachment(each.url, each.name or name_in_url(each.url) or each.url) for each in first]


def _among_links(links: Iterable[Link]) -> Iterator[_Found]:
    for link in links:
        if link.role == "document":
            yield _Found(link.url, link.anchor, is_sure=True)
        elif not link.role and _CUE.search(f"{link.url} {link.anchor}".lower()):
            yield from _judge(link.url, link.anchor)


def _by_attributes(document: Document, targets: Targets, anchors: Anchors) -> Iterator[_Found]:
    """An attachment whose link says nofollow is listed too, although it is not fetched."""
    unfollowed = set(anchors.unfollowed)
    for number in document.numbers_by_tag.get("a", ()):
        anchor = document.elements[number]
        attributes = anchor.attributes
        if len(attributes) < 2:
            continue
        stated_name = attributes.get("download") or attributes.get("title") or ""
        has_type = attributes.get("type") in DOCUMENT_TYPES
        is_named = has_document_extension(stated_name)
        url = targets.of_guess(anchor.get("href")) if has_type or is_named or number in unfollowed else None
        if not url:
            continue
        name = anchors.label_of(number)[:MAX_ANCHOR_LENGTH]
        if has_type or is_named:
            is_sure = has_type or "download" in attributes
            yield _Found(url, name or tidy(stated_name)[:MAX_ANCHOR_LENGTH], is_sure)
        yield from _judge(url, name)


def _judge(url: str, name: str) -> Iterator[_Found]:
    parts = split(url)
    if _FILE_IN_VIEWER.search(url):
        return
    if has_document_extension(parts.path):
        # ".et" is a workbook of WPS Office, but also marks a page in Estonian.
        if not parts.path.endswith(".et") or _CHINESE.search(name):
            yield _Found(url, name, is_sure=has_ignored_extension(parts.path))
        return

    file_name = _FILE_NAME.search(name)
    has_name = bool(file_name) or has_document_extension(name_in_url(url))
    is_script = bool(_DOWNLOAD_SCRIPT.search(parts.path) and _NAMES_ONE_FILE.search(parts.query))
    is_archive = _FILE_NAME.search(parts.path) and _ATTACHMENT_WORD.search(f"{parts.path} {name}")
    if is_script or is_archive or (has_name and not parts.path.endswith((".html", ".htm"))):
        yield _Found(url, name, is_sure=is_script and has_name)
