"""What the commands and the Python client can ask of a running pipeline, and tell it.

Everything goes through the topics. Nothing here talks to a worker directly.
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from typing import Any

import msgspec

from trotline.agents.control.view import ControlView
from trotline.agents.intake.options import check_options
from trotline.agents.intake.seeds import parse_seed
from trotline.agents.web.urls import check_routed_url, split
from trotline.schemas.control import ControlMessage, CrawlCommand, CrawlDefinition, Worker
from trotline.schemas.errors import UsageError, did_you_mean
from trotline.schemas.journal import CrawlPurged
from trotline.schemas.options import contradiction, with_options
from trotline.schemas.public import Seed
from trotline.schemas.stats import ReasonCount, total
from trotline.schemas.status import MAX_PREVIEW_URLS, CrawlStatus, FrontierPreview
from trotline.schemas.wire import digest, dump, encode, timestamp
from trotline.service.record_ranges import record_ends, record_starts
from trotline.service.statuses import CrawlStatusView, current_crawls
from trotline.streams.kafka.cluster import Cluster, Offsets
from trotline.streams.kafka.control_log import ControlLog
from trotline.streams.topics import Incoming, Outgoing, Topic, partition_of

_SEEDS_PER_SEND = 2000
_LONG_POLL_SECONDS = 1
# A loop that also waits for a task sees that it is done only between polls, so those polls are short.
_STATUS_POLL_SECONDS = 0.05
_RECORDS_POLL_SECONDS = 0.1


def seeds_digest(urls: Iterable[str]) -> str:
    """Returns a hash of a set of seeds, which their order and their repeats do not affect."""
    keys = {split(url).key for url in urls}
    return digest(*sorted(keys), size=8)


def status_json(status: CrawlStatus) -> dict[str, Any]:
    """Returns a crawl's status as `trotline status --json` and the client give it."""
    counts = status.counts
    return {
        "name": status.name,
        "id": status.id,
        "state": status.state,
        "reason": status.reason,
        "run": status.run,
        "created_at": timestamp(status.created_at),
        "seconds": status.seconds,
        "pages": counts.pages,
        "fetched": counts.fetched,
        "fetched_in_run": status.fetched_in_run,
        "changes": msgspec.to_builtins(status.changes),
        "queued": counts.queued,
        "pending": counts.pending,
        "records": counts.records,
        "duplicates": counts.duplicates,
        "withheld": counts.withheld,
        "items": counts.items,
        "relevant": counts.relevant,
        "has_run_dry": status.has_run_dry,
        "defaults_would_save": {"records": counts.would_withhold, "fetches": counts.would_skip},
        "failed": total(counts.failed),
        "skipped": total(counts.skipped),
        "classes": counts.classes,
        "failed_by_reason": _only_counts(counts.failed),
        "skipped_by_reason": _only_counts(counts.skipped),
        "links_not_followed": _only_counts(counts.links_dropped),
        "options": msgspec.to_builtins(status.options),
    }


def _only_counts(by_reason: dict[str, ReasonCount]) -> dict[str, int]:
    return {reason: reason_count.count for reason, reason_count in by_reason.items()}


