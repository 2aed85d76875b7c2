"""The part of a URL's score that comes from the links to it. Scores only reorder; they discard nothing."""

import math
import re
from functools import lru_cache

import msgspec
from msgspec import field
from msgspec.structs import replace

from trotline.agents.scheduler.scoring.focus import Focus
from trotline.agents.scheduler.scoring.weights import Weights
from trotline.agents.web.text.similarity import closeness
from trotline.agents.web.text.terms import Terms
from trotline.agents.web.urls import readable, split
from trotline.schemas.journal import Score
from trotline.schemas.links import Link, Referrer

# A field is left out of storage only if it holds its default, the very object. So write `value or ZERO`.
ZERO = 0.0

SEED_SCORE = 100.0
# The factors for a URL that only junk links to, and for one that has a term to avoid.
JUNK_TRUST = 0.02
_AVOID_FACTOR = 0.05

# The learning scorer. The base keeps the sum of the parts positive, so that a factor below 1 lowers it.
_BASE = 0.3
_MATCH_WEIGHT = 0.45
_MAX_MATCH = 1.5
_SIMILARITY_WEIGHT = 0.45
_REFERRER_WEIGHT = 1.2
# Every URL is scored as if it had one more link, of this weight, from an irrelevant page.
_REFERRER_PRIOR_COUNT = 0.3
_LEVEL_COST = 0.1
_MAX_LEVELS = 2

# The formula scorer.
_FORMULA_BASE = 0.4
_SEGMENT_COST = 0.05

_LIKELY_JUNK = 0.5
# A URL counts as linked only from junk if its other links weigh less than this, or junk has over this share.
_MIN_GOOD_LINKS = 0.25
_MAX_JUNK_SHARE = 0.75
# After this many links, another counts only if its page's relevance is this far from their mean.
_ENOUGH_LINKS = 12
_MIN_REWARD_DIFFERENCE = 0.2

_PAGE_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|txt)$", re.IGNORECASE)


class LinkFeatures(msgspec.Struct, kw_only=True, omit_defaults=True):
    """What the links to one URL say for and against it."""

    anchor: str = ""  # The anchor that best matches the crawl's terms.
    match: float = ZERO  # How well the URL and that anchor match them.
    similarity: float = ZERO  # The highest of its anchors' similarities to the crawl's description.
    nearby: float = ZERO  # The highest of its links' `nearby`.
    nesting: int = 0  # That of the first link to it.
    bonus: float = ZERO  # The highest that the plug-in gave a link to it.
    avoided: bool = False  # The URL or an anchor has a term to avoid.

    link_weight: float = field(default=ZERO, name="links")  # The sum of the links' weights.
    # The linking pages' rewards, and their probabilities of being junk, each summed by those weights.
    reward_sum: float = field(default=ZERO, name="relevance")
    junk_sum: float = field(default=ZERO, name="junk")

    levels: int = 0  # How many directories it lies below the place where the crawl entered the site.
    hub: str = ""  # The directory of the nav-shell that it was found on.

    # Its link contexts, and the scores that they gave it when it was last rescored. See link_context.py.
    words: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()
    page: str = ""
    word_score: float = field(default=ZERO, name="by_words")
    block_score: float = field(default=ZERO, name="by_blocks")

    @property
    def has_only_junk_links(self) -> bool:
        return (
            self.link_weight - self.junk_sum < _MIN_GOOD_LINKS
            or self.junk_sum > _MAX_JUNK_SHARE * self.link_weight
        )

    def with_link(self, url: str, link: Link, referrer: Referrer, focus: Focus) -> "LinkFeatures":
        """Returns a copy that counts one more link, or this same object if the link adds nothing."""
        junk = focus.junk_that_counts(referrer.junk)
        if self.link_weight and not self._adds_information(link, referrer, junk, focus):
            return self

        features = replace(self)
        # Junk pages choose their anchors to attract crawlers, so they may not improve on an earlier anchor.
        if not self.link_weight or (link.anchor != self.anchor and junk < _LIKELY_JUNK):
            features._add_anchor(url, link, focus)

        if focus.weights.nearby and junk < _LIKELY_JUNK:
            features.nearby = max(self.nearby, link.nearby) or ZERO
        if focus.weights.nesting_depth and not self.link_weight:
            features.nesting = link.nesting

        weight = _link_weight(focus, aside=link.aside)
        features.link_weight += weight
        features.reward_sum = round(self.reward_sum + weight * referrer.reward * (1 - junk), 3) or ZERO
        features.junk_sum = round(self.junk_sum + weight * junk, 3) or ZERO
        return features

    def _adds_information(self, link: Link, referrer: Referrer, junk: float, focus: Focus) -> bool:
        """A menu links to its targets from every page, and counting each of those links would cost writes."""
        if focus.terms and link.anchor != self.anchor:
            return True
        if link.similarity > self.similarity or link.bonus > self.bonus:
            return True
        if focus.weights.nearby and link.nearby > self.nearby:
            return True
        if not focus.learns:
            return junk < _LIKELY_JUNK and self.has_only_junk_links
        if self.link_weight < _ENOUGH_LINKS:
            return True
        mean_reward = self.reward_sum / self.link_weight
        return abs(referrer.reward - mean_reward) > _MIN_REWARD_DIFFERENCE

    def _add_anchor(self, url: str, link: Link, focus: Focus) -> None:
        is_first_link = not self.link_weight
        match = match_score(url, link.anchor, focus.terms) if focus.terms else 0.0
        if is_first_link or match > self.match:
            self.anchor = link.anchor
            self.match = match or ZERO
        # A bonus may be negative, so the first one replaces the default of 0.
        if is_first_link or link.bonus > self.bonus:
            self.bonus = link.bonus or ZERO
        self.similarity = max(self.similarity, link.similarity)
        if focus.avoid and match_score(url, link.anchor, focus.avoid) > 0:
            self.avoided = True

    def with_relabelled_referrer(
        self, junk_change: float, referrer_reward: float, focus: Focus, *, aside: bool
    ) -> "LinkFeatures":
        """Returns a copy in which one linking page's probability of being junk has changed by this much."""
        weighted_change = junk_change * _link_weight(focus, aside=aside)
        junk = min(max(self.junk_sum + weighted_change, 0), self.link_weight)
        reward = max(self.reward_sum - weighted_change * referrer_reward, 0)
        return replace(self, junk_sum=round(junk, 3), reward_sum=round(reward, 3))

    def as_referrer(self) -> Referrer | None:
        """Returns one referrer that stands for all the linking pages, to pass on through a redirect."""
        if not self.link_weight:
            return None
        good_links = max(self.link_weight - self.junk_sum, 0.01)
        return Referrer(
            reward=self.reward_sum / good_links, junk=self.junk_sum / self.link_weight, hub=self.hub
        )


