"""Generates the selectors that lead to an element, each with a cost: how likely it is to fail on other pages.

Names that the page's author chose are cheapest. Next come landmarks, which are labels such as "Price:" that
a reader sees. Positions cost the most.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.locations import self_and_ancestors
from trotline.agents.extraction.induction.values import normalize
from trotline.agents.extraction.selectors import css_string

# Tells whether a text belongs to the template and not to one page's data, so that it can be a landmark.
LabelTest = Callable[[str], bool]

# The costs of a class, an id or another name.
_NAME_LIKE_FIELD_COST = 0.2
_NAME_COST = 0.5
_STYLING_NAME_COST = 1.1
_UNSTABLE_NAME_COST = 3.0
_ID_COST_FACTOR = 0.9
_ALL_CLASSES_PENALTY = 0.1
_META_PENALTY = 0.5

# The costs of the other tests of one element.
_SEMANTIC_TAG_COST = 0.6
_LINK_PREFIX_COST = 0.9
_BARE_TAG_COST = 1.0
_POSITION_COST = 1.6
_PENALTY_PER_POSITION = 0.05
_MAX_PENALIZED_POSITION = 9
_UNANCHORED_POSITION_PENALTY = 0.5
# The first <b> or <p> of a whole page is the right one only by luck.
_COMMON_TAG_PENALTY = 1.5
_PRESENTATION_COST = 1.0

# The costs of a path from an ancestor, its anchor, down to the element.
_STEP_COST = 0.3
_CHILD_PATH_STEPS = 1.1  # A little over 1, so that the shorter descendant combinator wins a tie.
_PENALTY_PER_ANCHOR_LEVEL = 0.05
_PENALTY_PER_SKIPPED_LEVEL = 0.2  # For a common tag anywhere below the anchor.
_SCOPE_ANCHOR_COST = 0.3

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

_MAX_ANCHOR_LEVELS = 8
_MAX_LANDMARK_LEVELS = 4
_MAX_LANDMARK_SIBLINGS = 6
_MAX_LABEL_LENGTH = 40
_MAX_LANDMARK_SCOPES = 2
_MAX_LABEL_PADDING = 20
_MAX_CLASSES = 6

_SEMANTIC_TAGS = ("h1", "title", "time", "article", "main", "address", "html", "body")
_NAMING_ATTRIBUTES = ("itemprop", "property", "name", "data-testid", "data-field", "data-label", "rel")
# Pages that have no classes tell their elements apart by these.
_PRESENTATION_ATTRIBUTES = ("size", "color", "bgcolor", "width", "colspan", "style")
_COMMON_TAGS = frozenset("a b div em font i li p span strong td".split())
_ROW_NAME = "item"
_COLONS = (":", "：")

_CSS_IDENTIFIER = re.compile(r"-?[^\W\d][\w-]*")
_NEEDS_ESCAPE = re.compile(r"[^\w-]")
_UNSTABLE_NAME = re.compile(
    # Names that are generated for one page or one build of the site,
    r"\d{3}|(?:[A-Za-z]+\d+){2}|^(?:css|sc|jsx)-|\d[a-z]{2,}"
    # the ids of the rows of a repeater, which are positions,
    r"|ctr?l(?!0[01])\d+_"
    # and states that come and go.
    r"|^(?:is-)?(?:active|current|selected|odd|even|first|last|on|hover)$"
)
_STYLING_NAME = re.compile(r"\d|^(?:clear|fl$|fr$|left|right|bold|small|row$|col|flex|text-|[mp][trblxy]?-)")
_WORD_SEPARATOR = re.compile(r"[\W_]+")
_LINK_PREFIX = re.compile(r"(?:https?://[^/]+)?/[A-Za-z_-]+/|mailto:|tel:")
_END_OF_LABEL = re.compile(r"[ \t\xa0]{2,}|\n|(?<=[:：])")
_PROSE_NAME = re.compile("title|head|series|subject|descr|summary|note|text|message|标题|名称|简介", re.I)
_LETTER = re.compile(r"[^\W\d]")
_DIGIT = re.compile(r"\d")
_PLURAL_OR_COLON = re.compile(r"(?<=[a-z]{4})(?:(?<![siu])s:?|:)$")
_FINAL_LABEL = re.compile(r"[^\W\d][^\n:：|,;]{1,30}\s*[:：](?=\s*$)")


class Candidate(NamedTuple):
    """A selector, or a part of one. Sorting puts the cheapest first."""

    cost: float
    css: str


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


def candidate_selectors(
    element: LexborNode, within: LexborNode, clues: Clues, *, briefly: bool = False
) -> Iterator[Candidate]:
    """Yields selectors for an element that holds a value, and is a descendant of `within`.

    With `briefly`, these are only the ones that need no path from an ancestor.
    """
    field_name = clues.field_name
    if briefly:
        yield from _by_name(element, field_name)
        yield from _by_landmark(element, clues)
        return

    path = []  # From the element up to a child of `within`.
    for ancestor in self_and_ancestors(element):
        if ancestor.mem_id == within.mem_id:
            break
        path.append(ancestor)
    own_steps = _steps_for(element, field_name)

    # The element by itself.
    for cost, css in own_steps:
        if ":nth" in css:
            cost += _UNANCHORED_POSITION_PENALTY
        if css in _COMMON_TAGS and within.tag == "html" and field_name != _ROW_NAME:
            cost += _COMMON_TAG_PENALTY
        yield Candidate(cost, css)

    # An anchor that has a name or a landmark, and a path down from it.
    for level, anchor in enumerate(path[:_MAX_ANCHOR_LEVELS]):
        anchor_selectors = []
        if level > 0:
            anchor_selectors += _by_name(anchor, field_name)
        if level < _MAX_LANDMARK_LEVELS:
            landmarks = list(_by_landmark(anchor, clues))
            anchor_selectors += landmarks
            anchor_selectors += _in_named_scopes(landmarks, path[level + 1 :], field_name)
        if not anchor_selectors:
            continue
        level_penalty = _PENALTY_PER_ANCHOR_LEVEL * level
        for path_cost, path_css in _paths_down(path[:level], own_steps):
            for anchor_cost, anchor_css in anchor_selectors:
                yield Candidate(anchor_cost + path_cost + level_penalty, anchor_css + path_css)

    # The whole path, child by child.
    top = "html" if within.tag == "html" else ":scope"
    for path_cost, path_css in _paths_down(path, own_steps):
        if path_css.startswith(" >"):
            yield Candidate(path_cost + _SCOPE_ANCHOR_COST, top + path_css)


def row_selectors(row: LexborNode, within: LexborNode) -> list[Candidate]:
    """Returns selectors for a row of a list, the cheapest first. No landmark is used for a row."""
    return sorted(candidate_selectors(row, within, Clues(_ROW_NAME, is_label=lambda _: False)))


def stable_classes(element: LexborNode) -> list[str]:
    """Returns the element's classes that other pages of the template are likely to have too."""
    return [name for name in _classes(element) if not _UNSTABLE_NAME.search(name)]


