"""A request, and the response as it is stored on the fetches topic."""

from typing import Any, Literal

import msgspec
from msgspec import field

from trotline.schemas.options import TextMode
from trotline.schemas.rendering import MissingResource, Rendering, Resource
from trotline.schemas.visits import Validators
from trotline.schemas.wire import Decoder, Message

FailureKind = Literal[
    "private-address",
    "unknown-host",
    "no-connection",
    "tls",
    "timeout",
    "reset",
    "cut-short",
    "too-large",
    "unreadable",
    "bad-redirect",
    # These say why a document that has been downloaded gives no text.
    "scanned",
    "locked",
    "damaged",
    "empty-file",
    "unknown-format",
    # These say why a page could not be rendered.
    "no-browser",
    "not-rendered",
    "local",  # The cause is on our side, such as a network that is down. The request is made again.
]


class SchemaRef(msgspec.Struct, frozen=True):
    """The approved schema for a URL."""

    proposal: str
    source: str = ""  # The schema as JSON. A verdict leaves it out.


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a crawl asks of the reader."""

    about: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    describe: str = ""
    text: TextMode = "main"
    # The crawl's scorer learns, so it needs the page's frequent words and the block that each link is in.
    link_context: bool = field(default=False, name="cues")
    schema: SchemaRef | None = None
    select: tuple[str, ...] = ()
    strip: tuple[str, ...] = ()
    documents: bool = False
    renders: bool = False  # The crawl may use a browser, so a route in a link's fragment is kept.
    wait_for: str = ""
    # One for each term of `about`. Without them, the first term weighs a little more than the others.
    term_weights: tuple[float, ...] = ()


class Request(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One HTTP request, with all that the reader needs in order to read the response."""

    id: str
    crawl_id: str
    site: str
    url: str
    # For a request for robots.txt, the origin that the rules will apply to.
    robots_for: str | None = None
    # The URL is a seed or was named as a sitemap, so a plain list of URLs there is read as a sitemap.
    may_list: bool = False
    read_options: ReadOptions = field(default=ReadOptions(), name="brief")
    control: int = 0  # How far the scheduler had read the control topic.
    depth: int = 0
    meta: dict[str, Any] = field(default_factory=dict)
    found_on: str = ""  # The page that linked to it.
    requested_url: str = ""  # The URL that redirected to it first, if any did.
    validators: Validators | None = None  # With these, the request is conditional.
    link_text: str = ""  # In a crawl that reads documents, this may have to serve as a title.
    resource: Resource | None = None
    # It was decided before the verdict on its site's previous request, and must wait for that one to end.
    is_ahead: bool = False

    @property
    def is_for_page(self) -> bool:
        """Whether it asks for one of the crawl's URLs, and not for a robots.txt or a page's resource."""
        return not self.robots_for and not self.resource

    @property
    def wants_document(self) -> bool:
        """A seed that is a document is always read."""
        return (self.read_options.documents or self.may_list) and self.is_for_page


class Failure(msgspec.Struct, omit_defaults=True):
    kind: FailureKind
    detail: str
    is_news: bool = False  # Of a crawl's many local failures with one cause, this is the one to report.


class Exchange(msgspec.Struct, kw_only=True):
    """What happened on the wire. Times are seconds since the epoch; `status` is 0 with no response."""

    sent_at: float
    answered_at: float
    status: int = 0
    size: int = 0  # The bytes of the body that were downloaded.
    failure: Failure | None = None


class Fetch(Message, kw_only=True, tag="fetch"):
    """A response as it was received. Its body follows this line of JSON, compressed with zstd if `packed`."""

    request: Request
    exchange: Exchange
    headers: list[tuple[str, str]] = field(default_factory=list)
    packed: bool = False
    worker: str = ""
    # The body is the one that the request's validators name, so it is not stored again.
    has_same_body: bool = False
    is_document: bool = False  # The body is a whole PDF or office file.
    # If this is set, no request was made: the body is a page as the browser has built it.
    rendering: Rendering | None = None

    @property
    def has_document_to_read(self) -> bool:
        return self.is_document and not self.has_same_body


def unsent(request: Request, why: str, now: float) -> Fetch:
    """Returns the fetch for a request that the site has not seen. The scheduler makes it again."""
    exchange = Exchange(sent_at=now, answered_at=now, failure=Failure("local", why))
    return Fetch(request=request, exchange=exchange)


class ResourceResponse(Message, kw_only=True, tag="resource-response"):
    """The reply to a `ResourceRequest`, in the partition of the page that waits for it.

    It has either a copy of the fetch, which its body follows, or the reason why none was made.
    """

    resource_id: str
    fetch: Fetch | None = None
    missing: MissingResource | None = None


class RenderJob(msgspec.Struct, kw_only=True):
    """A page for the renderer. Like a request, it is started after the commit, and is not stored."""

    request: Request  # The one that fetched the page, with the job's own id.
    fetch_id: str  # The id that that request had.
    is_shell: bool
    run: int
    scroll: int
    cache_seconds: float


class Barrier(Message, kw_only=True, tag="barrier"):
    """A marker that a partition's new owner sends to itself, through the fetches and verdicts topics.

    When it comes back, every earlier response has been handled. Requests that are still open were lost.
    """

    token: str


decode_fetch: Decoder[Fetch | Barrier | ResourceResponse] = Decoder([Fetch, Barrier, ResourceResponse])
