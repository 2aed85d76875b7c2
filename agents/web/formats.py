"""The formats that Trotline reads, with one row for each.

The scope, the fetcher and the reader all go by these rows. To read another kind of page, add a row to
`PAGE_FORMATS`, and a module of the same name to `agents/reader/formats/`. Documents, which are told by
their bytes, have their rows in `file_formats.py`.
"""

from dataclasses import dataclass

from trotline.schemas.fetches import Request
from trotline.schemas.options import MAX_DOCUMENT_BYTES, MAX_PAGE_BYTES, MAX_SITEMAP_BYTES


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str  # Also the name of its parser's module.
    media_types: tuple[str, ...]
    extensions: tuple[str, ...]
    max_bytes: int  # The limit applies both before and after decompression.
    # A text format is decoded before it is parsed. The parser of any other gets only the bytes.
    is_text: bool = False
    # The body may be a list of URLs. The start of a list is of use, so one that is too large is cut short.
    may_list_urls: bool = False
    preference: float = 1.0  # Its weight in the Accept header. With 0, it is not asked for.


HTML = Format(
    name="html",
    media_types=("text/html", "application/xhtml+xml"),
    extensions=(".html", ".htm"),
    max_bytes=MAX_PAGE_BYTES,
    is_text=True,
)
PLAIN_TEXT = Format(
    name="plain_text",
    media_types=("text/plain",),
    extensions=(".txt",),
    max_bytes=MAX_PAGE_BYTES,
    is_text=True,
    may_list_urls=True,
    preference=0.9,
)
MARKDOWN = Format(
    name="markdown",
    media_types=("text/markdown", "text/x-markdown"),
    extensions=(".md", ".markdown"),
    max_bytes=MAX_PAGE_BYTES,
    is_text=True,
    # Some servers send Markdown in place of HTML to whoever names it, whatever its weight.
    preference=0,
)
# Sitemaps, sitemap indexes and feeds. They give URLs, and no record.
SITEMAP = Format(
    name="sitemaps",
    media_types=("text/xml", "application/xml"),
    extensions=(".xml", ".xml.gz", ".txt.gz"),
    max_bytes=MAX_SITEMAP_BYTES,
    is_text=True,
    may_list_urls=True,
)

# The formats that give a record.
PAGE_FORMATS = (HTML, PLAIN_TEXT, MARKDOWN)

LARGEST_BODY_BYTES = max(MAX_DOCUMENT_BYTES, *(row.max_bytes for row in (*PAGE_FORMATS, SITEMAP)))

# Links to such files are not followed, unless a row of `PAGE_FORMATS` claims the extension.
_OTHER_EXTENSIONS = (
    ".png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .tif .tiff "
    ".mp3 .mp4 .m4a .wav .ogg .flac .avi .mov .mkv .webm .flv .wmv "
    ".zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .exe .msi .dmg .iso .apk .deb .rpm .whl .jar "
    ".pdf .epub .doc .docx .xls .xlsx .ppt .pptx .css .woff .woff2 .ttf .otf"
).split()
_PAGE_EXTENSIONS = {extension for row in PAGE_FORMATS for extension in row.extensions}
_IGNORED_EXTENSIONS = tuple(set(_OTHER_EXTENSIONS) - _PAGE_EXTENSIONS)

# Many servers know no type for Markdown, so its name must tell.
_VAGUE_TYPES = ("text/plain", "application/octet-stream")
_MARKDOWN_ENDINGS = (*MARKDOWN.extensions, "/llms.txt", "/llms-full.txt")

_FEED_TYPE_ENDINGS = ("rss+xml", "atom+xml", "rdf+xml")
_COMPRESSED_TYPE_ENDINGS = ("gzip", "octet-stream")


def has_ignored_extension(path: str) -> bool:
    return path.lower().endswith(_IGNORED_EXTENSIONS)


def accept_header() -> str:
    accepted = []
    for row in PAGE_FORMATS:
        if not row.preference:
            continue
        weight = "" if row.preference == 1 else f";q={row.preference}"
        accepted += [media_type + weight for media_type in row.media_types]
    return ",".join([*accepted, "*/*;q=0.1"])


def page_format_of(media_type: str, url: str = "") -> Format | None:
    if media_type in _VAGUE_TYPES and url.partition("?")[0].lower().endswith(_MARKDOWN_ENDINGS):
        return MARKDOWN
    for row in PAGE_FORMATS:
        if media_type in row.media_types:
            return row
    return None


def media_type_as_read(media_type: str, url: str) -> str:
    """Returns the stated type, unless the page was read as another."""
    page_format = page_format_of(media_type, url)
    if page_format is None or media_type in page_format.media_types:
        return media_type
    return page_format.media_types[0]


def _is_named_like_sitemap(url: str) -> bool:
    return "sitemap" in url.lower() or url.endswith(SITEMAP.extensions)


def _looks_like_sitemap(request: Request, media_type: str) -> bool:
    if media_type in SITEMAP.media_types or media_type.endswith(_FEED_TYPE_ENDINGS):
        return True
    if media_type.endswith(_COMPRESSED_TYPE_ENDINGS):
        return _is_named_like_sitemap(request.url) or (request.may_list and "gzip" in media_type)
    return media_type in PLAIN_TEXT.media_types and _is_named_like_sitemap(request.url)


def expected_format(request: Request, media_type: str) -> Format | None:
    """Says what a response should be, before its body is read. None means that the body is of no use."""
    media_type = media_type or "text/plain"
    if _looks_like_sitemap(request, media_type):
        return SITEMAP
    return page_format_of(media_type, request.url)
