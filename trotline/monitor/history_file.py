"""Keeps the history of the dashboard's charts in the home, so that it outlives a restart.

It is an SQLite file, because that survives a kill in mid-write, and two commands may share a home. The charts
are no reason to stop a crawler, so trouble with the file gives only a warning.
"""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from trotline.monitor.samples import LONGEST_SPAN, MetricsSample
from trotline.monitor.site_status import ChangesBySite, ThrottleChange
from trotline.schemas.errors import BadMessage
from trotline.schemas.migrations import CHARTS_FORMAT
from trotline.schemas.wire import Decoder, Versioned, dump

_TABLES = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS samples (at REAL PRIMARY KEY, value BLOB);
    CREATE TABLE IF NOT EXISTS sites (site TEXT PRIMARY KEY, at REAL, value BLOB);
    CREATE INDEX IF NOT EXISTS sites_by_time ON sites (at);
"""
_LOCK_TIMEOUT_SECONDS = 0.5


class _SampleRow(Versioned, kw_only=True):
    v: int = CHARTS_FORMAT.version
    sample: MetricsSample


class _SiteRow(Versioned, kw_only=True):
    v: int = CHARTS_FORMAT.version
    changes: list[ThrottleChange]


_decode_sample = Decoder[_SampleRow]([_SampleRow], CHARTS_FORMAT)
_decode_site = Decoder[_SiteRow]([_SiteRow], CHARTS_FORMAT)


class HistoryFile:
    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self._path = path
        self._warn = warn
        self._has_warned = False
        self._database: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.parent.mkdir(exist_ok=True)
            database = sqlite3.connect(self._path, timeout=_LOCK_TIMEOUT_SECONDS)
            database.executescript(_TABLES)
            self._database = database
        return self._database

    @contextlib.contextmanager
    def _warning_of_trouble(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, BadMessage) as error:
            if not self._has_warned:
                self._warn(
                    f"The charts will not keep their history, since {self._path} cannot be used: {error}. "
                    "If it is damaged, delete it."
                )
            self._has_warned = True

    def load(self, now: float) -> tuple[list[MetricsSample], ChangesBySite]:
        """Returns the samples, oldest first, and the changes of the sites' throttles."""
        samples = []
        changes = {}
        with self._warning_of_trouble():
            database = self._connect()
            # A sample from the future, by a clock that has since been set back, would shut out new ones.
            for (value,) in database.execute("SELECT value FROM samples WHERE at <= ? ORDER BY at", (now,)):
                samples.append(_decode_sample(value).sample)
            for site, value in database.execute("SELECT site, value FROM sites"):
                changes[site] = _decode_site(value).changes
        return samples, changes

    def save(self, sample: MetricsSample, dropped: list[MetricsSample], changes: ChangesBySite) -> None:
        """Adds the sample and the changes, and removes the dropped samples and all that is too old."""
        site_rows = [(site, sample.at, dump(_SiteRow(changes=each))) for site, each in changes.items()]
        too_old = sample.at - LONGEST_SPAN
        with self._warning_of_trouble(), self._connect() as database:
            database.execute(
                "REPLACE INTO samples VALUES (?, ?)", (sample.at, dump(_SampleRow(sample=sample)))
            )
            database.executemany("DELETE FROM samples WHERE at = ?", [(each.at,) for each in dropped])
            database.execute("DELETE FROM samples WHERE at < ?", (too_old,))
            database.executemany("REPLACE INTO sites VALUES (?, ?, ?)", site_rows)
            database.execute("DELETE FROM sites WHERE at < ?", (too_old,))
