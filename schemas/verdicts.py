"""The verdict, which is what the reader made of a response, and its parts."""

from typing import Any, Literal

import msgspec
from msgspec import field

from trotline.schemas.fetches import Barrier, Exchange, Failure, Fetch, Request
from trotline.schemas.links import Link
from trotline.schemas.public import Attachment, File, JunkKind, PageClass
from trotline.schemas.rendering import Rendering, ScriptSigns
from trotline.schemas.visits import Validators
from trotline.schemas.wire import Decoder, Message

READER_VERSION = "model-2"
FIRST_READER_VERSION = "model-1"

# A control that leads to more pages in a browser, but that a crawl cannot follow.
Obstacle = Literal[
    "script-paging",  # Page numbers or "next" that only run a script or post a form.
    "load-more",  # A button that adds more items.
    "script-links",  # Many entries of a list that only run a script.
    "nofollow-paging",  # A link to the next page that is marked nofollow.
]


class Content(msgspec.Struct, array_like=True):
    """What a page has in common with its copies. It is stored as an array, so add fields only at the end."""

    text: str  # A digest of the text without its counters, timestamps and tokens.
    title: str  # A digest of the title without the mark of a print view. It is empty if nothing is left.
    details: str  # A digest of the pictures, the items and the offers. It is empty if there are none.
    # With these two, a text that stops a few words short of this one can be recognised.
    checksum: int  # The text's CRC-32.
    ending: str  # The text's last characters, if they are plain prose.


class Fingerprint(msgspec.Struct, array_like=True):
    """Digests of a page, for finding duplicates. It is stored as an array, so add fields only at the end."""

    text: str
    title: str
    # For finding texts that are nearly the same. It is empty for a short text.
    sketch: str
    # For a page of a series, such as a calendar, a digest of its text without dates and page numbers.
    undated: str
    # For telling a copy from a page that only looks alike. The first release's verdicts lack it.
    content: Content | None = None


class Sitemap(msgspec.Struct, kw_only=True):
    """What a sitemap, a sitemap index or a feed lists."""

    pages: list[Link]
    sitemaps: list[Link] = field(default_factory=list)


class RobotsTxt(msgspec.Struct, kw_only=True):
    """What a robots.txt says to this crawler."""

    # One rule to a line, with the longest first. Each is "+" to allow or "-" to disallow, and then a pattern.
    rules: str = ""
    crawl_delay: float = 0.0
    sitemaps: list[str] = field(default_factory=list)


class EmbeddingInput(msgspec.Struct, array_like=True):
    """What the parser hands to the embedding model. It is encoded as an array: add fields at the end."""

    text: str
    kept: float  # The factor by which the terms to avoid lower the page's relevance.


class Extracted(msgspec.Struct, kw_only=True):
    """What a schema made of a page."""

    items: list[dict[str, Any]] = field(default_factory=list)
    filled: dict[str, float] = field(default_factory=dict)  # By field, the fraction of items that have it.
    problem: str | None = None


class Page(msgspec.Struct, kw_only=True):
    """What was read from one page. `trotline.read_page` returns it, so its attributes are public."""

    page_class: PageClass
    confidence: float  # The probability of that class.
    probabilities: dict[PageClass, float]
    reasons: list[str]  # The features that did most to decide the class.
    junk_kind: JunkKind | None = None
    relevance: float = 0.0
    similarity: float | None = None  # The cosine similarity to the crawl's description.
    embedding_input: EmbeddingInput | None = field(default=None, name="gist")
    title: str | None = None
    author: str | None = None
    published: str | None = None
    language: str | None = None
    canonical: str | None = None
    sources: dict[str, str] = field(default_factory=dict)  # Where each of the five above was found.
    json_ld: list[dict[str, Any]] = field(default_factory=list)
    text: str | None = None
    truncated: bool = False
    links: list[Link] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # The most frequent come first.
    bad_links: int = 0
    noindex: bool = False
    fingerprint: Fingerprint | None = None
    extracted: Extracted | None = None
    # Whether the text is what --select matched. It is None if that option was not given.
    selected: bool | None = None
    # For each selector of --select and --strip, how many elements it matched.
    selector_matches: dict[str, int] = field(default_factory=dict)
    obstacles: list[Obstacle] = field(default_factory=list)
    content_hash: str = ""  # It changes only if what the page says does.
    page_hash: str = ""  # If it is the same, a new content hash is only another choice of the main text.
    extra: dict[str, Any] = field(default_factory=dict)  # What the operator's plug-in adds to the record.
    attachments: list[Attachment] = field(default_factory=list)
    file: File | None = None  # It is set if the page is a document.
    script_signs: ScriptSigns | None = None  # It is set if the page is HTML.

    @property
    def seems_to_need_browser(self) -> bool:
        return self.script_signs is not None and self.script_signs.need in ("shell", "likely")

    @property
    def gist(self) -> EmbeddingInput | None:
        """The public name of `embedding_input`."""
        return self.embedding_input


class Verdict(Message, kw_only=True, tag="verdict"):
    """All that the scheduler learns of one response."""

    request: Request
    exchange: Exchange
    reader: str  # The version of the reader.
    media_type: str = ""
    page: Page | None = None
    location: str | None = None
    retry_after: float | None = None
    challenge: str | None = None  # The header that marks the response as a bot challenge.
    # What kept the reader from doing a part of its work.
    reader_error: str | None = field(default=None, name="trouble")
    sets_cookie: bool = False
    charset: str | None = None
    charset_overruled: str | None = None  # A declared charset that the bytes contradicted.
    sitemap: Sitemap | None = None
    robots: RobotsTxt | None = None
    validators: Validators | None = None  # Those of a page's body.
    is_not_modified: bool = False  # A conditional request got a 304, or the same body again.
    rendering: Rendering | None = None  # It is set if the page is as a browser has built it.

    @property
    def is_from_first_release(self) -> bool:
        """Such a verdict is handled by that release's rules, so that a replay gives the same decisions."""
        return self.reader == FIRST_READER_VERSION


class RobotsRequest(Message, kw_only=True, tag="errand"):
    """Asks a site's owner to fetch the URL that another site's robots.txt redirects to."""

    id: str
    crawl_id: str
    origin: str
    url: str


class RobotsResponse(Message, kw_only=True, tag="news"):
    """The reply to a `RobotsRequest`."""

    crawl_id: str
    robots_request: RobotsRequest = field(name="errand")
    verdict: Verdict


def unreadable(response: Fetch | Verdict, reason: str) -> Verdict:
    """Returns a failed verdict for a response that broke the code which handled it."""
    failure = Failure("unreadable", reason[:500])
    exchange = msgspec.structs.replace(response.exchange, failure=failure)
    return Verdict(
        request=response.request, exchange=exchange, reader=READER_VERSION, rendering=response.rendering
    )


decode_verdict: Decoder[Verdict | Barrier] = Decoder([Verdict, Barrier])
