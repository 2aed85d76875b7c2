"""Checks a crawl's options, whether they come in a seed, on the command line or from the Python API."""

from typing import Any

from trotline.agents.web.text.words import pieces
from trotline.agents.web.urls import check_seed_url
from trotline.schemas.errors import UsageError
from trotline.schemas.options import SELECTOR_OPTIONS, CrawlOptions, with_options
from trotline.schemas.settings import flag


def check_options(given: dict[str, Any]) -> CrawlOptions:
    options = with_options(CrawlOptions(), given)
    terms = [*options.about, *options.avoid]
    if options.describe:
        terms.append(options.describe)
    for term in terms:
        if not pieces(term):
            raise UsageError(f"the term {term!r} has no letters or digits, so it can match nothing")
    for url in options.like:
        check_seed_url(url)
    for name in SELECTOR_OPTIONS:
        for selector in getattr(options, name):
            _check_selector(name, selector)
    if options.wait_for:
        _check_selector("wait_for", options.wait_for)
    for name in ("wait_for", "scroll"):
        if getattr(options, name) and not options.renders:
            raise UsageError(f"{flag(name)} is for pages in a browser; add --render auto or --render always")
    return options


def _check_selector(name: str, selector: str) -> None:
    # The import is slow, and most crawls have no selectors.
    from trotline.agents.extraction.selectors import compile_selector

    try:
        compile_selector(selector)
    except UsageError as error:
        raise UsageError(f"{name} ({flag(name)}): {error}") from None
