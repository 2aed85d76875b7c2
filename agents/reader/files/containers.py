"""Looks into a file to tell its format and its name, and reads the properties of an office file."""

import codecs
import io
import re
import zipfile
import zlib
from html import unescape
from typing import Any

from trotline.agents.reader.files.contents import MAX_UNPACKED_BYTES, BadFile, Properties, cut_short, locked
from trotline.agents.web.file_formats import (
    EXPORT,
    OLE,
    SNIFFED_BYTES,
    ZIP,
    FileFormat,
    formats_starting,
    has_document_extension,
)

_MAX_PROPERTIES_BYTES = 1 << 20
_DAY_LENGTH = len("2026-12-01")
_WESTERN_CODE_PAGE = 1252
_UTF_16_CODE_PAGE = 1200
_UNKNOWN_EXTENSION = ".bin"
_SLIDE_OR_SHEET = re.compile(r"(?:ppt/slides|xl/worksheets)/[^/]+\.xml")


def format_of(body: bytes) -> FileFormat:
    """Raises BadFile if the container shows that the file is cut, locked or too large."""
    if not body or body.isspace():
        raise BadFile("empty-file", "the file is empty")
    candidates = formats_starting(body[:SNIFFED_BYTES])
    if not candidates:
        return EXPORT
    parts = {""}
    if body.startswith(ZIP):
        parts = _folders_of_zip(body)
    elif body.startswith(OLE):
        parts = _streams_of_ole(body)
    for candidate in candidates:
        if candidate.part in parts:
            return candidate
    raise BadFile("unknown-format", "it holds no Word, Excel or PowerPoint document that can be read")


def name_for(name: str, link_text: str, body: bytes) -> str:
    """Returns a file's name, with an extension. One such as "download.jsp" gives way to the link's text."""
    for candidate in (name, link_text):
        if has_document_extension(candidate):
            return candidate
    try:
        extension = format_of(body).extensions[0]
    except BadFile:
        extension = _UNKNOWN_EXTENSION
    return (link_text or name or "document") + extension


def _folders_of_zip(body: bytes) -> set[str]:
    try:
        entries = zipfile.ZipFile(io.BytesIO(body)).infolist()
    except zipfile.BadZipFile:
        # The list of entries is at the end.
        raise cut_short() from None
    except (ValueError, NotImplementedError):
        raise BadFile("damaged", "its list of contents is not valid") from None
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise BadFile("too-large", f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
    return {re.split(r"[/\\]", entry.filename)[0].lower() for entry in entries}


def unpacked_size(body: bytes) -> int:
    if not body.startswith(ZIP):
        return len(body)
    return sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(body)).infolist())


def _open_ole(body: bytes) -> Any:
    # Every crawl imports this module, and few meet such a file.
    import olefile

    return olefile.OleFileIO(io.BytesIO(body))


def _streams_of_ole(body: bytes) -> set[str]:
    try:
        file = _open_ole(body)
        names = [path[0] for path in file.listdir() if len(path) == 1]
        # The parsers would read what there is of a cut stream, and say nothing.
        is_whole = all(len(file.openstream(name).read()) == file.get_size(name) for name in names)
    except (OSError, ValueError, IndexError, OverflowError):
        is_whole = False
    if not is_whole or not names:
        raise cut_short()
    streams = {name.lower() for name in names}
    # An encrypted .docx, .xlsx or .pptx is kept in the older container.
    if "encryptedpackage" in streams:
        raise locked()
    return streams


def properties_of(body: bytes) -> Properties:
    try:
        return _properties_of_zip(body) if body.startswith(ZIP) else _properties_of_ole(body)
    except (OSError, EOFError, LookupError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error):
        return Properties()  # The text is still of use.


def _properties_of_zip(body: bytes) -> Properties:
    archive = zipfile.ZipFile(io.BytesIO(body))
    names = archive.namelist()
    parts = [name for name in names if name in ("docProps/core.xml", "docProps/app.xml")]
    xml = "".join(archive.open(name).read(_MAX_PROPERTIES_BYTES).decode(errors="replace") for name in parts)

    def value_of(tag: str) -> str:
        element = re.search(rf"<{tag}(?: [^<>]*)?(?<!/)>([^<]*)", xml)
        return unescape(element[1]).strip() if element else ""

    stated_pages = value_of("Pages")
    slides_or_sheets = [name for name in names if _SLIDE_OR_SHEET.fullmatch(name)]
    pages = int(stated_pages) if stated_pages.isdecimal() else len(slides_or_sheets)
    created = value_of("dcterms:created")[:_DAY_LENGTH]
    return Properties(value_of("dc:title"), value_of("dc:creator"), created, pages or None)


def _properties_of_ole(body: bytes) -> Properties:
    stated = _open_ole(body).get_metadata()
    # The number is stored with a sign, so that of UTF-8 is negative.
    code_page = (stated.codepage or _WESTERN_CODE_PAGE) % 65536
    codec = codecs.lookup("utf-16-le" if code_page == _UTF_16_CODE_PAGE else f"cp{code_page}")

    def as_text(value: object) -> str:
        return value.decode(codec.name, "replace") if isinstance(value, bytes) else str(value or "")

    created = str(stated.create_time or "")[:_DAY_LENGTH]
    pages = stated.num_pages or stated.slides or None
    return Properties(as_text(stated.title), as_text(stated.author), created, pages)
