"""The learning scorer's weights. A crawl keeps those that it began with, since they ranked its queue."""

from typing import NamedTuple


class Weights(NamedTuple):
    # A URL at depth d gains shallow_bonus / d ** shallow_power. So once the links of relevant pages stop
    # paying, the crawl turns to the untried ways out of the front page.
    shallow_bonus: float
    shallow_power: int
    # For that bonus, each further list around a link counts as this much depth. So the chapters of a table of
    # contents are tried before their sections.
    nesting_depth: int

    nearby: float  # This weighs the part of `Score` that has its name.
    aside: float  # The weight of a link outside its page's main text. Other links weigh 1.
    # These two make up `Score.siblings`: how the links in the same block did, and those on the same page.
    block: float
    page: float
    # A listing may not repeat the words that led to it. So a page's reward is raised by this share of the way
    # to its own link's match.
    inheritance: float
    # A nav-shell passes this share of its reward on to other sites. Its relevance comes from its anchors, so
    # a few of them would otherwise lift all the rest, and no site has enough of its links to learn better.
    listing_to_other_sites: float

    exploration: float  # The share of a site's requests that explore, while none of its pages is relevant.
    untried_directory_bonus: float

    uses_sentence_terms: bool  # The words of --describe serve as terms.
    weighs_terms: bool  # See term_weights.py.

    # Within a site, a page counts as junk only from this probability on. The model doubts many good pages.
    sure_junk: float
    # A nav-shell counts against its directory and its site only if it looks like spam. See feedback.py.
    spares_nav_shells: bool
    # The share of a site's pages that were content is raised to this power. A spam site's links score high
    # on everything that the site itself writes, so only its pages' classes can outweigh them.
    site_power: int
    # A page of content cancels this share of its site's waste.
    site_recovery: float
    # A site starts as if it had this many pages of middling relevance, so a few dull ones do not bury it.
    site_prior_count: int
    poor_score: float  # A URL that scores less waits while its partition is asking for more of the budget.


# By `CrawlDefinition.scoring`.
WEIGHTS = {
    1: Weights(
        shallow_bonus=0.1,
        shallow_power=2,
        nesting_depth=0,
        nearby=0,
        aside=0.5,
        block=0.8,
        page=0,
        inheritance=0,
        listing_to_other_sites=1,
        exploration=0,
        untried_directory_bonus=0.05,
        uses_sentence_terms=False,
        weighs_terms=False,
        sure_junk=0,
        spares_nav_shells=False,
        site_power=2,
        site_recovery=0.3,
        site_prior_count=2,
        poor_score=0,
    ),
    2: Weights(
        shallow_bonus=0.35,
        shallow_power=1,
        nesting_depth=2,
        nearby=1,
        aside=1,
        block=0.4,
        page=0.5,
        inheritance=0.7,
        listing_to_other_sites=0.3,
        exploration=0.35,
        untried_directory_bonus=0,
        uses_sentence_terms=True,
        weighs_terms=True,
        sure_junk=0.9,
        spares_nav_shells=True,
        site_power=16,
        site_recovery=0.5,
        site_prior_count=6,
        poor_score=0.1,
    ),
}
