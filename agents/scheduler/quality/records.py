"""The one way from a verdict to a record, for a live crawl and for `trotline reprocess`.

Call `check_page`, then `reason_for_no_record`, and then `build_record` if there was no reason.
"""

from dataclasses import dataclass
from typing import Literal, cast

from msgspec.structs import replace

from trotline.agents.control.approvals import ActiveLabel, Approvals, ProposalState
from trotline.agents.control.view import Crawl
from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, page_id, record_id
from trotline.agents.scheduler.frontier.visits import Visit, version_id
from trotline.agents.scheduler.quality.age import is_too_old
from trotline.agents.scheduler.quality.duplicates import (
    DuplicateIndex,
    Original,
    as_soft_404,
    is_soft_404,
)
from trotline.agents.scheduler.scoring.examples import example_terms_of
from trotline.agents.scheduler.scoring.harvest import ONE_HOT
from trotline.agents.web.formats import media_type_as_read
from trotline.agents.web.scope import matches
from trotline.schemas.fetches import Exchange
from trotline.schemas.proposals import Thresholds
from trotline.schemas.public import PageClass, Record
from trotline.schemas.verdicts import Page, Verdict
from trotline.schemas.wire import timestamp
from trotline.streams.state.store import State

NoRecordReason = Literal["noindex", "not-kept", "too-old", "withheld"]


@dataclass(frozen=True)
class CheckedPage:
    """A verdict's page, corrected by what the reader could not know from that page alone."""

    page: Page  # With every correction.
    unlabelled: Page  # With only the correction for a soft 404.
    label: ActiveLabel | None
    original: Original | None  # The earlier page that this one is a duplicate of.
    look_alike: Original | None  # An earlier page with its text or nearly, which may be a sign of a trap.
    is_soft_404: bool  # Its repeats show that it is junk, although the reader did not think so.
    example_terms: tuple[str, ...]  # For an example page, the terms that the crawl can take from it.


def check_page(
    state: State,
    crawl: Crawl,
    verdict: Verdict,
    page: Page,
    *,
    is_example: bool = False,
    is_known: bool = False,
) -> CheckedPage:
    """Checks the page against its site's earlier pages and the labels, and remembers its text.

    `is_example` says that the page was given with --like. Such a page is fully relevant by definition.
    `is_known` says that the crawl has read an earlier version of it.
    """
    request = verdict.request
    label = crawl.approvals.label_of(request.url)

    # A page without a record is compared only with others like it, so that no record points to it.
    has_record = reason_for_no_record(crawl, request.url, with_label(page, label)) is None
    index = DuplicateIndex(state, request.crawl_id, request.site, has_record=has_record)
    find = index.find_or_replace if is_known else index.find_or_add
    original, look_alike = find(record_id(request.crawl_id, request.url), request.url, page)

    unlabelled = page
    if original and is_soft_404(page, original):
        unlabelled = as_soft_404(page, original)
    corrected = with_label(unlabelled, label)

    example_terms: tuple[str, ...] = ()
    if is_example and corrected.page_class != "junk":
        example_terms = example_terms_of(corrected)
    if example_terms:
        corrected = replace(corrected, relevance=1.0)

    return CheckedPage(
        page=corrected,
        unlabelled=unlabelled,
        label=label,
        original=original,
        look_alike=look_alike,
        is_soft_404=unlabelled is not page,
        example_terms=example_terms,
    )


def with_label(page: Page, label: ActiveLabel | None) -> Page:
    if not label:
        return page
    content, nav_shell, junk = ONE_HOT[label.page_class]
    return replace(
        page,
        page_class=label.page_class,
        confidence=1.0,
        probabilities={"content": content, "nav-shell": nav_shell, "junk": junk},
        junk_kind=page.junk_kind if label.page_class == "junk" else None,
    )


def reaches_junk_threshold(page: Page, threshold: float | None) -> bool:
    return threshold is not None and page.probabilities["junk"] >= threshold


