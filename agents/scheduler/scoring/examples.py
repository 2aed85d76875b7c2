"""Recognises the example pages that were given with --like, and takes a crawl's terms from them."""

from functools import lru_cache

from trotline.agents.scheduler.redirect_hops import redirect_hop
from trotline.agents.web.text.words import stem
from trotline.agents.web.urls import resolve, split
from trotline.schemas.links import DiscoveryPath
from trotline.schemas.options import CrawlOptions
from trotline.schemas.verdicts import Page

_TERMS_PER_EXAMPLE = 8


def is_example(options: CrawlOptions, url: str, discovery_path: DiscoveryPath) -> bool:
    """Whether the URL was given with --like, or a URL that was given so redirected to it."""
    for example in _resolve_all(options.like):
        if split(url).key == split(example).key:
            return True
        if discovery_path.hops and redirect_hop(example) in discovery_path.hops:
            return True
    return False


@lru_cache(maxsize=256)
def _resolve_all(urls: tuple[str, ...]) -> list[str]:
    resolved = [resolve(url, "") for url in urls]
    return [url for url in resolved if url]


def example_terms_of(page: Page) -> tuple[str, ...]:
    """Returns the page's most frequent words, with one spelling for each stem."""
    spellings: dict[str, str] = {}
    for word in page.words:
        spellings.setdefault(stem(word), word)
    return tuple(spellings.values())[:_TERMS_PER_EXAMPLE]
