"""Keeps each page's records on disk, to find its latest version or the one before."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from trotline.agents.scheduler.frontier.crawl_url import page_id

RecordFields = dict[str, Any]


class Change(NamedTuple):
    before: RecordFields | None  # None for a page's first record, or if the one before has expired.
    after: RecordFields


def is_gone(record: RecordFields) -> bool:
    return bool(record.get("change") == "gone")


def run_of(record: RecordFields) -> int:
    """The first release's records name no run."""
    return int(record.get("run", 1))


class Versions:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            "CREATE TABLE versions (page TEXT, version INTEGER, url TEXT, run INTEGER, fetched_at TEXT,"
            " record BLOB, UNIQUE (page, version))"
        )

    def add(self, record: RecordFields, value: bytes) -> None:
        url = record["url"]
        row = (page_id(url), record.get("version", 1), url, run_of(record), record["fetched_at"], value)
        self._database.execute("INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?, ?, ?)", row)

    def last_run(self) -> int:
        (run,) = self._database.execute("SELECT coalesce(max(run), 1) FROM versions").fetchone()
        return int(run)

    def latest(self) -> Iterator[RecordFields]:
        """Yields each page's last record, which may say that it is gone."""
        query = """
            SELECT record FROM versions AS this
            WHERE version = (SELECT max(version) FROM versions WHERE page = this.page) ORDER BY rowid
        """
        return (orjson.loads(value) for (value,) in self._database.execute(query))

    def changes(self, *, run: int | None, since: str) -> Iterator[Change]:
        """Yields the records of one run or of all, from the time `since` on, in the order of their URLs."""
        query = """
            SELECT before.record, this.record FROM versions AS this
            LEFT JOIN versions AS before ON before.page = this.page AND before.version = this.version - 1
            WHERE this.run = coalesce(?, this.run) AND this.fetched_at >= ? ORDER BY this.url, this.version
        """
        for before, after in self._database.execute(query, (run, since)):
            yield Change(orjson.loads(before) if before else None, orjson.loads(after))
