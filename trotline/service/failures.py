"""A crawl's list of failed and skipped URLs, as the failures topic has it."""

import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing
from typing import Any

import orjson

from trotline.schemas.errors import BadMessage, TrotlineError
from trotline.schemas.public import FailedUrl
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
    """It is for seeds that are no URL, which no worker ever sees."""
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
