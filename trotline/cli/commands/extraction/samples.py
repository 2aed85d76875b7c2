"""Loads the pages that a person names for a command: files, URLs, or those that crawls have stored."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trotline.agents.archive import html_of, latest_pages
from trotline.agents.extraction.testing import NamedPage
from trotline.agents.reader.verdict import read_fetch
from trotline.agents.scheduler.politeness.responses import describe
from trotline.agents.web.scope import matches
from trotline.agents.web.urls import check_seed_url, split
from trotline.cli.commands.extraction.declarations import PageArguments
from trotline.cli.commands.extraction.examples import valid_text
from trotline.cli.config.operator import Operator, split_login
from trotline.cli.config.seed_login import GivenLogin
from trotline.cli.terminal.output import Terminal
from trotline.extracting import parse_tree
from trotline.files.text import read_bytes
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.fetches import Fetch, ReadOptions, Request
from trotline.schemas.links import MAX_REDIRECTS
from trotline.schemas.options import MAX_PAGE_BYTES
from trotline.schemas.verdicts import Page, Verdict
from trotline.streams.kafka.cluster import Cluster

MAX_SAMPLES = 50
STORED_SAMPLES = 8


class FetchedPage(NamedTuple):
    # After any redirects.
    url: str
    page: Page
    fetch: Fetch
    body: bytes


def is_url(target: str) -> bool:
    return bool(re.match(r"\w+://", target))


def operator_for(arguments: PageArguments, targets: Sequence[str], terminal: Terminal) -> Operator:
    """Returns the operator's options, with any login for the hosts of those targets that are URLs."""
    operator = Operator(arguments)
    urls = [_without_login(target) for target in targets if is_url(target)]
    if urls:
        operator.seed_logins = GivenLogin(arguments.login).for_seeds(urls, terminal.say, terminal.warn)
        terminal.warn(operator.proxy_warning)
    return operator


def _without_login(target: str) -> str:
    url, _ = split_login(target)
    return check_seed_url(url)


async def fetch_page(operator: Operator, target: str, read_options: ReadOptions) -> FetchedPage:
    """Fetches one page that a person asked for, as a browser would: robots.txt is not consulted."""
    # The HTTP client is slow to import, and a command that reads files does not need it.
    from trotline.agents.fetcher.http import Http

    url = check_seed_url(operator.take_login(target))
    http = Http(operator.options, operator.access)
    try:
        for _ in range(MAX_REDIRECTS + 1):
            request = Request(id="", crawl_id="", site=split(url).site, url=url, read_options=read_options)
            fetch, body = await http.get(request)
            verdict = read_fetch(fetch, body)
            if verdict.page:
                return FetchedPage(url, verdict.page, fetch, body)
            if not verdict.location:
                raise TrotlineError(f"cannot read {url}: {_why_no_page(verdict)}")
            url = verdict.location
        raise TrotlineError(f"cannot read {url}: more than {MAX_REDIRECTS} redirects")
    finally:
        await http.close()


def _why_no_page(verdict: Verdict) -> str:
    if verdict.sitemap:
        count = len(verdict.sitemap.pages) + len(verdict.sitemap.sitemaps)
        return f"it is no page but a sitemap or feed of {count:,} URLs; use it as a seed"
    if verdict.exchange.status == 200 and not verdict.exchange.failure and not verdict.challenge:
        return f"it is {verdict.media_type}, not HTML or plain text"
    _, detail = describe(verdict)
    return detail


async def named_samples(
    arguments: PageArguments, pages: Sequence[str], terminal: Terminal
) -> list[NamedPage]:
    """Reads the files and folders, and fetches the URLs. Requests to one site keep to its floor."""
    targets = _expand_folders(pages)
    if len(targets) > MAX_SAMPLES:
        raise UsageError(
            f"give up to {MAX_SAMPLES} pages, not {len(targets):,}; a few that differ are enough"
        )
    base_url = check_seed_url(arguments.url) if arguments.url else ""
    operator = operator_for(arguments, targets, terminal)

    samples = []
    requested_sites = set()
    for target in targets:
        if not is_url(target):
            tree = parse_tree(read_bytes(target, MAX_PAGE_BYTES))
            samples.append(NamedPage(valid_text(target), base_url, tree))
            continue
        site = split(_without_login(target)).site
        if site in requested_sites:
            await asyncio.sleep(operator.options.at(site).floor)
        requested_sites.add(site)
        fetched = await fetch_page(operator, target, ReadOptions(text="none"))
        html = html_of(fetched.fetch, fetched.body) or ""
        samples.append(NamedPage(fetched.url, fetched.url, parse_tree(html)))
    return samples


def _expand_folders(targets: Sequence[str]) -> list[str]:
    """Replaces each folder with its HTML files, and drops repeats."""
    expanded = []
    for target in targets:
        # A folder that has no pages stays, so that reading it gives an error.
        expanded += _pages_in_folder(target) or [target]
    return list(dict.fromkeys(expanded))


def _pages_in_folder(target: str) -> list[str]:
    if is_url(target):
        return []
    folder = Path(target).expanduser()
    if not folder.is_dir():
        return []
    return sorted(str(path) for path in folder.iterdir() if path.suffix.lower() in (".html", ".htm"))


async def stored_samples(cluster: Cluster, glob: str) -> list[NamedPage]:
    pages = await latest_pages(cluster, lambda url: matches(glob, url), STORED_SAMPLES)
    return [NamedPage(url, url, parse_tree(html)) for url, html in pages]
