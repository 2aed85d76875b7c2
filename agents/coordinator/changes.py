"""Gathers a crawl's changes into few alerts, so that a webhook hears of them without being flooded."""

import math

from trotline.agents.coordinator.crawl_state import CrawlState
from trotline.schemas.stats import CrawlCounts, changes_between

# A standing crawl tells of its changes at most this often.
_GATHERING_SECONDS = 300


def _untold(state: CrawlState) -> str | None:
    changes = changes_between(state.told_counts or CrawlCounts(), state.counts())
    if not (changes.new or changes.changed or changes.gone):
        return None
    return f"{changes.new:,} new, {changes.changed:,} changed, {changes.gone:,} gone"


def next_telling_at(state: CrawlState) -> float:
    if not state.definition.options.revisit or state.ended or _untold(state) is None:
        return math.inf
    return (state.told_at or state.created_at) + _GATHERING_SECONDS


def take_changes(state: CrawlState, now: float) -> str | None:
    """Returns the text for the changes since the last call, if there are any."""
    text = _untold(state)
    if text:
        state.told_counts = state.counts()
        state.told_at = now
    return text
