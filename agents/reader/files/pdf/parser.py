"""Opens a PDF, reads its pages, and says why if it gives no text."""

import contextlib
import ctypes
import re
from collections import Counter
from collections.abc import Iterator

import pypdfium2
import pypdfium2.raw as pdfium

from trotline.agents.reader.files.contents import MAX_PAGES, BadFile, Contents, Properties, cut_short, locked
from trotline.agents.reader.files.pdf.lines import Fonts, Line, lines_of
from trotline.agents.reader.files.pdf.margins import without_margins
from trotline.agents.reader.files.pdf.paragraphs import pieces_of
from trotline.agents.reader.files.titles import MEASURED_LINES, SizedLine, first_heading
from trotline.agents.reader.files.wrapping import joined
from trotline.agents.web.file_formats import FileFormat

# Some servers add a page's worth of their own output after the file.
_SEARCHED_END_BYTES = 64 << 10
_DAY = re.compile(r"(?:D:)?([0-9]{4})([0-9]{2})([0-9]{2})")
# A scanned page has no more text than a scanner's mark, and a picture that covers this share of it.
_MAX_MARK_LENGTH = 30
_MIN_SCAN_SHARE = 0.5
# A font with no map to Unicode gives such characters.
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_MAX_UNMAPPED_SHARE = 0.3
_SAMPLE_LENGTH = 500


def parse(body: bytes, file_format: FileFormat) -> Contents:
    if b"%%EOF" not in body[-_SEARCHED_END_BYTES:]:
        raise cut_short()
    try:
        with contextlib.closing(pypdfium2.PdfDocument(body)) as document:
            return _read(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise locked() from None
        raise BadFile("damaged", "it is not a valid PDF") from None


def _read(document: pypdfium2.PdfDocument) -> Contents:
    pages = []
    hrefs: list[str] = []
    unread_pages = 0
    fonts: Fonts = {}
    for number in range(min(len(document), MAX_PAGES)):
        with contextlib.closing(document[number]) as page:
            lines = lines_of(page.get_textpage(), page.get_rotation(), fonts)
            hrefs += _hrefs_of(document, page)
            text = "".join([line.text for line in lines])
            sample = text[:_SAMPLE_LENGTH]
            is_garbled = len(_UNMAPPED.findall(sample)) > _MAX_UNMAPPED_SHARE * len(sample)
            if is_garbled or _is_scan(page, text):
                unread_pages += 1
            pages.append(lines)

    if not any(pages) or unread_pages == len(pages):
        if unread_pages:
            raise BadFile(
                "scanned", "its pages are pictures, or have a font that hides their text; it needs OCR"
            )
        raise BadFile("empty-file", "the file has no text")

    body_size = _body_size(pages)
    pages = without_margins(pages, body_size)
    lines = [line for page_lines in pages for line in page_lines]
    heading = first_heading([SizedLine(joined([line.text]), line.size) for line in lines[:MEASURED_LINES]])
    # A cover is often a picture, and so is the last page.
    lacks_pages = unread_pages > min(2, len(pages) / 5) or len(document) > MAX_PAGES
    return Contents(pieces_of(lines, body_size), _properties_of(document), heading, hrefs, lacks_pages)


def _is_scan(page: pypdfium2.PdfPage, text: str) -> bool:
    if len(text) > _MAX_MARK_LENGTH:
        return False
    covered = 0.0
    for picture in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]):
        if not text:
            return True
        left, bottom, right, top = picture.get_bounds()
        covered += (right - left) * (top - bottom)
    return bool(covered > _MIN_SCAN_SHARE * page.get_width() * page.get_height())


def _body_size(pages: list[list[Line]]) -> float:
    lengths: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            lengths[line.size] += len(line.text)
    return lengths.most_common(1)[0][0]


def _hrefs_of(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position = ctypes.c_int()
    link = pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page.raw, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        size = pdfium.FPDFAction_GetURIPath(document.raw, action, None, 0) if action else 0
        if size > 1:
            href = ctypes.create_string_buffer(size)
            pdfium.FPDFAction_GetURIPath(document.raw, action, href, size)
            yield href.value.decode(errors="replace")


def _properties_of(document: pypdfium2.PdfDocument) -> Properties:
    properties = Properties(pages=len(document))
    with contextlib.suppress(UnicodeError):
        day = _DAY.match(document.get_metadata_value("CreationDate"))
        properties.created = "-".join(day.groups()) if day else ""
        properties.title = document.get_metadata_value("Title")
        properties.author = document.get_metadata_value("Author")
    return properties
