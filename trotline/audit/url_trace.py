"""What `why.py` finds out about a URL. The field names are the keys of `trotline why --json`."""

import msgspec
from msgspec import field

from trotline.schemas.journal import Score
from trotline.schemas.rendering import Rendering
from trotline.schemas.verdicts import Page


class Discovery(msgspec.Struct, kw_only=True):
    """How a crawl learnt of a URL."""

    at: float
    via: str
    on: str | None  # This is the referrer, which a seed does not have.
    anchor: str = ""
    depth: int = 0
    score: Score | None = None


class FetchAttempt(msgspec.Struct, kw_only=True):
    id: str
    at: float
    score: Score | None
    status: int | None = None  # This is None unless a response is found.
    outcome: str = "no answer is recorded"
    seconds: float | None = None


class RenderAttempt(msgspec.Struct, kw_only=True):
    id: str
    at: float
    reason: str  # Why the page went to the browser.
    outcome: str = "unfinished"
    detail: str = ""
    finished_at: float | None = None
    rendering: Rendering | None = None


class UrlTrace(msgspec.Struct, kw_only=True):
    url: str
    state: str = "unknown"
    reason: str = ""
    detail: str = ""
    found: Discovery | None = None
    attempts: list[FetchAttempt] = field(default_factory=list)
    renders: list[RenderAttempt] = field(default_factory=list)
    settled_at: float | None = None  # This is when the crawl finished with the URL.
    page: Page | None = None
    label: str | None = None
    record: str | None = None  # This is the record's id.
    next_visit_at: float | None = None
    next_visit_reason: str | None = None
    notes: list[str] = field(default_factory=list)

    def set_state(self, state: str, reason: str = "", detail: str = "") -> None:
        self.state = state
        self.reason = reason
        self.detail = detail
