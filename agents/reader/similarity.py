"""Compares a page and its anchors with a crawl's description. The results stay in the verdict, for replay."""

from collections.abc import Callable

from trotline.agents.web.text.similarity import closeness
from trotline.agents.web.text.terms import terms_in_sentence
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.verdicts import Page

# Returns the cosine similarity between a description and each of the texts.
Similarities = Callable[[str, list[str]], list[float]]

MAX_ANCHORS = 300  # Distinct anchors on one page.
_TERMS_WEIGHT = 0.5  # The terms' share of a page's relevance, if the crawl has both terms and a description.


def _anchors_to_embed(page: Page) -> list[str]:
    main_text_first = sorted(page.links, key=lambda link: link.aside)
    distinct = dict.fromkeys(link.anchor for link in main_text_first if link.anchor)
    return list(distinct)[:MAX_ANCHORS]


def add_similarity(page: Page, read_options: ReadOptions, similarities: Similarities) -> None:
    embedding_input = page.embedding_input
    if not embedding_input:
        return
    page.embedding_input = None

    anchors = _anchors_to_embed(page)
    cosines = similarities(read_options.describe, [embedding_input.text, *anchors])
    page_similarity, *anchor_similarities = [round(cosine, 3) for cosine in cosines]
    by_anchor = dict(zip(anchors, anchor_similarities, strict=True))
    for link in page.links:
        link.similarity = by_anchor.get(link.anchor, 0.0)

    page.similarity = page_similarity
    has_sentence_words = bool(read_options.term_weights)
    by_meaning = closeness(page_similarity, beside_words=has_sentence_words) * embedding_input.kept
    if read_options.about in ((), terms_in_sentence(read_options.describe)):
        # A page in another language than the sentence has none of its words.
        relevance = max(page.relevance, by_meaning)
    else:
        relevance = _TERMS_WEIGHT * page.relevance + (1 - _TERMS_WEIGHT) * by_meaning
    page.relevance = round(relevance, 4)
