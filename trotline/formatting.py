"""Formats numbers and a crawl's status as text, for the terminal and the dashboard alike."""

import math
import re

from trotline.schemas.journal import Score
from trotline.schemas.public import Alert
from trotline.schemas.rendering import Rendering, Shortfall
from trotline.schemas.stats import total
from trotline.schemas.status import CrawlStatus, Notice, SiteWait
from trotline.schemas.wire import timestamp

# Control characters, and the marks that reverse the direction of what follows them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_SECONDS_PER_UNIT = {"d": 86_400, "h": 3600, "m": 60}
_BYTE_UNITS = ("KiB", "MiB", "GiB", "TiB")
# A part of a score is not shown if it is within this of having no effect.
_NEGLIGIBLE_SCORE = 0.005
HTTP_REASON_PREFIX = "http-"

# What sets a site's interval, if its gear does not.
_INTERVAL_CAUSES = {
    "limit": "under the rate that it refused",
    "latency": "it answers slowly",
    "crawl-delay": "Crawl-delay",
}
# Why URLs failed, were skipped or were not followed. Each is written after a count, as in "3 timed out".
_URL_REASONS = {
    "robots": "disallowed by robots.txt",
    "crawl-delay": "with a Crawl-delay over --ceiling",
    "max-depth": "deeper than --max-depth",
    "not-a-page": "not HTML or plain text",
    "redirect": "redirected",
    "redirect-out-of-scope": "redirected out of scope",
    "redirect-excluded": "redirected to an --exclude",
    "redirect-not-included": "redirected outside --include",
    "redirect-not-a-page": "redirected to a download",
    "redirect-loop": "redirected in a loop",
    "out-of-scope": "out of --scope",
    "excluded": "matched --exclude",
    "not-included": "outside --include",
    "private-address": "at a private address",
    "unknown-host": "with an unknown host",
    "no-connection": "without a connection",
    "tls": "with a TLS error",
    "timeout": "timed out",
    "reset": "without a usable answer",
    "cut-short": "cut short",
    "too-large": "too large",
    "scanned": "scanned, with no text to read",
    "locked": "locked with a password",
    "damaged": "damaged",
    "empty-file": "with no text in the file",
    "unknown-format": "in a format that is not read",
    "no-browser": "not rendered, for want of a browser",
    "not-rendered": "not rendered, since the browser failed twice",
    "resource-failed": "left empty, since a request of theirs failed",
    "robots-unreachable": "held back because robots.txt could not be read",
    "site-stopped": "on a site that was stopped",
    "junk-site": "on a site that the approved thresholds gave up as junk",
    "pruned": "on junk pages, by the approved thresholds",
    "gave-up": "given up",
    "challenged": "behind a challenge for people",
    "bad-redirect": "redirected to nowhere usable",
    "site-megabytes": "past --site-megabytes",
    "sitemap": "read as a sitemap or feed",
    "bad-sitemap": "named as a sitemap but of no use",
    "sitemap-limit": "past the limit on sitemaps, which grows with --max-pages",
    "gone": "gone since an earlier visit",
    "unavailable": "unavailable for now, so their last record stands",
    "plug-in": "dropped by the plug-in",
    "dated-earlier": "dated before --published-since by their URL or sitemap",
    "on-old-page": "on articles from before --published-since",
    "past-date": "to further pages of a list that had passed --published-since",
    "harmful": "of the kind that logs out, deletes, unsubscribes or fills a cart",
    "redirect-harmful": "redirected to a URL that would log out or change something",
    "redirect-to-sign-in": "redirected to a sign-in page elsewhere",
    "needs-login": "behind a sign-in page, despite the login",
    "sign-in-page": "that turned out to be a sign-in page",
    "wrong-guess": "guessed from scripts or markup, but not there",
    "stopped-guessing": "guessed in a way that kept failing on their site",
    "no-sitemap": "tried as a sitemap, but none is there",
    "malformed": "malformed or too long, on pages",
    "redirect-trap-growth": "redirected to an ever longer URL",
    "trap-growth": "ever longer forms of a URL",
    "trap-calendar": "further into a calendar",
    "trap-facets": "further combinations of filters",
    "trap-session": "repeats under a new session id",
    "trap-copies": "from pages that repeat another",
    "trap-near-copies": "from pages that nearly repeat another",
    "trap-look-alikes": "from a long run of look-alike pages",
}
_SHORTFALLS: dict[Shortfall, str] = {
    "never-quiet": "it was still growing after --timeout",
    "hung": "a script did not end, and was stopped",
    "wait-for": "what --wait-for names did not appear",
    "scroll-limit": "it had more after the last --scroll",
}
# Why a rendered page did not get a resource. Each is written after "a request".
_RESOURCE_REASONS = {
    "robots": "was disallowed by robots.txt",
    "post": "was a POST",
    "post-elsewhere": "was a POST to or from another site",
    "method": "would have changed something",
    "harmful": "was of the kind that logs out or deletes",
    "excluded": "matched --exclude",
    "stream": "was for a WebSocket or an event stream",
    "page-limit": "was past the limit for one page",
    "request-too-large": "was too long",
    "too-large": "had too large a response",
    "private-address": "was for a private address",
    "no-turn": "waited too long for its site's turn",
    "paused": "was for a site that is paused",
    "timeout": "timed out",
    "no-address": "had no site to go to without --url",
}


