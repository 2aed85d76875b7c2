"""Records as Parquet. The fields whose shape varies hold JSON."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from trotline.schemas.public import Record

_GROUP_BYTES = 32 << 20
_AS_JSON = ("json_ld", "items", "meta")
_TYPES = {
    "v": pa.int32(),
    "depth": pa.int32(),
    "status": pa.int32(),
    "fetched_at": pa.timestamp("ms", tz="UTC"),
    "confidence": pa.float64(),
    "relevance": pa.float64(),
    "truncated": pa.bool_(),
}
_SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in Record.__struct_fields__])


def _row(value: bytes) -> dict[str, Any]:
    record: dict[str, Any] = orjson.loads(value)
    record["fetched_at"] = datetime.fromisoformat(record["fetched_at"])
    return record | {name: orjson.dumps(record[name]).decode() for name in _AS_JSON}


@contextmanager
def open_parquet(path: Path) -> Iterator[Callable[[bytes], None]]:
    """A file is unreadable until its footer is written, so it takes its name only then, also on Ctrl-C."""
    draft, rows, size = path.with_name(f"{path.name}.part"), list[dict[str, Any]](), 0

    def flush() -> None:
        nonlocal size
        if rows:
            writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
        rows[:], size = [], 0

    def add(value: bytes) -> None:
        nonlocal size
        rows.append(_row(value))
        if (size := size + len(value)) >= _GROUP_BYTES:
            flush()

    with draft.open("wb") as file:
        writer = pq.ParquetWriter(file, _SCHEMA, compression="zstd")
        try:
            yield add
        finally:
            flush()
            writer.close()
            file.flush()
            draft.replace(path)
