"""Tells which of a page's stored forms its crawl took: the response, or what the browser made of it."""

from trotline.audit.journal_reader import JournalReader, commits
from trotline.schemas.fetches import Fetch
from trotline.schemas.journal import RenderFinished, RenderStarted
from trotline.schemas.wire import digest
from trotline.streams.topics import Topic


class RenderedPages:
    def __init__(self) -> None:
        # For each page that went to the renderer and was not taken as fetched, the job that gave it, or "".
        self._job_ids: dict[str, str] = {}

    @classmethod
    async def of(cls, journal: JournalReader, crawl_id: str | None) -> "RenderedPages":
        """None stands for every crawl."""
        pages = cls()
        for each_id, crawl in journal.control_view.crawls.items():
            if crawl_id in (None, each_id) and crawl.definition.options.renders:
                await pages._read(journal, each_id)
        return pages

    async def _read(self, journal: JournalReader, crawl_id: str) -> None:
        starts = await journal.starts(Topic.DECISIONS, crawl_id)
        async for commit in commits(journal.cluster, starts, b'"render-started"', b'"render-finished"'):
            for decision in commit.decisions:
                if isinstance(decision, RenderStarted | RenderFinished) and decision.crawl_id == crawl_id:
                    self._apply(decision)

    def _apply(self, decision: RenderStarted | RenderFinished) -> None:
        key = digest(decision.crawl_id, decision.url, size=8)
        if isinstance(decision, RenderStarted) or decision.outcome == "failed":
            self._job_ids.setdefault(key, "")
        elif decision.outcome == "used":
            self._job_ids[key] = decision.id
        else:
            self._job_ids.pop(key, None)

    def was_taken(self, fetch: Fetch) -> bool:
        request = fetch.request
        job_id = self._job_ids.get(digest(request.crawl_id, request.url, size=8))
        if job_id is None:
            return fetch.rendering is None
        return request.id == job_id
