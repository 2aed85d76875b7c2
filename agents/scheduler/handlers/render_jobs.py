"""Starts the renders that are waiting at a site, as far as there is room for them."""

from msgspec.structs import replace

from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.render_results import take_page
from trotline.agents.scheduler.quality.render_trials import Advice
from trotline.agents.scheduler.scoring.focus import focus_of, read_options_for
from trotline.agents.scheduler.state.crawl_partition import CrawlPartition
from trotline.agents.scheduler.state.renders import QueuedRender, RenderQueue
from trotline.agents.scheduler.state.site import Site
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.schemas.fetches import RenderJob
from trotline.schemas.journal import RenderStarted
from trotline.schemas.rendering import MAX_CACHE_SECONDS

# A site gets no request for a new URL while this many of its pages wait for the renderer. A focused crawl
# must not spend its budget before it has learnt from them.
_MAX_BACKLOG = 250
_MAX_BACKLOG_WITH_FOCUS = 8


def has_render_backlog(queue: SiteQueue) -> bool:
    if not queue.renders:
        return False
    limit = _MAX_BACKLOG_WITH_FOCUS if focus_of(queue.crawl).learns else _MAX_BACKLOG
    return len(queue.renders) >= limit


def start_renders(tx: Transaction, crawl_partition: CrawlPartition, site: Site, queue: SiteQueue) -> bool:
    """Returns False if the commit filled up first."""
    renders = queue.renders
    assert renders is not None
    while not tx.is_full:
        if len(renders.running) >= _renders_at_once(site):
            return True
        render = renders.first_waiting()
        if render is None:
            return True
        advice = _advice_for(renders, render)
        if advice == "skip":
            renders.remove_first()
            context = VerdictContext(tx, render.verdict, queue.crawl, crawl_partition, site, queue)
            take_page(context, queue.frontier.require(render.url_id))
        elif advice == "trial" and renders.running:
            return True  # What is running may settle the question.
        else:
            _start(tx, crawl_partition, queue, render, "trial" if advice == "trial" else render.reason)
    return False


def _renders_at_once(site: Site) -> int:
    """Pages that would only wait for each other's requests must not keep browsers from other sites."""
    interval = site.throttle.interval(site.options)
    browsers = site.options.render_concurrency
    return browsers if interval * browsers <= 1 else max(int(1 / interval), 1)


def _advice_for(renders: RenderQueue, render: QueuedRender) -> Advice:
    page = render.verdict.page
    if render.reason != "auto" or page is None or page.script_signs is None:
        return "render"
    return renders.trials.advice_for(render.verdict.request.url, page.script_signs)


def _start(
    tx: Transaction, crawl_partition: CrawlPartition, queue: SiteQueue, render: QueuedRender, reason: str
) -> None:
    assert queue.renders is not None
    fetched = render.verdict.request
    options = queue.crawl.definition.options
    job_id = f"{tx.partition}-{tx.journal.number}-r{len(tx.render_jobs)}"
    request = replace(
        fetched,
        id=job_id,
        read_options=read_options_for(queue.crawl, fetched.url, queue.stored.frontier.anchor_sample),
        control=tx.journal.control,
        validators=None,
        may_list=False,
    )
    # A script may hold a page's data, so a revisit must not get it from the cache.
    bounds = options.revisit_bounds
    cache_seconds = min(bounds.shortest / 2, MAX_CACHE_SECONDS) if bounds else MAX_CACHE_SECONDS
    job = RenderJob(
        request=request,
        fetch_id=fetched.id,
        is_shell=bool(render.verdict.page and render.verdict.page.seems_to_need_browser),
        run=crawl_partition.budget.grant.run,
        scroll=options.scroll,
        cache_seconds=cache_seconds,
    )
    queue.renders.start_first(job_id)
    tx.render_jobs.append(job)
    tx.log_decision(RenderStarted(id=job_id, crawl_id=queue.crawl_id, url=fetched.url, reason=reason))


def return_to_frontier(tx: Transaction, queue: SiteQueue) -> bool:
    """The pages of a stopped site end as its retries do. Returns False if the commit filled up first."""
    renders = queue.renders
    assert renders is not None
    renders.cancel_running(tx)
    while not tx.is_full:
        render = renders.first_waiting()
        if render is None:
            return True
        renders.remove_first()
        queue.frontier.retry(queue.frontier.require(render.url_id), behind=0)
    return False
