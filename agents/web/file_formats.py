"""The formats of documents, with one row for each.

To read another, add a row, and its parser to `agents/reader/files/`. A file's bytes decide its format. Its
name and its stated type only say that it is meant as a document.
"""

import re
from dataclasses import dataclass

from trotline.agents.web.formats import HTML

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# This many bytes tell whether a body is a document.
SNIFFED_BYTES = 2048


@dataclass(frozen=True, kw_only=True)
class FileFormat:
    name: str
    extensions: tuple[str, ...]
    media_type: str
    signature: bytes  # What the file starts with.
    part: str = ""  # Formats that share a container are told apart by this folder or stream in it.
    parser: str  # The name of its module.


_OPEN_XML = "application/vnd.openxmlformats-officedocument"

PDF = FileFormat(
    name="pdf", extensions=(".pdf",), media_type="application/pdf", signature=b"%PDF-", parser="pdf"
)
FILE_FORMATS = (
    PDF,
    FileFormat(
        name="docx",
        extensions=(".docx", ".docm"),
        media_type=f"{_OPEN_XML}.wordprocessingml.document",
        signature=ZIP,
        part="word",
        parser="office",
    ),
    FileFormat(
        name="xlsx",
        extensions=(".xlsx", ".xlsm"),
        media_type=f"{_OPEN_XML}.spreadsheetml.sheet",
        signature=ZIP,
        part="xl",
        parser="workbook",
    ),
    FileFormat(
        name="pptx",
        extensions=(".pptx", ".ppsx"),
        media_type=f"{_OPEN_XML}.presentationml.presentation",
        signature=ZIP,
        part="ppt",
        parser="office",
    ),
    # WPS Office saves the older formats under extensions of its own.
    FileFormat(
        name="doc",
        extensions=(".doc", ".wps"),
        media_type="application/msword",
        signature=OLE,
        part="worddocument",
        parser="office",
    ),
    FileFormat(
        name="xls",
        extensions=(".xls", ".et"),
        media_type="application/vnd.ms-excel",
        signature=OLE,
        part="workbook",
        parser="workbook",
    ),
    FileFormat(
        name="ppt",
        extensions=(".ppt", ".pps", ".dps"),
        media_type="application/vnd.ms-powerpoint",
        signature=OLE,
        part="powerpoint document",
        parser="office",
    ),
    FileFormat(
        name="rtf", extensions=(".rtf",), media_type="application/rtf", signature=b"{\\rtf", parser="rtf"
    ),
)
# Many systems export HTML or text under the name of a Word or Excel file, since those programs open it.
EXPORT = FileFormat(name="html", extensions=(".doc",), media_type="text/html", signature=b"", parser="export")

DOCUMENT_EXTENSIONS = tuple(extension for row in FILE_FORMATS for extension in row.extensions)
DOCUMENT_TYPES = {row.media_type for row in FILE_FORMATS}
# An office file that is a ZIP has one of these among its first entries.
_OFFICE_ENTRIES = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"word/", b"xl/", b"ppt/")
_OFFICE_NAMESPACE = b"urn:schemas-microsoft-com:office"
_PART_OF_PAGE = re.compile(rb"<(?:a|form|link|script)\b", re.IGNORECASE)
# PDF readers allow this much before the signature.
_MAX_PDF_OFFSET = 1024


def has_document_extension(name: str) -> bool:
    return name.lower().endswith(DOCUMENT_EXTENSIONS)


def formats_starting(head: bytes) -> list[FileFormat]:
    """Returns the formats that a body which starts so may have."""
    offset = head.find(PDF.signature, 0, _MAX_PDF_OFFSET)
    # A page or a text may quote the signature, but a script's stray output before it is next to nothing.
    if offset > 0 and b"<" not in head[:offset] and b" obj" in head[offset:] and not head.isascii():
        return [PDF]
    start = head.lstrip(b"\xef\xbb\xbf \t\r\n")
    return [row for row in FILE_FORMATS if start.startswith(row.signature)]


def is_document(head: bytes, media_type: str, name: str, *, is_download: bool) -> bool:
    """`head` is the body's start. `is_download` says that the server has given the file a name."""
    is_named = has_document_extension(name) or media_type in DOCUMENT_TYPES
    if head.startswith(ZIP):
        return is_named or any(entry in head for entry in _OFFICE_ENTRIES)
    if formats_starting(head):
        return True
    # A file's URL may give an ordinary page, such as one that asks to sign in.
    if media_type in HTML.media_types and not is_download:
        is_bare_table = b"<table" in head.lower() and not _PART_OF_PAGE.search(head)
        return is_named and (_OFFICE_NAMESPACE in head or is_bare_table)
    return is_named
