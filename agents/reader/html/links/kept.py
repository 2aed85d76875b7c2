"""Keeps one link for each URL, within the limits."""

from collections.abc import Iterable

from trotline.schemas.links import Link, LinkRole

MAX_LINKS = 50_000
MAX_LINK_BYTES = 16 << 20  # For all of a page's links together.
MAX_ANCHOR_LENGTH = 200  # In characters.
_ESTIMATED_BYTES_PER_CHARACTER = 3
_ROLES_WEAKEST_FIRST: tuple[LinkRole, ...] = ("", "document", "next", "redirect", "action")


def within_limits(links: Iterable[Link]) -> list[Link]:
    """Keeps one link for each URL, in order, until there are too many or they are too large.

    A sure link goes before a guess. Otherwise the link that is kept is the first with anchor text, and one
    in the main text goes before one aside. It takes the strongest role that any of them has.
    """
    kept: dict[str, Link] = {}
    remaining_bytes = MAX_LINK_BYTES
    for link in links:
        earlier = kept.get(link.url)
        if earlier is not None:
            if link.role != earlier.role:
                link.role = _shared_role(link, earlier)
                earlier.role = link.role
            if not _is_better(link, earlier):
                continue
        kept[link.url] = link
        remaining_bytes -= len(link.url) + _ESTIMATED_BYTES_PER_CHARACTER * len(link.anchor)
        if remaining_bytes < 0 or len(kept) >= MAX_LINKS:
            break
    return list(kept.values())


def stronger_role(one: LinkRole, other: LinkRole) -> LinkRole:
    return max(one, other, key=_ROLES_WEAKEST_FIRST.index)


def _shared_role(one: Link, other: Link) -> LinkRole:
    """A page's "Show" and "Destroy" may share a URL, and differ only in their method. A GET is then safe."""
    for action, plain in ((one, other), (other, one)):
        if action.role == "action" and not plain.guess and plain.anchor not in ("", action.anchor):
            return plain.role
    return stronger_role(one.role, other.role)


def _is_better(link: Link, earlier: Link) -> bool:
    if bool(link.guess) != bool(earlier.guess):
        return not link.guess
    if not link.anchor:
        return False
    return not earlier.anchor or (earlier.aside and not link.aside)