def format_time(at: float, *, exact: bool = False) -> str:
    """Formats a time in UTC, to the second or, if `exact`, to the millisecond."""
    without_zone = timestamp(at).removesuffix("Z").replace("T", " ")
    return without_zone if exact else without_zone.partition(".")[0]


def safe(text: str) -> str:
    """Replaces the characters with which text from a page or a user could control a terminal."""
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Like `safe`, and also removes line breaks, so that the text cannot pass for a line of our output."""
    return safe(text).replace("\n", " ")


def counted(count: int, noun: str) -> str:
    """Returns text such as "1 page" or "1,200 pages"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def duration(seconds: float) -> str:
    """Returns a rounded duration, such as "2.5 s", "40 s", "3 min" or "2.0 h"."""
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 2 * 3600:
        return f"{math.ceil(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"


def exact_duration(seconds: float) -> str:
    """Returns a duration in the form that options take, such as "7d", in the largest unit that divides it."""
    for unit, unit_seconds in _SECONDS_PER_UNIT.items():
        if seconds % unit_seconds == 0:
            return f"{seconds / unit_seconds:.12g}{unit}"
    return f"{seconds:.12g}s"


def size(count: int) -> str:
    """Returns a number of bytes as text, such as "512 B" or "1.5 MiB"."""
    text = f"{count} B"
    for power, unit in enumerate(_BYTE_UNITS, 1):
        unit_bytes = 1024**power
        if abs(count) >= unit_bytes:
            text = f"{count / unit_bytes:.1f} {unit}"
    return text


def score_formula(score: Score) -> str:
    """Returns a score as a formula, such as "(0.30 base +0.25 match) × 0.5 trust".

    The parts that have no effect are left out.
    """
    neutral_score = Score()
    terms = []
    factors = []
    for name in Score.__struct_fields__:
        value = getattr(score, name)
        neutral = getattr(neutral_score, name)  # It is 0 for a part that is added, and 1 for a factor.
        if abs(value - neutral) < _NEGLIGIBLE_SCORE:
            continue
        if neutral == 0:
            terms.append(f"{value:+.2f} {name}")
        else:
            factors.append(f" × {value:.2g} {name}")
    added = " ".join(terms).removeprefix("+")
    return f"({added})" + "".join(factors)


def term_lines(liked: tuple[str, ...], learned: dict[str, list[str]]) -> list[str]:
    """Lists the terms from a crawl's example pages, and those that it has learned on each site."""
    lines = []
    if liked:
        lines.append(f"Terms from --like: {', '.join(liked)}")
    for site, terms in learned.items():
        lines.append(f"Words that mark relevant pages on {site}: {', '.join(terms)}")
    return lines


def reason_words(reason: str) -> str:
    """Returns the phrase for why a URL failed, was skipped or was not followed."""
    if reason.startswith(HTTP_REASON_PREFIX):
        return f"with HTTP {reason.removeprefix(HTTP_REASON_PREFIX)}"
    return _URL_REASONS.get(reason, reason)


