"""Tells what kind of response a verdict reports."""

from typing import NamedTuple

from trotline.schemas.verdicts import Verdict

_CONNECT_FAILURES = ("private-address", "unknown-host", "no-connection", "tls")
_TRANSIENT_FAILURES = ("unknown-host", "no-connection", "tls", "timeout", "reset", "cut-short")


class Reason(NamedTuple):
    """Why a request gave no page. It is stored as an array, so add fields only at the end."""

    code: str  # A short name to count by, such as "http-404".
    detail: str


def never_connected(verdict: Verdict) -> bool:
    failure = verdict.exchange.failure
    return failure is not None and failure.kind in _CONNECT_FAILURES


def is_refusal(verdict: Verdict) -> bool:
    """A 408, a 429, a 5xx or a failed connection. The site is slowed down, and the URL is retried."""
    exchange = verdict.exchange
    if exchange.failure and exchange.failure.kind in _TRANSIENT_FAILURES:
        return True
    return exchange.status in (408, 429) or exchange.status >= 500


def may_pass(verdict: Verdict) -> bool:
    """Whether a request that has failed so is worth one more try at the end of the crawl."""
    failure = verdict.exchange.failure
    is_lasting = bool(verdict.challenge) or (failure is not None and failure.kind == "tls")
    return is_refusal(verdict) and not is_lasting and not verdict.is_from_first_release


def is_bot_wall(verdict: Verdict) -> bool:
    return verdict.page is not None and verdict.page.junk_kind == "bot-wall"


def describe(verdict: Verdict) -> Reason:
    exchange = verdict.exchange
    if verdict.challenge:
        return Reason("challenged", verdict.challenge)
    if is_bot_wall(verdict):
        return Reason("bot-wall", "a bot wall")
    if exchange.failure:
        return Reason(exchange.failure.kind, exchange.failure.detail)
    return Reason(f"http-{exchange.status}", f"HTTP {exchange.status}")


def what_came_instead(verdict: Verdict) -> str:
    """Describes a response that was no page: by its media type if it succeeded, and else by its error."""
    if verdict.exchange.status == 200:
        return verdict.media_type
    return describe(verdict).detail
