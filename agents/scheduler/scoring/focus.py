"""What a crawl looks for: the terms that it was given, and those of its example pages and its sentence."""

from dataclasses import dataclass
from functools import lru_cache

from trotline.agents.control.view import Crawl
from trotline.agents.scheduler.scoring.term_weights import AnchorSample, term_weights
from trotline.agents.scheduler.scoring.weights import WEIGHTS, Weights
from trotline.agents.web.text.terms import Terms, terms_in_sentence, terms_of
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.options import CrawlOptions, Scorer


@dataclass(frozen=True)
class Focus:
    scorer: Scorer
    terms: Terms
    avoid: Terms
    learns: bool  # Whether scores follow the relevance of the pages that have been fetched.
    uses_classes: bool  # Whether scores follow those pages' classes: content, nav-shell and junk.
    weights: Weights

    def junk_that_counts(self, junk: float) -> float:
        """Takes a page's probability of being junk, and returns what it counts for within its site."""
        if not self.uses_classes:
            return 0.0
        if self.learns and junk < self.weights.sure_junk:
            return 0.0
        return junk


def focus_of(crawl: Crawl) -> Focus:
    """Its terms all weigh the same."""
    return _build_focus(crawl.definition.options, _terms_of_crawl(crawl), (), crawl.definition.scoring)


def focus_on_site(crawl: Crawl, sample: AnchorSample) -> Focus:
    """Its terms weigh what they do on the site that the sample is from. The baselines weigh none."""
    focus = focus_of(crawl)
    if not focus.learns or not focus.weights.weighs_terms:
        return focus
    weights = term_weights(_picked_terms(crawl), sentence_words_of(crawl), sample)
    return _build_focus(crawl.definition.options, _terms_of_crawl(crawl), weights, crawl.definition.scoring)


def _terms_of_crawl(crawl: Crawl) -> tuple[str, ...]:
    return _picked_terms(crawl) + sentence_words_of(crawl)


def _picked_terms(crawl: Crawl) -> tuple[str, ...]:
    return crawl.definition.options.about + crawl.example_terms


def sentence_words_of(crawl: Crawl) -> tuple[str, ...]:
    sentence = crawl.definition.options.describe
    if sentence and WEIGHTS[crawl.definition.scoring].uses_sentence_terms:
        return terms_in_sentence(sentence)
    return ()


@lru_cache(maxsize=256)
def _build_focus(
    options: CrawlOptions, terms: tuple[str, ...], weights: tuple[float, ...], scoring: int
) -> Focus:
    return Focus(
        scorer=options.scorer,
        terms=terms_of(terms, weights),
        avoid=terms_of(options.avoid),
        learns=options.has_topic and options.scorer in ("learning", "classless"),
        uses_classes=options.scorer == "learning",
        weights=WEIGHTS[scoring],
    )


def read_options_for(crawl: Crawl, url: str, sample: AnchorSample) -> ReadOptions:
    """Returns what the reader needs to know about the crawl, to read this URL's page."""
    options = crawl.definition.options
    schema = crawl.approvals.schema_for(url)
    words = sentence_words_of(crawl)
    return ReadOptions(
        about=_terms_of_crawl(crawl),
        term_weights=term_weights(_picked_terms(crawl), words, sample) if words else (),
        avoid=options.avoid,
        describe=options.describe,
        text=options.text,
        link_context=focus_of(crawl).learns or bool(options.like),
        schema=schema.schema_ref if schema else None,
        select=options.select,
        strip=options.strip,
        documents=options.documents,
        renders=options.renders,
        wait_for=options.wait_for,
    )
