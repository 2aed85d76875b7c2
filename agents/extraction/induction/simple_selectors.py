"""The selectors that test one element alone: by its names, its tag, its position or its kind of link.

Each has a cost, which says how likely it is to fail on other pages.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.selectors import css_string

# The costs of a class, an id or another name.
NAME_LIKE_FIELD_COST = 0.2
_NAME_COST = 0.5
_STYLING_NAME_COST = 1.1
_UNSTABLE_NAME_COST = 3.0
_ID_COST_FACTOR = 0.9
_ALL_CLASSES_PENALTY = 0.1
_META_PENALTY = 0.5

# The costs of the other tests of one element.
_SEMANTIC_TAG_COST = 0.6
_LINK_PREFIX_COST = 0.9
BARE_TAG_COST = 1.0
POSITION_COST = 1.6
_PENALTY_PER_POSITION = 0.05
_MAX_PENALIZED_POSITION = 9
_PRESENTATION_COST = 1.0

_MAX_CLASSES = 6
_MAX_LINK_TEXT_LENGTH = 40
_MAX_PRESENTATION_LENGTH = 40

# The field name that is given when the selector is for a row of a list.
ROW_NAME = "item"

_SEMANTIC_TAGS = ("h1", "title", "time", "article", "main", "address", "html", "body")
_NAMING_ATTRIBUTES = ("itemprop", "property", "name", "data-testid", "data-field", "data-label", "rel")
# Pages that have no classes tell their elements apart by these.
_PRESENTATION_ATTRIBUTES = ("size", "color", "bgcolor", "width", "colspan", "style")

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


class Candidate(NamedTuple):
    """A selector, or a part of one. Sorting puts the cheapest first."""

    cost: float
    css: str


def steps_for(element: LexborNode, field_name: str) -> list[Candidate]:
    """Returns the selectors that test the element alone: its names, tag, position or kind of link."""
    tag = css_tag(element)
    steps = by_name(element, field_name)
    steps.append(Candidate(BARE_TAG_COST, tag))

    position = position_of(element)
    position_cost = POSITION_COST + _PENALTY_PER_POSITION * min(position, _MAX_PENALIZED_POSITION)
    steps.append(Candidate(position_cost, f"{tag}:nth-of-type({position})"))

    link_prefix = _LINK_PREFIX.match(element.attributes.get("href") or "")
    # A folder that is named after the link's own text is data.
    if link_prefix and not mentions_field(link_prefix[0], element.text()[:_MAX_LINK_TEXT_LENGTH]):
        steps.append(Candidate(_LINK_PREFIX_COST, f"{tag}[href^={css_string(link_prefix[0])}]"))
    return steps


def by_name(element: LexborNode, field_name: str) -> list[Candidate]:
    """Returns selectors that use the element's classes, its id, a naming attribute or a semantic tag."""
    tag = css_tag(element)
    attributes = element.attributes

    classes = [name for name in _classes(element) if _CSS_IDENTIFIER.fullmatch(name)]
    classes = classes[:_MAX_CLASSES]
    candidates = [Candidate(name_cost(name, field_name), f"{tag}.{name}") for name in classes]
    if len(classes) > 1:
        cost = max(candidates).cost + _ALL_CLASSES_PENALTY
        candidates.append(Candidate(cost, ".".join([tag, *classes])))

    element_id = attributes.get("id")
    if element_id:
        css = f"#{element_id}" if _CSS_IDENTIFIER.fullmatch(element_id) else f"[id={css_string(element_id)}]"
        candidates.append(Candidate(name_cost(element_id, field_name) * _ID_COST_FACTOR, css))

    for attribute in _NAMING_ATTRIBUTES:
        value = attributes.get(attribute)
        if not value:
            continue
        cost = name_cost(value, field_name)
        if tag == "meta":
            cost += _META_PENALTY
        candidates.append(Candidate(cost, f"{tag}[{attribute}={css_string(value)}]"))

    if not candidates and field_name != ROW_NAME and tag != "img":
        for attribute in _PRESENTATION_ATTRIBUTES:
            value = attributes.get(attribute)
            if value and len(value) <= _MAX_PRESENTATION_LENGTH:
                candidates.append(Candidate(_PRESENTATION_COST, f"{tag}[{attribute}={css_string(value)}]"))

    if tag in _SEMANTIC_TAGS:
        candidates.append(Candidate(_SEMANTIC_TAG_COST, tag))
    return candidates


def name_cost(name: str, field_name: str) -> float:
    if _UNSTABLE_NAME.search(name):
        return _UNSTABLE_NAME_COST
    if mentions_field(name, field_name):
        return NAME_LIKE_FIELD_COST
    if _STYLING_NAME.search(name):
        return _STYLING_NAME_COST
    return _NAME_COST


def mentions_field(text: str, field_name: str) -> bool:
    field_words = _WORD_SEPARATOR.split(field_name.lower())
    return any(len(word) > 2 and word in text.lower() for word in field_words)


def stable_classes(element: LexborNode) -> list[str]:
    """Returns the element's classes that other pages of the template are likely to have too."""
    return [name for name in _classes(element) if not _UNSTABLE_NAME.search(name)]


def _classes(element: LexborNode) -> list[str]:
    return (element.attributes.get("class") or "").split()


def css_tag(element: LexborNode) -> str:
    tag = element.tag or "*"
    if tag.isalnum():
        return tag
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", tag)


def position_of(element: LexborNode) -> int:
    """Returns the element's number among its siblings of the same tag, as `:nth-of-type()` counts."""
    tag = element.tag
    return 1 + sum(sibling.tag == tag for sibling in earlier_siblings(element))


def earlier_siblings(element: LexborNode) -> Iterator[LexborNode]:
    """Yields the nearest first."""
    node = element.prev
    while node is not None:
        if node.is_element_node:
            yield node
        node = node.prev
