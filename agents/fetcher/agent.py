"""Runs each request as an asyncio task, and publishes its response to the fetches topic.

The scheduler's agent starts the requests after its commit. They do not pass through a topic, because an
offset that stayed unacknowledged during a slow request would stall its whole partition.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from trotline.agents.fetcher.http import Http
from trotline.agents.fetcher.network import Network
from trotline.agents.fetcher.open_files import open_file_limit, socket_budget
from trotline.agents.fetcher.turns import Turn, Turns, lets_next_follow, withdrawn
from trotline.agents.web.http.bodies import pack
from trotline.schemas.access import Access
from trotline.schemas.control import Worker
from trotline.schemas.fetches import Failure, Fetch, Request, unsent
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.lease import Lease
from trotline.streams.process.tasks import spawn
from trotline.streams.topics import Outgoing, Topic

# How often a request that is being held back checks whether it may go.
_HELD_POLL_SECONDS = 0.05
_MAX_HELD_SECONDS = 20
_SHORTAGE_SECONDS = 1
# A larger body is compressed in a thread, so that other requests go on meanwhile.
_MAX_BYTES_PACKED_AT_ONCE = 1 << 20
_CONNECT_FAILURES = ("unknown-host", "no-connection")
_NO_NETWORK = "no site can be reached, so the network seems to be down"

# A partition and a request's id.
RequestKey = tuple[int, str]

log = logging.getLogger(__name__)


def _concurrency_that_fits(wanted: int) -> int:
    limit = open_file_limit()
    concurrency = socket_budget(limit, wanted).concurrency
    if concurrency < wanted:
        text = "only %d files may be open (ulimit -Hn), so %d requests run at a time and not %d"
        log.warning(text, limit, concurrency, wanted)
    return concurrency


class Fetcher:
    def __init__(
        self,
        cluster: Cluster,
        lease: Lease,
        worker: Worker,
        access: Access,
        being_read: Callable[[int], list[str]],
    ) -> None:
        """`being_read` gives the ids of a partition's requests whose responses wait for a parser."""
        self._being_read = being_read
        self._cluster = cluster
        self._lease = lease
        self._worker = worker
        self._http = Http(worker.operator_options, access)
        self.credentials = self._http.credentials
        self.concurrency = _concurrency_that_fits(worker.operator_options.concurrency)
        self._network = Network(self._http.can_connect, worker.operator_options.give_up)
        # Each crawl hears once of each local trouble, and of each outage.
        self._reported: set[tuple[str, str, int]] = set()
        self._tasks: dict[RequestKey, asyncio.Task[None]] = {}
        self._turns = Turns()
        self._packer = ThreadPoolExecutor(max_workers=1)
        # By site, when its floor allows the next request. The site that was requested longest ago is first.
        self._next_allowed_at: dict[str, float] = {}
        # During a rebalance the worker may own no site, so no request is sent.
        self._is_held = False

    def start(self, partition: int, request: Request) -> None:
        key = (partition, request.id)
        turn = self._turns.take(request.site)
        task = spawn(self._fetch_in_turn(partition, request, turn))
        self._tasks[key] = task

        def finish(_: object) -> None:
            del self._tasks[key]
            if not turn.own.done():
                turn.own.set_result(False)

        task.add_done_callback(finish)

    def running(self, partition: int) -> list[str]:
        request_ids = self._being_read(partition)
        for (its_partition, request_id), task in self._tasks.items():
            if its_partition == partition and not task.done():
                request_ids.append(request_id)
        return request_ids

    async def _fetch_in_turn(self, partition: int, request: Request, turn: Turn) -> None:
        if request.is_ahead and not await turn.comes():
            turn.own.set_result(False)
            await self._publish(partition, withdrawn(request, time.time()), b"")
            return
        fetch = await self._fetch(partition, request)
        # The response is in Kafka by now, so a crash repeats no more than one of the site's requests.
        turn.own.set_result(lets_next_follow(fetch))

    async def _fetch(self, partition: int, request: Request) -> Fetch:
        # A request that is held goes back to the scheduler in time, so that it never outlasts its timeout.
        timeout = self._worker.operator_options.at(request.site).timeout
        if not await self._network.wait_until_up(min(timeout, _MAX_HELD_SECONDS)):
            fetch = unsent(request, _NO_NETWORK, time.time())
            await self._report_and_publish(partition, fetch, b"")
            return fetch

        send_delay = partial(self._send_delay, request.site)
        async with self._http.answer(request, send_delay) as (fetch, body):
            await self._assign_blame(fetch)
            await self._report_and_publish(partition, fetch, body)
        return fetch

    async def _assign_blame(self, fetch: Fetch) -> None:
        """Turns a failure into a local one if it is the network that is down."""
        exchange = fetch.exchange
        kind = exchange.failure.kind if exchange.failure else None
        if exchange.status:
            self._network.note_answer(fetch.request.url)
        elif kind == "local":
            # Other requests must end before there is room for this one.
            self._http.keep_fewer_idle()
            await asyncio.sleep(_SHORTAGE_SECONDS)
        elif kind in _CONNECT_FAILURES and await self._network.is_to_blame(fetch.request.url):
            exchange.failure = Failure("local", _NO_NETWORK)

    async def _report_and_publish(self, partition: int, fetch: Fetch, body: bytes) -> None:
        failure = fetch.exchange.failure
        if failure and failure.kind == "local":
            trouble = (fetch.request.crawl_id, failure.detail, self._network.outages)
            failure.is_news = trouble not in self._reported
            self._reported.add(trouble)
        await self._publish(partition, fetch, body)

    async def _publish(self, partition: int, fetch: Fetch, body: bytes) -> None:
        fetch.worker = self._worker.id
        if len(body) > _MAX_BYTES_PACKED_AT_ONCE:
            value = await asyncio.get_running_loop().run_in_executor(self._packer, pack, fetch, body)
        else:
            value = pack(fetch, body)
        await self._cluster.send([Outgoing(Topic.FETCHES, partition, fetch.request.site, value)])

    def _send_delay(self, site: str) -> float:
        """Is called when a request is ready to be written. Returns 0, or how long to wait and call again."""
        if self._is_held or not self._lease.holds:
            return _HELD_POLL_SECONDS

        options = self._worker.operator_options.at(site)
        if options.site_concurrency == 1 or not options.floor:
            return 0.0

        # With several requests open, a slow handshake can bring two closer together than they were scheduled.
        now = time.time()
        allowed_at = self._next_allowed_at.pop(site, 0.0)
        if allowed_at > now:
            self._next_allowed_at[site] = allowed_at
            return allowed_at - now
        self._next_allowed_at[site] = now + options.floor
        self._forget_elapsed_floors(now)
        return 0.0

    def _forget_elapsed_floors(self, now: float) -> None:
        while self._next_allowed_at:
            oldest_site = next(iter(self._next_allowed_at))
            if self._next_allowed_at[oldest_site] >= now:
                return
            del self._next_allowed_at[oldest_site]

    async def hold(self, seconds: float) -> None:
        """Gives the running requests this long to finish. Slower ones go on, but no new one is sent."""
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=seconds)
        self._is_held = True

    def resume(self, still_awaited: Container[RequestKey]) -> None:
        """Cancels the requests of the partitions that have moved. Their new owners make them again."""
        for key, task in self._tasks.items():
            if key not in still_awaited:
                task.cancel()
        self._is_held = False
