"""Runs one partition's journal through the production logic, one commit at a time."""

import contextlib
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

import msgspec
import orjson
from msgspec import field

from trotline.agents.partition.task import PartitionTask
from trotline.agents.scheduler.frontier.crawl_url import CRAWL_URLS, url_id_of
from trotline.agents.scheduler.frontier.visits import version_id
from trotline.agents.scheduler.politeness.throttle import THROTTLES
from trotline.audit.journal_reader import JournalReader
from trotline.schemas.control import ControlEntry, Worker
from trotline.schemas.errors import UsageError
from trotline.schemas.journal import AnyDecision, Commit, SiteFirstSeen
from trotline.schemas.wire import dump
from trotline.streams.engine.rocks import TempStore
from trotline.streams.topics import Incoming, Outgoing, Topic

# A mismatch shows the start of each of its commit's first inputs.
_SHOWN_INPUTS = 10
_SHOWN_INPUT_BYTES = 600
# Phrases that earlier releases wrote into the journal, each with its present wording.
_REWORDED = {b"kept refusing or putting us off": b"kept refusing or sending Retry-After"}
# The first release had the same words for one long Retry-After as for many refusals.
_LONG_WAIT = re.compile(rb"asked us to wait \d+ s \(Retry-After\), until \S+, which is over")


class Mismatch(msgspec.Struct, kw_only=True):
    partition: int
    commit: int
    at: float
    what: str  # "decision", "record" or "error".
    recorded: Any = None
    replayed: Any = None
    inputs: list[dict[str, Any]] = field(default_factory=list)


class Diverged(Exception):
    """The logic raised an error, so the replay cannot go on."""


class Difference(NamedTuple):
    recorded: object
    replayed: object


class ReplayedCommit(NamedTuple):
    journal: Commit
    records: list[Outgoing]


def mismatch_in(commit: Commit, inputs: list[Incoming], what: str, difference: Difference) -> Mismatch:
    shown_inputs = []
    for message in inputs[:_SHOWN_INPUTS]:
        start = message.value[:_SHOWN_INPUT_BYTES].decode(errors="replace")
        shown_inputs.append({"topic": message.topic.value, "offset": message.offset, "start": start})
    return Mismatch(
        partition=commit.partition,
        commit=commit.number,
        at=commit.now,
        what=what,
        recorded=orjson.loads(dump(difference.recorded)),
        replayed=orjson.loads(dump(difference.replayed)),
        inputs=shown_inputs,
    )


def crawl_id_of(decision: AnyDecision) -> str | None:
    """Returns None for a gear change, since a site's throttle is shared by all crawls."""
    return getattr(decision, "crawl_id", None)


def _worker_of(commit: Commit, journal: JournalReader) -> Worker:
    if commit.task_assigned:
        return commit.task_assigned.worker
    assert commit.replay_point
    return journal.control_view.workers[commit.replay_point.worker]


class Replayer:
    def __init__(self, journal: JournalReader, store: TempStore, first: Commit) -> None:
        """`first` is the partition's first commit, or one that has a replay point."""
        self._journal = journal
        self._store = store
        self._partitions = journal.cluster.partitions
        self._starts_midway = first.number > 0
        control_offset = first.replay_point.control if first.replay_point else 0
        self._control: list[ControlEntry] = journal.control[:control_offset]

        # A replay that starts midway lacks the state of the crawls that were defined before its start.
        self._earlier_crawls: set[str] = set()
        if self._starts_midway:
            for crawl_id in journal.control_view.crawls:
                if journal.defined_at(crawl_id) < len(self._control):
                    self._earlier_crawls.add(crawl_id)
        self.met_earlier_crawl = False

        worker = _worker_of(first, journal)
        self._task, writes = PartitionTask.for_replay(first, self._partitions, store, worker, self._control)
        store.apply(writes)

    def knows_url_of(self, record: Incoming) -> bool:
        crawl_id = record.crawl_id or ""
        url_id = record.id or ""
        with contextlib.suppress(orjson.JSONDecodeError, KeyError, TypeError, UsageError):
            fields = orjson.loads(record.value)
            # Only a page's first version has the id of its URL.
            if fields["id"] == version_id(url_id_of(crawl_id, fields["url"]), fields["version"]):
                url_id = url_id_of(crawl_id, fields["url"])
        return self._store.get(CRAWL_URLS.key(crawl_id, url_id)) is not None

    def run(self, commit: Commit, inputs: list[Incoming]) -> ReplayedCommit:
        """Returns the journal entry and the records that today's logic gives for this commit."""
        if self._starts_midway:
            self._learn_earlier_state(commit)
        assigned = None
        if commit.task_assigned:
            # It is copied because the task fills in its `previous`.
            assigned = msgspec.structs.replace(commit.task_assigned)
            self._restart_task(assigned.worker)
        self._control += self._journal.control[len(self._control) : commit.control]
        poison = {(topic, offset): error for topic, offset, error in commit.poison}

        task = self._task
        try:
            task.begin(commit.now, assigned)
            tx = task.tx
            for message in inputs:
                task.apply(message, poison.get((message.topic, message.offset)))
            task.decide(commit.slots, commit.slots_held_elsewhere, takes_backlog=commit.takes_backlog)
            task.prepare_commit(_offsets_for_links(commit, len(tx.outputs.links)))
            self._store.apply(task.take_writes({}))
        except Exception as error:
            raise Diverged(repr(error)) from error
        records = [message for message in tx.outputs.results if message.topic == Topic.RECORDS]
        return ReplayedCommit(tx.journal, records)

    def _restart_task(self, worker: Worker) -> None:
        """A new owner starts from the store, with nothing in memory."""
        old = self._task
        self._task = PartitionTask(
            old.partition, self._partitions, self._store, worker, self._control, old.checkpoint
        )

    def _learn_earlier_state(self, commit: Commit) -> None:
        """Earlier crawls leave their throttles behind. The journal has each one as the crawl first saw it."""
        for decision in commit.decisions:
            if crawl_id_of(decision) in self._earlier_crawls:
                self.met_earlier_crawl = True
            if isinstance(decision, SiteFirstSeen):
                key = THROTTLES.key(decision.site)
                if self._store.get(key) is None:
                    self._store.apply({key: dump(decision.state)})

    def differences(self, recorded: Commit, replayed: Commit) -> Iterator[Difference]:
        recorded_decisions = self._comparable(recorded.decisions)
        replayed_decisions = self._comparable(replayed.decisions)
        if recorded_decisions == replayed_decisions:
            return
        # They are compared again as JSON, because a tuple is read back from the journal as a list.
        for old, new in zip_longest(recorded_decisions, replayed_decisions):
            if _in_todays_words(dump(old)) != _in_todays_words(dump(new)):
                yield Difference(old, new)

    def _comparable(self, decisions: list[AnyDecision]) -> list[AnyDecision]:
        if not self._earlier_crawls:
            return decisions
        return [decision for decision in decisions if crawl_id_of(decision) not in self._earlier_crawls]


def _in_todays_words(decision: bytes) -> bytes:
    for old_phrase, new_phrase in _REWORDED.items():
        decision = decision.replace(old_phrase, new_phrase)
    return _LONG_WAIT.sub(b"kept refusing or sending Retry-After for over", decision)


def _offsets_for_links(commit: Commit, count: int) -> list[int]:
    """Returns the recorded offsets, cut or padded to `count` in case today's logic sends other messages."""
    padding = [0] * (count - len(commit.link_offsets))
    return commit.link_offsets[:count] + padding
