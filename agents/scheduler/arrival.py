"""What a page that was read does: it gives a record, teaches the frontier, and hands on its links."""

from msgspec.structs import replace

from trotline.agents.scheduler.aims import is_example, terms_in
from trotline.agents.scheduler.case import Case
from trotline.agents.scheduler.cues import MAX_LEARNED_TERMS
from trotline.agents.scheduler.duplicates import SOFT_404_URLS, as_the_site_teaches
from trotline.agents.scheduler.entries import Entry
from trotline.agents.scheduler.traps import Traps
from trotline.agents.web.urls import split
from trotline.schemas.control import Likeness
from trotline.schemas.pages import Page, Source, Trail, Urls
from trotline.schemas.progress import count_problem
from trotline.schemas.public import Record
from trotline.schemas.wire import timestamp

_RISES_TO_NOTE = 3
_NOTABLE_RISE = 0.03


class Arrival(Case):
    def take(self, entry: Entry, page: Page) -> None:
        lane, tally, mark = self.lane, self.share.account.tally, page.fingerprint
        # A page without a record is compared only with its like, so that no record points to it.
        texts = lane.texts(recorded=not page.noindex)
        original = texts.original(entry.id, entry.url, page.canonical, mark) if mark else None
        taught = as_the_site_teaches(page, original)
        if taught is not page and original and original.urls == SOFT_404_URLS:
            self.note(f"soft 404 at {split(entry.url).path}: {taught.reasons[0]}")
        page = taught
        if self.verdict.trouble:
            self.note(self.verdict.trouble, alert=True, once="trouble")
        if is_example(self.share.crawl.definition.options, entry.url, entry.trail):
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

        if entry.is_seed and page.page_class != "junk":  # a person chose it, whatever the model doubts
            page = replace(page, probabilities={"content": 1.0, "nav-shell": 0.0, "junk": 0.0})
        worth = self.lane.frontier.worth(page)
        if sunk := self.lane.frontier.learn(entry, page, worth):
            self.note(f"junk under {split(entry.url).directory}: {_urls(sunk)} queued there sank")
        hub = split(entry.url).directory if page.page_class == "nav-shell" else ""
        source = Source(round(worth, 4), page.probabilities["junk"], hub, entry.id[:8])
        trail = Trail(copies=traps.copies_in_a_row)
        found = Urls(
            crawl_id=self.lane.crawl_id,
            links=[],
            depth=entry.depth + 1,
            source=source,
            meta=entry.meta,
            trail=trail,
        )
        risen = sum(rise > _NOTABLE_RISE for rise in self.route(self.followed(page.links, refusal), found))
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
