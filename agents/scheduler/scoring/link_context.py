"""Learns which words, and which blocks of links, lead to relevant pages on one site.

A link has three kinds of context: a word of its anchor or URL, its page, and the block that it stands in,
which is a run of links in one list or paragraph. A fetched page gives a reward, which is about its relevance.

For each context the model keeps the rewards of its pages, and a short list of the queued URLs that have it.
Those URLs are rescored whenever the context gets a reward. The list has a fixed length, so the cost of a
verdict does not grow with the queue.
"""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec import field

from trotline.agents.scheduler.scoring.link_score import ZERO, LinkFeatures, url_text
from trotline.agents.scheduler.scoring.weights import Weights
from trotline.agents.web.text.terms import Terms
from trotline.agents.web.text.words import stem, words_in
from trotline.schemas.links import Link, Referrer
from trotline.schemas.verdicts import Page
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_TEXT, Codec, Table

_WORDS_PER_URL = 4
_BLOCKS_PER_URL = 2
_URLS_PER_CONTEXT = 20
# Once a commit has changed this much state, no further URL joins a list that it can do without.
MAX_COMMIT_BYTES = 600 << 10
# The name of a page or a block starts with this much of its page's id.
_PAGE_ID_LENGTH = 8

# A prior count is the number of average pages that a context is assumed to start with.
_WORD_WEIGHT = 1.0
_WORD_PRIOR_COUNT = 2
_BLOCK_PRIOR_COUNT = 1
_PAGE_PRIOR_COUNT = 3
# A block is expected to give at least this reward, so that one which gives nothing moves down the queue even
# before any relevant page has been found.
_MIN_BLOCK_REWARD = 0.05

# A page's reward is raised by this many of its words, the ones that have done best.
_BONUS_WORDS = 10
_BONUS_PRIOR_COUNT = 4

# The learned terms are the words that best mark relevant pages. They are only shown to the user.
MAX_LEARNED_TERMS = 12
_TERM_MIN_PAGES = 4
_TERM_MIN_GAIN = 0.1
_TERM_PRIOR_COUNT = 8


class TermStats(msgspec.Struct, omit_defaults=True):
    """The part of the model that a site's owner keeps in memory and saves."""

    pages: int = 0
    total_reward: float = field(default=0.0, name="worth")
    learned_terms: dict[str, float] = field(default_factory=dict, name="terms")  # Each with its gain.

    @property
    def mean_reward(self) -> float:
        return self.total_reward / (self.pages + 1)

    def best_terms(self) -> list[str]:
        return sorted(self.learned_terms, key=self.learned_terms.__getitem__, reverse=True)


class Rewards(NamedTuple):
    """How many fetched pages had a context, and the sum of their rewards."""

    pages: int
    total: float

    def gain(self, baseline: float) -> float:
        """Returns how much more these pages gave than as many pages with the baseline reward would."""
        return self.total - self.pages * baseline

    def mean_gain(self, baseline: float, prior_count: int) -> float:
        return self.gain(baseline) / (self.pages + prior_count)


def _encode_rewards(rewards: Rewards) -> bytes:
    return b"%d %.3f" % rewards


def _decode_rewards(stored: bytes) -> Rewards:
    pages, total = stored.split()
    return Rewards(int(pages), float(total))


_NO_REWARDS = Rewards(pages=0, total=0.0)

CONTEXT_REWARDS = Table(
    "context rewards", "crawl/{crawl}/site/{site}/cue/{context}", Codec(_encode_rewards, _decode_rewards)
)
# The ids of the queued URLs that have a context, each followed by a space.
CONTEXT_URLS = Table("context URLs", "crawl/{crawl}/site/{site}/cued/{context}", AS_TEXT)


