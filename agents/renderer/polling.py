"""Notices that a page keeps asking for the same thing. It then gets the last answer again."""

import re
from dataclasses import dataclass

from trotline.agents.renderer.cache import Answer

# A request is made this often while the page's text stays the same, and this often in all.
_MAX_IDLE_REPEATS = 3
_MAX_REPEATS = 8
# The same for a path with other parameters each time, if a timer seems to be asking.
_MAX_IDLE_VARIANTS = 6
_TIMER_GAP_SECONDS = 0.15
# A server that holds a request this long is waiting for news.
_LONG_POLL_SECONDS = 10
_TIME_OR_RANDOM = re.compile(r"\b1[6-9]\d{8}(?:\d{3})?\b|\b0\.\d{8,}")


@dataclass
class _Repeats:
    last_answer: Answer
    answered_at: float
    count: int = 0
    idle_count: int = 0


class PollingDetector:
    def __init__(self) -> None:
        self._by_request: dict[tuple[str, bytes], _Repeats] = {}
        self._by_path: dict[str, _Repeats] = {}

    def note_new_text(self) -> None:
        for repeats in (*self._by_request.values(), *self._by_path.values()):
            repeats.idle_count = 0

    def note_answer(self, url: str, body: bytes, answer: Answer, now: float) -> None:
        same = self._by_request.setdefault(_request_key(url, body), _Repeats(answer, now))
        same.last_answer = answer
        same.count += 1
        same.idle_count += 1
        similar = self._by_path.setdefault(_path_of(url), _Repeats(answer, now))
        similar.last_answer = answer
        similar.answered_at = now

    def answer_to_repeat(self, url: str, body: bytes, now: float) -> Answer | None:
        """Returns None if the request should be made."""
        same = self._by_request.get(_request_key(url, body))
        if same:
            is_long_poll = same.last_answer.seconds >= _LONG_POLL_SECONDS
            is_polling = is_long_poll or same.idle_count >= _MAX_IDLE_REPEATS or same.count >= _MAX_REPEATS
            return same.last_answer if is_polling else None

        similar = self._by_path.get(_path_of(url))
        # A page that loads the parts of a list asks for each as soon as it has the one before.
        if similar is None or now - similar.answered_at < _TIMER_GAP_SECONDS:
            return None
        if similar.idle_count >= _MAX_IDLE_VARIANTS:
            return similar.last_answer
        similar.idle_count += 1
        similar.answered_at = now  # Requests that are made together count once.
        return None


def _request_key(url: str, body: bytes) -> tuple[str, bytes]:
    return _TIME_OR_RANDOM.sub("", url), body


def _path_of(url: str) -> str:
    return url.partition("?")[0]
