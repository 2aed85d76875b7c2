"""Reads a code block as it would be copied: with its lines and spaces, and no line numbers or buttons."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.line_numbers import (
    are_line_numbers,
    classes_of,
    is_line_number,
    with_ancestors,
)
from trotline.agents.reader.html.dom.styles import Attributes
from trotline.agents.reader.html.dom.superscripts import lowered, raised

_LINE_TAGS = frozenset(("div", "p", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"))
_BOX_TAGS = _LINE_TAGS | {"table", "tbody", "td", "ol", "ul", "pre"}
_IGNORED_TAGS = frozenset(("button", "script", "style", "svg", "template", "select", "textarea", "-comment"))
_LINE_CLASS = re.compile(r"(?<!\S)(?:[\w-]*[-_])?(?<!command-)line(?!\S)")
_CODE_LINE_CLASSES = frozenset(("line", "cm-line", "code-line", "token-line"))
_NOT_CODE_CLASS = re.compile("highlight(?:s|ed)")
_PROSE = "p, h1, h2, h3, h4, h5, h6, img, pre:not([class*=line])"

_LANGUAGE_CLASS = re.compile(
    r"\b(?:language-|lang-|lang:|highlight-(?:source-|text-)?|brush: ?|src src-|syntaxhighlighter "
    r"|sourceCode (?:numberSource )?)([\w+#]{1,20})"
)
_LANGUAGE_NAME = re.compile(r"[\w+#]{1,20}")
# Some highlighters give the bare name as a class.
_COMMON_LANGUAGES = frozenset(
    """bash c cpp csharp css diff go haskell html java javascript js json kotlin lua perl php python ruby rust
    scala sh shell sql swift toml typescript xml yaml""".split()
)
_NOT_LANGUAGES = ("default", "none", "plain", "plaintext", "text", "undefined")
# Most highlighters add only <span> elements with a class. Code with nothing else can be taken as it is.
_NEEDS_WALK = re.compile(
    r"<(?:/code><code|(?!/|span>|code>|(?:span|code) class=\"(?![^\"]*(?:line|ln|gutter))[^\"]*\">))"
)
_BLANK_LINES_AT_START = re.compile(r"(?:[ \t]*\n)*")
_MAX_DEPTH = 30
_NODES_SEARCHED = 30


class CodePiece(NamedTuple):
    text: str
    style: int
    link: Attributes | None  # Those of the <a> that it is the text of.


def read_code(node: LexborNode, marks: Mapping[int, int]) -> list[CodePiece]:
    """`marks` has the styles of the nodes that the user has selected or stripped, by their `mem_id`."""
    if not marks and not _NEEDS_WALK.search(node.inner_html or ""):
        code = node.text()
        if not code.lstrip()[:1].isdecimal():
            return [CodePiece(code, 0, None)]
    return _CodeReader(node, marks).read()


class _CodeReader:
    def __init__(self, block: LexborNode, marks: Mapping[int, int]) -> None:
        self._block = block
        self._marks = marks
        self._pieces: list[CodePiece] = []
        # Some highlighters put a newline in or after each line's element. Others leave it to a style sheet.
        self._owes_newline = False
        # The positions of the pieces that start a line, are a number, and are all that their element holds.
        self._leading_numbers: list[int] = []
        # Some editors make each line a bare <code>.
        self._has_code_lines = all(
            child.tag == "code" and not child.attributes for child in block.iter(include_text=True)
        )

    def read(self) -> list[CodePiece]:
        self._read_children(self._block, style=0, depth=0)
        pieces = self._pieces
        code = "".join([piece.text for piece in pieces])
        line_count = code.strip().count("\n") + 1
        if len(self._leading_numbers) < line_count:
            return pieces
        numbers = [pieces[position].text for position in self._leading_numbers]
        lines = [
            piece.text for position in self._leading_numbers for piece in pieces[position + 1 : position + 2]
        ]
        if are_line_numbers(numbers, lines):
            for position in self._leading_numbers:
                pieces[position] = CodePiece("", 0, None)
        return pieces

    def _is_at_line_start(self) -> bool:
        return not self._pieces or self._pieces[-1].text.endswith("\n")

    def _add(self, text: str, style: int, link: Attributes | None = None) -> None:
        if text:
            if self._owes_newline and not text.startswith("\n"):
                self._pieces.append(CodePiece("\n", style, None))
            self._owes_newline = False
        if text or link:
            self._pieces.append(CodePiece(text, style, link))

    def _read_children(self, parent: LexborNode, style: int, depth: int) -> None:
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                self._add(self._shown_text(node, parent), style)
            elif tag == "br":
                if not _ends_blank_line(node, parent):
                    self._add("\n", style)
            elif tag not in _IGNORED_TAGS:
                self._read_element(node, style | self._marks.get(node.mem_id, 0), depth)

    def _shown_text(self, node: LexborNode, parent: LexborNode) -> str:
        """Leaves out the white space that only lays out the page's source."""
        text = node.text_content or ""
        if parent.tag in _BOX_TAGS and parent.tag != "pre" and node.is_empty_text_node:
            neighbour = node.next or node.prev
            if neighbour is not None and neighbour.tag in _BOX_TAGS:
                return ""
        if self._block.tag != "pre" and node.prev is not None and node.prev.tag == "br":
            return text.removeprefix("\n")
        return text

    def _read_element(self, node: LexborNode, style: int, depth: int) -> None:
        tag = node.tag
        attributes = node.attributes
        classes = attributes.get("class") or ""
        class_style, _, _ = styles.BY_CLASS[classes]
        own_style = class_style | styles.style_of_attributes(attributes, is_box=True)
        if own_style & (styles.HIDDEN | styles.IGNORE) or is_line_number(node, attributes):
            return

        is_line = (
            tag in _LINE_TAGS
            or bool(own_style & styles.BOX)
            or "data-line" in attributes
            or ("line" in classes and bool(_LINE_CLASS.search(classes)))
            or (self._has_code_lines and depth == 0)
        )
        if (is_line and self._owes_newline) or (tag in _LINE_TAGS and not self._is_at_line_start()):
            self._add("\n", style)
        first_piece = len(self._pieces)
        starts_line = self._is_at_line_start()

        if tag == "a" and attributes.get("href"):
            self._add(node.text(), style, attributes)
        elif tag == "sup":
            self._add(raised(node.text()), style)
        elif tag == "sub":
            self._add(lowered(node.text()), style)
        elif depth < _MAX_DEPTH:
            self._read_children(node, style, depth + 1)
        else:
            self._add(node.text(), style)

        piece_count = len(self._pieces) - first_piece
        is_number = starts_line and piece_count == 1 and self._pieces[-1].text.strip(" ").isdecimal()
        if is_number and first_piece not in self._leading_numbers[-1:]:
            self._leading_numbers.append(first_piece)
        if is_line and not (piece_count and self._is_at_line_start()):
            self._owes_newline = True


