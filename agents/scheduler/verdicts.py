"""What one verdict does: to its site's pace, to its URL, and to the scores of the URLs still queued."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from trotline.agents.scheduler.answers import MAX_ATTEMPTS, describe, is_refusal
from trotline.agents.scheduler.frontier import Entry
from trotline.agents.scheduler.lane import Lane
from trotline.agents.scheduler.share import Share
from trotline.agents.scheduler.site import Site
from trotline.agents.step import Step, how_many_fit
from trotline.agents.web.urls import split
from trotline.schemas.journal import Shifted
from trotline.schemas.pages import Link, Page, Source, Urls, Verdict
from trotline.schemas.progress import count_problem
from trotline.schemas.public import Record
from trotline.schemas.wire import timestamp
from trotline.streams.topics import partition_of

MAX_REDIRECTS = 10
_RETRY_BEHIND = 5  # other URLs of the site, for each failed attempt
_RISES_TO_NOTE = 3
_NOTABLE_RISE = 0.1


@dataclass
class Outcome:
    step: Step
    share: Share
    site: Site
    lane: Lane
    verdict: Verdict

    def apply(self, entry_id: str | None) -> None:
        exchange = self.verdict.exchange
        self.site.throttle = self.site.throttle.sent(exchange.sent_at, exchange.answered_at)
        if entry_id:
            self._apply_to_page(self.lane.frontier.entry(entry_id))
        else:
            self._apply_to_robots(self.verdict.request.robots_for or "")

    def _note(self, text: str, *, alert: bool = False) -> None:
        self.share.note(self.site.name, text, alert=alert)

    def _pace(self, *, again: bool) -> None:
        before, bounds, verdict = self.site.throttle, self.site.bounds, self.verdict
        if is_refusal(verdict):
            after = before.failed(verdict.exchange, bounds, again=again, wait=verdict.retry_after)
            cause = describe(verdict)[1]
        else:
            after = before.succeeded()
            cause = f"{before.streak + 1} successes in a row" if before.streak else "a successful probe"
        self.site.throttle = after
        if (before.gear, before.doublings) != (after.gear, after.doublings):
            interval = after.interval(bounds)
            self.step.journal.decisions.append(
                Shifted(site=self.site.name, old=before.gear, new=after.gear, interval=interval, cause=cause)
            )
            entering_cool_down = after.gear == "cool-down" and before.gear != "cool-down"
            pace = f"one request every {interval:g} s" if interval else "no delay"
            self._note(f"gear {before.gear} → {after.gear} after {cause}: {pace}", alert=entering_cool_down)
        if given_up := self.site.given_up(self.step.now):
            self._note(f"giving up: {given_up}", alert=True)

    def _apply_to_robots(self, origin: str) -> None:
        before = self.lane.robots(origin)
        if not before.unheard_of(self.verdict):
            self._pace(again=before.attempts > 0)
        after = before.after(self.verdict, self.step.now, self.site.throttle.interval(self.site.bounds))
        self.lane.set_robots(origin, after)
        if after.failure:
            self._note(f"cannot crawl {origin}: {after.failure[1]}", alert=True)
        elif after.known(self.step.now):
            self.site.take_crawl_delay(origin, after.crawl_delay)

    def _apply_to_page(self, entry: Entry) -> None:
        verdict, step, lane = self.verdict, self.step, self.lane
        self._pace(again=entry.attempts > 0)
        if is_refusal(verdict) and entry.attempts + 1 < MAX_ATTEMPTS:
            entry.attempts += 1
            lane.frontier.retry(entry, behind=_RETRY_BEHIND * entry.attempts)
        elif verdict.location:
            self._redirect(entry, verdict.location)
        elif verdict.exchange.failure or not 200 <= verdict.exchange.status < 300:
            lane.settle(step, entry, "failed", *describe(verdict))
        elif verdict.page:
            self._read(entry, verdict.page)
        else:
            what = verdict.media_type if verdict.exchange.status == 200 else describe(verdict)[1]
            lane.settle(step, entry, "skipped", "not-a-page", what)

    def _redirect(self, entry: Entry, target: str) -> None:
        """The target is queued as any link is, so it passes scope, robots.txt and the throttle."""
        step, lane = self.step, self.lane
        if entry.redirects >= MAX_REDIRECTS or split(target).key == split(entry.url).key:
            lane.settle(step, entry, "failed", "redirect-loop", f"to {target}")
        elif refusal := self.share.crawl.scope.refusal(target, seed_redirect=entry.is_seed):
            lane.settle(step, entry, "skipped", f"redirect-{refusal}", f"to {target}")
        else:
            found = Urls(crawl_id=lane.crawl_id, links=[], depth=entry.depth, meta=entry.meta, run=entry.run)
            found.redirects, found.source = entry.redirects + 1, entry.evidence.as_source(entry.id)
            self._route([Link(target, entry.evidence.anchor)], found)
            lane.settle(step, entry, "skipped", "redirect", f"to {target}")

    def _read(self, entry: Entry, page: Page) -> None:
        tally = self.share.account.tally
        tally.classes[page.page_class] = tally.classes.get(page.page_class, 0) + 1
        if page.junk_kind:
            tally.junk_kinds[page.junk_kind] = tally.junk_kinds.get(page.junk_kind, 0) + 1
        if not page.noindex:
            tally.records += 1
            self.step.publish_once(self._record(entry, page))
        self.lane.settle(self.step, entry, "fetched", "noindex" if page.noindex else "")
        source = Source(entry.id, page.page_class, page.relevance)
        found = Urls(
            crawl_id=self.lane.crawl_id, links=[], depth=entry.depth + 1, source=source, meta=entry.meta
        )
        risen = self._route(list(filter(self._follows, page.links)), found)
        if sunk := self.lane.frontier.learn(entry.url, page):
            self._note(f"junk under {split(entry.url).directory}: {_urls(sunk)} queued there sank")
        if risen and page.page_class == "content" and self.share.account.rises_noted < _RISES_TO_NOTE:
            self.share.account.rises_noted += 1
            self._note(f"{_urls(risen)} already queued rose, linked from relevant {split(entry.url).path}")

    def _record(self, entry: Entry, page: Page) -> Record:
        return Record(
            id=entry.id,
            crawl=self.share.crawl.definition.name,
            crawl_id=self.lane.crawl_id,
            url=entry.url,
            depth=entry.depth,
            fetched_at=timestamp(self.verdict.exchange.sent_at),
            status=self.verdict.exchange.status,
            page_class=page.page_class,
            confidence=page.confidence,
            relevance=page.relevance,
            title=page.title,
            author=page.author,
            published=page.published,
            language=page.language,
            text=page.text,
            meta=entry.meta,
        )

    def _follows(self, link: Link) -> bool:
        if refusal := self.share.crawl.scope.refusal(link.url):
            count_problem(self.share.account.tally.links_dropped, refusal, link.url, "")
        return refusal is None

    def _route(self, links: list[Link], found: Urls) -> int:
        """Returns how many of the site's queued URLs rose. What does not fit this commit goes by Kafka."""
        max_depth = self.share.crawl.definition.options.max_depth
        by_partition: defaultdict[int, list[Link]] = defaultdict(list)
        own: list[Link] = []
        for link in links:
            site = split(link.url).site
            (
                own if site == self.site.name else by_partition[partition_of(site, self.step.partitions)]
            ).append(link)
        fit = how_many_fit(own, found.meta)
        rises = [self.lane.frontier.add(link, found, max_depth) for link in own[:fit]]
        if own[fit:]:
            by_partition[self.step.journal.partition] += own[fit:]
        for partition, some in by_partition.items():
            self.step.send_urls(
                partition, split(some[0].url).site, replace(found, links=some), self.share.account.sent
            )
        return sum(rise > _NOTABLE_RISE for rise in rises) if found.source and found.source.relevance else 0


def _urls(count: int) -> str:
    return f"{count:,} URL" + "s" * (count != 1)
