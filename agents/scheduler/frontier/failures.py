"""The list of a crawl's failed and skipped URLs, as one partition publishes it on the failures topic.

An entry whose URL may well be queued again is held until its run ends. If a URL is queued again after its
entry was published, a second message withdraws the first.
"""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from trotline.agents.control.view import Crawl
from trotline.agents.scheduler.frontier.crawl_url import CRAWL_URLS, CrawlUrl, Disposition, page_id
from trotline.agents.scheduler.frontier.guesses import NO_SITEMAP
from trotline.schemas.public import FailedUrl
from trotline.schemas.stats import GONE, NOT_KEPT, TOO_DEEP, UNCHANGED, CrawlStats
from trotline.schemas.wire import digest
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_FLAG, Table, as_json

# A record or a redirect's target stands for these, and most sites have no sitemap.
_NEVER_LISTED = ("", UNCHANGED, GONE, "redirect", NO_SITEMAP)
# These went as the user asked. They are listed only for a seed, which may be a row that needs an answer.
_LISTED_FOR_SEEDS = ("sitemap", NOT_KEPT)


class StoredFailure(msgspec.Struct, kw_only=True, omit_defaults=True):
    entry: FailedUrl
    messages: int = 0  # How many have been published about this URL.
    is_published: bool = False
    crawl_url: CrawlUrl | None = None  # A failed URL as it was, for --retry-failed.


FAILURES = Table("failures", "crawl/{crawl}/failure/{id}", as_json(StoredFailure))
HELD_FAILURES = Table("held failures", "crawl/{crawl}/held-failure/{id}", AS_FLAG)


class FailureList:
    def __init__(self, state: State, crawl: Crawl, stats: CrawlStats, *, is_kept: bool) -> None:
        """The first release kept no such list, and a replay of its commits must not fill them with one."""
        self.is_kept = is_kept
        self._crawl = crawl
        self._stats = stats
        crawl_id = crawl.definition.crawl_id
        self._urls = state[CRAWL_URLS].under(crawl_id)
        self._rows = state[FAILURES].under(crawl_id)
        self._held = state[HELD_FAILURES].under(crawl_id)
        self._unsent: list[tuple[str, FailedUrl]] = []

    def count_try(self, crawl_url: CrawlUrl, status: int) -> None:
        """`status` is 0 if no response came."""
        if self.is_kept:
            crawl_url.tries += 1
            crawl_url.status = status

    def add(self, crawl_url: CrawlUrl, disposition: Disposition, reason: str, detail: str = "") -> None:
        """Takes a URL that has finished. A page that was fetched has a reason only if it gave no record."""
        is_as_asked = reason in _LISTED_FOR_SEEDS and not crawl_url.run
        if not self.is_kept or reason in _NEVER_LISTED or is_as_asked:
            return
        entry = FailedUrl(
            id=crawl_url.id,
            crawl=self._crawl.definition.name,
            crawl_id=self._crawl.definition.crawl_id,
            url=crawl_url.requested_url or crawl_url.url,
            state="failed" if disposition == "failed" else "skipped",
            reason=reason,
            detail=detail,
            status=crawl_url.status or None,
            tries=crawl_url.tries,
            found_on=crawl_url.found_on or None,
            final_url=crawl_url.url,
            page_id=page_id(crawl_url.url),
            meta=crawl_url.meta,
        )
        earlier = self._rows.get(entry.id)
        row = StoredFailure(entry=entry, messages=earlier.messages if earlier else 0)
        if disposition == "failed":
            row.crawl_url = crawl_url
        if self._held.has(entry.id):
            self._rows.put(entry.id, value=row)
        else:
            self._publish(row)

    def hold(self, url_id: str) -> None:
        """Keeps back the entry that the URL is about to get, or that it will get if it stays too deep."""
        if self.is_kept and not self._held.has(url_id):
            self._held.put(url_id, value=True)
            self._stats.held_failures += 1

    def withdraw(self, url_id: str) -> None:
        """Takes a URL that is queued again."""
        if self._held.has(url_id):
            self._stop_holding(url_id)
        row = self._rows.get(url_id)
        if row and row.is_published:
            self._publish(replace(row, entry=replace(row.entry, state="queued"), crawl_url=None))

    def as_it_failed(self, url_id: str) -> CrawlUrl | None:
        row = self._rows.get(url_id)
        return row.crawl_url if row else None

    def release_held(self) -> Iterator[None]:
        """Publishes one held entry for each step that the caller takes."""
        url_id = next(self._held.scan(), None)
        while url_id is not None:
            self._stop_holding(url_id)
            crawl_url = self._urls.require(url_id)
            row = self._rows.get(url_id)
            if crawl_url.state == "too-deep":
                self.add(crawl_url, "skipped", TOO_DEEP)
            elif row and row.entry.state != "queued":
                self._publish(row)
            yield
            url_id = next(self._held.scan(start=url_id), None)

    def take_unsent(self) -> list[tuple[str, FailedUrl]]:
        """Returns the new messages, each with an id that a repeat of this commit would give it too."""
        unsent = self._unsent
        self._unsent = []
        return unsent

    def _stop_holding(self, url_id: str) -> None:
        self._held.delete(url_id)
        self._stats.held_failures -= 1

    def _publish(self, row: StoredFailure) -> None:
        entry = row.entry
        row.messages += 1
        row.is_published = entry.state != "queued"
        self._rows.put(entry.id, value=row)
        self._unsent.append((digest("failure", entry.id, row.messages), entry))
