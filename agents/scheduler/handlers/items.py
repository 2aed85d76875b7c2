"""Counts how well a schema's fields filled on a page, and reports it if the schema has drifted."""

from trotline.agents.scheduler.quality.drift import DRIFT_DETECTORS, DriftDetector, FallenField
from trotline.agents.scheduler.quality.records import CheckedPage, approved_schema
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.schemas.proposals import Drift, PageRef
from trotline.schemas.stats import CrawlStats, increment
from trotline.schemas.verdicts import Verdict
from trotline.schemas.wire import digest

_MAX_FIELDS_IN_NOTICE = 8


def track_items(
    tx: Transaction, queue: SiteQueue, stats: CrawlStats, verdict: Verdict, checked: CheckedPage
) -> None:
    schema = approved_schema(queue.crawl.approvals, verdict)
    extracted = checked.page.extracted
    if not schema or not schema.version or not extracted:
        return
    if extracted.problem:
        text = f"the schema {schema.version} gave no items for {verdict.request.url}: {extracted.problem}"
        queue.notify_once(schema.version, text, alert="reader-trouble")
        return
    if not _is_fair_sample(checked):
        return

    increment(stats.schema_pages, schema.version)
    for name, share in extracted.filled.items():
        increment(stats.field_fills, f"{schema.version}/{name}", round(1000 * share))

    proposal_id = schema.proposal.id
    detector = tx[DRIFT_DETECTORS].get(queue.site, proposal_id) or DriftDetector()
    if not verdict.is_from_first_release:
        detector.follow_restorations(schema.restorations)
    page_ref = PageRef(verdict.request.url, verdict.exchange.answered_at)
    fallen = detector.add(page_ref, extracted.filled, is_listing=checked.page.page_class == "nav-shell")
    tx[DRIFT_DETECTORS].put(queue.site, proposal_id, value=detector)
    if fallen:
        tx.send_control(_drift_message(queue.site, proposal_id, detector, fallen))
        queue.notify(_describe_drift(schema.version, fallen), alert="schema-drift")


def _is_fair_sample(checked: CheckedPage) -> bool:
    """Copies and junk say nothing about a schema. An empty shell does, as a site's redesign can cause one."""
    original = checked.original
    if original and original.is_exact and original.has_same_title:
        return False
    return checked.page.junk_kind in (None, "empty-shell")


def _drift_message(site: str, proposal_id: str, detector: DriftDetector, fallen: list[FallenField]) -> Drift:
    return Drift(
        id=digest(site, proposal_id, detector.alarms, size=8),
        site=site,
        proposal=proposal_id,
        fields=[field.name for field in fallen],
        before=[sample.page for sample in detector.before],
        after=detector.after,
    )


def _describe_drift(version: str, fallen: list[FallenField]) -> str:
    falls = [
        f"{field.name} from {field.rate_before:.0%} to {field.rate_after:.0%}"
        for field in fallen[:_MAX_FIELDS_IN_NOTICE]
    ]
    return (
        f"the schema {version} has drifted, with fill rates falling: {', '.join(falls)}; "
        "`trotline proposals` will list a repair, if one can be drafted"
    )
