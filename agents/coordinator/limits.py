"""Compares a crawl's limits with those that a person has just given. A limit of 0 is no limit."""

from trotline.schemas.options import LIMITS, CrawlOptions


def is_raised(old_limit: float, new_limit: float) -> bool:
    if old_limit == 0:
        return False
    return new_limit == 0 or new_limit > old_limit


def lowers_a_limit(old: CrawlOptions, new: CrawlOptions) -> bool:
    """A limit has been lowered if going back from the new one to the old would raise it."""
    return any(is_raised(getattr(new, name), getattr(old, name)) for name in LIMITS)
