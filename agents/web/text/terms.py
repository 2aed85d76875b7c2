"""Matches a crawl's terms against text, in languages with and without spaces.

Whole words are compared by their stems, so `battery` finds `batteries` and `ai` does not find `email`.
A term of several words must appear in that order. Chinese, Japanese and Korean are compared by pairs of
characters, so 电池 is half a match for 固态电池. Two such characters count as one word.
"""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

from trotline.agents.web.text.words import CJK_RUN, pieces, words_in

# People name their subject first, and then add the words that go with it.
_FIRST_TERM_WEIGHT = 1.4
# A page says what it is about in its title and its first lines.
_OPENING_WEIGHT = 0.5
_OPENING_LENGTH = 400
_OVERLAP_WEIGHT = 0.5  # So that a partial match counts for something.
_SATURATION = 1.5
# A term earns half its possible score at this many mentions, and one more for every so many words of text.
_MENTIONS_FOR_HALF_SCORE = 1.5
_WORDS_PER_EXTRA_MENTION = 400

# Chinese words with which people frame a request: how to, about, as well as, and then.
_SENTENCE_FILLER = re.compile("如何|关于|以及|并(?![发行])")
# Such as the C of "C API" and the D of "vitamin D".
_LETTER_AS_NAME = re.compile(r"(?<= )[B-HJ-Z](?![\w+#])")


class Overlap(NamedTuple):
    matching_words: float  # Each term counts once, by its weight, however often it appears.
    all_words: float


def word_count(words: Iterable[str]) -> float:
    return sum(len(word) / 2 if CJK_RUN.match(word) else 1 for word in words)


def _spaced(words: Iterable[str]) -> str:
    """Puts each word between spaces of its own, so that a substring search finds only whole words."""
    return "".join(f" {word} " for word in words)


class _Term:
    def __init__(self, words: tuple[str, ...], weight: float) -> None:
        self.weight = weight
        self.phrase = _spaced(words)
        # A CJK run may lie inside a longer one, so it needs no space at the term's start or end.
        if CJK_RUN.match(words[0]):
            self.phrase = self.phrase.removeprefix(" ")
        if CJK_RUN.match(words[-1]):
            self.phrase = self.phrase.removesuffix(" ")
        self.word_count = max(word_count(words), 1)
        self._cjk_runs = [word for word in words if CJK_RUN.match(word) and len(word) > 1]

    def words_found_in(self, spaced_text: str) -> float:
        if self.phrase in spaced_text:
            return self.word_count
        characters_found = 0
        for run in self._cjk_runs:
            positions = set()
            for start in range(len(run) - 1):
                if run[start : start + 2] in spaced_text:
                    positions.add(start)
                    positions.add(start + 1)
            characters_found += len(positions)
        return characters_found / 2


class Terms:
    def __init__(self, about: Iterable[str], weights: Iterable[float] = ()) -> None:
        """A term that has no weight weighs 1."""
        weight_by_words: dict[tuple[str, ...], float] = {}
        for term, weight in zip(about, chain(weights, repeat(1.0)), strict=False):
            weight_by_words.setdefault(tuple(pieces(term)), weight)
        self._terms = [_Term(words, weight) for words, weight in weight_by_words.items() if words]

    def __bool__(self) -> bool:
        return bool(self._terms)

    def overlap(self, *texts: str) -> Overlap:
        words_by_text = [pieces(text) for text in texts]
        spaced_text = "|".join(map(_spaced, words_by_text))  # The bar keeps a term from spanning two texts.
        matching_words = sum(term.weight * term.words_found_in(spaced_text) for term in self._terms)
        return Overlap(matching_words, sum(map(word_count, words_by_text)))

    def relevance(self, title: str, text: str) -> float:
        """Returns 0 to 1. Several terms count for more than one, and each repeat counts for less."""
        if not self._terms:
            return 0.0
        words = pieces(text)
        spaced_text = _spaced(words)
        spaced_opening = f"{_spaced(pieces(title))}|{_spaced(pieces(text[:_OPENING_LENGTH]))}"
        mentions_for_half = _MENTIONS_FOR_HALF_SCORE + word_count(words) / _WORDS_PER_EXTRA_MENTION
        score = 0.0
        for term in self._terms:
            partial_mention = _OVERLAP_WEIGHT * term.words_found_in(spaced_text) / term.word_count
            mentions = spaced_text.count(term.phrase) + partial_mention
            by_mentions = mentions / (mentions + mentions_for_half)
            share_in_opening = term.words_found_in(spaced_opening) / term.word_count
            score += term.weight * (by_mentions + _OPENING_WEIGHT * share_in_opening**2)
        normalised = score / math.hypot(*(term.weight for term in self._terms))
        return round(math.tanh(normalised / _SATURATION), 4)


@lru_cache(maxsize=256)
def terms_of(about: tuple[str, ...], weights: tuple[float, ...] = ()) -> Terms:
    return Terms(about, weights)


def weights_by_order(about: tuple[str, ...]) -> tuple[float, ...]:
    return tuple(_FIRST_TERM_WEIGHT if number == 0 else 1.0 for number in range(len(about)))


@lru_cache(maxsize=256)
def terms_in_sentence(sentence: str) -> tuple[str, ...]:
    words = words_in(_SENTENCE_FILLER.sub(" ", sentence))
    letters = [letter.lower() for letter in _LETTER_AS_NAME.findall(sentence)]
    return tuple(dict.fromkeys(words + letters))
