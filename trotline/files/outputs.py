"""Writes rows or records to their destination, which is not touched until there is something to write."""

import errno
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Protocol

import orjson

from trotline.files.output_paths import Destination
from trotline.files.rows import Selection
from trotline.files.versions import Versions, is_gone
from trotline.files.writers.json_lines import JsonLinesWriter, length_to_keep
from trotline.files.writers.markdown_folder import MarkdownFolder, as_markdown
from trotline.files.writers.opening import is_json_lines, open_writer
from trotline.files.writers.table import Columns, Row, RowWriter
from trotline.formatting import counted
from trotline.schemas.errors import TrotlineError
from trotline.schemas.options import TextMode

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_ID_CACHE_KIB = 16_000


class Messages(Protocol):
    def say(self, text: str) -> None: ...

    def warn(self, text: str | None) -> None: ...


@contextmanager
def _explaining_full_disk(destination: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        raise TrotlineError(
            f"cannot write to {destination}: the disk is full. Nothing is lost, since Kafka has "
            "the records; free some space or choose another -o, and run the command again"
        ) from None


def _has_contents(path: Path | None) -> bool:
    return path is not None and path.is_file() and path.stat().st_size > 0


def write_rows(destination: Destination, columns: Columns, rows: Iterable[Row], messages: Messages) -> int:
    """Replaces the file even if there are no rows. Returns their number."""
    if _has_contents(destination.path):
        messages.say(f"Replacing {destination}.")
    count = 0
    with _explaining_full_disk(destination), open_writer(destination, columns, messages.warn) as writer:
        for row in rows:
            writer.add(row)
            count += 1
    return count


class RecordOutput:
    """Takes a crawl's records, and skips those that it has had before. `open_records` makes one."""

    def __init__(
        self,
        stack: ExitStack,
        destination: Destination,
        selection: Selection,
        messages: Messages,
        text_mode: TextMode,
        resumed_crawl_id: str | None,
    ) -> None:
        self._stack = stack
        self.destination = destination
        self.selection = selection
        self._messages = messages
        self._text_mode = text_mode
        self._resumed_crawl_id = resumed_crawl_id
        self._writer: RowWriter | None = None
        self._folder = (
            MarkdownFolder(destination.path) if destination.path and destination.is_folder else None
        )
        # A database with no name is a temporary file. The ids of a million records would take much memory.
        self._seen = stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
        self._seen.execute(f"PRAGMA cache_size = -{_ID_CACHE_KIB}")
        self._seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY) WITHOUT ROWID")
        # While this is set, records only gather there, and `release` writes each page's latest.
        self._held: Versions | None = None
        if selection.latest:
            self.hold()
        self.record_count = 0
        self.row_count = 0
        self.file_hashes: set[str] = set()  # The SHA-256 of each document among the chosen records.

    @property
    def written(self) -> str:
        return counted(self.row_count, "item" if self.selection.items else "record")

    def write(self, values: Iterable[bytes]) -> None:
        """Each value is a record as JSON."""
        for value in values:
            record = orjson.loads(value)
            if self._resumed_crawl_id:
                self._resume(self._resumed_crawl_id)
            if not self._is_new(record["id"]):
                continue
            if self._held:
                self._held.add(record, value)
            else:
                self._write_record(record)
        if self._writer:
            self._writer.flush()

    def hold(self) -> None:
        """A folder uses this for the records of earlier runs, so that no file passes through old versions."""
        if self._held is None:
            database = self._stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
            self._held = Versions(database)

    def release(self) -> None:
        if self._held is None:
            return
        for record in self._held.latest():
            if self._folder or not is_gone(record):
                self._write_record(record)
        self._held = None

    def _write_record(self, record: dict[str, Any]) -> None:
        if self._folder and is_gone(record):
            self._folder.remove(record["url"])
            return
        if record.get("file") and self.selection.takes(record):
            self.file_hashes.add(record["file"]["sha256"])
        for row in self.selection.rows_of(record):
            self._add(record, row)
            self.row_count += 1

    def _is_new(self, record_id: str) -> bool:
        is_new = self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?)", (record_id,)).rowcount == 1
        if is_new:
            self.record_count += 1
        return is_new

    def _add(self, record: dict[str, Any], row: Row) -> None:
        if self._folder:
            text = record["text"] or ""
            if self._text_mode not in ("markdown", "html"):
                text = as_markdown(text)
            self._folder.write(record["url"], self.selection.front_matter_of(record), text)
            return
        if self._writer is None:
            if _has_contents(self.destination.path):
                self._messages.say(f"Replacing {self.destination}.")
            self._writer = self._open()
        self._writer.add(row)

    def _open(self) -> RowWriter:
        writer = open_writer(self.destination, self.selection.columns(), self._messages.warn)
        return self._stack.enter_context(writer)

    def _resume(self, crawl_id: str) -> None:
        """Goes on with a JSON Lines file that has this crawl's records. Any other is written anew."""
        self._resumed_crawl_id = None
        path = self.destination.path
        if path is None or not _has_contents(path) or not is_json_lines(path):
            return
        if not self.selection.is_whole_records:
            return
        file = self._stack.enter_context(path.open("r+b"))
        length = length_to_keep(file, crawl_id, self._is_new)
        if not length:
            return
        file.seek(length)
        if file.readline().endswith(b"\n"):
            self._messages.warn(f"Cutting {path} after this crawl's records, where other lines follow.")
        file.truncate(length)
        file.seek(length)
        self._writer = JsonLinesWriter(file)
        self.row_count = self.record_count

    def finish(self) -> None:
        """Makes an empty file if there was no row, unless that would replace an earlier one."""
        self.release()
        destination = self.destination
        if self._folder and destination.path:
            destination.path.mkdir(parents=True, exist_ok=True)
            self._messages.warn(self._folder.warning)
            if self._folder.replaced_files:
                files = counted(self._folder.replaced_files, "file")
                self._messages.say(f"Replaced {files} that an earlier run wrote in {destination}.")
            if self._folder.removed_files:
                files = counted(self._folder.removed_files, "file")
                self._messages.say(f"Removed {files} from {destination}, for pages that are gone.")
        elif self._writer is None and _has_contents(destination.path) and self.selection.run:
            # Whatever reads the file next must not take the last run's changes for this one's.
            self._messages.say(f"Run {self.selection.run} has no records, so {destination} is now empty.")
            self._open()
        elif self._writer is None and _has_contents(destination.path):
            self._messages.warn(f"There is nothing to write, so {destination} is left as it was.")
        elif self._writer is None:
            self._open()

        if self.selection.items and self.record_count and not self.row_count and not self.selection.run:
            self._messages.warn(
                f"No items: none of the {counted(self.record_count, 'record')} has any. Compare their URLs "
                "with the schema's --match. If it was approved after the crawl, use `trotline reprocess`."
            )
        if self.row_count:
            for name in self.selection.unfilled_fields():
                self._messages.warn(f"--fields: no record has {name}, so that column is empty.")


@contextmanager
def open_records(
    destination: Destination,
    selection: Selection,
    messages: Messages,
    text_mode: TextMode = "main",
    resumed_crawl_id: str | None = None,
) -> Iterator[RecordOutput]:
    with _explaining_full_disk(destination), ExitStack() as stack:
        output = RecordOutput(stack, destination, selection, messages, text_mode, resumed_crawl_id)
        yield output
        output.finish()
