"""What a crawl counts.

`UrlCounts` decides the budget and the end of a crawl, and only the frontier changes it. `CrawlStats` is only
shown. `CrawlCounts` holds the fields of both, in the flat shape that is stored and sent. To add a counter,
give it a field in `CrawlStats` and in `CrawlCounts`.
"""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import field
from msgspec.structs import asdict

# A page of content counts as relevant if its relevance is at least this.
RELEVANT = 0.3
# The reason for which the URLs of a site are skipped while a person has it stopped.
SITE_STOPPED = "site-stopped"
TOO_DEEP = "max-depth"
# The reasons for which --keep and --published-since give a page no record.
NOT_KEPT = "not-kept"
TOO_OLD = "too-old"
# The reason for which --published-since does not follow a list's further pages.
PAST_DATE = "past-date"
# The reason for which a seed has no record of its own: another seed or a link led to its page first.
SAME_PAGE = "same-page"
# What a refresh can find of a known page, apart from a change.
UNCHANGED = "unchanged"
GONE = "gone"
UNAVAILABLE = "unavailable"
# An alert names this many of the pages that have changed.
NAMED_CHANGES = 5


class ReasonCount(msgspec.Struct):
    """How often one reason applied, with one example."""

    count: int
    url: str
    detail: str


class UrlCounts(msgspec.Struct, kw_only=True):
    pages: int = 0  # The distinct URLs that have been requested. This is what max_pages limits.
    queued: int = 0
    pending: int = 0  # Requested but not finished: in flight, or waiting for a retry.


class CrawlStats(msgspec.Struct, kw_only=True):
    fetched: int = 0  # The URLs that gave a page, with a 2xx status.
    records: int = 0
    duplicates: int = 0  # The records that repeat an earlier one.
    withheld: int = 0  # The records that an approved threshold kept back.
    items: int = 0
    relevant: int = 0  # The fetched pages that are relevant content.
    # The records that the default thresholds would have withheld, and the requests they would have saved.
    would_withhold: int = 0
    would_skip: int = 0
    classes: dict[str, int] = field(default_factory=dict)
    junk_kinds: dict[str, int] = field(default_factory=dict)
    # By "version/field", the pages on which a schema's field was filled, in thousandths of a page.
    field_fills: dict[str, int] = field(default_factory=dict)
    # By schema version, the pages that `field_fills` was measured on.
    schema_pages: dict[str, int] = field(default_factory=dict)
    failed: dict[str, ReasonCount] = field(default_factory=dict)
    skipped: dict[str, ReasonCount] = field(default_factory=dict)
    links_dropped: dict[str, ReasonCount] = field(default_factory=dict)
    selected: int = 0  # The pages on which --select matched.
    # By selector of --select and --strip, the pages on which it matched.
    selector_pages: dict[str, int] = field(default_factory=dict)
    last_tries: int = 0  # The failed URLs that will be tried once more before the crawl ends.
    signed_out_sites: int = 0  # The sites that are paused because their login does not work.
    # The signs that some pages could not be reached, such as a sign-in page or a page's `Obstacle`.
    out_of_reach: dict[str, ReasonCount] = field(default_factory=dict)
    # Under "moved", the seeds that took their scope along. The detail is the root that the scope gained.
    moved_seeds: dict[str, ReasonCount] = field(default_factory=dict)
    # By glob of --include, the fetched pages that it does not match.
    include_misses: dict[str, int] = field(default_factory=dict)
    held_failures: int = 0  # The failed and skipped URLs that are published only when the run ends.
    not_kept: int = 0  # The pages that gave no record because of --keep.
    too_old: int = 0  # The pages that gave no record because of --published-since.
    undated: int = 0  # The records of content that --published-since kept for want of a date.
    changed: int = 0  # The records of changed pages.
    gone: int = 0  # The records that say that a page is gone.
    unchanged: int = 0  # The visits that found a page as it was.
    bytes_saved: int = 0  # The size of the bodies that a 304 has spared.
    # By URL, the version of each of the last few records of a refresh or a standing crawl.
    latest_versions: dict[str, int] = field(default_factory=dict)
    rendered: int = 0  # The pages that were read as a browser had built them.
    rendered_in_vain: int = 0  # The pages to which the browser added nothing.
    resource_requests: int = 0  # The requests that rendered pages have made.
    # By reason, the rendered pages that may lack text for want of a resource. The detail is its URL.
    missing_resources: dict[str, ReasonCount] = field(default_factory=dict)


def _always_written(empty: type, name: str | None = None) -> Any:
    """The first release wrote such a field even when it was empty. msgspec omits no default from a lambda."""
    return field(default_factory=lambda: empty(), name=name)


