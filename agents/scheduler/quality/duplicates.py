"""The texts that one crawl has seen on one site, for finding duplicates and soft 404s.

A page looks like an earlier one if their texts have the same digest or nearly the same sketch: texts whose
sketches share a band are candidates, and their whole sketches are then compared. That is enough to suspect a
trap, but the products of a shop and the notices of a series look alike too.

A page is a duplicate only if it has the same `Content` as an earlier one. Only duplicates count towards a
soft 404, because a false mark costs the user a page, and a missed one costs little.
"""

import zlib
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from trotline.agents.web.text.sketches import NEAR, bands, nearness
from trotline.agents.web.urls import split
from trotline.schemas.public import PageClass
from trotline.schemas.verdicts import Content, Fingerprint, Page
from trotline.schemas.wire import digest
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_FLAG, AS_TEXT, Table, as_json

# A body that a site returns for this many URLs is a soft 404, whatever it looks like.
SOFT_404_URLS = 5


class SeenText(msgspec.Struct, array_like=True):
    """The first page that had a text. It is stored as an array, so add fields only at the end."""

    record_id: str
    title: str
    sketch: str
    path_digest: str  # It is empty if the page's URL has a query.
    urls: int = 1  # How many URLs gave this text and title, not counting aliases of one page.
    content: Content | None = None


# A page is filed under the digest of its text, for look-alikes, and under that of its content, for
# duplicates. A band's value is the digest of the latest new text that had it.
TEXTS = Table("texts", "crawl/{crawl}/site/{site}/text/{digest}", as_json(SeenText))
BANDS = Table("bands", "crawl/{crawl}/site/{site}/band/{band}", AS_TEXT)
# These two are the same, for the pages that gave no record.
UNRECORDED_TEXTS = Table(
    "unrecorded texts", "crawl/{crawl}/site/{site}/noindex-text/{digest}", as_json(SeenText)
)
UNRECORDED_BANDS = Table("unrecorded bands", "crawl/{crawl}/site/{site}/noindex-band/{band}", AS_TEXT)
# The digests that a changed page's newest version has added to one of the two tables of texts.
NEWEST_TEXTS = Table("newest texts", "crawl/{crawl}/site/{site}/newest/{table}/{record_id}", AS_TEXT)
# The digests of the texts of a series' pages, with their dates and page numbers taken out.
UNDATED_TEXTS = Table("undated texts", "crawl/{crawl}/site/{site}/undated/{digest}", AS_FLAG)


class Original(NamedTuple):
    """The earlier page that a page repeats, or looks like."""

    record_id: str
    is_exact: bool
    has_same_title: bool
    urls: int  # How many URLs have given this text and title. It is 1 if the duplicate was not counted.


class Likeness(NamedTuple):
    """How a page relates to the earlier pages of its site."""

    original: Original | None = None  # The page that it is a duplicate of.
    look_alike: Original | None = None  # A page that has its text, or nearly. Every duplicate has one.


class _Match(NamedTuple):
    text_digest: str
    seen: SeenText


