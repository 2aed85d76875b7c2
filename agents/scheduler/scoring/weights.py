"""The learning scorer's weights. A crawl keeps those that it began with, since they ranked its queue."""

from typing import NamedTuple


class Weights(NamedTuple):
    # A URL at depth d gains shallow_bonus / d ** shallow_power. So once the links of relevant pages stop
    # paying, the crawl turns to the untried ways out of the front page.
    shallow_bonus: float
    shallow_power: int
    # These two weigh the parts of `Score` that have their names.
    context: float
    siblings: float
    # Within a site, a page counts as junk only from this probability on. The model doubts many good pages.
    sure_junk: float
    uses_sentence_terms: bool  # The words of --describe serve as terms.
    # The share of a site's pages that were content is raised to this power. A spam site's links score high
    # on everything that the site itself writes, so only its pages' classes can outweigh them.
    site_power: int
    # A page of content cancels this share of its site's waste.
    site_recovery: float


# By `CrawlDefinition.scoring`.
WEIGHTS = {
    1: Weights(
        shallow_bonus=0.1,
        shallow_power=2,
        context=0,
        siblings=0.8,
        sure_junk=0,
        uses_sentence_terms=False,
        site_power=2,
        site_recovery=0.3,
    ),
    2: Weights(
        shallow_bonus=0.35,
        shallow_power=1,
        context=0.7,
        siblings=0.4,
        sure_junk=0.9,
        uses_sentence_terms=True,
        site_power=8,
        site_recovery=0.5,
    ),
}