class CrawlCounts(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The fields of `UrlCounts` and `CrawlStats`, as they are stored and sent."""

    pages: int = _always_written(int)
    fetched: int = _always_written(int)
    records: int = _always_written(int)
    duplicates: int = _always_written(int)
    withheld: int = _always_written(int)
    items: int = _always_written(int)
    relevant: int = _always_written(int)
    would_withhold: int = _always_written(int, name="spare_records")
    would_skip: int = _always_written(int, name="spare_fetches")
    queued: int = _always_written(int)
    pending: int = _always_written(int)
    classes: dict[str, int] = _always_written(dict)
    junk_kinds: dict[str, int] = _always_written(dict)
    field_fills: dict[str, int] = _always_written(dict, name="fills")
    schema_pages: dict[str, int] = _always_written(dict, name="itemized")
    failed: dict[str, ReasonCount] = _always_written(dict)
    skipped: dict[str, ReasonCount] = _always_written(dict)
    links_dropped: dict[str, ReasonCount] = _always_written(dict)
    selected: int = 0
    selector_pages: dict[str, int] = field(default_factory=dict)
    last_tries: int = 0
    signed_out_sites: int = 0
    out_of_reach: dict[str, ReasonCount] = field(default_factory=dict)
    moved_seeds: dict[str, ReasonCount] = field(default_factory=dict)
    include_misses: dict[str, int] = field(default_factory=dict)
    held_failures: int = 0
    not_kept: int = 0
    too_old: int = 0
    undated: int = 0
    changed: int = 0
    gone: int = 0
    unchanged: int = 0
    bytes_saved: int = 0
    latest_versions: dict[str, int] = field(default_factory=dict)
    rendered: int = 0
    rendered_in_vain: int = 0
    resource_requests: int = 0
    missing_resources: dict[str, ReasonCount] = field(default_factory=dict)

    @classmethod
    def of(cls, url_counts: UrlCounts, stats: CrawlStats) -> "CrawlCounts":
        return cls(**asdict(url_counts), **asdict(stats))

    def url_counts(self) -> UrlCounts:
        return msgspec.convert(self, UrlCounts, from_attributes=True)

    def stats(self) -> CrawlStats:
        return msgspec.convert(self, CrawlStats, from_attributes=True)


class Changes(msgspec.Struct, kw_only=True):
    """The pages of one refresh."""

    new: int
    changed: int
    gone: int
    unchanged: int
    bytes_saved: int

    @property
    def in_words(self) -> str:
        return f"{self.new:,} new, {self.changed:,} changed, {self.gone:,} gone"


def changes_between(before: CrawlCounts, after: CrawlCounts) -> Changes:
    changed = after.changed - before.changed
    gone = after.gone - before.gone
    return Changes(
        new=after.records - before.records - changed - gone,
        changed=changed,
        gone=gone,
        unchanged=after.unchanged - before.unchanged,
        bytes_saved=after.bytes_saved - before.bytes_saved,
    )


def increment(counter: dict[str, int], key: str, amount: int = 1) -> None:
    counter[key] = counter.get(key, 0) + amount


def count_reason(
    reasons: dict[str, ReasonCount], reason: str, url: str, detail: str = "", count: int = 1
) -> None:
    """The first URL that is counted stays as the example. A negative count takes earlier ones back."""
    if reason not in reasons:
        reasons[reason] = ReasonCount(count=0, url=url, detail=detail)
    counted = reasons[reason]
    counted.count += count
    if counted.count <= 0:
        del reasons[reason]
    elif count > 0 and not counted.url:
        reasons[reason] = ReasonCount(counted.count, url, detail)
    elif count < 0 and reason == GONE and url == counted.url:
        # The example may be a page that was never gone, so the next URL takes its place.
        reasons[reason] = ReasonCount(counted.count, "", "")


def note_latest_version(stats: CrawlStats, url: str, version: int) -> None:
    stats.latest_versions.pop(url, None)
    stats.latest_versions[url] = version
    if len(stats.latest_versions) > NAMED_CHANGES:
        del stats.latest_versions[next(iter(stats.latest_versions))]


def count_selectors(stats: CrawlStats, selected: bool | None, selector_matches: dict[str, int]) -> None:
    """Counts one page. The last two arguments are its fields of those names."""
    if selected:
        stats.selected += 1
    for selector, element_count in selector_matches.items():
        if element_count:
            increment(stats.selector_pages, selector)


def total(reasons: dict[str, ReasonCount]) -> int:
    return sum(reason.count for reason in reasons.values())


def add_counts(all_counts: Iterable[CrawlCounts]) -> CrawlCounts:
    result = CrawlCounts()
    for counts in all_counts:
        for name, addend in asdict(counts).items():
            so_far = getattr(result, name)
            if isinstance(addend, int):
                setattr(result, name, so_far + addend)
                continue
            for key, value in addend.items():
                if isinstance(value, ReasonCount):
                    count_reason(so_far, key, value.url, value.detail, value.count)
                else:
                    increment(so_far, key, value)
    return result
