"""The fetches that the reader has taken from their topic, and whose verdicts are not yet in Kafka."""

import asyncio
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from trotline.streams.topics import Incoming, Outgoing

Send = Callable[[list[Outgoing]], Awaitable[object]]

_MAX_BYTES_IN_MEMORY = 256 << 10


class UnreadFetch:
    """A large one waits on disk."""

    def __init__(self, message: Incoming, request_id: str) -> None:
        self.request_id = request_id
        self.partition = message.partition
        self.published: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._envelope = replace(message, value=b"")
        self._value = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        self.stored_bytes = self._value.write(message.value)

    def take_message(self) -> Incoming:
        """It can be called only once."""
        with self._value:
            self._value.seek(0)
            return replace(self._envelope, value=self._value.read())


class UnreadFetches:
    def __init__(self) -> None:
        self._by_partition: defaultdict[int, set[UnreadFetch]] = defaultdict(set)

    def __len__(self) -> int:
        return sum(map(len, self._by_partition.values()))

    def add(self, message: Incoming, request_id: str) -> UnreadFetch:
        fetch = UnreadFetch(message, request_id)
        self._by_partition[fetch.partition].add(fetch)
        return fetch

    def remove(self, fetch: UnreadFetch) -> None:
        """Call it when the fetch's verdict is in Kafka."""
        self._by_partition[fetch.partition].remove(fetch)
        fetch.published.set_result(None)

    def of(self, partition: int) -> list[UnreadFetch]:
        return list(self._by_partition[partition])

    def request_ids(self, partition: int) -> list[str]:
        return sorted(fetch.request_id for fetch in self._by_partition[partition])