class Pipeline:
    """It remembers what it has read of the control and status topics, and each call reads on from there."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._control_log = ControlLog(cluster)
        self._control_view = ControlView()
        self._control_offset = 0  # The view has the entries before this offset.
        self._status_view = CrawlStatusView(cluster.partitions)

    # The control topic

    async def control_view(self) -> ControlView:
        """Returns the view of the control topic, up to its present end."""
        await self._control_log.refresh()
        entries = self._control_log.entries
        for entry in entries[self._control_offset :]:
            self._control_view.apply(entry)
        self._control_offset = len(entries)
        return self._control_view

    async def crawl(self, name: str) -> CrawlDefinition:
        """Returns the crawl with this name or id, or raises a UsageError that says why there is none."""
        control_view = await self.control_view()
        definition = control_view.find(name)
        if definition:
            return definition
        waiting = await self.seeds_waiting()
        if waiting:
            raise UsageError(
                f"no crawl is named {name!r} yet: {waiting:,} seeds are waiting for a worker; "
                "start one with `trotline up`, or use `trotline wait`"
            )
        names = [crawl.definition.name for crawl in control_view.crawls.values()]
        raise UsageError(
            f"no crawl is named {name!r}{did_you_mean(name, names)}; `trotline status` lists the crawls"
        )

    async def workers(self) -> list[Worker]:
        """Returns the workers that are in the consumer group."""
        members = []
        control_view = await self.control_view()
        if control_view.workers:  # Otherwise no worker has ever run, and there is no group to ask about.
            members = await self.cluster.group.members()
        # A worker announces itself before it joins, so a view that is read now knows every member.
        control_view = await self.control_view()
        return [control_view.workers[member] for member in sorted(members) if member in control_view.workers]

    async def send_control(self, *entries: ControlMessage) -> None:
        """Appends messages to the control topic."""
        await self.cluster.send([Outgoing(Topic.CONTROL, 0, None, encode(entry)) for entry in entries])

    async def delete(self, crawl_id: str) -> None:
        """Deletes a crawl, and returns when the workers have removed its state from every partition."""
        waiting = set(range(self.cluster.partitions))
        # Each partition's journal has this text in the commit that removes the last of the crawl's state.
        purged = dump(CrawlPurged(crawl_id=crawl_id))
        journal_ends = await self.cluster.ends(Topic.DECISIONS)
        async with self.cluster.reader(Topic.DECISIONS, journal_ends) as journal:
            await self.send_control(CrawlCommand(crawl_id=crawl_id, action="delete"))
            while waiting:
                for entry in await journal.poll(_LONG_POLL_SECONDS):
                    if purged in entry.value:
                        waiting.discard(entry.partition)

    # Seeds

    async def publish(
        self,
        urls: Sequence[str],
        template: Seed,
        new_crawl_id: str | None = None,
        metas: Sequence[dict[str, Any]] = (),
    ) -> None:
        """Publishes a seed for each URL, with the template's other fields. The first has `new_crawl_id`.

        `metas` has what each URL adds to the template's meta.

        All the seeds for one crawl name go to one partition, so that they stay in order. The last seed of a
        call then arrives last, and a later call's seeds arrive after an earlier one's.
        """
        partition = partition_of(template.crawl, self.cluster.partitions)
        first_seed = msgspec.structs.replace(template, url=urls[0])
        parse_seed(dump(first_seed))  # This raises if the workers would refuse the template.
        for start in range(0, len(urls), _SEEDS_PER_SEND):
            messages = []
            for number, url in enumerate(urls[start : start + _SEEDS_PER_SEND], start + 1):
                seed = msgspec.structs.replace(template, url=url, more=number < len(urls))
                if metas and metas[number - 1]:
                    seed.meta = template.meta | metas[number - 1]
                if number == 1:
                    seed.crawl_id = new_crawl_id or seed.crawl_id
                else:
                    # These two apply to the whole crawl, so only the first seed carries them.
                    seed.retry_failed = False
                    seed.refresh = False
                messages.append(Outgoing(Topic.SEEDS, partition, None, dump(seed)))
            await self.cluster.send(messages)

    async def run_again(self, crawl: CrawlDefinition, *, refresh: bool = False) -> None:
        """Has the crawl queue its failed URLs again, or with `refresh` all that it knows."""
        newest = (await self.control_view()).find(crawl.name)
        if newest and newest.crawl_id != crawl.crawl_id:
            raise UsageError(
                f"a newer crawl has taken the name {crawl.name!r}, so {crawl.crawl_id} cannot run again; "
                "to fetch its URLs, write them to a file with `trotline records` or `failures`, and seed that"
            )
        seed = Seed(crawl=crawl.name, crawl_id=crawl.crawl_id, refresh=refresh, retry_failed=not refresh)
        await self.publish([""], seed)

    async def seed(
        self,
        urls: Sequence[str],
        crawl: str,
        options: dict[str, Any],
        meta: dict[str, Any],
        *,
        metas: Sequence[dict[str, Any]] = (),
        fresh: bool = False,
        retry_failed: bool = False,
        refresh: bool = False,
    ) -> str | None:
        """Like `publish`, but raises at once for seeds that would end in the dead letters.

        With `fresh`, it returns the new crawl's id.
        """
        urls = [check_routed_url(url) for url in urls]
        checked_options = msgspec.to_builtins(check_options(options))
        if not urls:
            raise UsageError("no URL to seed; give at least one")

        control_view = await self.control_view()
        existing = control_view.find(crawl)
        if existing and existing.crawl_id not in control_view.deleted:
            crawl = existing.name  # The caller may have given its id.
            if not fresh:
                await self._check_options_agree(existing, options)

        given_options = {name: checked_options[name] for name in options}
        # A fragment tells two pages apart only in a crawl that renders.
        kept_urls = urls if checked_options["render"] != "never" else [url.partition("#")[0] for url in urls]
        template = Seed(crawl=crawl, meta=meta, seeds_digest=seeds_digest(kept_urls), **given_options)
        template.retry_failed = retry_failed
        template.refresh = refresh
        # With an id of its own, the crawl is a new one however soon it follows the last.
        new_crawl_id = secrets.token_hex(8) if fresh else None
        await self.publish(urls, template, new_crawl_id, metas)
        return new_crawl_id

    async def _check_options_agree(self, existing: CrawlDefinition, options: dict[str, Any]) -> None:
        """New seeds may contradict a crawl's options only once that crawl has finished."""
        requested = with_options(existing.options, options)
        status = await self.status_of(existing.crawl_id)
        has_finished = status is not None and status.state == "finished"
        if existing.options.differences(requested) and not has_finished:
            raise UsageError(contradiction(existing.name, existing.options, requested))

    async def seeds_waiting(self) -> int:
        """Returns about how many seeds no worker has read yet."""
        return await self.cluster.group.unread(Topic.SEEDS)

    async def wait_for_seeds(self) -> None:
        """Returns when every seed that has been published so far has reached its coordinator."""
        await self.cluster.group.until_consumed(Topic.SEEDS)
        await self.cluster.group.until_consumed(Topic.PROGRESS)

    # The status topic

    async def _read_new_statuses(self) -> None:
        async for message in self.cluster.read(Topic.STATUS, self._status_view.offsets):
            self._status_view.apply(message)

    async def statuses(self) -> dict[str, CrawlStatus]:
        """Returns each crawl's latest status by its id, oldest crawl first. Deleted crawls are included."""
        await self._read_new_statuses()
        return self._status_view.statuses()

    async def status_of(self, crawl_id: str) -> CrawlStatus | None:
        """Returns the crawl's latest status, or None if no worker has published one yet."""
        await self._read_new_statuses()
        return self._status_view.status_of(crawl_id)

    async def listed(self) -> list[CrawlStatus]:
        """Returns the crawls that have not been deleted, oldest first."""
        statuses = await self.statuses()
        control_view = await self.control_view()
        return current_crawls(statuses, control_view)

    async def settled(self, crawl_id: str, watch: Callable[[CrawlStatus], None]) -> None:
        """Returns when the counts of a crawl that has been paused are final. `watch` gets each status."""
        while True:
            status = await self.status_of(crawl_id)
            if status:
                watch(status)
                if status.state == "finished" or (status.state == "paused" and status.is_settled):
                    return
            await asyncio.sleep(_STATUS_POLL_SECONDS)

    async def frontier_previews(self, crawl_id: str) -> list[FrontierPreview]:
        """Returns each partition's latest preview of the crawl's frontier, in the order of the partitions."""
        await self._read_new_statuses()
        return self._status_view.previews_of(crawl_id)

    async def frontier(self, crawl_id: str) -> dict[str, Any]:
        """Returns the crawl's best queued URLs, as `trotline frontier --json` gives them."""
        previews = await self.frontier_previews(crawl_id)
        status = self._status_view.status_of(crawl_id)
        control_view = await self.control_view()

        queued_urls = []
        learned_terms = {}
        for preview in previews:
            queued_urls.extend(preview.queued_urls)
            learned_terms.update(preview.learned_terms)
        queued_urls.sort(key=lambda queued: -queued.score.total)
        best_urls = [
            {"url": queued.url, "anchor": queued.anchor, "score": queued.score.total, "parts": queued.score}
            for queued in queued_urls[:MAX_PREVIEW_URLS]
        ]
        return {
            "queued": status.counts.queued if status else 0,
            "urls": best_urls,
            "liked_terms": control_view.crawls[crawl_id].example_terms,
            "learned_terms": learned_terms,
        }

    async def finish(self, crawl: str, watch: Callable[[CrawlStatus], None] | None = None) -> CrawlStatus:
        """Waits until the seeds published so far have been accepted, and the crawl has finished.

        `crawl` is a name or an id. Meanwhile, `watch` is called with each new status of that crawl.
        """

        def apply(batch: list[Incoming], name_or_id: str) -> None:
            for message in batch:
                status = self._status_view.apply(message)
                if status and watch and name_or_id in (status.id, status.name):
                    watch(status)

        await self._read_new_statuses()
        async with self.cluster.reader(Topic.STATUS, self._status_view.offsets) as reader:
            # 1. Wait for the seeds. They may start a new crawl under this name, or restart a finished one.
            seeds_accepted = asyncio.create_task(self.wait_for_seeds())
            try:
                while not seeds_accepted.done():
                    apply(await reader.poll(_STATUS_POLL_SECONDS), crawl)
                await seeds_accepted
            finally:
                seeds_accepted.cancel()

            # 2. Read to the end of the topic, so that we do not return a status from before those seeds.
            definition = await self.crawl(crawl)
            crawl_id = definition.crawl_id
            ends = await self.cluster.ends(Topic.STATUS)
            async for batch in reader.until(ends):
                apply(batch, crawl_id)
            has_status = self._status_view.status_of(crawl_id) is not None
            if not has_status and await self._is_deleted(crawl_id):
                raise UsageError(f"the crawl {crawl!r} has been deleted; `trotline status` lists the others")

            # 3. Wait for the crawl's end.
            while True:
                latest = self._status_view.status_of(crawl_id)
                if latest and latest.state == "finished":
                    return latest
                apply(await reader.poll(_LONG_POLL_SECONDS), crawl_id)

    async def _is_deleted(self, crawl_id: str) -> bool:
        return crawl_id in (await self.control_view()).deleted

    # Records

    async def records(
        self, crawl_id: str, until: asyncio.Future[Any] | None = None, starts: Offsets | None = None
    ) -> AsyncGenerator[list[Incoming], None]:
        """Yields the crawl's records so far, in batches. With `until`, it goes on until that is done."""

        def of_this_crawl(batch: list[Incoming]) -> list[Incoming]:
            return [message for message in batch if message.crawl_id == crawl_id]

        if starts is None:
            starts = record_starts(await self.status_of(crawl_id), self.cluster.partitions)
        async with self.cluster.reader(Topic.RECORDS, starts) as reader:
            while until and not until.done():
                yield of_this_crawl(await reader.poll(_RECORDS_POLL_SECONDS))
            topic_ends = await self.cluster.ends(Topic.RECORDS)
            ends = record_ends(await self.status_of(crawl_id), topic_ends)
            async for batch in reader.only_until(ends):
                yield of_this_crawl(batch)

    async def follow(self, name: str) -> AsyncGenerator[list[Incoming], None]:
        """Yields all of the crawl's records, in batches, and ends when the crawl has finished."""
        await self.wait_for_seeds()
        definition = await self.crawl(name)
        # A deleted crawl has no status to wait for, but its records stay.
        is_deleted = await self._is_deleted(definition.crawl_id)
        finished = asyncio.create_task(asyncio.sleep(0) if is_deleted else self.finish(definition.crawl_id))
        try:
            async with contextlib.aclosing(self.records(definition.crawl_id, finished)) as batches:
                async for batch in batches:
                    yield batch
            await finished
        finally:
            finished.cancel()
            await asyncio.gather(finished, return_exceptions=True)