def _is_line(node: LexborNode) -> bool:
    return bool(_LINE_CLASS.search(classes_of(node)))


def _ends_blank_line(line_break: LexborNode, parent: LexborNode) -> bool:
    """A blank line's element may hold a newline, to give it a height, as well as the <br> that ends it."""
    return line_break.next is None and _is_line(parent) and parent.text() == "\n"


def tidy_code(code: str) -> str:
    code = code.replace("\u00a0", " ").replace("\u200b", "")
    return _BLANK_LINES_AT_START.sub("", code, count=1).rstrip()


def is_styled_as_code(node: LexborNode, style: int) -> bool:
    """Whether an element that is no <pre> is a code block. `style` is its own."""
    if not style & styles.BOX or not style & (styles.AS_CODE | styles.MAY_BE_CODE):
        return False
    if style & styles.AS_CODE:
        return node.tag != "body" and node.css_first("p, pre, table, ul") is None and _has_lines(node)

    # A highlighter may make each line a box.
    line = _first_line(node)
    if line is None or _NOT_CODE_CLASS.search(classes_of(node)):
        return False
    if node.css_first(_PROSE) is not None:
        return False
    is_code_line = not _CODE_LINE_CLASSES.isdisjoint(classes_of(line).split())
    return is_code_line or sum(map(_is_line, node.css("[class*=line]"))) > 1


def _first_line(node: LexborNode) -> LexborNode | None:
    """Returns the first box that has the class of a line, unless some text but numbers comes before it."""
    for descendant in islice(node.traverse(include_text=True), 1, _NODES_SEARCHED):
        tag = descendant.tag
        if tag in ("div", "td", "pre") and _is_line(descendant):
            return descendant
        if tag == "pre" or (tag == "-text" and (descendant.text_content or "").strip("0123456789 \t\n")):
            break
    return None


def is_code_without_pre(code: LexborNode) -> bool:
    """Whether a <code> has several lines, and is all that its box holds."""
    parent = code.parent
    if parent is None or parent.tag not in ("div", "figure", "p", "blockquote"):
        return False
    # With white space on both sides, it is one of three nodes.
    for sibling in islice(parent.iter(include_text=True), 4):
        if sibling.mem_id != code.mem_id and not sibling.is_empty_text_node:
            return False
    return code.css_first("br") is not None or (parent.tag != "p" and _has_lines(code))


def _has_lines(node: LexborNode) -> bool:
    return "\n" in node.text().strip()


def language_of_code(node: LexborNode) -> str:
    """The language may be named on the block, on the <code> inside it, or on an element around it."""
    candidates = with_ancestors(node)
    inner = next(node.iter(), None)
    if inner is not None and inner.tag == "span" and inner.first_child is None:
        inner = inner.next
    if inner is not None and inner.tag == "code":
        candidates.insert(0, inner)
    for candidate in candidates:
        attributes = candidate.attributes
        classes = classes_of(candidate)
        name = attributes.get("data-language") or attributes.get("data-lang") or ""
        if not _LANGUAGE_NAME.fullmatch(name):
            match = _LANGUAGE_CLASS.search(classes)
            name = match[1] if match else ""
        if not name and (candidate.tag in ("pre", "code") or "highlight" in classes):
            name = next((word for word in classes.split() if word in _COMMON_LANGUAGES), "")
        if name:
            return "" if name in _NOT_LANGUAGES else name
    return ""
