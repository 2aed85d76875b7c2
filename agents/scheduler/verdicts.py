"""What one verdict does: to its site's pace, to its URL, and to the scores of the URLs still queued."""

from collections.abc import Callable

from msgspec.structs import replace

from trotline.agents.scheduler.aims import is_example, terms_in
from trotline.agents.scheduler.answers import MAX_ATTEMPTS, describe, is_refusal
from trotline.agents.scheduler.cues import MAX_LEARNED_TERMS
from trotline.agents.scheduler.duplicates import SOFT_404_URLS, as_the_site_teaches
from trotline.agents.scheduler.frontier import Ending, Entry
from trotline.agents.scheduler.lane import Flight
from trotline.agents.scheduler.pacing import Pacing
from trotline.agents.scheduler.routing import route
from trotline.agents.scheduler.sitemaps import file_limit
from trotline.agents.scheduler.traps import Traps
from trotline.agents.web.urls import split
from trotline.schemas.control import Likeness
from trotline.schemas.pages import Link, Page, Sitemap, Source, Trail, Urls
from trotline.schemas.progress import count_problem
from trotline.schemas.public import Record
from trotline.schemas.wire import digest, timestamp

MAX_REDIRECTS = 10
_RETRY_BEHIND = 5  # other URLs of the site, for each failed attempt
_RISES_TO_NOTE = 3
_NOTABLE_RISE = 0.03


