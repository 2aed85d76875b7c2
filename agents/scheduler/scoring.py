"""The parts of a URL's score. Scores only reorder the queue; they discard nothing.

With terms, a link is worth `overlap / ln(words + 2) - 0.05 x path segments`, plus the relevance of the
best page that links to it, times factors for the class of those pages and for what its directory and site
have served. With no terms the order is breadth-first, and only junk changes it.
"""

import math
import re
from functools import lru_cache

import msgspec

from trotline.agents.web.terms import Terms
from trotline.agents.web.urls import readable, split
from trotline.schemas.journal import Score
from trotline.schemas.pages import Source
from trotline.schemas.public import PageClass

SEED_SCORE = 100.0
_BASE = 0.4  # keeps the sum positive for paths of ordinary length, so that factors keep their meaning
_SEGMENT_COST = 0.05
_JUNK_TRUST = 0.02
_COUNTED_SOURCES = 6  # later in-links count only if they are better
# A nav-shell is a way through: it passes some relevance on to its links, but is no prize for its directory.
_PASSED_ON: dict[PageClass, float] = {"content": 1.0, "nav-shell": 0.6, "junk": 0.0}
_NAV_SHELL_WORTH = 0.5
_PRIOR_WORTH = 0.8
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|txt)$", re.IGNORECASE)


class Evidence(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What the links to one URL have shown."""

    anchor: str = ""  # the one that matches best
    match: float = 0.0
    relevance: float = 0.0
    sources: tuple[str, ...] = ()  # the starts of the first linking pages' ids
    junk_sources: int = 0

    def with_link(self, url: str, anchor: str, source: Source, terms: Terms) -> "Evidence":
        after = msgspec.structs.replace(self)
        if terms and (not self.sources or anchor != self.anchor):
            match = match_score(url, anchor, terms)
            # Junk chooses its anchors to attract, so it may not improve on an honest one.
            if not self.sources or (match > self.match and source.page_class != "junk"):
                after.anchor, after.match = anchor, match
        after.relevance = max(self.relevance, round(source.relevance * _PASSED_ON[source.page_class], 4))
        is_junk = source.page_class == "junk"
        first_honest = not is_junk and self.junk_sources == len(self.sources)
        if source.id[:8] not in self.sources and (len(self.sources) < _COUNTED_SOURCES or first_honest):
            after.sources = (*self.sources, source.id[:8])
            after.junk_sources += is_junk
        return after

    def as_source(self, page_id: str) -> Source | None:
        """Hands this evidence on, to where the URL redirects."""
        if not self.sources:
            return None
        return Source(
            page_id, "junk" if self.junk_sources == len(self.sources) else "content", self.relevance
        )


@lru_cache(maxsize=20_000)
def match_score(url: str, anchor: str, terms: Terms) -> float:
    parts = split(url)
    words = readable(f"{_EXTENSION.sub('', parts.path)} {parts.query.replace('+', ' ')}")
    overlap, count = terms.overlap(words, anchor)
    return overlap / math.log(count + 2)


def link_score(url: str, depth: int, evidence: Evidence, terms: Terms) -> Score:
    if not evidence.sources:
        return Score(base=SEED_SCORE)
    junk_share = evidence.junk_sources / len(evidence.sources)
    if not terms:
        return Score(base=1 / (1 + depth), trust=_JUNK_TRUST if junk_share == 1 else 1.0)
    segments = sum(map(bool, split(url).path.split("/")))
    return Score(
        base=_BASE,
        match=evidence.match,
        path=-_SEGMENT_COST * segments,
        source=evidence.relevance,
        trust=max(1 - junk_share, _JUNK_TRUST),
    )


class Harvest(msgspec.Struct, omit_defaults=True):
    """How the fetched pages of a directory or a site turned out."""

    content: int = 0
    nav_shells: int = 0
    junk: int = 0
    relevance: float = 0.0  # of the content pages, added up

    def add(self, page_class: PageClass, relevance: float) -> None:
        self.content += page_class == "content"
        self.nav_shells += page_class == "nav-shell"
        self.junk += page_class == "junk"
        self.relevance += relevance if page_class == "content" else 0.0

    @property
    def mostly_junk(self) -> bool:
        return self.junk > self.content + self.nav_shells

    def factor(self, terms: Terms) -> float:
        """1 before anything is known."""
        pages = self.content + self.nav_shells + self.junk
        if not terms:
            return _JUNK_TRUST if self.mostly_junk else 1.0
        worth = (self.content + _NAV_SHELL_WORTH * self.nav_shells + _PRIOR_WORTH) / (pages + 1)
        return (worth / _PRIOR_WORTH) ** 2 * (1 + self.relevance / (pages + 1))
