"""Runs the production logic with no broker, no network, and a clock that only the test moves.

Every message and every state value still passes through its real serialisation, and transactions are
committed by the production `TaskManager` and `commit`. What is replaced is Kafka (by lists), RocksDB (by a
sorted dict), HTTP (by a dict of pages) and Faust (by a loop that delivers whatever is unread).

    driver = Driver({"https://a.example/": article()}).seed("https://a.example/").run()
    assert len(driver.records) == 1
"""

import asyncio
import heapq
import itertools
import math
import pickle
import random
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple
from unittest import mock

import orjson
from sortedcontainers import SortedDict

from tests.support.pages import Response, is_vain_guess, response_for
from tests.support.scripted_renderer import ScriptedRenderer
from trotline.agents.baselines import baseline_messages
from trotline.agents.fetcher.turns import lets_next_follow, withdrawn
from trotline.agents.intake.batches import in_batches
from trotline.agents.intake.seeds import validate_seed
from trotline.agents.partition.task import PartitionTask
from trotline.agents.partition.task_manager import TaskManager
from trotline.agents.reader import verdict
from trotline.agents.reader.documents import read_documents
from trotline.agents.reader.plugin import Plugin
from trotline.agents.reader.readers import read
from trotline.agents.web.http.bodies import pack
from trotline.schemas.control import CURRENT_RULES, Worker
from trotline.schemas.fetches import Exchange, Failure, Fetch, Request
from trotline.schemas.journal import RequestSent, decode_commit
from trotline.schemas.options import OperatorOptions
from trotline.schemas.status import CrawlStatus, decode_status
from trotline.schemas.verdicts import READER_VERSION
from trotline.schemas.wire import MAX_MESSAGE_BYTES, encode
from trotline.streams.commit import CommitIO
from trotline.streams.kafka.control_log import entry_of
from trotline.streams.process.child import Unreadable
from trotline.streams.topics import CONSUMED, Incoming, Outgoing, Tail, Topic

START = 1_800_000_000.0


class Crash(BaseException):
    """It is no Exception, so that the production code cannot catch it."""


class MemoryStore(SortedDict):
    def keys_from(self, start):
        return self.irange(start)

    def apply(self, writes):
        for key, value in writes.items():
            if value is None:
                self.pop(key, None)
            else:
                self[key] = value


@dataclass
class Hit:
    """A request, as the site saw it."""

    url: str
    at: float  # In seconds since the driver's start.
    status: int
    is_vain_guess: bool = False


class InFlight(NamedTuple):
    """A request whose response has yet to arrive. They sort by the time of arrival."""

    done_at: float
    number: int
    sent_at: float
    partition: int
    request: Request
    answer: Response


_parsed_pages = {}


def _read_documents_once(documents):
    """Many tests crawl the same few pages hundreds of times."""
    key = repr(documents)
    if key not in _parsed_pages:
        _parsed_pages[key] = pickle.dumps(read_documents(documents))
    return pickle.loads(_parsed_pages[key])


def _verdict_for(fetch, plugin):
    """Does what the parser's child process does."""
    is_small = len(fetch) < 4000
    try:
        read_pages = _read_documents_once if is_small else read_documents
        with mock.patch.object(verdict, "read_documents", read_pages):
            return verdict.read_message(fetch, plugin)
    except Exception as error:
        return Unreadable(repr(error))


