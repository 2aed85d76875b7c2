"""The rows and columns that the writers take, and the files in which they wait to be written."""

import io
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal, Protocol

import orjson
import zstandard

Row = dict[str, Any]
ColumnType = Literal["text", "bool", "int32", "int64", "float", "timestamp"]

_INT64 = range(-(2**63), 2**63)


class RowWriter(Protocol):
    def add(self, row: Row) -> None: ...

    def flush(self) -> None: ...


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    # Whether rows may bring further columns, as the items of a schema do.
    may_grow: bool = False
    # The type of any other column follows from its values.
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    # Columns of objects. A workbook also has a column for each of their keys.
    spread: tuple[str, ...] = ()


def _type_of(value: object) -> ColumnType:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int):
        return "int64" if value in _INT64 else "text"
    return "float" if isinstance(value, float) else "text"


class Spool:
    """Keeps rows on disk until the last has come, since only then are all columns and their types known."""

    def __init__(self, file: IO[bytes], folder: Path | None, columns: Columns, *, spreads: bool) -> None:
        self.folder = folder  # Where its file is. None is the system's temporary folder.
        self._file = file
        self._columns = columns
        self._spread = columns.spread if spreads else ()
        self._compressor = zstandard.ZstdCompressor(level=1).stream_writer(file, closefd=False)
        self._seen_types: dict[str, set[ColumnType]] = {name: set() for name in columns.names}

    def add(self, row: Row) -> None:
        if not self._columns.may_grow:
            row = {name: row.get(name) for name in self._columns.names}
        for name in self._spread:
            row = row | {f"{name}.{key}": value for key, value in (row.get(name) or {}).items()}
        for name, value in row.items():
            seen_types = self._seen_types.setdefault(name, set())
            if value is not None:
                seen_types.add(_type_of(value))
        self._compressor.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))

    def flush(self) -> None:
        """Nobody can read the rows yet, so there is nothing to do."""

    @property
    def names(self) -> list[str]:
        return list(self._seen_types)

    def type_of(self, name: str) -> ColumnType:
        if name in self._columns.types:
            return self._columns.types[name]
        seen_types = self._seen_types[name]
        if len(seen_types) == 1:
            return next(iter(seen_types))
        return "float" if seen_types == {"int64", "float"} else "text"

    def lines(self) -> Iterator[bytes]:
        """Yields each row as JSON. No row can be added afterwards."""
        self._compressor.flush(zstandard.FLUSH_FRAME)
        self._file.seek(0)
        with zstandard.ZstdDecompressor().stream_reader(self._file, closefd=False) as stream:
            yield from io.BufferedReader(stream)

    def rows(self) -> Iterator[Row]:
        return map(orjson.loads, self.lines())


@contextmanager
def open_spool(folder: Path | None, columns: Columns, *, spreads: bool = False) -> Iterator[Spool]:
    """The spool goes beside the output, because the system's temporary folder may be in memory."""
    with tempfile.TemporaryFile(dir=folder) as file:
        yield Spool(file, folder, columns, spreads=spreads)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yields a new file, which takes this path only once it is complete."""
    draft = path.with_name(f".trotline-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
