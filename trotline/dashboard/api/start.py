"""The form that starts a crawl: its options, and what it sends."""

import asyncio
import itertools
from typing import Any, Literal

from msgspec import field

from trotline.agents.web.urls import check_routed_url, split
from trotline.dashboard.api.endpoint import ActionBody, Confirmation, Endpoint, NoQuery, refresh_and_confirm
from trotline.dashboard.state import Dashboard
from trotline.files.seeds import SeedList
from trotline.files.typed_urls import urls_in_line
from trotline.formatting import counted
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.options import CrawlOptions
from trotline.schemas.public import DEFAULT_CRAWL, check_crawl_name
from trotline.schemas.settings import Setting, settings_of

_MAX_HOST_IN_NAME = 80


class StartCrawlBody(ActionBody, kw_only=True):
    urls: list[str]  # Lines, as a person typed them.
    name: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    # What to do if a crawl has that name. With no name, "add" takes the default one, and "refuse" a free one.
    if_exists: Literal["add", "replace", "refuse"] = "add"


def _kind_of(setting: Setting) -> str:
    if setting.choices:
        return "choice"
    if setting.is_repeatable:
        return "list"
    if setting.value_type is bool:
        return "switch"
    return "number" if setting.value_type is int else "text"


async def options(dashboard: Dashboard, query: NoQuery) -> object:
    """Describes every crawl option, so that the form has a field for each."""
    return [
        {
            "name": name,
            "flag": setting.flags[0],
            "kind": _kind_of(setting),
            "choices": setting.choices,
            "default": setting.default,
            "help": setting.option.help,
        }
        for name, setting in settings_of(CrawlOptions).items()
    ]


def _seeds_in(lines: list[str]) -> list[str]:
    """A bad URL refuses them all, since the form still has them and is easily corrected."""
    seeds = SeedList(check=check_routed_url)
    for number, line in enumerate(lines, 1):
        for url in urls_in_line(line):
            seeds.add(url, where=f"line {number}: ")
    if seeds.problems:
        raise UsageError(seeds.problems[0])
    if not seeds.urls:
        raise UsageError("no URL to seed; give at least one")
    return list(dict.fromkeys(seeds.urls))


async def _names_in_use(dashboard: Dashboard) -> set[str]:
    control_view = await dashboard.pipeline.control_view()
    definitions = [crawl.definition for crawl in control_view.crawls.values()]
    dashboard.seeded_names -= {each.name for each in definitions}
    live = [each for each in definitions if each.crawl_id not in control_view.deleted]
    # A crawl's id stands for it wherever a name is taken.
    return dashboard.seeded_names | {each.name for each in live} | {each.crawl_id for each in live}


def _free_name(url: str, names_in_use: set[str]) -> str:
    """Names a crawl after its first seed's host, with a number if that name is taken."""
    host = split(url).host.removeprefix("www.").strip("[]:-")[:_MAX_HOST_IN_NAME]
    numbered = (f"{host}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([host], numbered) if name not in names_in_use)


async def start_crawl(dashboard: Dashboard, body: StartCrawlBody) -> Confirmation:
    urls = _seeds_in(body.urls)
    names_in_use = await _names_in_use(dashboard)
    name = body.name.strip()
    if not name:
        name = _free_name(urls[0], names_in_use) if body.if_exists == "refuse" else DEFAULT_CRAWL
    check_crawl_name(name)
    exists = name in names_in_use
    if exists and body.if_exists == "refuse":
        raise TrotlineError(f"a crawl named {name} exists already; choose another name")

    # The name is reserved before the first wait, so that two requests at once cannot both take it.
    dashboard.seeded_names.add(name)
    try:
        seeding = dashboard.pipeline.seed(urls, name, body.options, meta={}, fresh=body.if_exists != "add")
        # A long list must not be left half published if the browser's tab is closed.
        await asyncio.shield(seeding)
    except UsageError:
        dashboard.seeded_names.discard(name)
        raise

    seeds = counted(len(urls), "seed")
    if exists and body.if_exists == "add":
        message = f"Added {seeds} to the existing crawl {name}."
    else:
        message = f"Published {seeds} for the crawl {name}."
    if not any(worker.runs_any_crawl for worker in dashboard.monitor.workers):
        message += " It waits for a worker of `trotline up` or `trotline worker`."
    return await refresh_and_confirm(dashboard, message)


ENDPOINTS = [
    Endpoint("GET", "/api/options", options, NoQuery),
    Endpoint("POST", "/api/start", start_crawl, StartCrawlBody),
]
