"""Counts the latest pages of a crawl that have brought next to nothing relevant."""

import msgspec

from trotline.schemas.stats import CrawlCounts
from trotline.schemas.status import STRAY_RELEVANT_PAGES


class DrySpell(msgspec.Struct, kw_only=True):
    relevant: int  # The crawl's relevant pages, when they were last counted.
    # How many pages had been fetched when each of the last few relevant ones was counted, oldest first.
    # The start of the run stands in for those that it has not found yet.
    fetched_at: list[int]

    @classmethod
    def starting_from(cls, counts: CrawlCounts) -> "DrySpell":
        return cls(relevant=counts.relevant, fetched_at=[counts.fetched])

    def update(self, counts: CrawlCounts) -> None:
        kept = STRAY_RELEVANT_PAGES + 1
        found = min(counts.relevant - self.relevant, kept)
        self.fetched_at += [counts.fetched] * found
        del self.fetched_at[:-kept]
        self.relevant = counts.relevant

    def pages(self, counts: CrawlCounts) -> int:
        """Returns how many of the latest pages have no more than `STRAY_RELEVANT_PAGES` relevant ones."""
        return counts.fetched - self.fetched_at[0]
