"""Traces what became of one URL in one crawl.

The journal tells when the URL was discovered, requested and finished. The verdicts topic tells how each
request was answered.
"""

import contextlib
import re
from collections.abc import Iterator

from trotline.agents.archive import SEND_SECONDS, try_decode_verdict
from trotline.agents.scheduler.frontier.crawl_url import record_id
from trotline.agents.scheduler.politeness.responses import describe
from trotline.agents.web.http.robots_txt import forbidding_rule
from trotline.agents.web.scope import matches
from trotline.agents.web.urls import split
from trotline.audit.journal_reader import JournalReader, committed, try_decode_commit
from trotline.audit.link_search import StoredLink, find_link, journalled_filter_reason
from trotline.audit.robots_search import find_robots_txt
from trotline.audit.url_trace import Discovery, FetchAttempt, RenderAttempt, UrlTrace
from trotline.schemas.journal import (
    SHORT_ID,
    Commit,
    LinksFiltered,
    RenderFinished,
    RenderStarted,
    RequestSent,
    RevisitPlanned,
    UrlFinished,
    UrlRequeued,
    UrlsDiscovered,
    unpack_score,
)
from trotline.schemas.status import CrawlStatus
from trotline.schemas.verdicts import Verdict
from trotline.schemas.wire import dump
from trotline.streams.kafka.history import around
from trotline.streams.topics import Topic, partition_of

SEARCH_SECONDS = 3  # By default, the search for a link to a URL that was never queued stops after this.
_SHOWN_ATTEMPTS = 20  # A standing crawl makes them without end.
_QUOTED_SHORT_ID = re.compile(rb'"([0-9a-f]{%d})"' % SHORT_ID)
_REQUEST_ID_WITHIN_BYTES = 200  # An encoded verdict has its request's id this near its start.


def _spellings(url: str) -> Iterator[str]:
    """Yields the URL, and then the others that a person may have meant by it, although a crawl would not.

    They differ in the scheme, in a leading "www." and in a trailing slash.
    """
    parts = split(url)
    bare_host = parts.authority.removeprefix("www.")
    bare_path = parts.path.rstrip("/")
    schemes = dict.fromkeys([parts.scheme, "https", "http"])
    hosts = dict.fromkeys([parts.authority, bare_host, f"www.{bare_host}"])
    paths = dict.fromkeys([parts.path, bare_path or "/", f"{bare_path}/"])
    for scheme in schemes:
        for host in hosts:
            for path in paths:
                yield f"{scheme}://{host}{path}{parts.query}{parts.route}"


