"""Turns what `why` and `audit` find into JSON. The fields of their structs are its keys."""

from typing import Any

import msgspec

from trotline.audit.compliance.report import AuditReport, SiteReport
from trotline.audit.url_trace import UrlTrace
from trotline.schemas.journal import Score
from trotline.schemas.wire import timestamp

_TIME_FIELDS = ("at", "answered_at", "settled_at", "finished_at")
_PAGE_FIELDS = ("page_class", "confidence", "junk_kind", "relevance", "title")


def trace_facts(trace: UrlTrace) -> dict[str, Any]:
    facts: dict[str, Any] = _to_json(msgspec.structs.replace(trace, page=None))
    facts["reason"] = trace.reason or None
    if trace.page:
        facts["page"] = {name: getattr(trace.page, name) for name in _PAGE_FIELDS}
    facts["found_on"] = trace.found.on if trace.found else None

    scores = [step.score for step in (trace.found, *trace.attempts) if step and step.score]
    latest_score = _to_json(scores[-1]) if scores else {"score": None, "parts": None}
    facts.update(latest_score)
    return facts


def audit_facts(report: AuditReport) -> dict[str, Any]:
    # Only the audit of a single site lists each request.
    with_requests = bool(report.scope.site)
    return {
        "requests": report.requests,
        "violations": len(report.violations),
        "unanswered": report.unanswered,
        "bytes": sum(site.size for site in report.sites),
        "complete": report.is_complete,
        "sites": [_site_facts(site, with_requests=with_requests) for site in report.sites],
        "broken": _to_json(report.violations),
        "changes": _to_json(report.changes),
    }


def _site_facts(site: SiteReport, *, with_requests: bool) -> dict[str, Any]:
    fields = site._asdict()
    if not with_requests:
        del fields["asked"]
    fields["violations"] = len(site.violations)
    fields["requests"] = len(site.asked)
    fields["bytes"] = site.size
    return _fields_to_json(fields)


def _to_json(value: Any) -> Any:
    if isinstance(value, list):
        return [_to_json(item) for item in value]
    if isinstance(value, Score):
        return {"score": value.total, "parts": msgspec.to_builtins(value)}
    if isinstance(value, msgspec.Struct):
        return _fields_to_json(msgspec.structs.asdict(value))
    if hasattr(value, "_asdict"):
        return _fields_to_json(value._asdict())
    return value


def _fields_to_json(fields: dict[str, Any]) -> dict[str, Any]:
    """Writes times as text, and puts a score's total and parts beside the other fields."""
    facts: dict[str, Any] = {}
    for name, value in fields.items():
        is_time = name in _TIME_FIELDS and value
        facts[name] = timestamp(value) if is_time else _to_json(value)
    if facts.get("score"):
        facts.update(facts["score"])
    return facts