def resource_reason_words(reason: str) -> str:
    if reason.startswith(HTTP_REASON_PREFIX):
        return f"got HTTP {reason.removeprefix(HTTP_REASON_PREFIX)}"
    return _RESOURCE_REASONS.get(reason) or f"failed ({reason_words(reason)})"


def rendering_lines(rendering: Rendering) -> list[str]:
    """Returns what a person should know of how a page was rendered, apart from the counts."""
    lines = [_SHORTFALLS[shortfall] for shortfall in rendering.shortfalls]
    if rendering.moved_to:
        lines.append(f"its scripts moved on to {rendering.moved_to}")
    for missing in rendering.missing:
        detail = f" ({missing.detail})" if missing.detail else ""
        advice = "; --allow-post lets it through" if missing.reason == "post" else ""
        lines.append(f"a request for {missing.url} {resource_reason_words(missing.reason)}{detail}{advice}")
    return lines


def rendering_counts(rendering: Rendering) -> str:
    return f"{counted(rendering.requests, 'request')}, and {rendering.cached:,} more answered from the cache"


def _pages_spent(status: CrawlStatus) -> str:
    pages = status.counts.pages
    if not status.page_limit:
        return counted(pages, "page")
    text = f"{pages - status.pages_before:,} of {status.options.max_pages:,} pages"
    return f"{text} ({pages:,} in all runs)" if status.pages_before else text


def counts_line(status: CrawlStatus) -> str:
    """Returns a crawl's progress in one line."""
    counts = status.counts
    parts = [_pages_spent(status)]
    parts.append(counted(counts.records, "record"))
    parts.append(f"{counts.queued:,} queued")

    failed = total(counts.failed)
    if failed:
        parts.append(f"{failed:,} failed")
    skipped = total(counts.skipped)
    if skipped:
        parts.append(f"{skipped:,} skipped")
    if status.sites > 1:
        parts.append(counted(status.sites, "site"))

    line = ", ".join(parts)
    if status.has_run_dry:
        line += "; the topic has run dry"
    if status.state == "paused":
        line += " (paused)"
    return line


def wait_line(wait: SiteWait, now: float) -> str:
    """Returns a line with a site's gear and interval, and what it is waiting for."""
    time_left = duration(max(wait.at - now, 0))
    time_waited = duration(max(now - wait.at, 0))
    next_request = f"next request in {time_left}"
    explanations = {
        "pace": next_request,
        "crawl-delay": f"{next_request} (Crawl-delay in robots.txt)",
        "retry-after": f"{next_request} (the site sent Retry-After)",
        "parked": f"parked; {next_request} (the site sent a Retry-After beyond --ceiling)",
        "paused": f"paused; `trotline resume --site {wait.site}` lets it go on",
        "login": f"paused, since its login does not work; give a new one, and resume --site {wait.site}",
        "limit": f"{next_request} (under the rate that it refused)",
        "latency": f"{next_request} (it has begun to answer slowly)",
        "robots": f"waiting up to {time_left} for its robots.txt",
        "answer": f"waiting {time_waited} for an answer",
        "browser": "waiting for a page in the browser",
        "revisit": f"next revisit in {time_left}",
        "turn": "waiting for budget or a free slot",
    }
    gear = wait.gear if wait.gear == "cool-down" else f"{wait.gear} gear"
    return f"{wait.site}: {gear}, every {wait.interval:.3g} s; {explanations[wait.why]}"


def notice_line(notice: Notice) -> str:
    return f"{notice.site}: {notice.text}" if notice.site else notice.text


def site_remark(blocked: str | None, cause: str) -> str:
    """Returns why a site is blocked, or why it is slower than its gear, or else nothing."""
    return blocked or _INTERVAL_CAUSES.get(cause, "")


def alert_line(alert: Alert) -> str:
    subjects: list[str] = [alert.kind]
    if alert.crawl:
        subjects.append(f"crawl {alert.crawl}")
    if alert.site:
        subjects.append(alert.site)
    return one_line(f"{alert.grade} ({', '.join(subjects)}): {alert.message}")
