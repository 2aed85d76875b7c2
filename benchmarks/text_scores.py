"""How near extracted texts are to labelled ones, by each data set's own measure."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from statistics import fmean

Pairs = Sequence[tuple[str, str]]  # extracted, labelled

_WORD = re.compile(r"\w+")
_WORD_OR_HAN = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")


def _harmonic(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _overlaps(pairs: Pairs, items: Callable[[str], Sequence[Hashable]]) -> list[tuple[int, int, int]]:
    bags = ((Counter(items(found)), Counter(items(truth))) for found, truth in pairs)
    return [((found & truth).total(), found.total(), truth.total()) for found, truth in bags]


def _mean_f1(pairs: Pairs, token: re.Pattern[str]) -> float:
    overlaps = _overlaps(pairs, lambda text: token.findall(text.lower()))
    return fmean(2 * both / (found + truth) if found + truth else 1.0 for both, found, truth in overlaps)


def by_words(pairs: Pairs) -> float:
    """Each page's F1 over bags of words in lower case, averaged."""
    return _mean_f1(pairs, _WORD)


def by_characters(pairs: Pairs) -> float:
    """The same, with each Han character as a word."""
    return _mean_f1(pairs, _WORD_OR_HAN)


def by_shingles(pairs: Pairs) -> float:
    """The F1 of mean precision and mean recall, over runs of four words."""

    def shingles(text: str) -> list[tuple[str, ...]]:
        words = _WORD.findall(text)
        return [tuple(words[at : at + 4]) for at in range(max(len(words) - 3, bool(words)))]

    overlaps = _overlaps(pairs, shingles)
    precision = fmean([both / found for both, found, _ in overlaps if found] or [0])
    return _harmonic(precision, fmean(both / truth for both, _, truth in overlaps if truth))


MEASURES = {
    "wcxb": by_words,
    "articles": by_shingles,
    "zh-articles": by_characters,
    "magic-html": by_characters,
}
