"""What approving a proposal would change among the recorded pages, given all that is approved today."""

import contextlib
import dataclasses
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Literal

from selectolax.lexbor import LexborHTMLParser

from trotline.agents.archive import page_in, try_decode_verdict
from trotline.agents.control.approvals import Approvals, ProposalState
from trotline.agents.control.view import ControlView
from trotline.agents.extraction.testing import extract_with_fill_rates, shown
from trotline.agents.scheduler.quality.records import (
    check_page,
    reaches_junk_threshold,
    reason_to_withhold,
    with_label,
)
from trotline.audit.journal_reader import JournalReader
from trotline.audit.rendered_pages import RenderedPages
from trotline.audit.replay.reprocess import seen_before
from trotline.extracting import parse_tree
from trotline.formatting import counted, one_line
from trotline.schemas.fetches import Fetch, Request
from trotline.schemas.proposals import ApprovalDecision, SchemaContent
from trotline.schemas.verdicts import Extracted, Page
from trotline.streams.engine.rocks import TempStore
from trotline.streams.kafka.history import forwards, newest_first
from trotline.streams.state.store import State
from trotline.streams.topics import Incoming, Topic

_MAX_EXAMPLES = 5
# With no crawl to look at, only this many of the latest messages are read, and this many pages extracted.
_SAMPLED_MESSAGES = 5000
_SAMPLED_PAGES = 100


@dataclass
class Effect:
    pages: int = 0
    changed: int = 0
    before: Counter[str] = field(default_factory=Counter)
    after: Counter[str] = field(default_factory=Counter)
    examples: list[dict[str, str]] = field(default_factory=list)

    def add(self, url: str, before: object, after: object) -> None:
        self.pages += 1
        if before == after:
            return
        self.changed += 1
        if len(self.examples) < _MAX_EXAMPLES:
            self.examples.append({"url": url, "before": shown(before), "after": shown(after)})

    def lines(self, which: str) -> list[str]:
        """`which` is the noun for the pages that were compared."""
        lines = [f"It would change {self.changed:,} of {counted(self.pages, which)}."]
        for name in dict.fromkeys([*self.before, *self.after]):
            lines.append(f"  {name}: {self.before[name]:,} → {self.after[name]:,}")
        for example in self.examples:
            lines.append(f"  {example['url']}")
            lines.append(f"    - {example['before']}")
            lines.append(f"    + {example['after']}")
        return [one_line(line) for line in lines]


@dataclass
class _SiteJunk:
    pages: int = 0
    junk: float = 0.0  # The sum of their probabilities of being junk.


class _Scenario:
    """What the recorded pages give under one set of approvals. The totals are added to `counts`."""

    def __init__(self, approvals: Approvals, counts: Counter[str]) -> None:
        self._approvals = approvals
        self._counts = counts
        self._sites: defaultdict[tuple[str, str], _SiteJunk] = defaultdict(_SiteJunk)  # By crawl and site.

    def schema_id_for(self, url: str) -> str | None:
        schema = self._approvals.schema_for(url)
        return schema.proposal.id if schema else None

    def extract(self, tree: LexborHTMLParser, url: str) -> list[dict[str, Any]]:
        schema = self._approvals.schema_for(url)
        extracted = extract_with_fill_rates(schema.schema_ref.source, tree, url) if schema else Extracted()
        self._counts["items"] += len(extracted.items)
        for name, share in extracted.filled.items():
            self._counts[f"items with {name}"] += round(share * len(extracted.items))
        if extracted.problem:
            self._counts["pages on which it fails"] += 1
        return extracted.items

    def classify(self, request: Request, unlabelled: Page) -> str:
        """Returns a description of what would become of the page."""
        thresholds = self._approvals.thresholds
        page = with_label(unlabelled, self._approvals.label_of(request.url))
        site = self._sites[request.crawl_id, request.site]
        is_abandoned = thresholds.should_abandon(site.pages, site.junk)
        has_record = not is_abandoned and reason_to_withhold(page, thresholds) is None
        is_junk = not is_abandoned and page.page_class == "junk"
        pruned_links = len(page.links) if reaches_junk_threshold(page, thresholds.prune) else 0

        # Each total is added to even when the amount is 0, so that it is always listed.
        self._counts["records"] += 1 if has_record else 0
        self._counts["junk pages"] += 1 if is_junk else 0
        self._counts["links not followed"] += pruned_links
        self._counts["pages not fetched, their site given up"] += 1 if is_abandoned else 0
        if is_abandoned:
            return "site given up"

        site.pages += 1
        site.junk += page.probabilities["junk"]
        description: str = page.page_class
        if reaches_junk_threshold(page, thresholds.withhold):
            description += ", withheld"
        if pruned_links:
            description += ", links not followed"
        return description


