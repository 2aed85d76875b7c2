"""What a crawl knows of one origin's robots.txt. Until the file is known, nothing there is fetched."""

import math
from functools import lru_cache

import msgspec
from msgspec.structs import replace
from protego import Protego

from trotline.agents.scheduler.answers import MAX_ATTEMPTS, describe, is_refusal, never_connected
from trotline.schemas.pages import Verdict

TOKEN = "trotline"
KEEP_SECONDS = 24 * 3600
KEEP_FAILURE_SECONDS = 600
MAX_REDIRECTS = 5
# An origin that has never answered gets a second try only if that is over this soon.
_SECOND_TRY_WITHIN_SECONDS = 4


@lru_cache(maxsize=512)
def _rules(text: str) -> Protego:
    return Protego.parse(text)


class Robots(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    text: str | None = None  # empty if the origin has no such file
    failure: tuple[str, str] | None = None  # the reason and its detail
    expires_at: float = 0.0
    # While it is being fetched:
    location: str | None = None
    redirects: int = 0
    attempts: int = 0
    answered: bool = False

    def known(self, now: float) -> bool:
        return now < self.expires_at

    def allows(self, url: str) -> bool:
        return not self.text or bool(_rules(self.text).can_fetch(url, TOKEN))

    @property
    def crawl_delay(self) -> float:
        delay = _rules(self.text).crawl_delay(TOKEN) if self.text else None
        return delay if delay and math.isfinite(delay) and delay > 0 else 0.0

    def unheard_of(self, verdict: Verdict) -> bool:
        """Whether the origin cannot be reached and never could. That says nothing about the site's pace."""
        return never_connected(verdict) and not self.answered

    def after(self, verdict: Verdict, now: float, interval: float) -> "Robots":
        exchange = verdict.exchange
        reason, detail = describe(verdict)
        if self.unheard_of(verdict):
            quick = now - exchange.sent_at + interval < _SECOND_TRY_WITHIN_SECONDS
            if self.attempts == 0 and quick and reason in ("no-connection", "unknown-host"):
                return replace(self, attempts=1)
            return self._failed(reason, detail, now)
        if is_refusal(verdict) or exchange.failure:
            if self.attempts + 1 < MAX_ATTEMPTS:
                return replace(self, attempts=self.attempts + 1, answered=True)
            return self._failed("robots-unreachable", f"{verdict.request.url}: {detail}", now)
        if verdict.location:
            if self.redirects < MAX_REDIRECTS:
                return replace(self, location=verdict.location, redirects=self.redirects + 1, answered=True)
            return self._failed("robots-unreachable", f"more than {MAX_REDIRECTS} redirects", now)
        return Robots(text=verdict.robots_txt or "", expires_at=now + KEEP_SECONDS, answered=True)

    def _failed(self, reason: str, detail: str, now: float) -> "Robots":
        if self.text is not None:  # an old copy serves while the file is out of reach
            return Robots(text=self.text, expires_at=now + KEEP_FAILURE_SECONDS, answered=True)
        return Robots(failure=(reason, detail), expires_at=now + KEEP_FAILURE_SECONDS)
