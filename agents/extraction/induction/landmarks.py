"""The selectors that find an element by a landmark: a label such as "Price:" in it or before it."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.simple_selectors import (
    NAME_LIKE_FIELD_COST,
    Candidate,
    by_name,
    css_tag,
    earlier_siblings,
    mentions_field,
    name_cost,
)
from trotline.agents.extraction.induction.values import normalize
from trotline.agents.extraction.selectors import css_string

# Tells whether a text belongs to the template and not to one page's data, so that it can be a landmark.
LabelTest = Callable[[str], bool]

# The costs of a landmark.
_LABEL_COST = 0.8
_COLON_BONUS = 0.3
_LABEL_LIKE_FIELD_BONUS = 0.3
_LABEL_STEM_BONUS = 0.05
_DIGIT_PENALTY = 1.0
_PENALTY_PER_EXTRA_WORD = 0.2
_USUAL_LABEL_WORDS = 3
_ANY_LATER_SIBLING_PENALTY = 0.2
_PENALTY_PER_SKIPPED_SIBLING = 0.4
_LABELLED_TAG_COST = 0.7
_LABEL_IN_CHILD_PENALTY = 0.1
# The label of another fact may be missing where the value is not.
_OTHER_LABEL_PENALTY = 0.6
# The link or list item before another is more often another value than a label.
_PEER_PENALTY = 1.0
_SCOPED_LANDMARK_PENALTY = 0.3

_MAX_LANDMARK_SIBLINGS = 6
_MAX_LABEL_LENGTH = 40
_MAX_LANDMARK_SCOPES = 2
_MAX_LABEL_PADDING = 20

_COLONS = (":", "：")
_END_OF_LABEL = re.compile(r"[ \t\xa0]{2,}|\n|(?<=[:：])")
_PROSE_NAME = re.compile("title|head|series|subject|descr|summary|note|text|message|标题|名称|简介", re.I)
_LETTER = re.compile(r"[^\W\d]")
_DIGIT = re.compile(r"\d")
_PLURAL_OR_COLON = re.compile(r"(?<=[a-z]{4})(?:(?<![siu])s:?|:)$")
_FINAL_LABEL = re.compile(r"[^\W\d][^\n:：|,;]{1,30}\s*[:：](?=\s*$)")


class Clues(NamedTuple):
    """What is known of the value that a selector is for."""

    field_name: str
    is_label: LabelTest
    text_before: str = ""  # It ends with the value's own label, if it has one.

    @property
    def own_label(self) -> str:
        """The label with its colon, or a short text that all pages have before the value, or ""."""
        with_colon = _FINAL_LABEL.search(self.text_before)
        if with_colon:
            return with_colon[0].partition("\n")[0]
        line = self.text_before.rstrip().rpartition("\n")[2].strip()
        is_short = 0 < len(line.split()) <= _USUAL_LABEL_WORDS and _LETTER.search(line)
        return line if is_short and self.is_label(line) else ""


def is_prose(name: str) -> bool:
    """Tells whether a field or a label is for running text, which may have colons and markup of its own."""
    return bool(_PROSE_NAME.search(name))


def by_landmark(element: LexborNode, clues: Clues) -> Iterator[Candidate]:
    """Yields selectors that find the element by a label in an earlier sibling, or in itself."""
    tag = css_tag(element)

    siblings = islice(earlier_siblings(element), _MAX_LANDMARK_SIBLINGS)
    for skipped, sibling in enumerate(siblings):
        text = sibling.text().strip()
        if len(text) > 2 * _MAX_LABEL_LENGTH:
            continue
        for cost, label in _labels_starting(text, clues):
            landmark = css_tag(sibling) + _contains(sibling, label)
            if tag == sibling.tag and tag in ("a", "li") and not text.endswith(_COLONS):
                cost += _PEER_PENALTY
            if skipped == 0:
                yield Candidate(cost, f"{landmark} + {tag}")
            cost += _ANY_LATER_SIBLING_PENALTY
            cost += _PENALTY_PER_SKIPPED_SIBLING * skipped
            yield Candidate(cost, f"{landmark} ~ {tag}")

    text = element.text()
    labels = set(_labels_starting(text, clues))
    if clues.own_label in text:
        labels.update(_labels_starting(clues.own_label, clues))
    for cost, label in sorted(labels):
        names = [*by_name(element, clues.field_name), Candidate(_LABELLED_TAG_COST, tag)]
        for name in names:
            yield Candidate(cost + name.cost / 2, name.css + _contains(element, label))
        for child in element.iter():
            child_text = child.text().strip() if child.is_element_node else ""
            if _without_quotes(label) in child_text and len(child_text) <= len(label) + _MAX_LABEL_PADDING:
                landmark = css_tag(child) + _contains(child, label)
                yield Candidate(cost + _LABEL_IN_CHILD_PENALTY, f"{tag}:has(> {landmark})")
                break


def in_named_scopes(
    landmarks: list[Candidate], ancestors: list[LexborNode], field_name: str
) -> Iterator[Candidate]:
    """Confines the best landmarks to a named ancestor, since related items may have the same labels."""
    names = (min(by_name(ancestor, field_name), default=None) for ancestor in ancestors)
    for scope in islice(filter(None, names), _MAX_LANDMARK_SCOPES):
        for cost, css in sorted(landmarks)[:_MAX_LANDMARK_SCOPES]:
            yield Candidate(cost + _SCOPED_LANDMARK_PENALTY + scope.cost / 2, f"{scope.css} {css}")


def _labels_starting(text: str, clues: Clues) -> Iterator[Candidate]:
    """Yields the label that the text starts with, if there is one, as a CSS string."""
    label = _END_OF_LABEL.split(text.strip(), maxsplit=1)[0]
    stem = _PLURAL_OR_COLON.sub("", label)
    if not (1 < len(label) <= _MAX_LABEL_LENGTH and _LETTER.search(label)):
        return
    if not (clues.is_label(label) or (label.endswith(_COLONS) and clues.is_label(stem))):
        return

    cost = _LABEL_COST
    if label.endswith(_COLONS):
        cost -= _COLON_BONUS
    if name_cost(label, clues.field_name) == NAME_LIKE_FIELD_COST:
        cost -= _LABEL_LIKE_FIELD_BONUS
    extra_words = max(len(label.split()) - _USUAL_LABEL_WORDS, 0)
    penalty = _PENALTY_PER_EXTRA_WORD * extra_words
    if _DIGIT.search(label) and not label.endswith(_COLONS):
        penalty += _DIGIT_PENALTY
    cost += penalty
    is_own = normalize(clues.text_before).rstrip(":").endswith(normalize(label).rstrip(":"))
    if clues.text_before and not is_own and not mentions_field(label, clues.field_name):
        cost += _OTHER_LABEL_PENALTY

    yield Candidate(cost, css_string(label))
    # "Author" finds both "Author:" and "Authors:".
    if stem != label:
        yield Candidate(cost - _LABEL_STEM_BONUS, css_string(stem))


def _contains(element: LexborNode, quoted_label: str) -> str:
    """Returns the strictest pseudo-class that finds the label in the element."""
    if _without_quotes(quoted_label) in element.text(deep=False):
        return f":-soup-contains-own({quoted_label})"
    return f":-soup-contains({quoted_label})"


def _without_quotes(quoted_label: str) -> str:
    return quoted_label[1:-1]
