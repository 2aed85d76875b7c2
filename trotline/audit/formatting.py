"""Formats a URL's trace as text, for `trotline why` and the dashboard."""

from typing import NamedTuple

from trotline.audit.url_trace import Discovery, FetchAttempt, RenderAttempt, UrlTrace
from trotline.formatting import (
    HTTP_REASON_PREFIX,
    counted,
    format_time,
    reason_words,
    rendering_counts,
    rendering_lines,
    score_formula,
)
from trotline.schemas.journal import Score
from trotline.schemas.verdicts import Page

_TIME_WIDTH = len("2026-12-25 08:00:00 UTC")
_DISCOVERY_PHRASES = {
    "seed": "as a seed",
    "link": "on {referrer}",
    "redirect": "by a redirect from {referrer}",
    "sitemap": "in the list {referrer}",
    "named-as-sitemap": "as a sitemap, in {referrer}",
}
# These are the reasons that only `why` gives, or that it words differently from the other commands.
_TRACE_REASONS = {
    "max-pages": "the budget ran out before its turn; raise --max-pages",
    "max-time": "the time ran out before its turn; raise --max-time",
    "dry": "the topic ran dry before its turn; run the crawl again to go on",
    "stopped": "the crawl was stopped before its turn",
    "replaced": "a new crawl took this one's name before its turn",
    "paused": "its crawl or its site is paused",
    "turn": "it is waiting for its turn",
    "pending": "it is in flight, or waiting for another attempt",
    "rendering": "it has been fetched, and is waiting for the browser or is in it",
    "resource": "it is no page of the crawl, but a rendered page asked for it",
    "noindex": "it gave no record, because it says noindex",
    "withheld": "the approved thresholds withheld its record as junk",
    "unchanged": "it had not changed, so it gave no further record",
    "not-kept": "it gave no record, because it matches no --keep",
    "too-old": "it gave no record, because it is older than --published-since",
    "not-seen": "it is in scope, but no link to it was found",
    "not-queued": "a page links to it, but it has not reached the queue",
    "pruned": "the approved thresholds follow no link from that page, which is junk",
}
_RENDER_REASONS = {
    "always": "by --render always",
    "auto": "since pages like it need a browser",
    "trial": "as a trial",
    "spot check": "as a spot check",
    "route": "since its URL has a route",
    "as before": "as at its last visit",
}
_RENDER_OUTCOMES = {
    "unfinished": "it did not finish",
    "no-gain": "that added nothing, so it was taken as fetched",
    "spoilt": "that left it empty, so it was taken as fetched",
    "failed": "it failed",
}


class TraceRow(NamedTuple):
    """A step of a URL's history. It starts with its time or a heading, unless it adds to the one before."""

    text: str
    at: float | None = None
    heading: str = ""


def _score_row(caption: str, score: Score) -> TraceRow:
    return TraceRow(f"{caption} {score.total:.2f} = {score_formula(score)}")


def state_line(trace: UrlTrace) -> str:
    line = trace.state.capitalize()
    reason = _TRACE_REASONS.get(trace.reason) or reason_words(trace.reason)
    if reason:
        line += f": {reason}"
    # The detail of an HTTP error would only repeat its status.
    if trace.detail and not trace.reason.startswith(HTTP_REASON_PREFIX):
        line += f" ({trace.detail})"
    return f"{line}."


def _discovery_rows(discovery: Discovery) -> list[TraceRow]:
    text = "found " + _DISCOVERY_PHRASES[discovery.via].format(referrer=discovery.on)
    if discovery.anchor:
        text += f', as "{discovery.anchor}"'
    if discovery.score and discovery.depth:
        text += f", at depth {discovery.depth}"

    rows = [TraceRow(text, discovery.at)]
    if discovery.score:
        rows.append(_score_row("with the link's own score", discovery.score))
    return rows


def _attempt_rows(number: int, attempt: FetchAttempt) -> list[TraceRow]:
    text = f"attempt {number}: {attempt.outcome}"
    if attempt.seconds is not None:
        text += f", after {attempt.seconds:.2f} s"

    rows = [TraceRow(text, attempt.at)]
    if attempt.score:
        rows.append(_score_row("picked with the score", attempt.score))
    return rows


def _render_rows(render: RenderAttempt) -> list[TraceRow]:
    text = f"rendered {_RENDER_REASONS[render.reason]}"
    if render.outcome in _RENDER_OUTCOMES:
        text += f": {_RENDER_OUTCOMES[render.outcome]}"
    if render.detail:
        text += f" ({render.detail})"
    rows = [TraceRow(text, render.at)]
    if render.rendering:
        lines = [f"it made {rendering_counts(render.rendering)}", *rendering_lines(render.rendering)]
        rows += [TraceRow(line) for line in lines]
    return rows


def _request_rows(trace: UrlTrace) -> list[TraceRow]:
    entries = [(each.at, _attempt_rows(number, each)) for number, each in enumerate(trace.attempts, start=1)]
    entries += [(each.at, _render_rows(each)) for each in trace.renders]
    entries.sort(key=lambda entry: entry[0])
    return [row for _, rows in entries for row in rows]


def _browser_notes(trace: UrlTrace) -> list[str]:
    if trace.page is None or not trace.page.seems_to_need_browser:
        return []
    last = trace.renders[-1] if trace.renders else None
    if last is None:
        return [
            "It looks as if a script would fill it in. `trotline inspect URL --render always` shows that."
        ]
    if last.rendering and last.rendering.missing:
        return ["It shows next to no text. A request that was refused or failed may have left it empty."]
    return []


def _page_row(page: Page) -> TraceRow:
    text: str = page.page_class
    if page.junk_kind:
        text += f", {page.junk_kind}"
    text += f" ({page.confidence:.2f}), relevance {page.relevance:.2f}, {counted(len(page.links), 'link')}"
    if page.title:
        text += f': "{page.title}"'
    return TraceRow(text, heading="read as")


def _record_row(record_id: str, page: Page | None) -> TraceRow:
    text = record_id
    if page and page.extracted:
        text += f", with {counted(len(page.extracted.items), 'item')}"
    return TraceRow(text, heading="record")


def trace_rows(trace: UrlTrace) -> list[TraceRow]:
    """Returns the URL's history in order."""
    rows = _discovery_rows(trace.found) if trace.found else []
    rows += _request_rows(trace)
    if trace.page:
        rows.append(_page_row(trace.page))
    if trace.label:
        rows.append(TraceRow(trace.label, heading="labelled"))
    if trace.record:
        rows.append(_record_row(trace.record, trace.page))
    if trace.next_visit_at:
        rows.append(TraceRow(f"next due: {trace.next_visit_reason}", trace.next_visit_at))
    return rows


def trace_notes(trace: UrlTrace) -> list[str]:
    return _browser_notes(trace) + trace.notes


def _row_line(row: TraceRow) -> str:
    heading = row.heading if row.at is None else f"{format_time(row.at)} UTC"
    return f"{heading:<{_TIME_WIDTH}}  {row.text}"


def trace_lines(trace: UrlTrace) -> list[str]:
    """Returns what `trotline why` prints."""
    history = [_row_line(row) for row in trace_rows(trace)]
    return [trace.url, state_line(trace), *history, *trace_notes(trace)]