def reason_for_no_record(crawl: Crawl, url: str, page: Page) -> NoRecordReason | None:
    keep = crawl.definition.options.keep
    if keep and not any(matches(glob, url) for glob in keep):
        return "not-kept"
    if is_too_old(page, crawl.definition.since):
        return "too-old"
    return reason_to_withhold(page, crawl.approvals.thresholds)


def reason_to_withhold(page: Page, thresholds: Thresholds) -> NoRecordReason | None:
    """Returns the reason that holds in any crawl, whatever its options."""
    if page.noindex:
        return "noindex"
    if reaches_junk_threshold(page, thresholds.withhold):
        return "withheld"
    return None


def approved_schema(approvals: Approvals, verdict: Verdict) -> ProposalState | None:
    """Returns the schema that the page was read with, unless it has been revoked since the request."""
    schema_ref = verdict.request.read_options.schema
    if schema_ref is None:
        return None
    schema = approvals.proposals.get(schema_ref.proposal)
    if schema and schema.version and schema.state == "approved":
        return schema
    return None


def set_version(record: Record, before: Visit | None, run: int) -> None:
    """Marks the record as the version that follows the page's last visit."""
    record.version = before.version + 1 if before else 1
    record.change = "changed" if before and before.is_live else "new"
    record.run = run
    record.id = version_id(record.id, record.version)


def gone_record(crawl: Crawl, crawl_url: CrawlUrl, exchange: Exchange, before: Visit) -> Record:
    """It has the class that the page had, so that whoever reads only content hears that it is gone."""
    record = Record(
        id=crawl_url.id,
        crawl=crawl.definition.name,
        crawl_id=crawl.definition.crawl_id,
        url=crawl_url.url,
        depth=crawl_url.depth,
        fetched_at=timestamp(exchange.sent_at),
        status=exchange.status,
        page_class=cast(PageClass, before.reading.page_class or "content"),
        confidence=1.0,
        relevance=crawl_url.outcome.relevance if crawl_url.outcome else 0.0,
        title=None,
        author=None,
        published=None,
        language=None,
        text=None,
        meta=crawl_url.meta,
        selected=None,
        page_id=page_id(crawl_url.url),
        requested_url=crawl_url.requested_url or crawl_url.url,
        found_on=crawl_url.found_on or None,
        content_type="",
        extra={},
        content_hash=None,
        attachments=[],
        file=None,
        rendered=False,
    )
    set_version(record, before, crawl_url.last_run)
    record.change = "gone"
    return record


def build_record(crawl: Crawl, verdict: Verdict, checked: CheckedPage, depth: int) -> Record:
    """`depth` is less than the request's if a shorter path was found while the request was in flight."""
    request = verdict.request
    page = checked.page
    record = Record(
        id=record_id(request.crawl_id, request.url),
        crawl=crawl.definition.name,
        crawl_id=request.crawl_id,
        url=request.url,
        depth=depth,
        fetched_at=timestamp(verdict.exchange.sent_at),
        status=verdict.exchange.status,
        page_class=page.page_class,
        confidence=page.confidence,
        junk_kind=page.junk_kind,
        labelled_by=checked.label.by if checked.label else None,
        relevance=page.relevance,
        duplicate_of=checked.original.record_id if checked.original else None,
        title=page.title,
        author=page.author,
        published=page.published,
        language=page.language,
        canonical=page.canonical,
        json_ld=page.json_ld,
        text=page.text,
        truncated=page.truncated,
        meta=request.meta,
    )
    # The first release's records lack these fields, and a replay must give them again byte for byte.
    if not verdict.is_from_first_release:
        record.selected = page.selected
        record.page_id = page_id(request.url)
        record.requested_url = request.requested_url or request.url
        record.found_on = request.found_on or None
        record.content_type = media_type_as_read(verdict.media_type, request.url)
        record.extra = page.extra
        record.content_hash = page.content_hash
        record.attachments = page.attachments
        record.file = page.file
        record.rendered = verdict.rendering is not None
    schema = approved_schema(crawl.approvals, verdict)
    if schema and page.extracted:
        record.schema = schema.version
        record.items = page.extracted.items
    return record
