"""Writes an element as HTML the way BeautifulSoup does, because existing schemas' patterns expect that."""

from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.elements import PREFORMATTED_TAGS, is_list_attribute
from trotline.agents.extraction.selectors import MARKER_PREFIX
from trotline.agents.web.text.html_names import VOID

_VOID_TAGS = frozenset([*VOID.split(), "spacer"])
# lxml does not know that these are void, so in its tree each holds the siblings that follow it.
_OPEN_IN_LXML = frozenset(["bgsound", "embed", "keygen", "source", "track", "wbr"])


def lxml_html_of(element: LexborNode) -> str:
    """Writes the element as Crawl4AI does, whose parser is lxml."""
    return html_of(element, open_tags=_OPEN_IN_LXML)


def html_of(element: LexborNode, open_tags: frozenset[str] = frozenset()) -> str:
    """A void element with one of the `open_tags` is written around its later siblings."""
    parts: list[str] = []
    # What is still to be written: an end tag, or a node with whether it is inside preformatted text.
    stack: list[str | tuple[LexborNode, bool]] = [(element, False)]
    while stack:
        entry = stack.pop()
        if isinstance(entry, str):
            parts.append(entry)
            continue
        node, is_preformatted = entry
        tag = node.tag
        if tag == "-text":
            text = _collapse_if_blank(node.text_content or "", is_preformatted)
            parts.append(escape(text, quote=False))
        elif tag == "-comment":
            parts.append(_comment(node, is_preformatted))
        elif tag in ("script", "style"):
            code = _collapse_if_blank(node.text(), is_preformatted=False)
            parts.append(f"{_start_tag(node)}{code}</{tag}>")
        else:
            first_child = node.next if tag in open_tags else node.first_child
            is_empty = tag in _VOID_TAGS and first_child is None
            parts.append(_start_tag(node, "/>" if is_empty else ">"))
            if not is_empty:
                stack.append(f"</{tag}>".lower())
            if tag in PREFORMATTED_TAGS:
                is_preformatted = True
            children = [(child, is_preformatted) for child in _siblings_from(first_child, open_tags)]
            stack.extend(reversed(children))
    return "".join(parts)


def _siblings_from(node: LexborNode | None, open_tags: frozenset[str]) -> Iterator[LexborNode]:
    """Ends with the first that has one of the `open_tags`, since that holds the others."""
    while node is not None:
        yield node
        node = None if node.tag in open_tags else node.next


def _start_tag(element: LexborNode, ending: str = ">") -> str:
    """Writes the names in lower case, and the attributes in alphabetical order."""
    parts = [f"<{element.tag}".lower()]
    attributes = [(name.lower(), value or "") for name, value in element.attributes.items()]
    for name, value in sorted(attributes):
        if name.startswith(MARKER_PREFIX):
            continue
        if is_list_attribute(element, name):
            value = " ".join(value.split())
        parts.append(f"{name}={_quote_attribute(value)}")
    return " ".join(parts) + ending


def _quote_attribute(value: str) -> str:
    value = escape(value, quote=False)
    if '"' in value and "'" not in value:
        return f"'{value}'"
    value = value.replace('"', "&quot;")
    return f'"{value}"'


def _comment(node: LexborNode, is_preformatted: bool) -> str:
    text = (node.html or "").removeprefix("<!--").removesuffix("-->")
    text = _collapse_if_blank(text or " ", is_preformatted)
    return f"<!--{text}-->"


def _collapse_if_blank(text: str, is_preformatted: bool) -> str:
    """BeautifulSoup keeps only one newline or space of a text that is all whitespace."""
    if is_preformatted or not text or text.strip(" \t\n\r\f"):
        return text
    return "\n" if "\n" in text else " "
