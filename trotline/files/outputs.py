"""Where records go: a file of JSON Lines, CSV or Parquet, a pipe, or a terminal."""

import errno
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import orjson

from trotline.files.tables import MAX_CELL, Table
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.streams.topics import Incoming
from trotline.wording import counted

Write = Callable[[Sequence[Incoming]], None]
_RARE = (".ndjson", ".htm")


def print_json(value: object) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def check_output(
    name: str | None, endings: Sequence[str] = (".jsonl", ".csv", ".parquet", ".ndjson")
) -> Path | None:
    """Refuses a bad name before any work is done. None is standard output."""
    if name in (None, "-"):
        return None
    path = Path(name or "").expanduser()
    if path.is_dir():
        raise UsageError(f"-o {name} is a folder; name a file, such as out{endings[0]}")
    if not path.name.lower().endswith(tuple(endings)) and (path.is_file() or not path.exists()):
        usual = " or ".join(each for each in endings if each not in _RARE)
        raise UsageError(f"-o {name}: the file's name must end in {usual}")
    if not path.parent.is_dir():
        raise UsageError(f"-o {name}: the folder {path.parent} does not exist; create it first")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"-o {name}: no permission to write there; choose another place")
    return path


def _keep_own_lines(file: IO[bytes], crawl_id: str) -> set[str]:
    """Cuts the file after the crawl's whole records, and returns their ids. Kafka may no longer have them."""
    ids, size = set(), 0
    file.seek(0)
    for line in file:
        try:
            record = orjson.loads(line)
            if record["crawl_id"] != crawl_id or record["id"] in ids or not line.endswith(b"\n"):
                break
        except (orjson.JSONDecodeError, KeyError, TypeError):
            break
        ids.add(record["id"])
        size += len(line)
    file.truncate(size)
    file.seek(size)
    return ids


def _once(add: Callable[[bytes], object], flush: Callable[[], object], written: set[str]) -> Write:
    def write(batch: Sequence[Incoming]) -> None:
        for message in batch:
            if message.id not in written:
                written.add(message.id or "")
                add(message.value)
        flush()

    return write


def _lines_to(file: IO[bytes], written: set[str]) -> Write:
    return _once(lambda value: file.write(value + b"\n"), file.flush, written)


@contextmanager
def open_output(
    path: Path | None, warn: Callable[[str], None], resumes: str | None = None
) -> Iterator[Write]:
    """Writes each record once. A JSON Lines file keeps what it has of the crawl that `resumes` names."""
    try:
        with _open(path, warn, resumes) as write:
            yield write
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise TrotlineError(
            f"cannot write to {path or 'the output'}: the disk is full. Nothing is lost, since Kafka has "
            "the records; free some space or choose another -o, and run the command again"
        ) from None


@contextmanager
def _open(path: Path | None, warn: Callable[[str], None], resumes: str | None) -> Iterator[Write]:
    if path is None:
        yield _lines_to(sys.stdout.buffer, set())
    elif path.suffix.lower() == ".csv":
        with path.open("w", encoding="utf-8-sig", newline="") as sheet:  # Excel needs the mark for Chinese
            table = Table(sheet)
            yield _once(lambda value: table.add(orjson.loads(value)), sheet.flush, set())
        if table.cut:
            warn(
                f"Cut {counted(table.cut, 'record')} to Excel's {MAX_CELL:,} characters a cell, and marked "
                "each as truncated. A .jsonl or .parquet file has them whole."
            )
    elif path.suffix.lower() == ".parquet":
        from trotline.files.parquet import open_parquet  # slow to import

        with open_parquet(path) as add:
            yield _once(add, lambda: None, set())
    elif resumes and path.is_file():
        with path.open("r+b") as file:
            yield _lines_to(file, _keep_own_lines(file, resumes))
    else:
        with path.open("wb") as file:
            yield _lines_to(file, set())
