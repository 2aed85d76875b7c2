"""Scores a page against the crawl's terms, and prepares what the crawl's other scorers need of its text."""

from collections.abc import Sequence
from functools import lru_cache

from trotline.agents.reader.html.links.surroundings import Surroundings
from trotline.agents.web.text.terms import Terms, terms_of, weights_by_order
from trotline.agents.web.text.words import key_words
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.verdicts import EmbeddingInput, Page

_COMPARED_LENGTH = 100_000
_EMBEDDED_LENGTH = 600  # This is about as much as a small embedding model takes in.
_KEY_WORD_COUNT = 60

# What a link's score gains from a term in each of the texts around it.
_HEADING_WEIGHT = 0.2
_PARENT_WEIGHT = 0.4
_NEIGHBOUR_WEIGHT = 0.075
_NEIGHBOURS = 4  # On each side of a link.
_TEXT_WORD_WEIGHT = 0.1
_MAX_TEXT_WORDS = 2
_MAX_LINKS_COMPARED = 5000


def add_relevance(page: Page, subject: str, read_options: ReadOptions) -> None:
    title = page.title or ""
    text = subject[:_COMPARED_LENGTH]
    weights = read_options.term_weights or weights_by_order(read_options.about)
    wanted = terms_of(read_options.about, weights).relevance(title, text)
    unwanted = terms_of(read_options.avoid).relevance(title, text)
    kept = (1 - unwanted) ** 2
    page.relevance = round(wanted * kept, 4)
    if read_options.describe:
        page.embedding_input = EmbeddingInput(f"{title}. {text[:_EMBEDDED_LENGTH]}", kept)
    if read_options.link_context:
        page.words = key_words(title, text, _KEY_WORD_COUNT)


def add_nearby_matches(page: Page, surroundings: Sequence[Surroundings], read_options: ReadOptions) -> None:
    """Sets each link's `nearby` and `nesting`. A link may have no term, although the text around it does."""
    terms = terms_of(read_options.about, read_options.term_weights)
    if not read_options.link_context or not terms:
        return
    # A URL may be linked from several places. Its best match counts, and its first nesting.
    match_by_url: dict[str, float] = {}
    nesting_by_url: dict[str, int] = {}
    for place in surroundings:
        match_by_url[place.url] = max(match_by_url.get(place.url, 0.0), _match_around(place, terms))
        nesting_by_url.setdefault(place.url, place.nesting)

    links = page.links[:_MAX_LINKS_COMPARED]
    matches = [min(_words_found(link.anchor, terms), 1) for link in links]
    for number, link in enumerate(links):
        around = matches[max(number - _NEIGHBOURS, 0) : number + _NEIGHBOURS + 1]
        neighbour_matches = sum(around) - matches[number]
        link.nearby = round(match_by_url.get(link.url, 0.0) + _NEIGHBOUR_WEIGHT * neighbour_matches, 2)
        link.nesting = nesting_by_url.get(link.url, 0)


def _match_around(place: Surroundings, terms: Terms) -> float:
    in_heading = 1 if _words_found(place.heading, terms) >= 1 else 0
    in_parents = min(sum(_words_found(parent, terms) for parent in place.parents), 1)
    in_text = min(_words_found(place.text, terms), _MAX_TEXT_WORDS)
    return _HEADING_WEIGHT * in_heading + _PARENT_WEIGHT * in_parents + _TEXT_WORD_WEIGHT * in_text


@lru_cache(maxsize=20_000)
def _words_found(text: str, terms: Terms) -> float:
    """The result is cached, since a site's menus bring the same texts on every page."""
    return terms.overlap(text).matching_words
