"""The texts that one crawl has seen on one site."""

from typing import NamedTuple

import msgspec

from trotline.agents.web.fingerprints import NEAR, bands, nearness
from trotline.schemas.pages import Fingerprint
from trotline.streams.state import State


class _First(msgspec.Struct, array_like=True):
    id: str
    title: str
    sketch: str


class Original(NamedTuple):
    id: str  # of the first record with this text
    exact: bool
    same_title: bool


class Texts:
    def __init__(self, state: State, prefix: str) -> None:
        self._state, self._prefix = state, prefix

    def _key(self, kind: str, name: str) -> bytes:
        return f"{self._prefix}{kind}/{name}".encode()

    def original(self, record_id: str, mark: Fingerprint) -> Original | None:
        """The earlier page that this one repeats. If there is none, it is remembered."""
        if first := self._state.load(self._key("text", mark.text), _First):
            return Original(first.id, True, first.title == mark.title)
        texts = {
            key: self._state.get(key) for key in (self._key("band", band) for band in bands(mark.sketch))
        }
        for text in dict.fromkeys(filter(None, texts.values())):
            first = self._state.require(self._key("text", text.decode()), _First)
            if nearness(first.sketch, mark.sketch) >= NEAR:
                return Original(first.id, False, first.title == mark.title)
        self._state.save(self._key("text", mark.text), _First(record_id, mark.title, mark.sketch))
        for key in texts:
            self._state.put(key, mark.text.encode())
        return None

    def differs_only_in_dates(self, mark: Fingerprint) -> bool:
        if seen := self._state.get(key := self._key("undated", mark.undated)):
            return bool(seen)
        self._state.put(key, b"1")
        return False
