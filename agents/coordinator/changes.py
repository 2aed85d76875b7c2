"""Gathers a crawl's changes into few alerts, so that a webhook hears of them without being flooded."""

import math

from trotline.agents.coordinator.crawl_state import CrawlState
from trotline.schemas.stats import NAMED_CHANGES, CrawlCounts, changes_between

# A standing crawl raises an alert about its changes at most this often.
_GATHERING_SECONDS = 300


def _describe_new_changes(state: CrawlState) -> str | None:
    told = state.told_counts or CrawlCounts()
    counts = state.counts()
    changes = changes_between(told, counts)
    change_count = changes.new + changes.changed + changes.gone
    if not change_count:
        return None
    text = changes.in_words
    urls = [
        url for url, version in counts.latest_versions.items() if told.latest_versions.get(url) != version
    ]
    if not urls:
        return text
    named = urls[:NAMED_CHANGES]
    rest = f" and {change_count - len(named):,} more" if change_count > len(named) else ""
    # No comma follows a URL, since a chat would take it for a part of the link.
    return f"{text}: {' '.join(named)}{rest}"


def next_alert_at(state: CrawlState) -> float:
    if not state.definition.options.revisit or state.ended or _describe_new_changes(state) is None:
        return math.inf
    return (state.told_at or state.created_at) + _GATHERING_SECONDS


def take_changes(state: CrawlState, now: float) -> str | None:
    """Returns the text for the changes since the last call, if there are any."""
    text = _describe_new_changes(state)
    if text:
        state.told_counts = state.counts()
        state.told_at = now
    return text
