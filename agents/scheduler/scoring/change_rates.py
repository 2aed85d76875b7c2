"""Estimates how often a page changes, and from that how soon to visit it again.

A page's estimate starts from that of its group, which is the pages of one kind in one directory. The delay
from a change to its visit is shortest, for a given number of requests, when each page is visited in
proportion to the square root of its rate.
"""

import math
from typing import Literal, NamedTuple

import msgspec

from trotline.schemas.options import RevisitBounds

# A list is a nav-shell, a sitemap or a feed. It counts as changed when it leads to new pages too.
PageKind = Literal["content", "list", "junk"]

# With this factor, a page that changes every half of the shortest interval is visited at that interval.
_SCALE = 2
# An estimate forgets what lies further back than about this many visits, since a page's rate can change.
_PAGE_MEMORY = 60
_GROUP_MEMORY = 5000
# In a crawl with a topic, a page of no relevance counts for this much of a fully relevant one.
_MIN_WEIGHT = 0.2


class History(msgspec.Struct, array_like=True):
    """It is stored as an array, so add fields only at the end."""

    changes: float = 0.0
    seconds: float = 0.0
    visits: int = 0

    def add(self, changes: float, seconds: float, memory: int) -> None:
        kept = 1 - 1 / memory if self.visits >= memory else 1
        self.changes = self.changes * kept + changes
        self.seconds = self.seconds * kept + seconds
        self.visits += 1


class NextVisit(NamedTuple):
    interval: float
    reason: str


def _seconds_between_changes(page: History, group: History, kind: PageKind, bounds: RevisitBounds) -> float:
    # Until its group has shown otherwise, a list is taken to be busy and any other page quiet.
    assumed = math.sqrt(bounds.shortest * bounds.longest) if kind == "list" else bounds.longest / _SCALE
    in_group = (group.seconds + assumed) / (group.changes + 1)
    return (page.seconds + in_group) / (page.changes + 1)


def learn(
    page: History, group: History, kind: PageKind, bounds: RevisitBounds, waited: float, *, has_changed: bool
) -> None:
    """Adds one visit to both histories."""
    changes = 0.0
    if has_changed:
        # A visit shows only that there was a change. A busy page will have had several.
        expected = max(waited, bounds.shortest) / _seconds_between_changes(page, group, kind, bounds)
        changes = min(expected / -math.expm1(-expected), _PAGE_MEMORY)
    page.add(changes, waited, _PAGE_MEMORY)
    group.add(changes, waited, _GROUP_MEMORY)


def next_visit(
    page: History, group: History, kind: PageKind, bounds: RevisitBounds, relevance: float | None
) -> NextVisit:
    """`relevance` is None if the crawl has no topic."""
    if bounds.shortest == bounds.longest:
        return NextVisit(bounds.longest, "--revisit gives one interval")
    if kind == "junk":
        return NextVisit(bounds.longest, "it is junk, gone or failing, so it waits for the longest interval")

    between_changes = _seconds_between_changes(page, group, kind, bounds)
    reason = f"by its {page.visits} revisits and its directory's {group.visits}, it may change every "
    reason += _rounded(between_changes)
    if relevance is not None and kind == "content":
        between_changes /= _MIN_WEIGHT + (1 - _MIN_WEIGHT) * relevance
        reason += f", and its relevance is {relevance:.2f}"

    interval = math.sqrt(_SCALE * bounds.shortest * between_changes)
    if interval <= bounds.shortest:
        return NextVisit(bounds.shortest, f"{reason}; --revisit allows no sooner")
    if interval >= bounds.longest:
        return NextVisit(bounds.longest, f"{reason}; --revisit allows no later")
    return NextVisit(interval, reason)


def _rounded(seconds: float) -> str:
    for unit, unit_seconds in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