class LinkContextModel:
    def __init__(self, state: State, crawl_id: str, site: str, stats: TermStats, weights: Weights) -> None:
        self._weights = weights
        self._state = state
        self._stats = stats
        self._rewards = state[CONTEXT_REWARDS].under(crawl_id, site)
        self._urls = state[CONTEXT_URLS].under(crawl_id, site)

    def _rewards_of(self, context: str) -> Rewards:
        return self._rewards.get(context) or _NO_REWARDS

    def add_contexts(self, url_id: str, features: LinkFeatures, link: Link, referrer: Referrer) -> None:
        """Adds this link's contexts to the URL's features, and the URL to those contexts' lists."""
        new_contexts: list[str] = []
        if not features.words:
            features.words = _words_of(link)
            new_contexts.extend(features.words)
        if link.block and len(features.blocks) < _BLOCKS_PER_URL:
            block = f"{referrer.id[:_PAGE_ID_LENGTH]}.{link.block}"
            features.blocks = (*features.blocks, block)
            new_contexts.append(block)
        # A page has too many links to keep a list. Its rewards count when a URL is next rescored.
        if self._weights.page and referrer.id and not features.page:
            features.page = f"{referrer.id[:_PAGE_ID_LENGTH]}."

        if self._state.unwritten_bytes >= MAX_COMMIT_BYTES:
            return
        for context in new_contexts:
            url_ids = self._urls.get(context) or ""
            if url_ids.count(" ") < _URLS_PER_CONTEXT:
                self._urls.put(context, value=f"{url_ids}{url_id} ")

    def update_scores(self, features: LinkFeatures) -> None:
        """Sets the scores that the URL's contexts give it now: its best word, its blocks, and its page."""
        baseline = self._stats.mean_reward
        gains = [self._rewards_of(word).mean_gain(baseline, _WORD_PRIOR_COUNT) for word in features.words]
        features.word_score = round(_WORD_WEIGHT * max(gains, default=0), 3) or ZERO

        block_baseline = max(baseline, _MIN_BLOCK_REWARD)
        pages = 0
        gain = 0.0
        for block in features.blocks:
            rewards = self._rewards_of(block)
            pages += rewards.pages
            gain += rewards.gain(block_baseline)
        score = self._weights.block * gain / (pages + _BLOCK_PRIOR_COUNT)
        if features.page:
            rewards = self._rewards_of(features.page)
            score += self._weights.page * rewards.mean_gain(baseline, _PAGE_PRIOR_COUNT)
        features.block_score = round(score, 3) or ZERO

    def word_bonus(self, page: Page) -> float:
        """Returns how much better than average the earlier pages did that had this page's best words."""
        baseline = self._stats.mean_reward
        stems = {stem(word) for word in page.words}
        gains = [self._rewards_of(word).mean_gain(baseline, _BONUS_PRIOR_COUNT) for word in stems]
        best_gains = heapq.nlargest(_BONUS_WORDS, gains)
        return max(sum(best_gains) / _BONUS_WORDS, 0.0)

    def learn(
        self, url_id: str, features: LinkFeatures, page: Page, reward: float, crawl_terms: Terms
    ) -> list[str]:
        """Gives a fetched page's reward to its URL's contexts, and to the page's own frequent words.

        Returns the ids of the queued URLs that share a context with its URL. They need rescoring.
        """
        self._stats.pages += 1
        self._stats.total_reward = round(self._stats.total_reward + reward, 3)
        baseline = self._stats.mean_reward

        # The words are reversed so that each stem keeps its most frequent spelling.
        spellings = {stem(word): word for word in reversed(page.words)}
        url_contexts = [*features.words, *features.blocks]
        if features.page:
            url_contexts.append(features.page)
        for context in dict.fromkeys((*url_contexts, *spellings)):
            before = self._rewards_of(context)
            rewards = Rewards(before.pages + 1, before.total + reward)
            self._rewards.put(context, value=rewards)
            if rewards.pages >= _TERM_MIN_PAGES and context in spellings:
                gain = rewards.mean_gain(baseline, _TERM_PRIOR_COUNT)
                self._update_learned_term(spellings[context], gain, crawl_terms)
        return self._remove_from_lists(url_id, url_contexts)

    def _update_learned_term(self, word: str, gain: float, crawl_terms: Terms) -> None:
        learned = self._stats.learned_terms
        if gain < _TERM_MIN_GAIN and word not in learned:
            return

        old_spellings = [term for term in learned if stem(term) == stem(word)]
        for spelling in old_spellings:
            del learned[spelling]
        if gain < _TERM_MIN_GAIN:
            return

        # A word that the crawl already looks for tells the user nothing new.
        matching_words, _ = crawl_terms.overlap(word)
        if matching_words:
            return
        learned[word] = round(gain, 3)
        if len(learned) > MAX_LEARNED_TERMS:
            weakest = min(learned, key=learned.__getitem__)
            del learned[weakest]

    def _remove_from_lists(self, url_id: str, contexts: Iterable[str]) -> list[str]:
        """Returns the ids that remain in those contexts' lists, each once."""
        other_ids: list[str] = []
        for context in contexts:
            url_ids = self._urls.get(context) or ""
            remaining = url_ids.replace(f"{url_id} ", "")
            other_ids.extend(remaining.split())
            if remaining == url_ids:
                continue
            if remaining:
                self._urls.put(context, value=remaining)
            else:
                self._urls.delete(context)
        return list(dict.fromkeys(other_ids))


def _words_of(link: Link) -> tuple[str, ...]:
    """Returns the first few distinct stems of the anchor, followed by those of the URL's last segment."""
    last_segment = url_text(link.url).rstrip("/ ").split("/")[-1]
    stems = [stem(word) for word in words_in(f"{link.anchor} {last_segment}")]
    return tuple(dict.fromkeys(stems))[:_WORDS_PER_URL]