def mentions_field(text: str, field_name: str) -> bool:
    field_words = _WORD_SEPARATOR.split(field_name.lower())
    return any(len(word) > 2 and word in text.lower() for word in field_words)


def is_prose(name: str) -> bool:
    """Tells whether a field or a label is for running text, which may have colons and markup of its own."""
    return bool(_PROSE_NAME.search(name))


def _steps_for(element: LexborNode, field_name: str) -> list[Candidate]:
    """Returns the selectors that test the element alone: its names, tag, position or kind of link."""
    tag = _css_tag(element)
    steps = _by_name(element, field_name)
    steps.append(Candidate(_BARE_TAG_COST, tag))

    position = _position(element)
    position_cost = _POSITION_COST + _PENALTY_PER_POSITION * min(position, _MAX_PENALIZED_POSITION)
    steps.append(Candidate(position_cost, f"{tag}:nth-of-type({position})"))

    link_prefix = _LINK_PREFIX.match(element.attributes.get("href") or "")
    # A folder that is named after the link's own text is data.
    if link_prefix and not mentions_field(link_prefix[0], element.text()[:_MAX_LABEL_LENGTH]):
        steps.append(Candidate(_LINK_PREFIX_COST, f"{tag}[href^={css_string(link_prefix[0])}]"))
    return steps


def _by_name(element: LexborNode, field_name: str) -> list[Candidate]:
    """Returns selectors that use the element's classes, its id, a naming attribute or a semantic tag."""
    tag = _css_tag(element)
    attributes = element.attributes

    classes = [name for name in _classes(element) if _CSS_IDENTIFIER.fullmatch(name)]
    classes = classes[:_MAX_CLASSES]
    candidates = [Candidate(_name_cost(name, field_name), f"{tag}.{name}") for name in classes]
    if len(classes) > 1:
        cost = max(candidates).cost + _ALL_CLASSES_PENALTY
        candidates.append(Candidate(cost, ".".join([tag, *classes])))

    element_id = attributes.get("id")
    if element_id:
        css = f"#{element_id}" if _CSS_IDENTIFIER.fullmatch(element_id) else f"[id={css_string(element_id)}]"
        candidates.append(Candidate(_name_cost(element_id, field_name) * _ID_COST_FACTOR, css))

    for attribute in _NAMING_ATTRIBUTES:
        value = attributes.get(attribute)
        if not value:
            continue
        cost = _name_cost(value, field_name)
        if tag == "meta":
            cost += _META_PENALTY
        candidates.append(Candidate(cost, f"{tag}[{attribute}={css_string(value)}]"))

    if not candidates and field_name != _ROW_NAME and tag != "img":
        for attribute in _PRESENTATION_ATTRIBUTES:
            value = attributes.get(attribute)
            if value and len(value) <= _MAX_LABEL_LENGTH:
                candidates.append(Candidate(_PRESENTATION_COST, f"{tag}[{attribute}={css_string(value)}]"))

    if tag in _SEMANTIC_TAGS:
        candidates.append(Candidate(_SEMANTIC_TAG_COST, tag))
    return candidates