async def what_if(journal: JournalReader, proposal: ProposalState, crawl_id: str | None) -> Effect:
    """Compares on one crawl's pages. With no crawl, it compares on the latest pages of any."""
    effect = Effect()
    before = _Scenario(_approvals_after(journal, proposal, "revoke"), effect.before)
    after = _Scenario(_approvals_after(journal, proposal, "revoke", "approve"), effect.after)
    with TempStore() as store:
        if isinstance(proposal.proposal.content, SchemaContent):
            await _compare_items(journal, crawl_id, store, before, after, effect)
        else:
            await _compare_classes(journal, crawl_id, store, before, after, effect)
    return effect


def _approvals_after(
    journal: JournalReader, proposal: ProposalState, *actions: Literal["revoke", "approve"]
) -> Approvals:
    """Returns the approvals as they would be if these decisions were now made on the proposal."""
    decisions = [
        ApprovalDecision(proposal=proposal.proposal.id, hash=proposal.hash, action=action, by="", at="")
        for action in actions
    ]
    return ControlView([*journal.control, proposal.proposal, *decisions]).approvals


async def _compare_items(
    journal: JournalReader,
    crawl_id: str | None,
    store: TempStore,
    before: _Scenario,
    after: _Scenario,
    effect: Effect,
) -> None:
    state = State(store)
    rendered_pages = await RenderedPages.of(journal, crawl_id)

    def is_affected(fetch: Fetch) -> bool:
        url = fetch.request.url
        if crawl_id not in (None, fetch.request.crawl_id) or not rendered_pages.was_taken(fetch):
            return False
        if before.schema_id_for(url) == after.schema_id_for(url):
            return False
        # A page counts once, however many crawls have fetched it.
        return not seen_before(state, "", url)

    async with contextlib.aclosing(_messages(journal, Topic.FETCHES, crawl_id)) as messages:
        async for message in messages:
            page = page_in(message, is_affected)
            if page is None:
                continue
            store.apply(state.take_writes())
            tree = parse_tree(page.html)
            effect.add(page.url, before.extract(tree, page.url), after.extract(tree, page.url))
            if not crawl_id and effect.pages >= _SAMPLED_PAGES:
                return


async def _compare_classes(
    journal: JournalReader,
    crawl_id: str | None,
    store: TempStore,
    before: _Scenario,
    after: _Scenario,
    effect: Effect,
) -> None:
    state = State(store)
    async for message in _messages(journal, Topic.VERDICTS, crawl_id):
        verdict = try_decode_verdict(message)
        if verdict is None or verdict.page is None:
            continue
        request = verdict.request
        if crawl_id not in (None, request.crawl_id) or seen_before(state, request.crawl_id, request.url):
            continue
        # Soft 404s are found once, with nothing approved. Each scenario then applies its own labels.
        crawl = journal.control_view.crawls.get(request.crawl_id)
        if crawl is None:
            continue  # It began after the control topic was read.
        unapproved = dataclasses.replace(crawl, approvals=Approvals())
        page = check_page(state, unapproved, verdict, verdict.page).unlabelled
        store.apply(state.take_writes())
        effect.add(request.url, before.classify(request, page), after.classify(request, page))


async def _messages(
    journal: JournalReader, topic: Topic, crawl_id: str | None
) -> AsyncGenerator[Incoming, None]:
    """Yields all the messages since the crawl began. With no crawl, it yields a sample of the latest."""
    if crawl_id:
        messages = forwards(journal.cluster, topic, await journal.starts(topic, crawl_id))
    else:
        messages = newest_first(journal.cluster, topic)

    count = 0
    async with contextlib.aclosing(messages):
        async for message in messages:
            count += 1
            if not crawl_id and count > _SAMPLED_MESSAGES:
                return
            yield message
