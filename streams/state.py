"""One partition of the state table as the logic sees it: stored keys, overlaid with uncommitted changes."""

import heapq
from collections.abc import Iterator
from typing import Protocol, TypeVar

from sortedcontainers import SortedDict

from trotline.schemas.wire import dump, load

Writes = dict[bytes, bytes | None]  # None deletes
T = TypeVar("T")


class DamagedState(RuntimeError):
    """The table is at fault, not the message in hand."""


class Store(Protocol):
    def get(self, key: bytes) -> bytes | None: ...

    def keys_from(self, start: bytes) -> Iterator[bytes]: ...


class State:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._writes = SortedDict()
        self.unwritten_bytes = self.puts = 0

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._writes[key] if key in self._writes else self._store.get(key)
        return value

    def put(self, key: bytes, value: bytes | None) -> None:
        replaced = len(key) + len(self._writes[key] or b"") if key in self._writes else 0
        self._writes[key] = value
        self.unwritten_bytes += len(key) + len(value or b"") - replaced
        self.puts += 1

    def load(self, key: bytes, shape: type[T]) -> T | None:
        value = self.get(key)
        return None if value is None else load(value, shape)

    def save(self, key: bytes, value: object) -> None:
        self.put(key, dump(value))

    def require(self, key: bytes, shape: type[T]) -> T:
        """The value of a key that another entry points to."""
        value = self.load(key, shape)
        if value is None:
            raise DamagedState(f"the state table lacks {key!r}")
        return value

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        """The keys under `prefix` from `start` on, in order. Change nothing while iterating."""
        start = max(prefix, start)
        stored = self._store.keys_from(start)
        previous = None
        for key in heapq.merge(stored, self._writes.irange(start)):
            if not key.startswith(prefix):
                return
            if key != previous and self._writes.get(key, b"") is not None:
                yield key
            previous = key

    def take_writes(self) -> Writes:
        """Hand over the changes. They must reach the store before the next read."""
        writes = dict(self._writes)
        self._writes.clear()
        self.unwritten_bytes = 0
        return writes