class Driver:
    def __init__(self, pages, *, partitions=4, shuffle=None, worker_group=None, **operator_options):
        """`shuffle` seeds a random order and batching of deliveries, such as several workers would give."""
        self.pages = pages
        self.partitions = partitions
        self.worker_group = worker_group
        self.operator_options = OperatorOptions(**operator_options)
        self.now = START
        self.topics = defaultdict(list)  # By topic and partition.
        self.stores = [MemoryStore() for _ in range(partitions)]
        self.control = []

        # A test may set these.
        self.rules = CURRENT_RULES  # The next worker follows these.
        self.record_limit = MAX_MESSAGE_BYTES
        self.crash_at = set()  # The worker dies just before the writes with these numbers.
        self.expires_at_crash = None  # A topic whose unread messages are then lost to retention.
        self.tamper = lambda message: message  # It is given each message that the worker sends.

        self.renderer = ScriptedRenderer(self)

        # A test may read these.
        self.all_hits = []
        self.writes = 0  # How many messages and batches of state the worker has written.
        self.largest_commit = 0
        self.most_in_flight = 0
        self.crashes = 0
        self.lost_requests = []  # The URLs that were in flight at a crash.
        self.expired_unread = []

        self._random = None if shuffle is None else random.Random(shuffle)
        # By topic and partition, the next offset to deliver and the first that has not expired.
        self._read = defaultdict(int)
        self._first_kept = defaultdict(int)
        self._in_flight = []  # A heap.
        # By site, the requests that were decided ahead, and whether the last response lets one follow.
        self._ahead = defaultdict(list)
        self._may_follow = {}
        self._numbers = itertools.count()
        self._manager = None  # None while no worker is running.

    # What a test does

    def publish(self, topic, value, partition=0):
        self._append(Outgoing(topic, partition, None, value))

    def seed(self, *urls, **fields):
        for number, url in enumerate(urls, 1):
            self.publish(Topic.SEEDS, orjson.dumps({"url": url, "more": number < len(urls), **fields}))
        return self

    def send_control(self, *messages):
        for message in messages:
            self.publish(Topic.CONTROL, encode(message))
        return self

    def run(self, seconds=math.inf):
        """Runs until that much time has passed, or nothing more can happen."""
        asyncio.run(self._run(self.now + seconds))
        return self

    def crash(self):
        """Drops all that is not durable. The next worker is given its inputs again, from some way back."""
        self.lost_requests += [each.request.url for each in self._in_flight]
        self._in_flight = []
        self._ahead.clear()
        self._may_follow.clear()
        self.renderer.crash()
        self._manager = None
        self.crashes += 1
        if self.expires_at_crash:
            self._expire(self.expires_at_crash)
        for key, offset in self._read.items():
            first_kept = self._first_kept[key]
            self._read[key] = self._random.randint(first_kept, offset) if self._random else first_kept

    def _expire(self, topic):
        for partition in range(self.partitions):
            key = (topic, partition)
            self.expired_unread += self.topics[key][self._read[key] :]
            self._first_kept[key] = len(self.topics[key])
            self._read[key] = len(self.topics[key])

    def rebalance(self):
        """The partitions are taken over anew, while the requests in flight go on."""
        self._manager = None

    # What a test sees

    def messages(self, topic):
        return [message for partition in range(self.partitions) for message in self.topics[topic, partition]]

    def json(self, topic):
        return [orjson.loads(message.value) for message in self.messages(topic)]

    @property
    def records(self):
        return self.json(Topic.RECORDS)

    @property
    def failures(self):
        """The entries that have not been withdrawn."""
        latest = {entry["id"]: entry for entry in self.json(Topic.FAILURES)}
        return [entry for entry in latest.values() if entry["state"] != "queued"]

    def events(self, kind):
        return [event for event in self.json(Topic.EVENTS) if event["type"] == kind]

    @property
    def finished(self):
        (event,) = self.events("finished")
        return event

    @property
    def commits(self):
        return [decode_commit(message.value) for message in self.messages(Topic.DECISIONS)]

    def decisions(self, kind):
        return [each for commit in self.commits for each in commit.decisions if isinstance(each, kind)]

    @property
    def scores(self):
        """The scores of the requests that were chosen by their score."""
        return [request.score for request in self.decisions(RequestSent) if request.score]

    @property
    def status_topic(self):
        return [decode_status(message.value) for message in self.messages(Topic.STATUS) if message.value]

    def status(self, name="default"):
        """Returns the last status of the newest crawl of this name."""
        statuses = [each for each in self.status_topic if isinstance(each, CrawlStatus) and each.name == name]
        return max(reversed(statuses), key=lambda status: status.created_at)

    @property
    def hits(self):
        """All requests but the last of nearly every crawl, which is for a /sitemap.xml that is not there."""
        return [hit for hit in self.all_hits if not hit.is_vain_guess]

    @property
    def requested(self):
        """The URLs that were requested, in order and without robots.txt."""
        return [hit.url for hit in self.hits if not hit.url.endswith("/robots.txt")]

    def gaps(self, site=""):
        """Returns the seconds between each request to the site and the next."""
        times = [hit.at for hit in self.hits if site in hit.url]
        return [round(later - earlier, 3) for earlier, later in itertools.pairwise(times)]

    # In place of Kafka and RocksDB

    def _append(self, message, control=0):
        assert len(message.value) < MAX_MESSAGE_BYTES
        log = self.topics[message.topic, message.partition]
        stored = Incoming(
            topic=message.topic,
            partition=message.partition,
            offset=len(log),
            value=message.value,
            key=message.key,
            published_at=self.now,
            control=control,
            id=message.id,
        )
        log.append(stored)
        if message.topic == Topic.CONTROL:
            self.control.append(entry_of(stored))
        return stored.offset

    def _count_write(self):
        # The dead worker's commits for other partitions must fail too.
        if self._manager is None:
            raise Crash
        self.writes += 1
        if self.writes in self.crash_at:
            self.crash()
            raise Crash

    async def _send(self, messages, control=0):
        offsets = []
        for message in messages:
            self._count_write()
            offsets.append(self._append(self.tamper(message), control))
        return offsets

    async def _write(self, partition, writes):
        self._count_write()
        size = sum(len(key) + len(value or b"") for key, value in writes.items())
        self.largest_commit = max(self.largest_commit, size)
        self.stores[partition].apply(writes)

    async def _tails(self, topic, starts):
        tails = {}
        for partition, start in starts.items():
            log = self.topics[topic, partition]
            ids = [message.id for message in log[start:] if message.id]
            tails[partition] = Tail(ids, end=len(log))
        return tails

    async def _ends(self, topic):
        return {partition: len(self.topics[topic, partition]) for partition in range(self.partitions)}

    # In place of the fetcher and the web

    def running(self, partition):
        requests = [(each.partition, each.request) for each in self._in_flight]
        requests += itertools.chain(*self._ahead.values())
        return [request.id for its_partition, request in requests if its_partition == partition]

    def start(self, partition, request):
        if request.is_ahead:
            self._ahead[request.site].append((partition, request))
        else:
            self._request(partition, request)

    async def _take_turns(self):
        for site in sorted(self._ahead.keys() - {each.request.site for each in self._in_flight}):
            waiting = self._ahead[site]
            if self._may_follow.get(site):
                self._request(*waiting.pop(0))
            while waiting and not self._may_follow.get(site):
                partition, request = waiting[0]
                await self._send(
                    [Outgoing(Topic.FETCHES, partition, site, pack(withdrawn(request, self.now), b""))]
                )
                waiting.pop(0)
            if not waiting:
                del self._ahead[site]

    def _request(self, partition, request):
        answer = response_for(self.pages, request.url.partition("#")[0])
        if (
            request.validators
            and request.validators.etag == answer.headers.get("etag")
            and answer.status == 200
        ):
            answer = Response(status=304)
        hit = Hit(request.url, self.now - START, answer.status, is_vain_guess(request.url, answer))
        self.all_hits.append(hit)
        done_at = self.now + (answer.seconds or 0.01)
        in_flight = InFlight(done_at, next(self._numbers), self.now, partition, request, answer)
        heapq.heappush(self._in_flight, in_flight)
        self.most_in_flight = max(self.most_in_flight, len(self._in_flight))

    async def _answer(self, request, answer):
        """Returns a fetch and its body."""
        exchange = Exchange(sent_at=0, answered_at=0, status=answer.status)
        if answer.failure:
            exchange.status = 0
            exchange.failure = Failure(answer.failure, answer.failure)
        fetch = Fetch(request=request, exchange=exchange, headers=list(answer.all_headers().items()))
        return fetch, answer.content()

    async def _publish_responses(self):
        while self._in_flight and self._in_flight[0].done_at <= self.now:
            done = self._in_flight[0]
            fetch, body = await self._answer(done.request, done.answer)
            fetch.exchange.sent_at = done.sent_at
            fetch.exchange.answered_at = self.now
            fetch.worker = self._worker_id
            await self._send([Outgoing(Topic.FETCHES, done.partition, done.request.site, pack(fetch, body))])
            # It is removed only now, so that a crash during the send counts it as lost.
            heapq.heappop(self._in_flight)
            self._may_follow[done.request.site] = lets_next_follow(fetch)
        await self._take_turns()

    # In place of Faust

    async def _start_worker(self):
        worker = Worker(
            id=f"worker-{next(self._numbers)}",
            version="test",
            operator_options=self.operator_options,
            worker_group=self.worker_group,
            rules=self.rules,
            reader=READER_VERSION if self.rules > 1 else "",
        )
        self._worker_id = worker.id
        self.send_control(worker)
        self._manager = TaskManager(
            io=CommitIO(self._send, self._write, self._tails, self._ends, self.record_limit),
            clock=lambda: self.now,
            new_token=lambda: str(next(self._numbers)),
            fetcher=self,
            renderer=self.renderer,
            concurrency=self.operator_options.concurrency,
        )
        tasks = []
        for partition, store in enumerate(self.stores):
            tasks.append(PartitionTask(partition, self.partitions, store, worker, self.control))
        await self._manager.take_over(tasks)

    async def _read_fetches(self, fetches):
        plugin = Plugin.load(self.operator_options.plugin) if self.operator_options.plugin else None
        return [_verdict_for(fetch, plugin) for fetch in fetches]

    async def _deliver(self, topic, partition):
        batch = self.topics[topic, partition][self._read[topic, partition] :]
        if self._random:
            batch = batch[: self._random.randint(1, len(batch))]
        if topic == Topic.SEEDS:
            await self._send(list(in_batches(validate_seed(message, self.partitions) for message in batch)))
        elif topic == Topic.FETCHES:
            await self._send(await read(self.renderer.take(batch), self._read_fetches))
        else:
            await self._manager.handle(batch)
        self._read[topic, partition] += len(batch)

    async def _do_one_thing(self):
        """Returns False if there is nothing to do at this time."""
        if self._manager is None:
            await self._start_worker()
        await self._publish_responses()
        await self._send(self.renderer.take_outbox())

        # Each is a topic with unread messages and its partition, or None and a partition whose timer is due.
        ready = []
        for topic, partition in itertools.product(CONSUMED, range(self.partitions)):
            if self._read[topic, partition] < len(self.topics[topic, partition]):
                ready.append((topic, partition))
        for partition in range(self.partitions):
            if self._manager.wake_at(partition) <= self.now:
                ready.append((None, partition))
        if not ready:
            return await self._supply_baselines()

        topic, partition = self._random.choice(ready) if self._random else ready[0]
        if topic is None:
            await self._manager.tick(partition)
        else:
            await self._deliver(topic, partition)
        return True

    async def _supply_baselines(self):
        async def stored(partition):
            for message in self.topics[Topic.FETCHES, partition][
                self._first_kept[Topic.FETCHES, partition] :
            ]:
                yield message

        awaited = self._manager.awaited_baselines()
        for crawl_id, partition in awaited:
            async for message in baseline_messages(
                crawl_id, partition, stored(partition), self._read_fetches
            ):
                await self._send([message])
        return bool(awaited)

    def _next_event_at(self):
        times = [self._manager.wake_at(partition) for partition in range(self.partitions)]
        if self._in_flight:
            times.append(self._in_flight[0].done_at)
        times.append(self.renderer.next_done_at())
        return min(times)

    async def _run(self, deadline):
        things_done_at_this_time = 0
        while True:
            try:
                if await self._do_one_thing():
                    things_done_at_this_time += 1
                    assert things_done_at_this_time < 50_000, "the pipeline is busy, but time does not pass"
                    continue
            except Crash:
                # This lets the dead worker's other commits fail too.
                await asyncio.sleep(0)
                continue

            next_event_at = self._next_event_at()
            if next_event_at > deadline:
                self.now = deadline
                return
            if next_event_at == math.inf:
                return
            self.now = next_event_at
            things_done_at_this_time = 0
            assert self.now < START + 30 * 86400, "the crawl does not end"
