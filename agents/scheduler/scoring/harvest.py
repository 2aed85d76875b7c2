"""How the fetched pages of a directory or a site turned out, and how that scales the scores of the rest.

A page counts by the probabilities of its classes. Content is good and junk is waste. A nav-shell is half
waste until it leads to content, unless it is spared. Recent pages count most, so a directory or a site can
recover.
"""

import math
from typing import NamedTuple

import msgspec
from msgspec import field

from trotline.agents.scheduler.scoring.focus import Focus
from trotline.agents.scheduler.scoring.link_score import JUNK_TRUST
from trotline.schemas.public import PageClass
from trotline.schemas.verdicts import Page

# What is kept of the sums of good pages and of relevance, from one page to the next.
_DECAY = 0.9
# A page of content cancels this share of the waste, and a page of junk cancels this share of the good.
_CANCELLED_SHARE = 0.3
_NAV_SHELL_WASTE = 0.5
# A directory's first page is likely to be its index, so it counts for only this share of that waste.
_INDEX_WASTE_SHARE = 0.3
# Every directory starts as if it had this many pages of this relevance. A site's count is in `Weights`.
_DIRECTORY_PRIOR_COUNT = 2
_PRIOR_RELEVANCE = 0.3
# What is left of each factor when nothing is relevant.
_DIRECTORY_BASE = 0.7
_SITE_BASE = 0.05


class ClassProbabilities(NamedTuple):
    """It is stored as an array, so add fields only at the end."""

    content: float
    nav_shell: float
    junk: float


# The probabilities of a page whose class is certain.
ONE_HOT: dict[PageClass, ClassProbabilities] = {
    "content": ClassProbabilities(content=1.0, nav_shell=0.0, junk=0.0),
    "nav-shell": ClassProbabilities(content=0.0, nav_shell=1.0, junk=0.0),
    "junk": ClassProbabilities(content=0.0, nav_shell=0.0, junk=1.0),
}


class PageOutcome(msgspec.Struct, array_like=True, omit_defaults=True):
    """What a fetched page counts for. It is stored as an array, so add fields only at the end."""

    relevance: float
    predicted: ClassProbabilities
    label: PageClass | None = None  # A label overrules the prediction.

    @property
    def probabilities(self) -> ClassProbabilities:
        return ONE_HOT[self.label] if self.label else self.predicted


def probabilities_of(page: Page) -> ClassProbabilities:
    by_class = page.probabilities
    return ClassProbabilities(by_class["content"], by_class["nav-shell"], by_class["junk"])


class HarvestStats(msgspec.Struct, omit_defaults=True):
    pages: int = 0
    pages_since_content: int = 0
    junk: float = 0.0  # The sum of those pages' probabilities of being junk.
    # The remaining sums fade as further pages are added, except for waste, which only content reduces.
    good: float = 0.0
    waste: float = 0.0
    recent_pages: float = field(default=0.0, name="recent")
    relevance: float = 0.0

    def add(self, outcome: PageOutcome, focus: Focus, *, is_directory: bool, spared: float = 0.0) -> None:
        """`spared` is how far the page gets the benefit of the doubt, from 0 to 1."""
        content, nav_shell, junk = outcome.probabilities if focus.uses_classes else ONE_HOT["content"]
        is_content = content >= max(nav_shell, junk)
        self.pages_since_content = 0 if is_content else self.pages_since_content + 1

        # The reader doubts many good pages, and a directory never holds that against them.
        doubt = junk - focus.junk_that_counts(junk)
        spared_junk = doubt if is_directory else spared * doubt
        content += spared_junk + spared * nav_shell
        nav_shell -= spared * nav_shell
        junk -= spared_junk

        nav_shell_waste = _NAV_SHELL_WASTE * nav_shell
        if is_directory and not self.pages:
            nav_shell_waste *= _INDEX_WASTE_SHARE
        waste = junk + nav_shell_waste

        # A relevant nav-shell speaks for its directory, but not for its whole site.
        relevance_weight = content + nav_shell if is_directory else content

        self.pages += 1
        self.junk = round(self.junk + junk, 3)
        # Junk cancels a part of the earlier good, and content cancels a part of the earlier waste.
        earlier_good = self.good * _DECAY * (1 - _CANCELLED_SHARE * junk)
        recovery = _CANCELLED_SHARE if is_directory else focus.weights.site_recovery
        earlier_waste = self.waste * (1 - recovery * content)
        self.good = round(earlier_good + content, 3)
        self.waste = round(earlier_waste + waste, 3)
        self.recent_pages = round(self.recent_pages * _DECAY + 1, 3)
        self.relevance = round(self.relevance * _DECAY + outcome.relevance * relevance_weight, 3)

    def relabel(self, before: PageOutcome, after: PageOutcome) -> None:
        """The change counts as much as the latest page, however long ago the relabelled page was fetched."""
        content = after.probabilities.content - before.probabilities.content
        nav_shell = after.probabilities.nav_shell - before.probabilities.nav_shell
        junk = after.probabilities.junk - before.probabilities.junk
        self.junk = round(max(self.junk + junk, 0), 3)
        self.good = round(max(self.good + content, 0), 3)
        self.waste = round(max(self.waste + junk + _NAV_SHELL_WASTE * nav_shell, 0), 3)
        self.relevance = round(max(self.relevance + after.relevance * content, 0), 3)

    def credit_nav_shell(self, content: float, focus: Focus) -> bool:
        """Takes back a nav-shell's waste, because it led to a page with this probability of being content.

        Returns whether that changed anything.
        """
        waste_before = self.waste
        credit = _NAV_SHELL_WASTE * content
        if focus.weights.spares_nav_shells:
            # Only long listings have waste then. It fades, so that their entries go before the next listing.
            credit *= self.waste
        self.waste = round(max(self.waste - credit, 0), 3)
        return self.waste != waste_before

    @property
    def is_mostly_junk(self) -> bool:
        return self.junk > self.pages / 2

    @property
    def is_mostly_waste(self) -> bool:
        return self._good_share() < 0.5

    def directory_factor(self, focus: Focus) -> float:
        """It is about 1 before anything is known."""
        if not focus.learns:
            return self._factor_without_learning()
        untried_bonus = focus.weights.untried_directory_bonus / math.sqrt(1 + self.pages)
        quality = self._good_share() ** 2
        return quality * (_DIRECTORY_BASE + self._mean_relevance(_DIRECTORY_PRIOR_COUNT) + untried_bonus)

    def site_factor(self, focus: Focus) -> float:
        """It is 1 before anything is known."""
        if not focus.learns:
            return self._factor_without_learning()
        quality = self._good_share() ** focus.weights.site_power
        relevance = self._mean_relevance(focus.weights.site_prior_count)
        return quality * (_SITE_BASE + relevance) / (_SITE_BASE + _PRIOR_RELEVANCE)

    def _factor_without_learning(self) -> float:
        return JUNK_TRUST if self.is_mostly_junk else 1.0

    def _good_share(self) -> float:
        return (self.good + 1) / (self.good + 1 + self.waste)

    def _mean_relevance(self, prior_count: int) -> float:
        return (self.relevance + _PRIOR_RELEVANCE * prior_count) / (self.recent_pages + prior_count)
