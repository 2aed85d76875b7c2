"""Turns a page into an outline: a tree of plain data with its text, and only harmless tags.

An element is {"tag": …, "n": …, "children": […]}, where a child is an element or a text. `n` is its number in
document order, by which a person's click is traced back to it.
"""

import re
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

_KEPT_TAGS = frozenset(
    "h1 h2 h3 h4 h5 h6 p br hr pre code blockquote ul ol li dl dt dd table caption thead tbody tfoot tr "
    "th td b strong i em s del sub sup figure figcaption a img".split()
)
_BLOCK_TAGS = frozenset(
    "body div main article section aside header footer nav form fieldset address center details "
    "summary".split()
)
_UNSEEN_TAGS = frozenset(
    "script style template noscript svg iframe object embed select input textarea".split()
)
# A lazy-loading page has a placeholder in src, so that comes last.
_ADDRESS_ATTRIBUTES = ("href", "data-src", "data-original", "src")
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_MAX_ELEMENTS = 20_000
# JSON writers refuse deep nesting. Deeper elements are listed beside their ancestors.
_MAX_DEPTH = 60
_MAX_SPAN = 100
_MAX_SHOWN_ADDRESS = 300

Outline = dict[str, Any]


def numbered_elements(tree: LexborHTMLParser) -> list[LexborNode]:
    """An element's index in this list is its number."""
    return tree.css("*")


def address_of(element: LexborNode) -> str:
    """Returns where a link or a picture leads, as it is written. Other elements have no address."""
    if element.tag not in ("a", "img"):
        return ""
    addresses = (element.attributes.get(name) for name in _ADDRESS_ATTRIBUTES)
    return next(filter(None, addresses), "").strip()


def _is_hidden(element: LexborNode) -> bool:
    attributes = element.attributes
    return "hidden" in attributes or bool(_HIDING_STYLE.search(attributes.get("style") or ""))


def _outline_of_element(element: LexborNode, number: int) -> Outline:
    tag = element.tag
    if tag not in _KEPT_TAGS:
        tag = "div" if tag in _BLOCK_TAGS else "span"
    outline: Outline = {"tag": tag, "n": number, "children": []}

    attributes = element.attributes
    address = address_of(element)
    if address:
        outline["address"] = address[:_MAX_SHOWN_ADDRESS]
    if tag == "img":
        outline["alt"] = attributes.get("alt") or ""
    # What a page hides may be a tab that its script would show, so it is kept, and only marked.
    if _is_hidden(element):
        outline["hidden"] = True
    for name in ("colspan", "rowspan"):
        span = attributes.get(name) or ""
        if span.isdecimal() and len(span) <= len(str(_MAX_SPAN)):
            outline[name] = min(int(span), _MAX_SPAN)
    return outline


def outline_of(tree: LexborHTMLParser) -> Outline:
    """Returns the page's `children`, and whether it `is_cut` for being too long."""
    numbers = {element.mem_id: number for number, element in enumerate(numbered_elements(tree))}
    top: list[Outline | str] = []
    element_count = 0
    stack = [(tree.body, top, 0)] if tree.body else []
    while stack and element_count < _MAX_ELEMENTS:
        node, siblings, depth = stack.pop()
        if node.is_text_node:
            siblings.append(node.text_content or "")
        elif node.is_element_node and node.tag not in _UNSEEN_TAGS:
            element_count += 1
            outline = _outline_of_element(node, numbers[node.mem_id])
            siblings.append(outline)
            for child in reversed(list(node.iter(include_text=True))):
                is_too_deep = depth >= _MAX_DEPTH and child.is_element_node
                stack.append((child, siblings if is_too_deep else outline["children"], depth + 1))
    return {"children": top, "is_cut": bool(stack)}