def _name_cost(name: str, field_name: str) -> float:
    if _UNSTABLE_NAME.search(name):
        return _UNSTABLE_NAME_COST
    if mentions_field(name, field_name):
        return _NAME_LIKE_FIELD_COST
    if _STYLING_NAME.search(name):
        return _STYLING_NAME_COST
    return _NAME_COST


def _paths_down(path: list[LexborNode], last_steps: list[Candidate]) -> Iterator[Candidate]:
    """Yields what can follow an anchor's selector, to lead from the anchor to the element.

    `path` runs from the element up to a child of the anchor, and is empty if the element is the anchor.
    `last_steps` are the selectors for the element alone.
    """
    if not path:
        yield Candidate(0.0, "")
        return
    element = path[0]
    between = list(reversed(path[1:]))
    tag_steps = [f" > {_css_tag(ancestor)}" for ancestor in between]
    position_steps = [f" > {_css_tag(ancestor)}:nth-of-type({_position(ancestor)})" for ancestor in between]

    by_tags = "".join(tag_steps)
    by_all_positions = "".join(position_steps)
    by_one_position = []
    for index, position_step in enumerate(position_steps):
        steps = tag_steps.copy()
        steps[index] = position_step
        by_one_position.append("".join(steps))

    by_tags_cost = _STEP_COST * (_CHILD_PATH_STEPS + len(between) / 2)
    length_cost = _STEP_COST * len(path)
    bare_tag = _css_tag(element)
    for cost, last_step in last_steps:
        # A bare tag is less likely to match a wrong element when it is under an anchor.
        if last_step == bare_tag:
            cost -= _BARE_TAG_COST / 2
        distance_penalty = _PENALTY_PER_SKIPPED_LEVEL * len(between) if last_step in _COMMON_TAGS else 0.0
        yield Candidate(cost + _STEP_COST + distance_penalty, f" {last_step}")
        yield Candidate(cost + by_tags_cost, f"{by_tags} > {last_step}")
        for css in by_one_position:
            yield Candidate(cost + _POSITION_COST + length_cost, f"{css} > {last_step}")
        if len(between) > 1:
            yield Candidate(cost + 2 * _POSITION_COST + length_cost, f"{by_all_positions} > {last_step}")


def _in_named_scopes(
    landmarks: list[Candidate], ancestors: list[LexborNode], field_name: str
) -> Iterator[Candidate]:
    """Confines the best landmarks to a named ancestor, since related items may have the same labels."""
    names = (min(_by_name(ancestor, field_name), default=None) for ancestor in ancestors)
    for scope in islice(filter(None, names), _MAX_LANDMARK_SCOPES):
        for cost, css in sorted(landmarks)[:_MAX_LANDMARK_SCOPES]:
            yield Candidate(cost + _SCOPED_LANDMARK_PENALTY + scope.cost / 2, f"{scope.css} {css}")


def _by_landmark(element: LexborNode, clues: Clues) -> Iterator[Candidate]:
    """Yields selectors that find the element by a label in an earlier sibling, or in itself."""
    tag = _css_tag(element)

    siblings = islice(_earlier_siblings(element), _MAX_LANDMARK_SIBLINGS)
    for skipped, sibling in enumerate(siblings):
        text = sibling.text().strip()
        if len(text) > 2 * _MAX_LABEL_LENGTH:
            continue
        for cost, label in _labels_starting(text, clues):
            landmark = _css_tag(sibling) + _contains(sibling, label)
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
        names = [*_by_name(element, clues.field_name), Candidate(_LABELLED_TAG_COST, tag)]
        for name in names:
            yield Candidate(cost + name.cost / 2, name.css + _contains(element, label))
        for child in element.iter():
            child_text = child.text().strip() if child.is_element_node else ""
            if _without_quotes(label) in child_text and len(child_text) <= len(label) + _MAX_LABEL_PADDING:
                landmark = _css_tag(child) + _contains(child, label)
                yield Candidate(cost + _LABEL_IN_CHILD_PENALTY, f"{tag}:has(> {landmark})")
                break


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
    if _name_cost(label, clues.field_name) == _NAME_LIKE_FIELD_COST:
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


def _css_tag(element: LexborNode) -> str:
    tag = element.tag or "*"
    if tag.isalnum():
        return tag
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", tag)


def _classes(element: LexborNode) -> list[str]:
    return (element.attributes.get("class") or "").split()


def _position(element: LexborNode) -> int:
    """Returns the element's number among its siblings of the same tag, as `:nth-of-type()` counts."""
    tag = element.tag
    return 1 + sum(sibling.tag == tag for sibling in _earlier_siblings(element))


def _earlier_siblings(element: LexborNode) -> Iterator[LexborNode]:
    """Yields the nearest first."""
    node = element.prev
    while node is not None:
        if node.is_element_node:
            yield node
        node = node.prev
