"""Finds the pages whose class the reader is least sure of, since their labels teach the most."""

import contextlib
import heapq
from typing import NamedTuple

from trotline.agents.archive import page_verdicts
from trotline.schemas.verdicts import Page, Verdict
from trotline.schemas.wire import dump
from trotline.service.pipeline import Pipeline


class _Candidate(NamedTuple):
    """Candidates are ordered by their first two fields, so the top of a heap is the most certain page."""

    negative_confidence: float
    position: int  # This is its place in the search. It is unique, so later fields are never compared.
    text_key: str  # Pages with the same text share it.
    verdict: Verdict
    page: Page


def _offer(heap: list[_Candidate], candidate: _Candidate, limit: int) -> None:
    """Keeps the `limit` least certain candidates, with no two of the same text."""
    is_full = len(heap) >= limit
    if is_full and candidate.negative_confidence <= heap[0].negative_confidence:
        return
    if any(kept.text_key == candidate.text_key for kept in heap):
        return
    if is_full:
        heapq.heappushpop(heap, candidate)
    else:
        heapq.heappush(heap, candidate)


async def least_certain(
    pipeline: Pipeline, crawl_id: str, limit: int, search_limit: int | None = None
) -> list[tuple[Verdict, Page]]:
    """Returns up to `limit` of a crawl's unlabelled pages, least certain first, and one for each text.

    With a `search_limit`, only that many pages are looked at, which are roughly the latest.
    """
    control_view = await pipeline.control_view()
    heap: list[_Candidate] = []
    searched = 0
    async with contextlib.aclosing(page_verdicts(pipeline.cluster, containing=dump(crawl_id))) as verdicts:
        async for verdict in verdicts:
            searched += 1
            if search_limit and searched > search_limit:
                break
            page = verdict.page
            url = verdict.request.url
            if not page or verdict.request.crawl_id != crawl_id or control_view.approvals.label_of(url):
                continue
            # A page that was revisited has a verdict for each version, and the newest comes first.
            if any(kept.verdict.request.url == url for kept in heap):
                continue
            text_key = page.fingerprint.text if page.fingerprint else url
            _offer(heap, _Candidate(-page.confidence, searched, text_key, verdict, page), limit)
    return [(candidate.verdict, candidate.page) for candidate in sorted(heap, reverse=True)]
