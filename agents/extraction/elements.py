"""Reads an element's text, or one of its attributes."""

import re

from selectolax.lexbor import LexborNode

from trotline.agents.web.text.html_names import BLOCK_ELEMENTS

# The elements whose whitespace is part of their content.
PREFORMATTED_TAGS = frozenset(["script", "style", "pre", "textarea"])
# The elements before and after which a browser starts a new line or cell.
_BLOCK_TAGS = frozenset([*BLOCK_ELEMENTS.split(), "br", "hr", "option", "select", "textarea", "title"])
_NON_TEXT_TAGS = frozenset(["script", "style", "template", "rt", "rp", "-comment"])

# Stands for the edge of a block. No text can contain it, because the parser lets no NUL through.
_BREAK = "\0"
_WHITESPACE = re.compile(r"[ \t\n\r\f]{2,}|[\t\n\r\f]")

# BeautifulSoup, and so Crawl4AI, splits some attributes into lists of words. It splits these on any element,
_LIST_ATTRIBUTES = frozenset(["class", "accesskey", "dropzone"])
# and these only on the elements that are named.
_LIST_ATTRIBUTE_TAGS = {
    "rel": ("a", "link", "area"),
    "rev": ("a", "link"),
    "headers": ("td", "th"),
    "accept-charset": ("form",),
    "archive": ("object",),
    "sizes": ("icon",),
    "sandbox": ("iframe",),
    "for": ("output",),
}


def text_of(element: LexborNode) -> str:
    """Returns the text on one line, spaced as a browser shows it. Preformatted text keeps its layout."""
    text = "".join(_text_pieces(element))
    if element.tag in PREFORMATTED_TAGS:
        return text.replace(_BREAK, "\n").strip()
    return _collapse_whitespace(text.replace(_BREAK, " "))


def lines_of(element: LexborNode) -> str:
    """Returns the text with a line for each block, and no empty lines."""
    blocks = "".join(_text_pieces(element)).split(_BREAK)
    lines = [_collapse_whitespace(block) for block in blocks if block]
    return "\n".join([line for line in lines if line])


def text_nodes_of(element: LexborNode) -> str:
    """Returns the text with a line for each text node, so that every tag ends a line."""
    lines = [_collapse_whitespace(piece) for piece in _text_pieces(element) if piece != _BREAK]
    return "\n".join([line for line in lines if line])


def own_text_of(element: LexborNode) -> str:
    """Returns the text without that of the child elements."""
    return _collapse_whitespace(element.text(deep=False, separator=" "))


def glued_text_of(element: LexborNode) -> str:
    """Returns the text as Crawl4AI does: each text node is stripped, and nothing is put between them."""
    return "".join([piece.strip() for piece in _text_pieces(element) if piece != _BREAK])


def attribute_of(element: LexborNode, name: str) -> str | list[str] | None:
    """Returns an attribute's value, whatever the case of its name, or None if the element lacks it."""
    attributes = element.attributes
    if name not in attributes:
        name = next((other for other in attributes if other.lower() == name.lower()), "")
        if not name:
            return None
    value = attributes[name] or ""
    if is_list_attribute(element, name):
        return value.split()
    return value


def is_list_attribute(element: LexborNode, name: str) -> bool:
    if name in _LIST_ATTRIBUTE_TAGS:
        return element.tag in _LIST_ATTRIBUTE_TAGS[name]
    return name in _LIST_ATTRIBUTES


def _text_pieces(element: LexborNode) -> list[str]:
    """Returns the element's text nodes in order, with _BREAK at the start and the end of each block."""
    pieces: list[str] = []
    # For each open element: the node that follows it, and whether it is a block.
    stack: list[tuple[LexborNode | None, bool]] = []
    node = element.first_child
    while node is not None or stack:
        if node is None:
            node, is_block = stack.pop()
            if is_block:
                pieces.append(_BREAK)
            continue
        tag = node.tag
        if tag == "-text":
            pieces.append(node.text_content or "")
            node = node.next
        elif tag in _NON_TEXT_TAGS:
            node = node.next
        else:
            is_block = tag in _BLOCK_TAGS
            if is_block:
                pieces.append(_BREAK)
            stack.append((node.next, is_block))
            node = node.first_child
    return pieces


def _collapse_whitespace(text: str) -> str:
    return _WHITESPACE.sub(" ", text).strip()
