"""Lists the pages that are worth labelling and the labels that were given, and stores a label."""

import asyncio
import contextlib
from typing import Annotated, Any

from msgspec import Meta, Struct

from trotline.agents.archive import stored_reading
from trotline.agents.control.approvals import ActiveLabel
from trotline.agents.web.urls import check_routed_url, readable
from trotline.approval.service import now
from trotline.approval.uncertain import least_certain
from trotline.dashboard.api.endpoint import ActionBody, Confirmation, CrawlQuery, Endpoint, PageNumber, Paging
from trotline.dashboard.state import Dashboard
from trotline.schemas.proposals import Label
from trotline.schemas.public import PageClass

_MAX_UNCERTAIN_PAGES = 30
_UNCERTAIN_SEARCH_LIMIT = 5000
_EXCERPT_CHARACTERS = 1500
_LABELS_PER_PAGE = 20
_READING_SEARCH_SECONDS = 3


class LabelsQuery(Struct):
    words: str = ""
    page: PageNumber = 0


class LabelBody(ActionBody, kw_only=True):
    url: str
    page_class: PageClass
    junk_chance: Annotated[float, Meta(ge=0, le=1)] | None = None


def label_json(label: ActiveLabel) -> dict[str, Any]:
    return label._asdict() | {"shown": readable(label.url)}


async def uncertain(dashboard: Dashboard, query: CrawlQuery) -> object:
    """Lists the pages that are most worth labelling."""
    pipeline = dashboard.pipeline
    crawl = await pipeline.crawl(query.crawl)
    pages = await least_certain(pipeline, crawl.crawl_id, _MAX_UNCERTAIN_PAGES, _UNCERTAIN_SEARCH_LIMIT)
    return [
        {
            "url": verdict.request.url,
            "shown": readable(verdict.request.url),
            "links": len(page.links),
            "text": (page.text or "")[:_EXCERPT_CHARACTERS],
            "title": page.title,
            "language": page.language,
            "page_class": page.page_class,
            "probabilities": page.probabilities,
            "reasons": page.reasons,
        }
        for verdict, page in pages
    ]


async def labels(dashboard: Dashboard, query: LabelsQuery) -> object:
    """Lists the labels that hold, newest first. A label is for its URL in every crawl."""
    control_view = await dashboard.pipeline.control_view()
    words = readable(query.words.strip()).casefold()
    matching = [each for each in control_view.approvals.labels() if words in readable(each.url).casefold()]
    matching.sort(key=lambda label: label.at, reverse=True)
    paging = Paging.of(len(matching), query.page, _LABELS_PER_PAGE)
    return paging.as_json() | {"rows": [label_json(label) for label in paging.cut(matching)]}


async def _junk_chance(dashboard: Dashboard, url: str) -> float | None:
    """Returns what the reader thought of the page, if that is quickly found. `trotline tune` needs it."""
    control_view = await dashboard.pipeline.control_view()
    earlier = control_view.approvals.label_of(url)
    if earlier and earlier.junk_chance is not None:
        return earlier.junk_chance
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_READING_SEARCH_SECONDS):
            page = await stored_reading(dashboard.pipeline.cluster, url)
            return page.probabilities["junk"] if page else None
    return None


async def label_page(dashboard: Dashboard, body: LabelBody) -> Confirmation:
    url = check_routed_url(body.url)
    author = body.author()
    junk_chance = body.junk_chance
    if junk_chance is None:
        junk_chance = await _junk_chance(dashboard, url)
    label = Label(url=url, page_class=body.page_class, by=author, at=now(), junk_chance=junk_chance)
    await dashboard.pipeline.send_control(label)
    return Confirmation(f"Labelled {url} as {body.page_class}.")


ENDPOINTS = [
    Endpoint("GET", "/api/uncertain", uncertain, CrawlQuery),
    Endpoint("GET", "/api/labels", labels, LabelsQuery),
    Endpoint("POST", "/api/label", label_page, LabelBody),
]
