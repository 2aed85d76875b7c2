"""What the scheduler and the renderer tell each other about a page and the resources that it asks for."""

from typing import Literal

import msgspec
from msgspec import field

from trotline.schemas.wire import Message

MAX_RESOURCE_BYTES = 20 << 20
MAX_CACHE_SECONDS = 3600
# No request waits longer than this for its site's turn.
MAX_RESOURCE_WAIT_SECONDS = 900

ResourceKind = Literal["script", "style", "data", "frame", "page"]
# These are the same from page to page, and asking for one changes nothing on the site.
STATIC_KINDS: tuple[ResourceKind, ...] = ("script", "style")
# How strongly a page with scripts seems to need a browser, from the most to the least.
BrowserNeed = Literal["shell", "likely", "hinted", "possible"]
RenderOutcome = Literal[
    "used",
    "no-gain",  # The page is taken as it was fetched, since the browser added nothing.
    "spoilt",  # The same, since its scripts turned a good page into junk.
    "failed",
]
# Why a rendered page may not be whole.
Shortfall = Literal[
    "never-quiet",  # It was still changing when its time ran out.
    "hung",  # A script did not end, and was stopped.
    "wait-for",  # What --wait-for names did not appear.
    "scroll-limit",  # It was still growing after the last of --scroll.
]


class ScriptSigns(msgspec.Struct, array_like=True):
    """What a page shows of its dependence on scripts. It is stored as an array: add fields at the end."""

    need: BrowserNeed | None  # It is None if the page has no script.
    template: str  # A digest of its scripts' names and its empty containers.
    subject_length: int
    shown_length: int  # That of all its visible text.


class Resource(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Marks a request as one that a page in the browser has made."""

    id: str
    render_id: str
    page_url: str
    partition: int  # That of the page's site, whose owner runs the browser.
    kind: ResourceKind
    method: Literal["GET", "POST"] = "GET"
    headers: dict[str, str] = field(default_factory=dict)  # They hold no cookie and no login.
    body: bytes = b""
    is_retry: bool = False


class ResourceRequest(Message, kw_only=True, tag="resource-request"):
    """Asks a site's owner to fetch a resource, at the site's pace and if its robots.txt allows."""

    crawl_id: str
    url: str
    resource: Resource


class RenderEnded(Message, kw_only=True, tag="render-ended"):
    """Tells a site's owner that a page no longer waits for the resources that it has asked for."""

    crawl_id: str
    site: str
    render_id: str


class MissingResource(msgspec.Struct, frozen=True):
    """A resource that a page asked for, and did not get."""

    url: str
    kind: ResourceKind
    reason: str
    detail: str = ""
    may_pass: bool = False  # The cause is a fault that another try may not meet.


class Rendering(msgspec.Struct, kw_only=True, omit_defaults=True):
    """How a page was rendered."""

    was_shell: bool = False  # As it was fetched, the page plainly needed a browser.
    requests: int = 0  # Those that went to a site's owner.
    cached: int = 0  # Those that were answered from the cache.
    missing: list[MissingResource] = field(default_factory=list)
    shortfalls: list[Shortfall] = field(default_factory=list)
    moved_to: str = ""  # Where the page's scripts have taken the browser, if anywhere.
    charset: str = ""  # The encoding that the page came in. What is stored is UTF-8.
    warning: str = ""  # What the operator should know of the browser.
