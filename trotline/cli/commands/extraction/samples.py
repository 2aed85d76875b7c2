"""Loads the pages that a person names for a command: files, URLs, or those that crawls have stored."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from trotline.agents.archive import html_of, latest_pages
from trotline.agents.extraction.testing import NamedPage
from trotline.agents.intake.options import check_options
from trotline.agents.web.scope import matches
from trotline.agents.web.urls import check_routed_url, check_seed_url
from trotline.cli.commands.extraction.declarations import PageArguments
from trotline.cli.commands.extraction.examples import valid_text
from trotline.cli.config.operator import Operator, split_login
from trotline.cli.config.seed_login import GivenLogin
from trotline.cli.terminal.output import Terminal
from trotline.extracting import parse_tree
from trotline.files.text import read_bytes
from trotline.formatting import rendering_lines
from trotline.reading import PLACEHOLDER_URL
from trotline.schemas.errors import UsageError
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.options import MAX_PAGE_BYTES
from trotline.streams.kafka.cluster import Cluster

if TYPE_CHECKING:
    from trotline.cli.commands.extraction.page_fetcher import FetchedPage

MAX_SAMPLES = 50
STORED_SAMPLES = 8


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


async def load_pages(
    arguments: PageArguments, targets: Sequence[str], read_options: ReadOptions, terminal: Terminal
) -> "list[FetchedPage]":
    """Fetches the URLs and reads the files, and renders them if --render says so."""
    # The HTTP client is slow to import, and a command that only reads files does not need it.
    from trotline.cli.commands.extraction.page_fetcher import page_fetcher

    operator = operator_for(arguments, targets, terminal)
    # This keeps each URL's login, so it comes before the fetcher is made.
    urls = {target: check_routed_url(operator.take_login(target)) for target in targets if is_url(target)}
    url_of_files = check_routed_url(arguments.url or PLACEHOLDER_URL)
    pages = []
    async with page_fetcher(operator, check_options(arguments.render_options), terminal) as fetcher:
        for target in targets:
            if target in urls:
                pages.append(await fetcher.fetch(urls[target], read_options))
            else:
                body = read_bytes(target, MAX_PAGE_BYTES)
                may_fetch = bool(arguments.url)
                pages.append(await fetcher.read_saved(body, url_of_files, read_options, may_fetch=may_fetch))
    return pages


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
    renders = check_options(arguments.render_options).renders
    to_load = [target for target in targets if renders or is_url(target)]
    fetched = await load_pages(arguments, to_load, ReadOptions(text="none"), terminal) if to_load else []
    loaded = dict(zip(to_load, fetched, strict=True))

    samples = []
    for target in targets:
        if target not in loaded:
            tree = parse_tree(read_bytes(target, MAX_PAGE_BYTES))
            samples.append(NamedPage(valid_text(target), base_url, tree))
            continue
        url, _, fetch, body = loaded[target]
        if fetch.rendering:
            for line in rendering_lines(fetch.rendering):
                terminal.warn(f"In the browser, {line}.")
        tree = parse_tree(html_of(fetch, body) or "")
        if is_url(target):
            samples.append(NamedPage(url, url, tree))
        else:
            samples.append(NamedPage(valid_text(target), base_url, tree))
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
