"""Answers the API's POST requests. Each publishes the same message that the matching command would.

The structs are the bodies of the requests. Their field names, and the keys of the responses, are public.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from trotline.agents.web.urls import check_routed_url, site_named
from trotline.approval.evidence import decision_summary
from trotline.approval.service import ApprovalService, author_name, check_action, clean_user_text, find, now
from trotline.files.typed_urls import repair
from trotline.formatting import counted
from trotline.monitor.monitor import Monitor
from trotline.schemas.control import CrawlCommand, SiteCommand
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.proposals import Label
from trotline.schemas.public import DEFAULT_CRAWL, PageClass, check_crawl_name

_PAST_TENSE = {"pause": "Paused", "resume": "Resumed", "stop": "Stopped"}


class ActionBody(Struct, kw_only=True, forbid_unknown_fields=True):
    by: str = ""

    def author(self) -> str:
        """Returns the name that was typed into the page, or else the login name of the server's user."""
        return author_name(self.by.strip() or None)


class StartCrawlBody(ActionBody, kw_only=True):
    urls: list[str]
    name: str = ""
    options: dict[str, Any] = field(default_factory=dict)


class CommandBody(ActionBody, kw_only=True):
    action: Literal["pause", "resume", "stop"]
    crawl: str = ""
    site: str = ""


class DecisionBody(ActionBody, kw_only=True):
    id: str
    hash: str  # This is the hash of what the person was shown.
    action: Literal["approve", "reject", "revoke"]
    why: str = ""


class LabelBody(ActionBody, kw_only=True):
    url: str
    page_class: PageClass
    junk_chance: Annotated[float, Meta(ge=0, le=1)] | None = None


class Confirmation(Struct):
    message: str = field(name="said")


async def _refresh_and_confirm(monitor: Monitor, message: str) -> Confirmation:
    """Waits for the monitor to see the change, so that the page shows it when it next loads."""
    await monitor.refresh(after_a_change=True)
    return Confirmation(message)


async def start_crawl(monitor: Monitor, body: StartCrawlBody) -> Confirmation:
    name = check_crawl_name(body.name.strip() or DEFAULT_CRAWL)
    urls = [repair(url) for url in body.urls if url.strip()]
    unique_urls = list(dict.fromkeys(urls))
    await monitor.pipeline.seed(unique_urls, name, body.options, meta={})

    message = f"Published {counted(len(unique_urls), 'seed')} for the crawl {name}."
    # The workers in a group belong to one `trotline crawl`, and run no other crawl.
    if not any(worker.worker_group is None for worker in monitor.workers):
        message += " It waits for a worker of `trotline up` or `trotline worker`."
    return await _refresh_and_confirm(monitor, message)


async def send_command(monitor: Monitor, body: CommandBody) -> Confirmation:
    """Pauses, resumes or stops a crawl or a site."""
    if bool(body.site) == bool(body.crawl):
        raise UsageError("name either a crawl or a site")
    pipeline = monitor.pipeline
    done = _PAST_TENSE[body.action]

    if body.site:
        site = site_named(body.site)
        await pipeline.send_control(SiteCommand(site=site, action=body.action, by=body.author()))
        return await _refresh_and_confirm(monitor, f"{done} {site}, in every crawl.")

    crawl = await pipeline.crawl(body.crawl)
    statuses = await pipeline.statuses()
    status = statuses.get(crawl.crawl_id)
    if status and status.state == "finished":
        raise TrotlineError(f"the crawl {crawl.name} has already finished; a new seed reopens it")
    await pipeline.send_control(CrawlCommand(crawl_id=crawl.crawl_id, action=body.action, by=body.author()))
    return await _refresh_and_confirm(monitor, f"{done} the crawl {crawl.name}.")


async def decide_proposal(monitor: Monitor, body: DecisionBody) -> Confirmation:
    service = ApprovalService(monitor.pipeline)
    proposed = find(await service.approvals(), body.id)
    if proposed.hash != body.hash:
        raise TrotlineError("that is not the proposal that you were shown; look at it again")
    check_action(proposed, body.action)

    decided = await service.decide(proposed, body.action, body.author(), clean_user_text(body.why))
    message = decision_summary(await service.approvals(), decided)
    return await _refresh_and_confirm(monitor, message)


async def label_page(monitor: Monitor, body: LabelBody) -> Confirmation:
    url = check_routed_url(body.url)
    label = Label(
        url=url, page_class=body.page_class, by=body.author(), at=now(), junk_chance=body.junk_chance
    )
    await monitor.pipeline.send_control(label)
    return Confirmation(f"Labelled {url} as {body.page_class}.")
