"""The URLs of one crawl on one site, on disk, best first.

Each directory has a queue, ordered by the links' own scores. The directories are themselves queued, by
their best link's score times the directory's factor. The site's factor is applied last. So a verdict moves
a whole directory or site with a few writes, however many URLs are queued there.

    queued ─► pending ─► fetched, skipped or failed      (pending: asked for, or waiting to be asked again)
      ▲ └──────────────► skipped or failed               (robots.txt; a site that cannot be reached)
    too-deep                                             (until a shorter way is found, or the limit raised)
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import msgspec
from msgspec import field

from trotline.agents.scheduler.aims import Aim
from trotline.agents.scheduler.cues import Cues, Lessons
from trotline.agents.scheduler.harvest import Harvest
from trotline.agents.scheduler.queues import DiskQueue, rank, unrank
from trotline.agents.scheduler.scoring import Evidence, link_score
from trotline.agents.scheduler.sitemaps import file_limit, sitemap_score
from trotline.agents.web.urls import split
from trotline.schemas.journal import Score
from trotline.schemas.options import CrawlOptions
from trotline.schemas.pages import Link, Page, Source, Trail, Urls
from trotline.schemas.progress import Tally, count_problem
from trotline.schemas.wire import digest
from trotline.streams.state import State

Ending = Literal["fetched", "skipped", "failed"]
TOO_DEEP = "max-depth"
_SLACK = 0.01  # a score may move by this share before its URL is moved in the queue
_CHECKED_AT_FRONT = 8
_NO_TRAIL = Trail()
_SEEDS = ""  # seeds and sitemaps have a directory of their own, which no verdict moves


class Entry(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: str
    url: str
    state: Literal["queued", "too-deep", "pending"] | Ending
    order: int
    depth: int = 0
    evidence: Evidence = field(default_factory=Evidence)
    meta: dict[str, Any] = field(default_factory=dict)
    rank: str = ""  # in the queue that its state puts it in
    attempts: int = 0  # that failed
    trail: Trail = _NO_TRAIL
    sitemap: int = 0  # which of its site's sitemaps it is, from 1
    run: int = 0
    reason: str = ""

    @property
    def is_given(self) -> bool:
        """Whether it is a seed or a sitemap, and not a link."""
        return not self.evidence.links

    @property
    def is_seed(self) -> bool:
        return self.is_given and not self.sitemap

    @property
    def directory(self) -> str:
        return _SEEDS if self.is_given else split(self.url).directory


class Directory(msgspec.Struct, kw_only=True):
    queue: DiskQueue = field(default_factory=DiskQueue)
    harvest: Harvest = field(default_factory=Harvest)
    rank: str = ""


class Heads(msgspec.Struct, kw_only=True):
    """The part of a frontier that its owner keeps in memory and saves."""

    directories: DiskQueue = field(default_factory=DiskQueue)
    retries: DiskQueue = field(default_factory=DiskQueue)
    too_deep: DiskQueue = field(default_factory=DiskQueue)
    harvest: Harvest = field(default_factory=Harvest)
    lessons: Lessons = field(default_factory=Lessons)
    entrance: int = 0  # how many directories deep its first URL was
    found: int = 0
    asked: int = 0
    sitemaps: int = 0


def record_id(crawl_id: str, url: str) -> str:
    return digest(crawl_id, split(url).key)


class Frontier:
    def __init__(
        self, state: State, crawl_id: str, site: str, heads: Heads, aim: Callable[[], Aim], tally: Tally
    ) -> None:
        self._state, self._crawl_id, self._aim, self._tally = state, crawl_id, aim, tally
        self.heads = heads
        self._urls = f"crawl/{crawl_id}/url/"
        self._prefix = f"crawl/{crawl_id}/site/{site}/"
        self._ranked, self._retries, self._deep = (f"{self._prefix}{q}/" for q in ("ranked", "retry", "deep"))
        self._cues = Cues(state, self._prefix, heads.lessons)

    def entry(self, entry_id: str) -> Entry:
        return self._state.require(f"{self._urls}{entry_id}".encode(), Entry)

    def _save(self, entry: Entry) -> None:
        self._state.save(f"{self._urls}{entry.id}".encode(), entry)

    def knows(self, url: str) -> bool:
        return self._state.get(f"{self._urls}{record_id(self._crawl_id, url)}".encode()) is not None

    def count_sitemap(self) -> int:
        self.heads.sitemaps += 1
        return self.heads.sitemaps

    def _new(self, entry_id: str, link: Link, found: Urls) -> Entry:
        level = split(link.url).directory.count("/")
        self.heads.found, self.heads.entrance = self.heads.found + 1, self.heads.entrance or level
        entry = Entry(id=entry_id, url=link.url, state="queued", order=self.heads.found, depth=found.depth)
        entry.meta, entry.run = found.meta, found.run
        entry.trail = _NO_TRAIL if found.trail == _NO_TRAIL else found.trail  # which is not stored
        if found.sitemaps:
            entry.sitemap = self.count_sitemap()
        elif found.source:
            entry.evidence = self._with_link(entry, link, found.source)
            if self._aim().learns:
                entry.evidence.levels = max(level - self.heads.entrance, 0)
                entry.evidence.hub = found.source.hub
        return entry

    def _with_link(self, entry: Entry, link: Link, source: Source) -> Evidence:
        evidence = entry.evidence.with_link(entry.url, link, source, aim := self._aim())
        if aim.learns and evidence is not entry.evidence:
            self._cues.attach(entry.id, evidence, link, source)
            self._cues.weigh(evidence)
        return evidence

    def add(self, link: Link, found: Urls, options: CrawlOptions) -> float:
        """Queues a new URL or rescores a known one. Returns how much a queued URL's score rose."""
        entry_id = record_id(self._crawl_id, link.url)
        entry = self._state.load(f"{self._urls}{entry_id}".encode(), Entry)
        if entry and entry.state == "failed" and found.run > entry.run > 0:
            count_problem(self._tally.failed, entry.reason, entry.url, "", -1)
            entry = None
        if entry is None and found.sitemaps and self.heads.sitemaps >= file_limit(options):
            count_problem(self._tally.links_dropped, "sitemap-limit", link.url, "")
        elif entry is None:
            self._place(self._new(entry_id, link, found), options.max_depth)
        elif found.again and entry.reason == "redirect":
            count_problem(self._tally.skipped, entry.reason, entry.url, "", -1)
            entry = self._new(entry_id, link, found)
            if entry.sitemap:
                self._place(entry, options.max_depth)
            else:  # a further attempt, which the budget has paid for
                entry.state, self._tally.pending = "pending", self._tally.pending + 1
                self.retry(entry, behind=0)
        elif entry.state in ("queued", "too-deep"):
            return (
                0.0
                if entry.is_given or found.sitemaps
                else self._revise(entry, link, found, options.max_depth)
            )
        elif entry.state == "pending" and found.depth < entry.depth:
            entry.depth = found.depth
            self._save(entry)
        return 0.0

    def _revise(self, entry: Entry, link: Link, found: Urls, max_depth: int) -> float:
        after = msgspec.structs.replace(entry, depth=min(entry.depth, found.depth))
        if found.source:
            after.evidence = self._with_link(entry, link, found.source)
        else:
            after.evidence, after.meta, after.run = Evidence(), found.meta, found.run
        return self._change(entry, after, max_depth)

    def _change(self, entry: Entry, after: Entry, max_depth: int) -> float:
        if after == entry:
            return 0.0
        score = self._own_score(after).own
        rise = score - (unrank(entry.rank)[0] if entry.state == "queued" else score)
        if abs(rise) <= _SLACK * score and after.depth == entry.depth and after.is_given == entry.is_given:
            self._save(after)
        else:
            self._lift(entry)
            self._place(after, max_depth)
        return rise

    def _own_score(self, entry: Entry) -> Score:
        if entry.sitemap:
            return Score(base=sitemap_score(entry.sitemap))
        return link_score(entry.url, entry.depth, entry.evidence, self._aim())

    def _place(self, entry: Entry, max_depth: int) -> None:
        if max_depth and entry.depth > max_depth:
            entry.state, entry.rank = "too-deep", f"{entry.depth:08x}{entry.order:010x}"
            self.heads.too_deep.push(self._state, self._deep, entry.rank, entry.id)
            count_problem(self._tally.skipped, TOO_DEEP, entry.url, "")
        else:
            entry.state, entry.rank = "queued", rank(self._own_score(entry).own, entry.order)
            directory = self._directory(entry.directory)
            directory.queue.push(self._state, self._links_of(entry.directory), entry.rank, entry.id)
            self._refile(entry.directory, directory)
            self._tally.queued += 1
        self._save(entry)

    def _lift(self, entry: Entry) -> None:
        """Takes an entry out of whichever queue holds it."""
        if entry.state == "queued":
            directory = self._directory(entry.directory)
            directory.queue.remove(self._state, self._links_of(entry.directory), entry.rank)
            self._refile(entry.directory, directory)
            self._tally.queued -= 1
        elif entry.state == "too-deep":
            self.heads.too_deep.remove(self._state, self._deep, entry.rank)
            count_problem(self._tally.skipped, TOO_DEEP, entry.url, "", -1)
        elif entry.rank:
            self.heads.retries.remove(self._state, self._retries, entry.rank)
        entry.rank = ""

    def _links_of(self, name: str) -> str:
        return f"{self._prefix}links/{digest(name, size=8)}/"

    def _directory_key(self, name: str) -> bytes:
        return f"{self._prefix}directory/{digest(name, size=8)}".encode()

    def _directory(self, name: str) -> Directory:
        return self._state.load(self._directory_key(name), Directory) or Directory()

    def _refile(self, name: str, directory: Directory) -> None:
        new = ""
        if directory.queue.size:
            score, order = unrank(directory.queue.first)
            new = rank(score * directory.harvest.directory_factor(self._aim()), order)
        if new != directory.rank:
            if new:
                self.heads.directories.push(self._state, self._ranked, new, name)
            if directory.rank:
                self.heads.directories.remove(self._state, self._ranked, directory.rank)
            directory.rank = new
        self._state.save(self._directory_key(name), directory)

    def best(self) -> tuple[Entry, Score] | None:
        if not self.heads.directories.size:
            return None
        name = self.heads.directories.peek(self._state, self._ranked)
        directory = self._directory(name)
        return self._scored(directory.queue.peek(self._state, self._links_of(name)), directory)

    def _scored(self, entry_id: str, directory: Directory) -> tuple[Entry, Score]:
        score = self._own_score(entry := self.entry(entry_id))
        if not entry.is_given:
            score.directory = directory.harvest.directory_factor(self._aim())
            score.site = self.heads.harvest.site_factor(self._aim())
        return entry, score

    def queues(self, most: int) -> Iterator[Iterator[tuple[Entry, Score]]]:
        """The first `most` directories, and the first `most` URLs of each."""
        for name in self.heads.directories.front(self._state, self._ranked, most):
            directory = self._directory(name)
            ids = directory.queue.front(self._state, self._links_of(name), most)
            yield map(partial(self._scored, directory=directory), ids)

    def next_retry(self) -> Entry | None:
        return (
            self.entry(self.heads.retries.peek(self._state, self._retries))
            if self.heads.retries.size
            else None
        )

    def has_waited(self, retry: Entry) -> bool:
        """Whether the URLs that a retry was put behind have had their turn."""
        return int(retry.rank[:10], 16) <= self.heads.asked

    def ask(self, entry: Entry) -> None:
        if entry.state == "queued":
            self._tally.pages += 1
            self._tally.pending += 1
        self._lift(entry)
        entry.state = "pending"
        self.heads.asked += 1
        self._save(entry)

    def retry(self, entry: Entry, behind: int) -> None:
        entry.rank = f"{self.heads.asked + behind:010x}{entry.order:010x}"
        self.heads.retries.push(self._state, self._retries, entry.rank, entry.id)
        self._save(entry)

    def settle(self, entry: Entry, ending: Ending, reason: str = "", detail: str = "") -> None:
        self._tally.pending -= entry.state == "pending"
        self._lift(entry)
        if ending == "fetched":
            self._tally.fetched += 1
        else:
            problems = self._tally.failed if ending == "failed" else self._tally.skipped
            count_problem(problems, reason, entry.url, detail)
        # From here on it only has to be recognised.
        self._save(Entry(id=entry.id, url=entry.url, state=ending, order=0, run=entry.run, reason=reason))

    def admit_one(self, max_depth: int) -> bool:
        """Queues one URL that a raised limit now allows. Returns whether there was one."""
        waiting = self.heads.too_deep
        if not waiting.size or 0 < max_depth < int(waiting.first[:8], 16):
            return False
        self._lift(entry := self.entry(waiting.peek(self._state, self._deep)))
        self._place(entry, max_depth)
        return True

    def learn(self, entry: Entry, page: Page) -> int:
        """Applies a verdict to all that it bears on. Returns how many queued URLs it sank as junk."""
        aim, name = self._aim(), split(entry.url).directory
        directory = self._directory(name)
        was_junk = directory.harvest.mostly_junk
        directory.harvest.add(page, aim, is_directory=True)
        self.heads.harvest.add(page, aim, is_directory=False)
        self._refile(name, directory)
        if aim.learns:
            self._credit_hub(entry.evidence.hub, page.probabilities["content"])
            worth = page.relevance * (1 - page.probabilities["junk"] * aim.heeds_classes)
            for entry_id in self._cues.learn(entry.id, entry.evidence, page, worth, aim.terms):
                self._weigh_again(self.entry(entry_id))
            # A URL that no cue's list had room for may owe its place to old news.
            for _ in range(_CHECKED_AT_FRONT):
                if not (best := self.best()) or self._weigh_again(best[0]) >= 0:
                    break
        return directory.queue.size if directory.harvest.mostly_junk and not was_junk else 0

    def _credit_hub(self, name: str, content: float) -> None:
        if name and (hub := self._directory(name)).harvest.credit(content):
            self._refile(name, hub)

    def _weigh_again(self, entry: Entry) -> float:
        if entry.state != "queued" or entry.is_given:
            return 0.0
        after = msgspec.structs.replace(entry, evidence=msgspec.structs.replace(entry.evidence))
        self._cues.weigh(after.evidence)
        return self._change(entry, after, max_depth=0)
