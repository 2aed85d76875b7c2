"""Writes rows as CSV that a spreadsheet can open safely."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from trotline.files.writers.cells import MAX_ROWS, CellFitter, defused
from trotline.files.writers.table import Row, Spool


class CsvWriter:
    def __init__(self, file: IO[str], names: list[str]) -> None:
        self._file = file
        self._writer = csv.writer(file)
        self._writer.writerow(map(defused, names))
        self.fitter = CellFitter(names, defuses=True)
        self.row_count = 0

    def add(self, row: Row) -> None:
        self._writer.writerow(self.fitter.cells_of(row))
        self.row_count += 1

    def flush(self) -> None:
        self._file.flush()


@contextmanager
def open_csv(file: IO[bytes], names: list[str], warn: Callable[[str], None]) -> Iterator[CsvWriter]:
    # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    with io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as text_file:
        writer = CsvWriter(text_file, names)
        yield writer
    if writer.fitter.warning:
        warn(writer.fitter.warning)
    if writer.row_count >= MAX_ROWS:
        warn(f"The file has all {writer.row_count:,} rows, but Excel opens only {MAX_ROWS - 1:,} of them.")


def write_table(file: IO[bytes], spool: Spool, warn: Callable[[str], None]) -> None:
    with open_csv(file, spool.names, warn) as writer:
        for row in spool.rows():
            writer.add(row)
