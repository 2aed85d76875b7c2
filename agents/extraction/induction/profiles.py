"""Describes a field by the content and the context of its values, so that it is recognised once it moves."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import fmean
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.locations import SamplePage, self_and_ancestors
from trotline.agents.extraction.induction.values import normalize

_MAX_SAMPLED_VALUES = 12
_SAMPLED_CHARACTERS = 120  # From the start of each value.
_MAX_LABEL_LENGTH = 30
_MAX_LABEL_LEVELS = 4
_STEM_LENGTH = 6
_MIN_LENGTH_IN_TITLE = 4
# A field whose values vary more than this is data, and cannot have become a constant text.
_MAX_CONSTANT_VARIETY = 0.2

# The weights in the similarity of content.
_SHAPE_WEIGHT = 0.65
_BIGRAM_WEIGHT = 0.35
_LENGTH_WEIGHT = 0.6
# The weights in the similarity of context.
_LABEL_WEIGHT = 0.6
_NAMED_AS_FIELD_WEIGHT = 0.4
_SAME_NAME_WEIGHT = 0.15
_IN_TITLE_WEIGHT = 0.3
_HEADING_WEIGHT = 0.15
_TAG_WEIGHT = 0.1
_VARIETY_WEIGHT = 0.2
_BOILERPLATE_PENALTY = 0.3
# How the two are combined.
_CONTENT_EXPONENT = 0.7
_BASE_CONTEXT_SCORE = 0.3

# Applied in this order, these turn a text into its word shape: "Model 12" becomes "Aa 99".
_SHAPE_SYMBOLS = [
    (re.compile(r"[a-z]+"), "a"),
    (re.compile(r"[A-Z]+"), "A"),
    (re.compile(r"\d"), "9"),
    (re.compile(r"[^\W\daA]+"), "字"),
    (re.compile(r"\s+"), " "),
]
# A word in ASCII, which may be a part of a camelCase name, or one letter of another script.
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}|[^\W\x00-\x7f]")
_COLON = re.compile("[:：]")
_HEADING_TAGS = ("h1", "h2", "h3")
_BOILERPLATE_TAGS = ("nav", "footer", "aside")
_NAMING_ATTRIBUTES = ("class", "id", "itemprop")

_Bigrams = Counter[tuple[str, str]]


class FieldValue(NamedTuple):
    page: SamplePage
    element: LexborNode
    text: str


class Profile:
    """The features of a field's values, or of the values in one slot of a template."""

    def __init__(self, values: Sequence[FieldValue], field_name: str = "") -> None:
        stride = len(values) // _MAX_SAMPLED_VALUES + 1
        values = values[::stride]

        # Content.
        texts = [value.text[:_SAMPLED_CHARACTERS] for value in values]
        self.shape_bigrams = _count_bigrams([_word_shape(text) for text in texts])
        self.character_bigrams = _count_bigrams([text.lower() for text in texts])
        self.log_length = fmean([math.log(len(value.text) + 2) for value in values])
        # This is 0 if the values are all the same, and 1 if they all differ.
        self.variety = (len(set(texts)) - 1) / max(len(texts) - 1, 1)

        # Context. Most of it is read from the first value alone.
        element = values[0].element
        ancestors = list(self_and_ancestors(element))
        self_and_parent = ancestors[:2]
        self.tag = element.tag
        self.is_heading = any(node.tag in _HEADING_TAGS for node in self_and_parent)
        self.is_boilerplate = any(node.tag in _BOILERPLATE_TAGS for node in ancestors)
        self.share_in_title = fmean([_is_in_title(value) for value in values])
        self.label_words = _stems(_usual_label(values)) | _stems(_leading_label(values[0].text))
        self.markup_words = _markup_words(self_and_parent)
        self.field_words = _stems(field_name)

    def content_similarity(self, other: "Profile") -> float:
        """Returns how alike the values themselves are, from 0 to 1."""
        shapes = _cosine(self.shape_bigrams, other.shape_bigrams)
        characters = _cosine(self.character_bigrams, other.character_bigrams)
        length_factor = math.exp(-_LENGTH_WEIGHT * abs(self.log_length - other.log_length))
        return (_SHAPE_WEIGHT * shapes**2 + _BIGRAM_WEIGHT * characters) * length_factor

    def similarity(self, slot: "Profile") -> float:
        """Returns how well a slot in the new layout fits this profile of a field's former values."""
        known_as = self.label_words | self.field_words
        is_named_alike = bool(known_as & (slot.label_words | slot.markup_words))
        if self.variety > _MAX_CONSTANT_VARIETY and slot.variety == 0 and not is_named_alike:
            return 0.0  # The slot's text is a part of the template.
        content = math.pow(self.content_similarity(slot), _CONTENT_EXPONENT)
        return content * (_BASE_CONTEXT_SCORE + self._context_similarity(slot, known_as))

    def _context_similarity(self, slot: "Profile", known_as: set[str]) -> float:
        """`known_as` has the words of the field's name and of its former label."""
        score = _LABEL_WEIGHT * len(known_as & slot.label_words) / max(len(slot.label_words), 1)
        if known_as & slot.markup_words:
            score += _NAMED_AS_FIELD_WEIGHT
        if self.markup_words & slot.markup_words:
            score += _SAME_NAME_WEIGHT
        score += _IN_TITLE_WEIGHT * (1 - abs(self.share_in_title - slot.share_in_title))
        if self.is_heading == slot.is_heading:
            score += _HEADING_WEIGHT
        if self.tag == slot.tag:
            score += _TAG_WEIGHT
        score += _VARIETY_WEIGHT * (1 - abs(self.variety - slot.variety))
        if slot.is_boilerplate and not self.is_boilerplate:
            score -= _BOILERPLATE_PENALTY
        return score


