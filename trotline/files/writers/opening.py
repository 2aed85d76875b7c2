"""Opens the writer that a destination's name asks for."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from trotline.files.output_paths import Destination
from trotline.files.writers.csv_file import open_csv
from trotline.files.writers.json_lines import JsonLinesWriter
from trotline.files.writers.table import Columns, RowWriter, open_spool, replacing

# The module that writes a whole table in each format. Each is imported only if it is used.
_TABLE_WRITERS = {".csv": "csv_file", ".xlsx": "workbook", ".parquet": "parquet"}


def is_json_lines(path: Path) -> bool:
    """Any file whose name asks for no table is written as JSON Lines."""
    return path.suffix.lower() not in _TABLE_WRITERS


@contextmanager
def _open_stream(ending: str, columns: Columns, warn: Callable[[str], None]) -> Iterator[RowWriter]:
    stream = sys.stdout.buffer
    if ending not in _TABLE_WRITERS:
        yield JsonLinesWriter(stream)
    elif ending == ".csv" and not columns.may_grow:
        with open_csv(stream, list(columns.names), warn) as writer:
            yield writer
    else:
        with open_spool(None, columns, spreads=ending == ".xlsx") as spool:
            yield spool
            _table_writer(ending)(stream, spool, warn)


@contextmanager
def _open_file(path: Path, columns: Columns, warn: Callable[[str], None]) -> Iterator[RowWriter]:
    ending = path.suffix.lower()
    if is_json_lines(path):
        with path.open("wb") as file:
            yield JsonLinesWriter(file)
    elif ending == ".csv" and not columns.may_grow:
        with open_csv(path.open("wb"), list(columns.names), warn) as writer:
            yield writer
    else:
        write_table = _table_writer(ending)
        target = path.resolve()
        with open_spool(target.parent, columns, spreads=ending == ".xlsx") as spool:
            try:
                yield spool
            except OSError:
                raise  # The spool may lack rows, so an earlier file is left as it was.
            except BaseException:
                # The rows so far are wanted after Ctrl-C too.
                _write_whole(target, lambda file: write_table(file, spool, warn))
                raise
            _write_whole(target, lambda file: write_table(file, spool, warn))


def open_writer(
    destination: Destination, columns: Columns, warn: Callable[[str], None]
) -> AbstractContextManager[RowWriter]:
    if destination.path is None:
        return _open_stream(destination.stream_ending, columns, warn)
    return _open_file(destination.path, columns, warn)


def _table_writer(ending: str) -> Any:
    return import_module(f"trotline.files.writers.{_TABLE_WRITERS[ending]}").write_table


def _write_whole(path: Path, write: Callable[[Any], None]) -> None:
    if path.exists() and not path.is_file():
        with path.open("wb") as pipe:
            write(pipe)
        return
    with replacing(path) as file:
        write(file)
