"""Priority queues: on disk for URLs and directories, and in memory for sites.

An item of a queue on disk is stored under its rank, which is a string. The lowest rank comes first. Ranks are
made of hexadecimal numbers of fixed width, and they are a stored format.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

import msgspec
from sortedcontainers import SortedList

from trotline.streams.state.tables import TableView

V = TypeVar("V")
_ALL_BITS = 0xFFFF_FFFF_FFFF_FFFF


def rank_by_score(score: float, order: int) -> str:
    """Puts the highest score first, and then the lowest order. The score must be positive."""
    # The bits of positive floats sort as the numbers do, so inverting them sorts the highest first.
    (bits,) = struct.unpack(">Q", struct.pack(">d", score))
    return f"{bits ^ _ALL_BITS:016x}{order:010x}"


def score_in(rank: str) -> float:
    bits = int(rank[:16], 16) ^ _ALL_BITS
    score: float = struct.unpack(">d", struct.pack(">Q", bits))[0]
    return score


def order_in(rank: str) -> int:
    return int(rank[-10:], 16)


def rank_by_depth(depth: int, order: int) -> str:
    return f"{depth:08x}{order:010x}"


def depth_in(rank: str) -> int:
    return int(rank[:8], 16)


def rank_by_turn(turn: int, order: int) -> str:
    """A retry's turn is the number of requests that its site must have had before the retry is due."""
    return f"{turn:010x}{order:010x}"


def turn_in(rank: str) -> int:
    return int(rank[:10], 16)


def rank_by_order(order: int) -> str:
    return f"{order:010x}"


class DiskQueue(msgspec.Struct, array_like=True):
    """The head of a queue whose items are the rows of a table, which each method is given.

    Remembering the first rank saves RocksDB from walking over all the deleted keys before it.
    It is stored as an array, so add fields only at the end.
    """

    size: int = 0
    first_rank: str = ""

    def push(self, rows: TableView[V], rank: str, value: V) -> None:
        rows.put(rank, value=value)
        if not self.size or rank < self.first_rank:
            self.first_rank = rank
        self.size += 1

    def remove(self, rows: TableView[V], rank: str) -> None:
        rows.delete(rank)
        self.size -= 1
        if rank == self.first_rank:
            self.first_rank = next(rows.scan(start=rank)) if self.size else ""

    def peek(self, rows: TableView[V]) -> V:
        return rows.require(self.first_rank)

    def peek_many(self, rows: TableView[V], limit: int) -> Iterator[V]:
        """Reads each item only when it is needed, so do not change the state while iterating."""
        for rank in islice(rows.scan(start=self.first_rank), min(limit, self.size)):
            yield rows.require(rank)


class SitePriorityQueue:
    """Sites in the order of a number, the lowest first."""

    def __init__(self) -> None:
        self._priorities: dict[str, float] = {}
        self._sorted = SortedList()  # It holds pairs of a priority and a site.

    def __len__(self) -> int:
        return len(self._priorities)

    def priority_of(self, site: str) -> float:
        return self._priorities[site]

    def set(self, site: str, priority: float | None) -> None:
        """A priority of None removes the site."""
        old_priority = self._priorities.get(site)
        if priority == old_priority:
            return
        if old_priority is not None:
            del self._priorities[site]
            self._sorted.remove((old_priority, site))
        if priority is not None:
            self._priorities[site] = priority
            self._sorted.add((priority, site))

    def first_site(self) -> str:
        _, site = self._sorted[0]
        return str(site)

    def first_priority(self) -> float:
        return self._priorities[self.first_site()]
