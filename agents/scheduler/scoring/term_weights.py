"""How much each of a crawl's terms weighs on one site.

A person picks each term of --about, and names the main one first. A sentence brings words that were not
picked, such as the site's own name. Those that many of the site's anchors have say little, and so weigh less.
"""

from collections.abc import Sequence

import msgspec
from msgspec import field

from trotline.agents.web.text.terms import terms_of, weights_by_order
from trotline.schemas.links import Link

# The site's first anchors are a sample of all of it. Later ones come mostly from relevant pages.
_SAMPLE_SIZE = 3000
# A word weighs a half if this share of the anchors have it.
_SHARE_FOR_HALF_WEIGHT = 1 / 30
# The sample starts as if it had this many anchors without any of the words.
_PRIOR_ANCHORS = 50
_MIN_WEIGHT = 0.1


class AnchorSample(msgspec.Struct, omit_defaults=True):
    anchors: int = 0
    with_word: dict[str, int] = field(default_factory=dict)  # For the sentence's words.

    def add(self, links: Sequence[Link], sentence_words: Sequence[str]) -> None:
        anchors = [link.anchor for link in links[: _SAMPLE_SIZE - self.anchors]]
        self.anchors += len(anchors)
        for word in sentence_words:
            term = terms_of((word,))
            count = sum(1 for anchor in anchors if term.overlap(anchor).matching_words > 0)
            if count:
                self.with_word[word] = self.with_word.get(word, 0) + count

    def weight_of(self, word: str) -> float:
        """It is rounded, so that the sites of a crawl share a few sets of terms in the caches."""
        share = self.with_word.get(word, 0) / (self.anchors + _PRIOR_ANCHORS)
        weight = 1 / (1 + share / _SHARE_FOR_HALF_WEIGHT)
        return max(round(weight, 1), _MIN_WEIGHT)


def term_weights(
    picked: tuple[str, ...], sentence_words: tuple[str, ...], sample: AnchorSample
) -> tuple[float, ...]:
    return weights_by_order(picked) + tuple(map(sample.weight_of, sentence_words))
