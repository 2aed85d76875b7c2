"""Where records go: a file of JSON Lines or CSV, a pipe, or a terminal."""

import csv
import errno
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import orjson

from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.public import Record
from trotline.streams.topics import Incoming

Write = Callable[[Sequence[Incoming]], None]
_RARE = (".ndjson", ".htm")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def print_json(value: object) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def check_output(name: str | None, endings: Sequence[str] = (".jsonl", ".csv", ".ndjson")) -> Path | None:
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


def _lines_to(file: IO[bytes], written: set[str]) -> Write:
    def write(batch: Sequence[Incoming]) -> None:
        for message in batch:
            if message.id not in written:
                written.add(message.id or "")
                file.write(message.value + b"\n")
        file.flush()

    return write


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return orjson.dumps(value).decode()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _rows_to(file: io.TextIOWrapper) -> Write:
    table, written = csv.DictWriter(file, Record.__struct_fields__, extrasaction="ignore"), set()
    table.writeheader()

    def write(batch: Sequence[Incoming]) -> None:
        for message in batch:
            if message.id not in written:
                written.add(message.id)
                table.writerow({name: _cell(value) for name, value in orjson.loads(message.value).items()})
        file.flush()

    return write


@contextmanager
def open_output(path: Path | None, resumes: str | None = None) -> Iterator[Write]:
    """Writes each record once. A JSON Lines file keeps what it has of the crawl that `resumes` names."""
    try:
        with _open(path, resumes) as write:
            yield write
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise TrotlineError(
            f"cannot write to {path or 'the output'}: the disk is full. Nothing is lost, since Kafka has "
            "the records; free some space or choose another -o, and run the command again"
        ) from None


@contextmanager
def _open(path: Path | None, resumes: str | None) -> Iterator[Write]:
    if path is None:
        yield _lines_to(sys.stdout.buffer, set())
    elif path.suffix.lower() == ".csv":
        with path.open("w", encoding="utf-8-sig", newline="") as table:  # Excel needs the mark for Chinese
            yield _rows_to(table)
    elif resumes and path.is_file():
        with path.open("r+b") as file:
            yield _lines_to(file, _keep_own_lines(file, resumes))
    else:
        with path.open("wb") as file:
            yield _lines_to(file, set())
