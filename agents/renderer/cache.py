"""Keeps scripts and styles, so that a site is asked for each of them once and not once for every page."""

import asyncio
import contextlib
import re
import time
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

from trotline.agents.web.http.headers import Headers, values_of
from trotline.schemas.rendering import STATIC_KINDS, MissingResource, ResourceKind

_MAX_BYTES = 64 << 20
_OVERHEAD_BYTES = 1000
# A fault is remembered for this long, so that a host which is down does not hold up every page.
_FAULT_SECONDS = 60
_MAX_AGE = re.compile(r"(?<![\w-])max-age\s*=\s*(\d{1,10})")


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What came of a request. Its status is 0 if there is no response to give to the page."""

    status: int = 0
    headers: Headers = field(default_factory=list)
    body: bytes = b""  # It is decompressed.
    seconds: float = 0.0  # How long the server took.
    missing: MissingResource | None = None  # It is set for an error status too.


def seconds_to_keep(answer: Answer, kind: ResourceKind, longest: float, *, is_own_site: bool) -> float:
    """Scripts and styles are kept unless the site forbids it. Data is kept only if the site asks for that."""
    if answer.missing and answer.missing.may_pass:
        return 0.0 if is_own_site else min(_FAULT_SECONDS, longest)
    if not answer.status:
        return longest
    directives = ",".join(values_of(answer.headers, "cache-control")).lower()
    if "no-store" in directives:
        return 0.0
    if kind in STATIC_KINDS:
        return longest
    max_age = _MAX_AGE.search(directives)
    if not max_age or "no-cache" in directives:
        return 0.0
    return min(int(max_age[1]), longest)


class _Entry(NamedTuple):
    answer: Answer
    expires_at: float


class ResourceCache:
    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}  # The least recently used comes first.
        self._bytes = 0
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    @contextlib.asynccontextmanager
    async def locked(self, key: Hashable) -> AsyncIterator[None]:
        """Pages that want a script at the same time take turns, so that only the first asks for it."""
        lock = self._locks.setdefault(key, asyncio.Lock())
        async with lock:
            yield

    def get(self, key: Hashable) -> Answer | None:
        entry = self._remove(key)
        if entry is None or entry.expires_at <= time.monotonic():
            return None
        self._add(key, entry)
        return entry.answer

    def seconds_left(self, key: Hashable) -> int:
        entry = self._entries.get(key)
        return max(int(entry.expires_at - time.monotonic()), 0) if entry else 0

    def put(self, key: Hashable, answer: Answer, seconds: float) -> None:
        self._remove(key)
        if seconds > 0:
            self._add(key, _Entry(answer, time.monotonic() + seconds))
        while self._bytes > _MAX_BYTES:
            self._remove(next(iter(self._entries)))

    def _add(self, key: Hashable, entry: _Entry) -> None:
        self._entries[key] = entry
        self._bytes += len(entry.answer.body) + _OVERHEAD_BYTES

    def _remove(self, key: Hashable) -> _Entry | None:
        entry = self._entries.pop(key, None)
        if entry:
            self._bytes -= len(entry.answer.body) + _OVERHEAD_BYTES
        return entry