class DuplicateIndex:
    def __init__(self, state: State, crawl_id: str, site: str, *, has_record: bool) -> None:
        self._texts = state[TEXTS if has_record else UNRECORDED_TEXTS].under(crawl_id, site)
        self._bands = state[BANDS if has_record else UNRECORDED_BANDS].under(crawl_id, site)
        self._newest = state[NEWEST_TEXTS].under(crawl_id, site, "text" if has_record else "noindex-text")
        self._added: list[str] = []

    def find_or_replace(self, record_id: str, url: str, page: Page) -> Likeness:
        """Takes a page that has changed. Only its first and its newest text stay, or the index would grow."""
        for text_digest in (self._newest.get(record_id) or "").split():
            self._forget(text_digest)
        likeness = self.find_or_add(record_id, url, page)
        self._newest.put(record_id, value=" ".join(self._added))
        return likeness

    def _forget(self, text_digest: str) -> None:
        sketch = self._texts.require(text_digest).sketch
        self._texts.delete(text_digest)
        for band in bands(sketch) if sketch else ():
            if self._bands.get(band) == text_digest:
                self._bands.delete(band)

    def _put(self, text_digest: str, seen: SeenText) -> None:
        if not self._texts.has(text_digest):
            self._added.append(text_digest)
        self._texts.put(text_digest, value=seen)

    def find_or_add(self, record_id: str, url: str, page: Page) -> Likeness:
        """Compares the page with the earlier ones, and remembers what is new in it."""
        fingerprint = page.fingerprint
        if fingerprint is None:
            return Likeness()

        page_bands = bands(fingerprint.sketch)
        match = self._find(fingerprint, page_bands)
        # A page is no copy of its own earlier version.
        if match and match.seen.record_id == record_id and fingerprint.content:
            match = None
        is_exact = match is not None and match.text_digest == fingerprint.text
        path_digest = "" if split(url).query else _path_digest(url)
        this_page = SeenText(record_id, fingerprint.title, "", path_digest)

        first = match
        if fingerprint.content:
            first = self._find_or_add_content(this_page, fingerprint, fingerprint.content, match)
        # A verdict without content is from the first release, which took every look-alike for a duplicate.
        original = self._count(first, url, page, fingerprint, is_exact=is_exact) if first else None

        if match is None:
            first_page = first.seen if first else this_page
            self._add_text(first_page, fingerprint, page_bands)
            return Likeness(original, look_alike=original)
        has_same_title = match.seen.title == fingerprint.title
        return Likeness(original, Original(match.seen.record_id, is_exact, has_same_title, urls=1))

    def _add_text(self, first_page: SeenText, fingerprint: Fingerprint, page_bands: list[str]) -> None:
        seen = SeenText(
            record_id=first_page.record_id,
            title=fingerprint.title,
            sketch=fingerprint.sketch,
            path_digest=first_page.path_digest,
            content=fingerprint.content,
        )
        self._put(fingerprint.text, seen)
        for band in page_bands:
            self._bands.put(band, value=fingerprint.text)

    def _find_or_add_content(
        self, this_page: SeenText, fingerprint: Fingerprint, content: Content, look_alike: _Match | None
    ) -> _Match | None:
        content_digest = digest(content.text, content.title, content.details, size=12)
        seen = self._texts.get(content_digest)
        if seen:
            return None if seen.record_id == this_page.record_id else _Match(content_digest, seen)

        if look_alike and _adds_nothing(fingerprint, content, look_alike):
            # The count starts afresh, since the first release counted look-alikes too.
            seen = replace(look_alike.seen, sketch="", urls=1, content=None)
            self._put(content_digest, seen)
            return _Match(content_digest, seen)

        self._put(content_digest, this_page)
        return None

    def _count(
        self, first: _Match, url: str, page: Page, fingerprint: Fingerprint, *, is_exact: bool
    ) -> Original:
        """Counts a duplicate's URL towards a soft 404, unless it is just another view of the first page."""
        seen = first.seen
        has_same_title = seen.title == fingerprint.title
        urls = 1
        if has_same_title and not _is_alias(url, page.canonical, seen):
            seen.urls += 1
            self._texts.put(first.text_digest, value=seen)
            urls = seen.urls
        return Original(seen.record_id, is_exact, has_same_title, urls)

    def _find(self, fingerprint: Fingerprint, page_bands: list[str]) -> _Match | None:
        seen = self._texts.get(fingerprint.text)
        if seen:
            return _Match(fingerprint.text, seen)

        candidates = dict.fromkeys(self._bands.get(band) for band in page_bands)
        for text_digest in candidates:
            if not text_digest:
                continue
            seen = self._texts.require(text_digest)
            if nearness(seen.sketch, fingerprint.sketch) >= NEAR:
                return _Match(text_digest, seen)
        return None


def _adds_nothing(fingerprint: Fingerprint, content: Content, look_alike: _Match) -> bool:
    """Whether a page with new content says only what its look-alike does, without the title or the ending."""
    earlier = look_alike.seen.content
    if earlier is None:
        # The first release saw that page, and kept nothing of its pictures or items.
        has_same_text = look_alike.text_digest == fingerprint.text
        return has_same_text and look_alike.seen.title == fingerprint.title and not content.details

    if content.details != earlier.details:
        return False
    if content.title and content.title != earlier.title:
        return False
    return content.text == earlier.text or _is_cut_short(content, earlier)


def _is_cut_short(content: Content, earlier: Content) -> bool:
    """Whether the text becomes the earlier one when some of that one's ending is added to it."""
    for start in range(len(earlier.ending)):
        rest = earlier.ending[start:].encode()
        if zlib.crc32(rest, content.checksum) == earlier.checksum:
            return True
    return False


def _path_digest(url: str) -> str:
    parts = split(url)
    return digest(parts.path + parts.route, size=4)


def _is_alias(url: str, canonical: str | None, seen: SeenText) -> bool:
    """Whether the URL only adds a query to the first page's URL, or to its own canonical URL."""
    if seen.path_digest == _path_digest(url):
        return True
    if canonical is None or canonical == url:
        return False
    return split(canonical).path == split(url).path


def is_soft_404(page: Page, original: Original) -> bool:
    """Whether the page's repeats make it junk, when the reader took it for something else."""
    return original.urls >= SOFT_404_URLS and page.page_class != "junk" and not page.file


def as_soft_404(page: Page, original: Original) -> Page:
    # The reader's class keeps a small probability, which falls with each further URL.
    remaining = round(0.5 / original.urls, 4)
    junk = round(1 - remaining, 4)
    probabilities: dict[PageClass, float] = {"content": 0.0, "nav-shell": 0.0, "junk": junk}
    probabilities[page.page_class] = remaining
    return replace(
        page,
        page_class="junk",
        junk_kind="not-found",
        confidence=junk,
        probabilities=probabilities,
        reasons=[f"the site gave this body for {original.urls:,} URLs"],
    )


def differs_only_in_dates(state: State, crawl_id: str, site: str, page: Page) -> bool:
    """Whether this is a page of a series that says nothing new. If it does, that is remembered."""
    if page.fingerprint is None or not page.fingerprint.undated:
        return False
    undated_texts = state[UNDATED_TEXTS].under(crawl_id, site)
    if undated_texts.has(page.fingerprint.undated):
        return True
    undated_texts.put(page.fingerprint.undated, value=True)
    return False
