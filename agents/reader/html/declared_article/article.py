"""Decides whether a page holds its article only as data, and reads that article."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from trotline.agents.reader.html.declared_article.bodies import Body, json_ld_bodies, next_data_bodies
from trotline.agents.reader.html.declared_article.rich_text import as_html
from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.dom.layout import document_of
from trotline.agents.reader.html.dom.parsing import parse
from trotline.agents.reader.html.metadata.site_names import normalize
from trotline.agents.reader.html.parsed_page import ParsedPage
from trotline.agents.reader.html.selection import find_matches
from trotline.agents.web.urls import readable, split
from trotline.schemas.public import JunkKind

# A page with this much main text shows its article, so its data is not even parsed.
ENOUGH_SHOWN = 500
# Otherwise, the article must be longer than the shown text by both this factor and this margin.
_LENGTH_FACTOR = 3
_LENGTH_MARGIN = 100

_MAX_BODIES = 2000
# Turning a body into a document is the costly step, so it is done for only so many.
_MAX_READ_BODIES = 8
_MIN_TITLE_LENGTH = 4


class Article(NamedTuple):
    document: Document  # The article alone, as if it were a page.
    title: str  # It may be empty.
    source: str
    match_counts: dict[str, int]  # How many of its elements each selector to strip matches.
    truncated: bool


def find_article(
    parsed: ParsedPage, shown_length: int, junk_kind: JunkKind | None, strip: Sequence[str]
) -> Article | None:
    """`shown_length` is that of the main text in the HTML, and `junk_kind` is what the model says."""
    # A bot wall slows its site down, and nothing on the page may undo that.
    if shown_length >= ENOUGH_SHOWN or junk_kind == "bot-wall":
        return None
    min_length = _LENGTH_FACTOR * shown_length + _LENGTH_MARGIN
    for bodies in (json_ld_bodies(parsed), next_data_bodies(parsed)):
        own_bodies = _own_bodies(parsed, bodies, min_length, junk_kind)
        articles = [_read(body, strip) for body in own_bodies[:_MAX_READ_BODIES]]
        longest = max(articles, key=_length_of, default=None)
        if longest and _length_of(longest) > min_length:
            return longest
    return None


def _own_bodies(
    parsed: ParsedPage, bodies: Iterable[Body], min_length: int, junk_kind: JunkKind | None
) -> list[Body]:
    """Leaves out the bodies of other pages, of which a listing may hold many."""
    candidates = [body for body in islice(bodies, _MAX_BODIES) if _may_be_longer(body, min_length)]
    if not candidates:
        return []
    page_title = normalize(parsed.title.text)
    page_slug = _slug_of(split(parsed.url).path)
    named = [body for body in candidates if _is_named_as_page(body, page_title, page_slug)]
    if named:
        return named

    # A page that says it is an error or a login may still carry its site's texts.
    if junk_kind not in (None, "empty-shell"):
        return []
    unlisted = [body for body in candidates if not body.is_list_item]
    titles = {body.title for body in unlisted}
    return unlisted if len(titles) == 1 else []


def _may_be_longer(body: Body, min_length: int) -> bool:
    if isinstance(body.value, str):
        # Words are set apart in most scripts. Encoded data and compiled code are in ASCII, but not words.
        return len(body.value) > min_length and (" " in body.value or not body.value.isascii())
    return isinstance(body.value, dict | list)


def _is_named_as_page(body: Body, page_title: str, page_slug: str) -> bool:
    title = normalize(body.title)
    if len(title) >= _MIN_TITLE_LENGTH and title == page_title:
        return True
    return bool(page_slug) and _slug_of(body.address) == page_slug


def _slug_of(address: str) -> str:
    """Returns the last part of a path, which is the same for /notes/tides/ and /notes/tides/index.html."""
    path = address.partition("#")[0].removesuffix(".html").removesuffix("/index").rstrip("/")
    return readable(path.rpartition("/")[2])


def _read(body: Body, strip: Sequence[str]) -> Article:
    html, is_cut = as_html(body.value)
    dom = parse(f"<body>{html}")
    matches = find_matches(dom.tree, select=(), strip=strip)
    document = document_of(dom.tree, matches.marks)
    return Article(document, body.title, body.source, matches.counts, truncated=is_cut or dom.truncated)


def _length_of(article: Article) -> int:
    return sum(map(len, article.document.block_texts))
