"""Indexes where each version of a crawl's pages is in the records topic.

A diff needs a record and the one before it, which may be a million messages apart. So the topic is read once,
a little in each request, and later requests read only what is new. The index is in a temporary file.
"""

import asyncio
import sqlite3
import time
from typing import Any, NamedTuple

import orjson

from trotline.agents.scheduler.frontier.crawl_url import page_id
from trotline.files.versions import run_of
from trotline.service.pipeline import Pipeline
from trotline.service.record_ranges import record_ends, record_starts
from trotline.streams.kafka.cluster import Offsets
from trotline.streams.topics import Incoming, Topic

_READ_SECONDS = 2
_MAX_INDEXES = 4
_TABLE = """
    CREATE TABLE versions (
        page TEXT, version INTEGER, run INTEGER, change TEXT, url TEXT, title TEXT, fetched_at TEXT,
        partition INTEGER, offset INTEGER, UNIQUE (page, version)
    );
    CREATE INDEX by_time ON versions (fetched_at);
"""
_FILTER = "this.run = coalesce(:run, this.run) AND this.change = coalesce(:change, this.change)"


class Location(NamedTuple):
    partition: int
    offset: int


class ChangeIndex:
    def __init__(self, crawl_id: str) -> None:
        self._crawl_id = crawl_id
        self._database = sqlite3.connect("")
        self._database.row_factory = sqlite3.Row
        self._database.executescript(_TABLE)
        self._positions: Offsets = {}
        self._lock = asyncio.Lock()

    async def catch_up(self, pipeline: Pipeline) -> bool:
        """Reads on for a short time. Returns whether it has reached the crawl's last record."""
        cluster = pipeline.cluster
        async with self._lock:
            status = await pipeline.status_of(self._crawl_id)
            ends = record_ends(status, await cluster.ends(Topic.RECORDS))
            self._positions = record_starts(status, cluster.partitions) | self._positions
            if all(position >= ends[partition] for partition, position in self._positions.items()):
                return True

            deadline = time.monotonic() + _READ_SECONDS
            async with cluster.reader(Topic.RECORDS, self._positions) as reader:
                async for batch in reader.only_until(ends):
                    for message in batch:
                        self._add(message)
                    if time.monotonic() > deadline:
                        return False
            return True

    def _add(self, message: Incoming) -> None:
        self._positions[message.partition] = message.offset + 1
        if message.crawl_id != self._crawl_id:
            return
        record = orjson.loads(message.value)
        row = (
            page_id(record["url"]),
            record.get("version", 1),
            run_of(record),
            record.get("change", "new"),
            record["url"],
            record["title"],
            record["fetched_at"],
            message.partition,
            message.offset,
        )
        self._database.execute("INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def counts(self, run: int | None) -> dict[str, int]:
        """Returns how many records are new, changed and gone, in one run or in all."""
        query = f"SELECT change, count(*) FROM versions AS this WHERE {_FILTER} GROUP BY change"
        found = self._database.execute(query, {"run": run, "change": None})
        return {"new": 0, "changed": 0, "gone": 0} | dict(found.fetchall())

    def newest(self, run: int | None, change: str | None, start: int, count: int) -> list[dict[str, Any]]:
        """A page that is gone has the title that it had before."""
        query = f"""
            SELECT this.page, this.version, this.run, this.change, this.url, this.fetched_at,
                coalesce(this.title, before.title) AS title
            FROM versions AS this
            LEFT JOIN versions AS before ON before.page = this.page AND before.version = this.version - 1
            WHERE {_FILTER} ORDER BY this.fetched_at DESC LIMIT :count OFFSET :start
        """
        parameters = {"run": run, "change": change, "start": start, "count": count}
        return [dict(row) for row in self._database.execute(query, parameters)]

    def location(self, page: str, version: int) -> Location | None:
        query = "SELECT partition, offset FROM versions WHERE page = ? AND version = ?"
        row = self._database.execute(query, (page, version)).fetchone()
        return Location(*row) if row else None


class ChangeIndexes:
    """Keeps the indexes of the crawls that were looked at last."""

    def __init__(self) -> None:
        self._indexes: dict[str, ChangeIndex] = {}

    def of(self, crawl_id: str) -> ChangeIndex:
        # The index is removed and inserted again, which moves it to the end.
        index = self._indexes.pop(crawl_id, None) or ChangeIndex(crawl_id)
        self._indexes[crawl_id] = index
        if len(self._indexes) > _MAX_INDEXES:
            oldest = next(iter(self._indexes))
            del self._indexes[oldest]
        return index
