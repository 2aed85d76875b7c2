"""Shows the front of a crawl's queue, and what became of any URL."""

from trotline.agents.web.urls import check_routed_url, readable
from trotline.audit.formatting import state_line, trace_lines, trace_notes, trace_rows
from trotline.audit.journal_reader import JournalReader
from trotline.audit.why import SEARCH_SECONDS, UrlTracer
from trotline.dashboard.api.endpoint import CrawlQuery, Endpoint
from trotline.dashboard.state import Dashboard
from trotline.files.typed_urls import repair
from trotline.formatting import one_line, score_formula, term_lines


class UrlQuery(CrawlQuery):
    url: str


async def frontier(dashboard: Dashboard, query: CrawlQuery) -> object:
    """Returns a crawl's best queued URLs, with the parts of their scores."""
    crawl = await dashboard.pipeline.crawl(query.crawl)
    preview = await dashboard.pipeline.frontier(crawl.crawl_id)
    urls = [
        queued | {"shown": readable(queued["url"]), "sum": score_formula(queued["parts"])}
        for queued in preview["urls"]
    ]
    return {
        "queued": preview["queued"],
        "urls": urls,
        "terms": term_lines(preview["liked_terms"], preview["learned_terms"]),
    }


async def why(dashboard: Dashboard, query: UrlQuery) -> object:
    """Returns what `trotline why` prints, and the same in parts, so that the page can show local times."""
    pipeline = dashboard.pipeline
    url = check_routed_url(repair(query.url))
    crawl = await pipeline.crawl(query.crawl)
    status = await pipeline.status_of(crawl.crawl_id)
    journal = await JournalReader.of(pipeline.cluster)
    tracer = UrlTracer(journal, crawl.crawl_id, url, status)
    trace = await tracer.trace(SEARCH_SECONDS)
    return {
        "state": trace.state,
        "lines": [one_line(line) for line in trace_lines(trace)],
        "url": trace.url,
        "outcome": one_line(state_line(trace)),
        "rows": [row._asdict() | {"text": one_line(row.text)} for row in trace_rows(trace)],
        "notes": [one_line(note) for note in trace_notes(trace)],
    }


ENDPOINTS = [
    Endpoint("GET", "/api/frontier", frontier, CrawlQuery),
    Endpoint("GET", "/api/why", why, UrlQuery),
]
