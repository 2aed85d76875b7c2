"""Scores a page against the crawl's terms, and prepares what the crawl's other scorers need of its text."""

from collections.abc import Mapping
from functools import lru_cache

from trotline.agents.web.text.terms import Terms, terms_of
from trotline.agents.web.text.words import key_words
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.verdicts import EmbeddingInput, Page

_COMPARED_LENGTH = 100_000
_EMBEDDED_LENGTH = 600  # This is about as much as a small embedding model takes in.
_KEY_WORD_COUNT = 60
_NEIGHBOURS = 4  # On each side of a link.
_HEADING_SHARE = 0.43
_MAX_LINKS_WITH_CONTEXT = 5000


def add_relevance(page: Page, subject: str, read_options: ReadOptions) -> None:
    title = page.title or ""
    text = subject[:_COMPARED_LENGTH]
    wanted = terms_of(read_options.about).relevance(title, text)
    unwanted = terms_of(read_options.avoid).relevance(title, text)
    kept = (1 - unwanted) ** 2
    page.relevance = round(wanted * kept, 4)
    if read_options.describe:
        page.embedding_input = EmbeddingInput(f"{title}. {text[:_EMBEDDED_LENGTH]}", kept)
    if read_options.link_context:
        page.words = key_words(title, text, _KEY_WORD_COUNT)


def add_link_contexts(page: Page, urls_by_heading: Mapping[str, set[str]], read_options: ReadOptions) -> None:
    """Sets each link's `context`. A link may have no term, although its heading or its neighbours do."""
    terms = terms_of(read_options.about)
    if not read_options.link_context or not terms:
        return
    under_matching_heading: set[str] = set()
    for heading, urls in urls_by_heading.items():
        if _match_of(heading, terms) == 1:
            under_matching_heading |= urls

    links = page.links[:_MAX_LINKS_WITH_CONTEXT]
    matches = [_match_of(link.anchor, terms) for link in links]
    for number, link in enumerate(links):
        nearby = matches[max(number - _NEIGHBOURS, 0) : number + _NEIGHBOURS + 1]
        neighbour_matches = sum(nearby) - matches[number]
        from_neighbours = (1 - _HEADING_SHARE) * neighbour_matches / (2 * _NEIGHBOURS)
        from_heading = _HEADING_SHARE if link.url in under_matching_heading else 0
        link.context = round(from_heading + from_neighbours, 2)


@lru_cache(maxsize=20_000)
def _match_of(text: str, terms: Terms) -> float:
    """The result is cached, since a site's menus bring the same anchors on every page."""
    return min(terms.overlap(text).matching_words, 1)
