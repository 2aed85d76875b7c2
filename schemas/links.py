"""Links, and the message that carries them to their site's frontier."""

from typing import Any, Literal

import msgspec
from msgspec import field

from trotline.schemas.journal import Via
from trotline.schemas.wire import Message

MAX_REDIRECTS = 10

# What a link is for, if that changes how it is followed.
LinkRole = Literal[
    "",
    "next",  # It leads to another page of the same list or article.
    "redirect",  # A browser goes there by itself, after a refresh or a script.
    "action",  # Its markup says that following it changes something on the server.
    "document",  # It leads to a PDF or office file.
    "dropped",  # The operator's plug-in says not to follow it.
]
# Where a link was found, if only a guess says that it is one.
Guess = Literal[
    "",
    "script",  # In a script that redirects, or in markup that a script holds or writes.
    "handler",  # In an event handler such as onclick, or in a javascript: URL.
    "option",  # In a drop-down.
    "attribute",  # In an attribute such as data-href.
    "paging",  # It was worked out from a call such as createPageHTML.
    "sitemap",  # It is /sitemap.xml, where robots.txt names no sitemap.
]


class Link(msgspec.Struct, array_like=True, omit_defaults=True):
    """It is stored as an array, so add fields only at the end."""

    url: str
    anchor: str = ""
    aside: bool = False  # The link is outside the page's main text.
    block: int = 0  # Links in the same block of a page share a number. It is 0 if the crawl does not learn.
    similarity: float = 0.0  # How similar the anchor is to the crawl's description.
    bonus: float = 0.0  # What the operator's plug-in adds to the score.
    role: LinkRole = ""
    guess: Guess = ""
    date: str = ""  # The day of its last change, as YYYY-MM-DD, if a sitemap or a feed gives one.
    nearby: float = 0.0  # How well the text around it matches the crawl's terms.
    nesting: int = 0  # How many lists are around the list that it is in.


class Referrer(msgspec.Struct, array_like=True):
    """The page that a link was found on. It is stored as an array, so add fields only at the end."""

    reward: float = 0.0  # The page's relevance, raised by the words that it shares with relevant pages.
    junk: float = 0.0  # The probability that the page is junk.
    hub: str = ""  # The page's directory, if the page is a nav-shell.
    id: str = ""  # The start of its record's id.
    predicted_junk: float | None = None  # The reader's own value of `junk`, if a label has overruled it.


class DiscoveryPath(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The last steps by which a URL was reached, kept to notice loops."""

    hops: tuple[str, ...] = ()  # Digests of the URLs that redirected to it.
    cookie: bool = False  # One of those redirects set a cookie.
    copies: int = 0  # How many duplicate pages in a row led to it.
    old_pages: int = 0  # How many articles in a row that are too old for --published-since led to it.
    root: str = ""  # For a seed that has been redirected out of scope, what the scope may gain.


class Urls(Message, kw_only=True, tag="urls"):
    """URLs on their way to the frontiers of one partition. Seeds have no `referrer`."""

    crawl_id: str
    links: list[Link]
    depth: int = 0
    referrer: Referrer | None = field(default=None, name="source")
    meta: dict[str, Any] = field(default_factory=dict)
    discovery_path: DiscoveryPath = field(default=DiscoveryPath(), name="trail")
    sitemaps: bool = False  # The URLs were named as sitemaps.
    again: bool = False  # A chain of redirects has come back to this URL.
    run: int = 0  # For seeds, the crawl's run. A later run tries a failed seed again.
    requeues_stopped: bool = False  # They are seeds, which bring back a URL that a site's stop skipped.
    found_on: str = field(default="", name="on")  # The URL whose response listed them.
    # These two stay the same through redirects: the page with the link, and the first URL of the chain.
    linked_from: str = ""
    requested_url: str = ""

    @property
    def via(self) -> Via:
        if self.discovery_path.hops:
            return "redirect"
        if self.sitemaps:
            return "named-as-sitemap"
        if not self.found_on:
            return "seed"
        if self.referrer and self.referrer.id:
            return "link"
        return "sitemap"
