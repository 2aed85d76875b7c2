"""A crawl's list of failed and skipped URLs, as the failures topic has it."""

import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing
from typing import Any

import orjson

from trotline.files.search import failure_has_words
from trotline.formatting import counted
from trotline.schemas.errors import BadMessage, TrotlineError
from trotline.schemas.public import FailedUrl
from trotline.schemas.stats import total
from trotline.schemas.status import CrawlStatus
from trotline.schemas.wire import Decoder, encode
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.topics import Outgoing, Topic, partition_of

_decode_failure: Decoder[FailedUrl] = Decoder([FailedUrl])


class Failures:
    """The latest message about each URL. They are kept in a temporary file, since there may be millions."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE failures (id TEXT PRIMARY KEY, state TEXT, url TEXT, message BLOB)")

    def apply(self, message: bytes) -> None:
        try:
            entry = _decode_failure(message)
        except BadMessage:
            return  # Anyone may write to the topic.
        row = (entry.id, entry.state, entry.url, message)
        self._database.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?, ?)", row)

    def count(self, state: str) -> int:
        (count,) = self._database.execute(
            "SELECT count(*) FROM failures WHERE state = ?", (state,)
        ).fetchone()
        return int(count)

    def warning(self, status: CrawlStatus | None) -> str | None:
        """Says what the list lacks, if anything."""
        if status is None:
            return None
        if status.state != "finished":
            if not status.counts.held_failures:
                return None
            urls = counted(status.counts.held_failures, "more URL")
            return f"The crawl may yet try {urls} again, so it lists those when it ends."
        missing = total(status.counts.failed) - self.count("failed")
        if missing <= 0:
            return None
        return (
            f"The list lacks {counted(missing, 'failed URL')}, since those have expired or failed under an "
            "earlier release. After `trotline crawl --retry-failed`, it has those that still fail."
        )

    def matching(self, state: str, words: str) -> Iterator[dict[str, Any]]:
        """Yields those that have the words, and are in that state unless it is empty."""
        return (each for each in self if state in ("", each["state"]) and failure_has_words(each, words))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Yields the failed URLs and then the skipped ones, each in alphabetical order."""
        query = "SELECT message FROM failures WHERE state != 'queued' ORDER BY state, url"
        return (orjson.loads(message) for (message,) in self._database.execute(query))


def check_topic_exists(cluster: Cluster) -> None:
    if not cluster.admin.has(Topic.FAILURES):
        raise TrotlineError(
            f"failures are not listed, since the topic {cluster.address.name(Topic.FAILURES)} is missing; "
            "ask the cluster's administrator for it, and then restart the workers"
        )


async def publish_failures(cluster: Cluster, entries: Iterable[FailedUrl]) -> None:
    """This is for seeds that are not URLs, since no worker ever sees those."""
    messages = []
    for entry in entries:
        partition = partition_of(entry.id, cluster.partitions)
        messages.append(Outgoing(Topic.FAILURES, partition, entry.id, encode(entry), crawl_id=entry.crawl_id))
    await cluster.send(messages)


@asynccontextmanager
async def read_failures(cluster: Cluster, crawl_id: str) -> AsyncIterator[Failures]:
    check_topic_exists(cluster)
    with closing(sqlite3.connect("")) as database:
        failures = Failures(database)
        async for message in cluster.read(Topic.FAILURES):
            if message.crawl_id == crawl_id:
                failures.apply(message.value)
        yield failures
