"""Gathers a crawl's seeds from the command line and from the file of --seeds."""

from collections.abc import Callable, Iterator

from trotline.agents.web.urls import MAX_URL_LENGTH, check_routed_url
from trotline.cli.commands.crawling.declarations import SeedSettings
from trotline.cli.terminal.output import Terminal
from trotline.files.seeds import SeedList, read_seed_file
from trotline.formatting import counted, safe
from trotline.schemas.access import redacted
from trotline.schemas.errors import UsageError
from trotline.schemas.public import FailedUrl
from trotline.schemas.wire import digest

_SHOWN_PROBLEMS = 50
_SHOWN_RANGES = 10


def gather_seeds(
    settings: SeedSettings, terminal: Terminal, check: Callable[[str], str] = check_routed_url
) -> SeedList:
    """Reports the bad seeds, and leaves out repeats. `check` returns the URL to use, or raises UsageError."""
    seeds = SeedList(check)
    for text in settings.urls:
        seeds.add(text)
    if settings.seeds is not None:
        read_seed_file(settings.seeds, seeds)
    problems = seeds.problems

    _report_ranges(seeds.ranges, terminal)
    for warning in seeds.warnings:
        terminal.warn(warning)
    for problem in problems[:_SHOWN_PROBLEMS]:
        terminal.warn(f"Left out: {problem}")
    if len(problems) > _SHOWN_PROBLEMS:
        terminal.warn(f"Left out: {counted(len(problems) - _SHOWN_PROBLEMS, 'more line')}")

    # A crawl that was given no seeds at all starts from its example pages.
    if not seeds.urls and not problems:
        seeds.urls = [check(url) for url in settings.options.get("like", ())]
        seeds.metas = [{} for _ in seeds.urls]
    if not seeds.urls:
        raise UsageError(
            "no usable seed; give a URL such as https://example.org/, or a list with --seeds FILE"
        )
    # Rows that share a URL but differ in other columns are each accounted for.
    unique = {}
    for url, meta in zip(seeds.urls, seeds.metas, strict=True):
        key = (url, *meta.items())
        unique[key] = (url, meta)
    seeds.urls = [url for url, _ in unique.values()]
    seeds.metas = [meta for _, meta in unique.values()]
    return seeds


def names_no_seed(settings: SeedSettings) -> bool:
    return not settings.urls and settings.seeds is None and not settings.options.get("like")


def as_failures(seeds: SeedList, crawl_name: str, crawl_id: str) -> Iterator[FailedUrl]:
    """Yields an entry of the list of failures for each seed that was left out."""
    for bad_seed in seeds.bad_seeds:
        yield FailedUrl(
            id=digest(crawl_id, bad_seed.problem),
            crawl=crawl_name,
            crawl_id=crawl_id,
            url=safe(redacted(bad_seed.text.strip()))[:MAX_URL_LENGTH],
            state="skipped",
            reason="bad-seed",
            detail=safe(bad_seed.problem),
            status=None,
            tries=0,
            found_on=None,
            final_url="",
            page_id="",
            meta=bad_seed.meta,
        )


def _report_ranges(ranges: list[tuple[str, int]], terminal: Terminal) -> None:
    for text, count in ranges[:_SHOWN_RANGES]:
        terminal.say(f"{text} gives {counted(count, 'seed')}.")
    rest = [count for _, count in ranges[_SHOWN_RANGES:]]
    if rest:
        terminal.say(f"The ranges in {counted(len(rest), 'more URL')} give {counted(sum(rest), 'seed')}.")