class UrlTracer:
    """Follows every spelling of a URL through the journal, and explains the first that the crawl knows."""

    def __init__(self, journal: JournalReader, crawl_id: str, url: str, status: CrawlStatus | None) -> None:
        self._journal = journal
        self._cluster = journal.cluster
        self._control_view = journal.control_view
        self._crawl_id = crawl_id
        self._crawl = journal.control_view.crawls[crawl_id]
        self._status = status
        if not self._crawl.definition.options.renders:
            url = split(url).without_route
        self._url = url
        self._partition = partition_of(split(url).site, journal.cluster.partitions)
        self._by_record_id = {
            record_id(crawl_id, spelling): UrlTrace(url=spelling) for spelling in _spellings(url)
        }
        self._by_short_id = {full_id[:SHORT_ID]: trace for full_id, trace in self._by_record_id.items()}

    async def trace(self, timeout: float) -> UrlTrace:
        """Returns the URL's trace. `timeout` limits the search for a link to a URL that was never queued."""
        await self._read_journal()
        trace = self._best_trace()
        if trace.state == "unknown":
            await self._explain_never_queued(trace, timeout)
            rule = await self._forbidding_rule(trace.url)
            if rule:
                trace.notes.append(f"It would not be fetched in any case: robots.txt forbids it ({rule}).")
        elif trace.state == "queued":
            await self._explain_still_queued(trace)

        if len(trace.attempts) > _SHOWN_ATTEMPTS:
            trace.notes.append(
                f"These are the last {_SHOWN_ATTEMPTS} of its {len(trace.attempts):,} requests."
            )
            del trace.attempts[:-_SHOWN_ATTEMPTS]
        for attempt in trace.attempts:
            await self._add_response(trace, attempt)
        del trace.renders[:-_SHOWN_ATTEMPTS]
        await self._add_rendered_page(trace)
        if trace.state == "fetched" and not trace.reason:
            trace.record = record_id(self._crawl_id, trace.url)
        label = self._control_view.approvals.label_of(trace.url)
        if label:
            trace.label = f"{label.page_class}, by a {label.by}"
        if await self._has_lost_messages():
            trace.notes.append(
                "Retention has removed a part of this crawl's past, so this may be incomplete."
            )
        return trace

    def _best_trace(self) -> UrlTrace:
        """Returns the trace of the first spelling that the journal names, or else of the given one."""
        traces = list(self._by_record_id.values())
        known = [trace for trace in traces if trace.state != "unknown"]
        return known[0] if known else traces[0]

    def _trace_of(self, url: str) -> UrlTrace | None:
        return self._by_record_id.get(record_id(self._crawl_id, url))

    async def _has_lost_messages(self) -> bool:
        for topic in (Topic.DECISIONS, Topic.VERDICTS):
            if await self._journal.has_lost(topic, self._crawl_id):
                return True
        return False

    # Reading the journal.

    async def _read_journal(self) -> None:
        """Applies the commits that mention the URL. To save time, no others are decoded.

        A discovery names a URL by its short id. Later decisions name it as the crawl first saw it spelled.
        """
        short_ids = {short_id.encode() for short_id in self._by_short_id}
        quoted_urls = [dump(self._url)]
        starts = await self._journal.starts(Topic.DECISIONS, self._crawl_id, self._partition)
        async for message in committed(self._cluster, starts):
            has_short_id = not short_ids.isdisjoint(_QUOTED_SHORT_ID.findall(message.value))
            if not has_short_id and not any(url in message.value for url in quoted_urls):
                continue
            commit = try_decode_commit(message)
            if commit:
                self._apply(commit)
                quoted_urls = self._quoted_urls()

    def _quoted_urls(self) -> list[bytes]:
        """Returns the given spelling and those that the journal has named so far, as JSON strings."""
        traces = self._by_record_id.values()
        return [dump(trace.url) for trace in traces if trace.state != "unknown" or trace.url == self._url]

    def _apply(self, commit: Commit) -> None:
        for decision in commit.decisions:
            if getattr(decision, "crawl_id", None) != self._crawl_id:
                continue
            match decision:
                case UrlsDiscovered():
                    self._on_discovered(decision, commit.now)
                case LinksFiltered():
                    self._on_filtered(decision, commit.now)
                case RequestSent():
                    self._on_request_sent(decision, commit.now)
                case RenderStarted() | RenderFinished():
                    self._on_render(decision, commit.now)
                case UrlFinished():
                    self._on_finished(decision, commit.now)
                case RevisitPlanned():
                    self._on_planned(decision)
                case UrlRequeued():
                    self._on_requeued(decision)

    def _on_discovered(self, decision: UrlsDiscovered, now: float) -> None:
        for discovered in decision.urls:
            if discovered.id not in self._by_short_id:
                continue
            # Another URL may have the same short id, so the whole id is checked too.
            trace = self._trace_of(discovered.url)
            if not trace:
                continue
            trace.url = discovered.url
            trace.set_state("queued")
            trace.found = Discovery(
                at=now,
                via=decision.via,
                on=decision.found_on or None,
                anchor=discovered.anchor,
                depth=decision.depth,
                score=unpack_score(discovered.score),
            )

    def _on_filtered(self, decision: LinksFiltered, now: float) -> None:
        for short_id in decision.ids:
            trace = self._by_short_id.get(short_id)
            if trace and trace.state == "unknown":
                trace.set_state("skipped", decision.reason)
                trace.found = Discovery(at=now, via="link", on=decision.found_on)

    def _on_request_sent(self, decision: RequestSent, now: float) -> None:
        trace = self._trace_of(decision.url)
        if trace is None:
            return
        if not isinstance(decision.for_page, str):
            trace.set_state("queued", "pending")
        elif trace.state == "unknown":
            trace.set_state("fetched", "resource", decision.for_page)
        trace.attempts.append(FetchAttempt(id=decision.id, at=now, score=decision.score))

    def _on_render(self, decision: RenderStarted | RenderFinished, now: float) -> None:
        trace = self._trace_of(decision.url)
        if trace and isinstance(decision, RenderStarted):
            trace.set_state("queued", "rendering")
            trace.renders.append(RenderAttempt(id=decision.id, at=now, reason=decision.reason))
        elif trace and isinstance(decision, RenderFinished) and trace.renders:
            attempt = trace.renders[-1]
            attempt.outcome = decision.outcome
            attempt.detail = decision.detail
            attempt.finished_at = now
            attempt.rendering = decision.rendering

    def _on_finished(self, decision: UrlFinished, now: float) -> None:
        trace = self._trace_of(decision.url)
        if trace:
            trace.set_state(decision.state, decision.reason, decision.detail)
            trace.settled_at = now

    def _on_planned(self, decision: RevisitPlanned) -> None:
        trace = self._trace_of(decision.url)
        if trace and not (self._status and self._status.reason):
            trace.next_visit_at = decision.due_at
            trace.next_visit_reason = decision.reason

    def _on_requeued(self, decision: UrlRequeued) -> None:
        trace = self._trace_of(decision.url)
        if trace:
            trace.set_state("queued")
            trace.settled_at = None

    # Finding the responses.

    async def _add_response(self, trace: UrlTrace, attempt: FetchAttempt) -> None:
        workers = self._control_view.workers.values()
        longest_timeout = max((worker.operator_options.timeout for worker in workers), default=0)
        verdict = await self._verdict_on(attempt.id, attempt.at, attempt.at + SEND_SECONDS + longest_timeout)
        if not verdict:
            return
        if not verdict.is_not_modified and not verdict.request.resource:
            trace.page = verdict.page
        exchange = verdict.exchange
        attempt.at = exchange.sent_at
        attempt.status = exchange.status
        attempt.seconds = round(exchange.answered_at - exchange.sent_at, 3)
        _reason, attempt.outcome = describe(verdict)
        if verdict.retry_after:
            attempt.outcome += f", Retry-After {verdict.retry_after:g} s"

    async def _add_rendered_page(self, trace: UrlTrace) -> None:
        last = trace.renders[-1] if trace.renders else None
        if last and last.finished_at and last.outcome == "used":
            verdict = await self._verdict_on(last.id, last.at, last.finished_at + 1)
            trace.page = verdict.page if verdict else None

    async def _verdict_on(self, request_id: str, since: float, until: float) -> Verdict | None:
        quoted_id = dump(request_id)
        messages = around(self._cluster, Topic.VERDICTS, self._partition, since - 1, until)
        async with contextlib.aclosing(messages):
            async for message in messages:
                if quoted_id not in message.value[:_REQUEST_ID_WITHIN_BYTES]:
                    continue
                verdict = try_decode_verdict(message)
                if verdict and verdict.request.id == request_id:
                    return verdict
        return None

    # Explaining a URL that was not fetched.

    async def _forbidding_rule(self, url: str) -> str | None:
        robots = await find_robots_txt(self._journal, self._crawl_id, split(url).origin)
        return forbidding_rule(robots.rules, url) if robots else None

    async def _explain_still_queued(self, trace: UrlTrace) -> None:
        # The crawl checks a URL against robots.txt only when its turn comes, so the journal cannot tell yet.
        rule = None if trace.attempts else await self._forbidding_rule(trace.url)
        max_depth = self._crawl.definition.options.max_depth
        if rule:
            trace.set_state("skipped", "robots", rule)
        elif trace.found and not trace.attempts and 0 < max_depth < trace.found.depth:
            detail = f"it is {trace.found.depth} links from a seed, and the limit is {max_depth}"
            trace.set_state("skipped", "max-depth", detail)
        elif self._status and self._status.reason:
            trace.reason = self._status.reason  # The crawl has ended, for this reason.
        elif self._is_paused(split(trace.url).site):
            trace.reason = "paused"
        elif not trace.reason:
            trace.reason = "turn"

    def _is_paused(self, site: str) -> bool:
        if self._crawl_id in self._control_view.paused:
            return True
        return bool(self._control_view.site_command(site, self._crawl_id))

    async def _explain_never_queued(self, trace: UrlTrace, timeout: float) -> None:
        link = await self._add_link(trace, timeout)
        scope_reason = self._crawl.scope.filter_reason(trace.url)
        if scope_reason:
            state = "skipped" if link else "unknown"
            trace.set_state(state, scope_reason, self._scope_detail(scope_reason, trace.url))
            return
        if not link:
            trace.set_state("unknown", "not-seen")
            return

        journalled_reason = await journalled_filter_reason(self._cluster, link)
        if journalled_reason is None:
            trace.set_state("unknown", "not-queued")
        else:
            trace.set_state("skipped", journalled_reason)

    async def _add_link(self, trace: UrlTrace, timeout: float) -> StoredLink | None:
        """Searches for a link to the URL, and adds to the trace what came of the search."""
        spellings = [each.url for each in self._by_record_id.values()]
        search = await find_link(self._journal, self._crawl_id, trace.url, spellings, timeout)
        if search.timed_out:
            trace.notes.append(
                f"The search for a link to it stopped after {timeout:g} s; --timeout allows more."
            )
        link = search.link
        if link:
            trace.url = link.url
            trace.found = Discovery(
                at=link.referrer.exchange.answered_at,
                via=link.via,
                on=link.referrer.request.url,
                anchor=link.anchor,
                depth=link.referrer.request.depth + 1,
            )
        return link

    def _scope_detail(self, reason: str, url: str) -> str:
        """Returns the option that put a URL outside the crawl's scope."""
        options = self._crawl.definition.options
        if reason == "excluded":
            return next(glob for glob in options.exclude if matches(glob, url))
        if reason == "not-included":
            return ", ".join(options.include)
        if reason == "out-of-scope":
            return f"--scope {options.scope}"
        return ""
