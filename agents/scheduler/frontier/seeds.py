"""Accounts for every seed, since a seed is often a row of a table that its user will join the results to.

A page has one record, which carries the URL and the meta of one seed. Any other seed that leads to that page
is an alias. It follows the redirects that the first has found, and is then listed among the failures.
"""

import msgspec
from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.failures import FailureList
from trotline.schemas.links import MAX_REDIRECTS, DiscoveryPath, Link, Urls
from trotline.schemas.stats import SAME_PAGE
from trotline.schemas.wire import digest, dump
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_TEXT, Table, as_json


class ArrivedSeed(msgspec.Struct, omit_defaults=True):
    # An alias's message, until the URL that it has reached is finished.
    waiting: Urls | None = None


# The seeds that have reached each URL, so that one which is given again changes nothing.
ARRIVED_SEEDS = Table("arrived seeds", "crawl/{crawl}/seed/{url_id}/{seed_id}", as_json(ArrivedSeed))
REDIRECT_TARGETS = Table("redirect targets", "crawl/{crawl}/redirect/{url_id}", AS_TEXT)


def _seed_id(link: Link, batch: Urls) -> str:
    return digest(batch.requested_url or link.url, dump(batch.meta), len(batch.discovery_path.hops), size=8)


class SeedLedger:
    def __init__(self, state: State, crawl_id: str, failures: FailureList) -> None:
        self._failures = failures
        self._arrived = state[ARRIVED_SEEDS].under(crawl_id)
        self._targets = state[REDIRECT_TARGETS].under(crawl_id)
        self._unsent: list[Urls] = []

    def _is_seed(self, batch: Urls) -> bool:
        return batch.run > 0 and self._failures.is_kept

    def add_first(self, url_id: str, link: Link, batch: Urls) -> None:
        """Takes the link whose meta the URL's record will have. It does nothing unless that is a seed."""
        if self._is_seed(batch):
            self._arrived.put(url_id, _seed_id(link, batch), value=ArrivedSeed())

    def add_alias(self, known: CrawlUrl, link: Link, batch: Urls) -> bool:
        """Takes a link to a URL that keeps its own meta. Returns whether an alias now waits for that URL."""
        if not self._is_seed(batch):
            return False
        seed_id = _seed_id(link, batch)
        arrived = self._arrived.under(known.id)
        if arrived.has(seed_id):
            return False
        # The first release noted no seeds, and a crawl that is resumed is given all of its own again.
        was_seed_of_first_release = known.run > 0 and next(arrived.scan(), None) is None
        arrived.put(seed_id, value=ArrivedSeed())
        if was_seed_of_first_release:
            return False

        alias = replace(batch, links=[], requested_url=batch.requested_url or link.url)
        if known.is_finished:
            self._settle(known, seed_id, alias)
            return False
        arrived.put(seed_id, value=ArrivedSeed(waiting=alias))
        return True

    def note_redirect(self, url_id: str, target: str) -> None:
        """Call it before the URL is finished."""
        if self._failures.is_kept:
            self._targets.put(url_id, value=target)

    def settle_aliases(self, crawl_url: CrawlUrl) -> None:
        """Takes a URL that has just finished."""
        arrived = self._arrived.under(crawl_url.id)
        for seed_id in list(arrived.scan()):
            alias = arrived.require(seed_id).waiting
            if alias:
                arrived.put(seed_id, value=ArrivedSeed())
                self._settle(crawl_url, seed_id, alias)

    def _settle(self, finished: CrawlUrl, seed_id: str, alias: Urls) -> None:
        target = self._targets.get(finished.id) if finished.reason == "redirect" else None
        hops = alias.discovery_path.hops
        if target and len(hops) <= MAX_REDIRECTS:
            path = DiscoveryPath(hops=(*hops, ""))  # Only their number matters to an alias.
            self._unsent.append(replace(alias, links=[Link(target)], discovery_path=path))
            return
        as_url = CrawlUrl(
            id=digest(finished.id, seed_id),
            url=finished.url,
            state="skipped",
            order=0,
            meta=alias.meta,
            requested_url=alias.requested_url,
        )
        if target:
            self._failures.add(as_url, "skipped", "redirect-loop", f"to {target}")
        else:
            self._failures.add(as_url, "skipped", SAME_PAGE, "another seed or a link led there first")

    def take_unsent(self) -> list[Urls]:
        """Returns the aliases that are to go on to a redirect's target."""
        unsent = self._unsent
        self._unsent = []
        return unsent
