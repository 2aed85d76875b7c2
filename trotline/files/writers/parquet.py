"""Writes rows as Parquet, a batch at a time, so that a large crawl never has to fit in memory."""

import io
import itertools
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any

import orjson
from arro3.core import Array, DataType, Field, RecordBatch, RecordBatchReader, Schema
from arro3.io import write_parquet

from trotline.files.writers.table import ColumnType, Row, Spool

_BATCH_BYTES = 32 << 20  # This is measured on the rows as JSON.
_MAX_ROWS_PER_GROUP = 5_000

_DATA_TYPES: dict[ColumnType, DataType] = {
    "text": DataType.string(),
    "bool": DataType.bool(),
    "int32": DataType.int32(),
    "int64": DataType.int64(),
    "float": DataType.float64(),
    "timestamp": DataType.timestamp("ms", tz="UTC"),
}


def _as_text(value: object) -> str | None:
    return value if isinstance(value, str | None) else orjson.dumps(value).decode()


def _milliseconds(timestamp: str | None) -> int | None:
    return round(datetime.fromisoformat(timestamp).timestamp() * 1000) if timestamp else None


def _array(values: list[Any], column_type: ColumnType) -> Array:
    data_type = _DATA_TYPES[column_type]
    if column_type == "timestamp":
        # arro3 cannot build timestamps from Python values, but it can cast milliseconds to them.
        return Array([_milliseconds(value) for value in values], DataType.int64()).cast(data_type)
    if column_type == "text":
        values = [_as_text(value) for value in values]
    return Array(values, data_type)


def _row_groups(spool: Spool) -> Iterator[list[Row]]:
    rows = []
    size = 0
    for line in spool.lines():
        rows.append(orjson.loads(line))
        size += len(line)
        if size >= _BATCH_BYTES or len(rows) >= _MAX_ROWS_PER_GROUP:
            yield rows
            rows = []
            size = 0
    if rows:
        yield rows


def _batches(spool: Spool, schema: Schema) -> Iterator[RecordBatch]:
    for rows in _row_groups(spool):
        columns = [_array([row.get(name) for row in rows], spool.type_of(name)) for name in spool.names]
        yield RecordBatch(columns, schema=schema)


class _ErrorKeepingFile(io.BytesIO):
    """Passes writes on to a file, and keeps the first error instead of raising it.

    arro3 turns a failed write into a Rust panic, which prints a backtrace and loses the error number
    that tells us that the disk is full.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, data: Any) -> int:
        if self.error is None:
            try:
                self._file.write(data)
            except OSError as error:
                self.error = error
        return len(data)


def write_table(file: IO[bytes], spool: Spool, warn: Callable[[str], None]) -> None:
    schema = Schema([Field(name, _DATA_TYPES[spool.type_of(name)]) for name in spool.names])
    batches = _batches(spool, schema)
    # A row group stays in memory, compressed, until it is full, and arro3 can limit it only by rows.
    # The first batch shows how many rows make a group of the right size.
    rows_per_group = _MAX_ROWS_PER_GROUP
    first_batch = next(batches, None)
    if first_batch is not None:
        rows_per_group = first_batch.num_rows
        batches = itertools.chain([first_batch], batches)

    output = _ErrorKeepingFile(file)
    reader = RecordBatchReader.from_batches(schema, batches)
    write_parquet(reader, output, compression="zstd(1)", max_row_group_size=rows_per_group)
    if output.error:
        raise output.error