def _link_weight(focus: Focus, *, aside: bool) -> float:
    return focus.weights.aside if aside else 1.0


def reward_for_links(reward: float, features: LinkFeatures, focus: Focus) -> float:
    """Takes a page's reward and the features of the links to it. Returns what it passes on to its links."""
    shortfall = max(min(features.match, 1) - reward, 0) if focus.learns else 0
    return reward + focus.weights.inheritance * shortfall


def url_text(url: str) -> str:
    """Returns the URL's path and query as a person would read them."""
    parts = split(url)
    path = _PAGE_EXTENSION.sub("", parts.path)
    query = parts.query.replace("+", " ")
    return readable(f"{path}{parts.route[1:]} {query}")


@lru_cache(maxsize=20_000)
def match_score(url: str, anchor: str, terms: Terms) -> float:
    matching_words, all_words = terms.overlap(url_text(url), anchor)
    return matching_words / math.log(all_words + 2)


def link_score(url: str, depth: int, features: LinkFeatures, focus: Focus) -> Score:
    if not features.link_weight:
        return Score(base=SEED_SCORE)

    if focus.learns:
        score = _learning_score(depth, features, focus.weights)
    elif focus.scorer == "formula":
        score = _formula_score(url, features)
    else:
        score = _breadth_first_score(depth, features)

    score.plugin = features.bonus
    if features.avoided:
        score.avoid = _AVOID_FACTOR
    return score


def _learning_score(depth: int, features: LinkFeatures, weights: Weights) -> Score:
    depth += weights.nesting_depth * features.nesting
    return Score(
        base=_BASE + weights.shallow_bonus / max(depth, 1) ** weights.shallow_power,
        match=_MATCH_WEIGHT * min(features.match, _MAX_MATCH),
        meaning=_SIMILARITY_WEIGHT * closeness(features.similarity, beside_words=weights.uses_sentence_terms),
        path=-_LEVEL_COST * min(features.levels, _MAX_LEVELS),
        source=_REFERRER_WEIGHT * features.reward_sum / (features.link_weight + _REFERRER_PRIOR_COUNT),
        siblings=features.block_score,
        words=features.word_score,
        nearby=weights.nearby * features.nearby,
        trust=max(1 - features.junk_sum / features.link_weight, JUNK_TRUST),
    )


def _formula_score(url: str, features: LinkFeatures) -> Score:
    segments = [segment for segment in split(url).path.split("/") if segment]
    return Score(base=_FORMULA_BASE, match=features.match, path=-_SEGMENT_COST * len(segments))


def _breadth_first_score(depth: int, features: LinkFeatures) -> Score:
    trust = JUNK_TRUST if features.has_only_junk_links else 1.0
    return Score(base=1 / (1 + depth), trust=trust)