class Outcome(Pacing):
    def apply(self, flight: Flight) -> None:
        exchange, origin = self.verdict.exchange, self.verdict.request.robots_for or ""
        self.site.throttle = self.site.throttle.sent(exchange.sent_at, exchange.answered_at)
        self.lane.stored.bytes += exchange.size
        if flight.entry_id:
            self._apply_to_page(self.lane.frontier.entry(flight.entry_id))
        elif flight.errand:
            self.pace(again=False)
            self.lane.report_errand(self.step, flight.errand, self.verdict)
        else:
            if not (before := self.lane.robots(origin)).unheard_of(self.verdict):
                self.pace(again=before.attempts > 0)
            self.learn_robots(origin)

    def learn_robots(self, origin: str) -> None:
        lane, verdict, bounds = self.lane, self.verdict, self.site.bounds
        interval = max(self.site.throttle.interval(bounds), bounds.floor or 0.1)
        lane.set_robots(origin, robots := lane.robots(origin).after(verdict, self.step.now, interval))
        if robots.failure and not verdict.challenge:
            self.note(f"cannot crawl {origin}: {robots.failure[1]}", alert=True)
        if not verdict.robots:
            return
        self.site.take_crawl_delay(origin, robots.crawl_delay)
        if robots.crawl_delay > bounds.ceiling:
            self.note(
                f"not crawling {origin}: its Crawl-delay of {robots.crawl_delay:g} s is over --ceiling",
                alert=True,
            )
        if verdict.exchange.status in (401, 403):
            self.note(
                f"{origin}/robots.txt gave HTTP {verdict.exchange.status}, which sets no rules", once="robots"
            )
        options, first = self.share.crawl.definition.options, lane.frontier.best()
        # A crawl of the whole web would spend more requests on sitemaps than on pages.
        wanted = options.scope != "seeds" and (options.scope != "any" or (first and first[0].is_seed))
        if options.sitemaps and wanted:
            found = Urls(crawl_id=lane.crawl_id, links=[], meta=first[0].meta if first else {}, sitemaps=True)
            self._route([Link(url) for url in verdict.robots.sitemaps], found)

    def _route(self, links: list[Link], found: Urls) -> list[float]:
        return route(self.step, self.share, self.lane, links, found)

    def _settle(self, entry: Entry, ending: Ending, reason: str, detail: str) -> None:
        if entry.sitemap:  # it is no page, so it neither fails the crawl nor takes from its budget
            self.share.account.tally.pages -= 1
            ending, reason = "skipped", reason if reason in ("sitemap", "redirect") else "bad-sitemap"
        self.lane.settle(self.step, entry, ending, reason, detail)

    def _apply_to_page(self, entry: Entry) -> None:
        verdict = self.verdict
        self.pace(again=entry.attempts > 0)
        if verdict.challenge:
            self._settle(entry, "failed", *describe(verdict))
        elif is_refusal(verdict) and entry.attempts + 1 < MAX_ATTEMPTS:
            entry.attempts += 1
            self.lane.frontier.retry(entry, behind=_RETRY_BEHIND * entry.attempts)
        elif verdict.location:
            self._redirect(entry, verdict.location)
        elif verdict.exchange.failure or not 200 <= verdict.exchange.status < 300:
            self._settle(entry, "failed", *describe(verdict))
        elif verdict.sitemap:
            self._list(entry, verdict.sitemap)
        elif verdict.page and not (entry.sitemap and self.share.crawl.scope.refusal(entry.url)):
            self._read(entry, verdict.page)
        else:
            what = verdict.media_type if verdict.exchange.status == 200 else describe(verdict)[1]
            self._settle(entry, "skipped", "not-a-page", what)

    def _redirect(self, entry: Entry, target: str) -> None:
        """The target is queued as any link is, so it passes scope, robots.txt and the throttle."""
        hops = (*entry.trail.hops, digest(split(entry.url).key, size=4))
        trail = replace(entry.trail, hops=hops, cookie=entry.trail.cookie or self.verdict.sets_cookie)
        # A chain that has set a cookie may come back once, to see whether we keep it.
        visits = hops.count(digest(split(target).key, size=4))
        if len(hops) > MAX_REDIRECTS or visits > trail.cookie:
            self._settle(entry, "failed", "redirect-loop", f"to {target}")
        elif not (entry.sitemap or self._is_example(entry)) and (
            refusal := self.share.crawl.scope.refusal(target, redirect_of_seed=entry.is_seed)
        ):
            self._settle(entry, "skipped", f"redirect-{refusal}", f"to {target}")
        else:
            found = Urls(
                crawl_id=self.lane.crawl_id, links=[], depth=entry.depth, meta=entry.meta, trail=trail
            )
            found.source, found.run, found.sitemaps = (
                entry.evidence.as_source(),
                entry.run,
                bool(entry.sitemap),
            )
            found.again = visits > 0
            self._settle(entry, "skipped", "redirect", f"to {target}")
            self._route([Link(target, entry.evidence.anchor)], found)

    def _list(self, entry: Entry, sitemap: Sitemap) -> None:
        lane, scope, options = self.lane, self.share.crawl.scope, self.share.crawl.definition.options
        if not entry.sitemap and (entry.is_seed or lane.frontier.heads.sitemaps < file_limit(options)):
            entry.sitemap = lane.frontier.count_sitemap()
        self._settle(
            entry, "skipped", "sitemap", f"{len(sitemap.pages) + len(sitemap.sitemaps):,} URLs listed"
        )
        lane.stored.listed += len(sitemap.pages)
        found = Urls(crawl_id=lane.crawl_id, links=[], depth=entry.depth, meta=entry.meta)
        children = [
            each for each in sitemap.sitemaps if split(each.url).site == lane.site or scope.reaches(each.url)
        ]
        self._route(children, replace(found, sitemaps=True))
        if scope.kind == "seeds":  # a list that is given as a seed gives its URLs as seeds
            self._route(self._followed(sitemap.pages, scope.filtered), found)
        else:
            found = replace(found, depth=entry.depth + 1, source=Source())
            self._route(self._followed(sitemap.pages, scope.refusal), found)

    def _followed(self, links: list[Link], refusal_of: Callable[[str], str | None]) -> list[Link]:
        followed = []
        for link in links:
            if refusal := refusal_of(link.url):
                count_problem(self.share.account.tally.links_dropped, refusal, link.url, "")
            else:
                followed.append(link)
        return followed

    def _read(self, entry: Entry, page: Page) -> None:
        lane, tally, mark = self.lane, self.share.account.tally, page.fingerprint
        # A page without a record is compared only with its like, so that no record points to it.
        texts = lane.texts(recorded=not page.noindex)
        original = texts.original(entry.id, entry.url, page.canonical, mark) if mark else None
        taught = as_the_site_teaches(page, original)
        if taught is not page and original and original.urls == SOFT_404_URLS:
            self.note(f"soft 404 at {split(entry.url).path}: {taught.reasons[0]}")
        page = taught
        if self._is_example(entry):
            page = self._take_example(entry, page)
        tally.classes[page.page_class] = tally.classes.get(page.page_class, 0) + 1
        if page.junk_kind:
            tally.junk_kinds[page.junk_kind] = tally.junk_kinds.get(page.junk_kind, 0) + 1
        if page.bad_links:
            count_problem(tally.links_dropped, "malformed", entry.url, "", page.bad_links)
        same_but_for_dates = bool(mark and mark.undated and lane.texts().differs_only_in_dates(mark))
        lane.stored.new_pages += not (original or same_but_for_dates)
        if not page.noindex:
            tally.records += 1
            tally.duplicates += bool(original)
            self.step.publish_once(self._record(entry, page, original.id if original else None))
        lane.settle(self.step, entry, "fetched", "noindex" if page.noindex else "")
        traps = Traps(
            url=entry.url,
            original=original,
            copies_in_a_row=entry.trail.copies + 1 if original else 0,
            same_but_for_dates=same_but_for_dates,
            now=self.step.now,
            new_pages=lane.stored.new_pages,
            spent=lane.stored.suspects,
            knows=lane.frontier.knows,
        )
        self._follow(entry, page, traps)

    def _is_example(self, entry: Entry) -> bool:
        return is_example(self.share.crawl.definition.options, entry.url, entry.trail)

    def _take_example(self, entry: Entry, page: Page) -> Page:
        if page.page_class == "junk" or not (terms := terms_in(page)):
            self.note(f"cannot learn from --like {entry.url}: it is junk, or has no words", alert=True)
            return page
        self.step.announce(Likeness(crawl_id=self.lane.crawl_id, terms=terms))
        self.note(f"from {entry.url}, looking for: {', '.join(terms)}")
        return replace(page, relevance=1.0)

    def _follow(self, entry: Entry, page: Page, traps: Traps) -> None:
        def refusal(url: str) -> str | None:
            return self.share.crawl.scope.refusal(url) or ((kind := traps.trap(url)) and f"trap-{kind}")

        if sunk := self.lane.frontier.learn(entry, page):
            self.note(f"junk under {split(entry.url).directory}: {_urls(sunk)} queued there sank")
        hub = split(entry.url).directory if page.page_class == "nav-shell" else ""
        source = Source(page.relevance, page.probabilities["junk"], hub, entry.id[:8])
        trail = Trail(copies=traps.copies_in_a_row)
        found = Urls(
            crawl_id=self.lane.crawl_id,
            links=[],
            depth=entry.depth + 1,
            source=source,
            meta=entry.meta,
            trail=trail,
        )
        risen = sum(rise > _NOTABLE_RISE for rise in self._route(self._followed(page.links, refusal), found))
        if len(terms := self.lane.frontier.heads.lessons.best_terms()) == MAX_LEARNED_TERMS:
            self.note(f"words that mark relevant pages here: {', '.join(terms)}", once="terms")
        account = self.share.account
        if risen and page.page_class == "content" and page.relevance and account.rises_noted < _RISES_TO_NOTE:
            account.rises_noted += 1
            self.note(f"{_urls(risen)} already queued rose, linked from relevant {split(entry.url).path}")

    def _record(self, entry: Entry, page: Page, duplicate_of: str | None) -> Record:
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
            junk_kind=page.junk_kind,
            relevance=page.relevance,
            duplicate_of=duplicate_of,
            title=page.title,
            author=page.author,
            published=page.published,
            language=page.language,
            canonical=page.canonical,
            json_ld=page.json_ld,
            text=page.text,
            truncated=page.truncated,
            meta=entry.meta,
        )


def _urls(count: int) -> str:
    return f"{count:,} URL" + "s" * (count != 1)