def label_before(page: SamplePage, element: LexborNode) -> str:
    """Returns the text that a reader meets just before the element, or "" if it is too long for a label."""
    for ancestor in islice(self_and_ancestors(element), _MAX_LABEL_LEVELS):
        node = ancestor.prev
        while node is not None:
            text = page.text(node) if node.is_element_node else normalize(node.text_content or "")
            if any(map(str.isalnum, text)):
                return text.strip(":") if len(text) <= _MAX_LABEL_LENGTH else ""
            node = node.prev
    return ""


def _usual_label(values: Sequence[FieldValue]) -> str:
    """Returns the label that is before most of the values, or "" if there is none."""
    labels = Counter([label_before(value.page, value.element) for value in values])
    label, count = labels.most_common(1)[0]
    return label if count > len(values) / 2 else ""


def _leading_label(text: str) -> str:
    """Returns a label that is a part of the text itself, such as "Price" in "Price: $5"."""
    colon = _COLON.search(text[:_MAX_LABEL_LENGTH])
    return text[: colon.start()] if colon else ""


def _is_in_title(value: FieldValue) -> bool:
    text = normalize(value.text)
    return len(text) >= _MIN_LENGTH_IN_TITLE and text in value.page.title


def _markup_words(elements: list[LexborNode]) -> set[str]:
    names = []
    for element in elements:
        attributes = element.attributes
        names += [attributes.get(attribute) or "" for attribute in _NAMING_ATTRIBUTES]
    return _stems(" ".join(names))


def _stems(text: str) -> set[str]:
    return {word.lower()[:_STEM_LENGTH] for word in _WORD.findall(text)}


def _word_shape(text: str) -> str:
    """Marks the start and the end too, so that bigrams tell how a value begins and ends."""
    for pattern, symbol in _SHAPE_SYMBOLS:
        text = pattern.sub(symbol, text)
    return f"^{text}$"


def _count_bigrams(texts: list[str]) -> _Bigrams:
    """Counts the texts in which each pair of adjacent characters occurs."""
    return Counter([bigram for text in texts for bigram in set(pairwise(text))])


def _cosine(first: _Bigrams, second: _Bigrams) -> float:
    norms = math.hypot(*first.values()) * math.hypot(*second.values())
    if not norms:
        return 0.0
    dot_product = sum(count * second[bigram] for bigram, count in first.items())
    return dot_product / norms
