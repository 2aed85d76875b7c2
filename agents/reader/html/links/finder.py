"""Finds the links on a page that a crawl may follow, and what else a browser's user could reach."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.links.anchors import Anchors
from trotline.agents.reader.html.links.attachments import attachments_of, embedded_documents
from trotline.agents.reader.html.links.controls import Controls
from trotline.agents.reader.html.links.embedded import embedded_links
from trotline.agents.reader.html.links.kept import stronger_role, within_limits
from trotline.agents.reader.html.links.layout import LinkLayout
from trotline.agents.reader.html.links.obstacles import obstacles_of
from trotline.agents.reader.html.links.pagers import urls_of_other_pages
from trotline.agents.reader.html.links.paging import has_unread_pager
from trotline.agents.reader.html.links.scripts import links_in_scripts
from trotline.agents.reader.html.links.surroundings import Surroundings, surroundings_of
from trotline.agents.reader.html.links.targets import Targets, base_of
from trotline.schemas.links import Link
from trotline.schemas.public import Attachment
from trotline.schemas.verdicts import Obstacle

# A page that shows no more than this may be there only to redirect.
_MAX_BARE_LENGTH = 400
_MAX_BARE_ANCHORS = 3


class PageLinks(NamedTuple):
    links: list[Link]
    bad_hrefs: list[str]  # These are meant for the web, but cannot be used.
    obstacles: list[Obstacle]
    attachments: list[Attachment]
    surroundings: list[Surroundings]  # It is empty without a layout.


def links_of(
    document: Document,
    url: str,
    codec: str = "utf-8",
    layout: LinkLayout | None = None,
    *,
    other_links: Iterable[Link] = (),
    is_listing: bool = False,
    keeps_routes: bool = False,
) -> PageLinks:
    """Returns the sure links and then the guessed ones, as absolute URLs.

    `codec` is the page's encoding. With a `layout`, each anchor's link also says where on the page it stands.
    `other_links` are those that the response has apart from its HTML, as in its headers.
    `is_listing` says that the page has no long article.
    With `keeps_routes`, a fragment such as "#/guide" names a page of its own.
    """
    targets = Targets(url, base_of(document, url), codec, keeps_routes=keeps_routes)
    anchors = Anchors(document, targets)
    controls = Controls(document, targets, anchors)
    is_bare = _is_bare(document)
    links = within_limits(
        chain(
            anchors.links(layout),
            other_links,
            embedded_links(document, targets, is_bare=is_bare),
            embedded_documents(document, targets),
            controls.links(),
            links_in_scripts(document, targets, is_bare=is_bare),
        )
    )
    _mark_as_next(links, urls_of_other_pages(document, anchors.pager_controls + controls.pager_controls, url))

    has_next = "next" in [link.role for link in links]
    obstacles = obstacles_of(
        document, anchors, controls.without_url, has_next=has_next, is_listing=is_listing
    )
    may_lack_pages = is_listing and not has_next and "script-paging" not in obstacles
    if may_lack_pages and has_unread_pager(document.unshown.scripts, targets):
        obstacles.append("script-paging")
    attachments = attachments_of(document, targets, anchors, links)
    surroundings = surroundings_of(document, anchors.placed) if layout else []
    return PageLinks(links, targets.bad_hrefs(), obstacles, attachments, surroundings)


def _is_bare(document: Document) -> bool:
    if len(document.anchors) > _MAX_BARE_ANCHORS:
        return False
    return document.shown_length() <= _MAX_BARE_LENGTH


def _mark_as_next(links: list[Link], urls: set[str]) -> None:
    for link in links:
        if link.url in urls:
            link.role = stronger_role(link.role, "next")
