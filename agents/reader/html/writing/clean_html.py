"""Writes clean HTML. It is built anew from the outline, so none of the page's markup can slip through."""

from html import escape
from itertools import groupby

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Block, Document, Run
from trotline.agents.reader.html.writing.addresses import Links
from trotline.agents.reader.html.writing.nodes import (
    Cell,
    Code,
    Group,
    Heading,
    ItemList,
    Node,
    Paragraph,
    Table,
)
from trotline.agents.reader.html.writing.spans import MARKED_UP, Pictures, alt_of, code_of, spans_of

# The first is the outermost.
_INLINE_TAGS = (
    (styles.STRIKE, "del"),
    (styles.BOLD, "strong"),
    (styles.ITALIC, "em"),
    (styles.SUPERSCRIPT, "sup"),
    (styles.SUBSCRIPT, "sub"),
    (styles.CODE, "code"),
)
_HAS_TAG = sum(bit for bit, _ in _INLINE_TAGS)


def element(tag: str, content: str, attributes: str = "") -> str:
    """An element with no content is left out."""
    return f"<{tag}{attributes}>{content}</{tag}>" if content else ""


def text_node(text: str) -> str:
    return escape(text, quote=False)


class HtmlWriter:
    def __init__(self, document: Document, base_url: str) -> None:
        self._document = document
        self._links = Links(base_url)
        self._pictures = Pictures(document, base_url)

    def write(self, nodes: list[Node]) -> str:
        return "\n".join(filter(None, map(self._node, nodes)))

    def _node(self, node: Node) -> str:
        if isinstance(node, Paragraph):
            return element("p", self._paragraph(node))
        if isinstance(node, Heading):
            return element(f"h{node.level}", self._lines(node.lines))
        if isinstance(node, Code):
            language = node.block.code_language
            attributes = f' class="language-{escape(language)}"' if language else ""
            return element("pre", element("code", text_node(code_of(self._document, node.block)), attributes))
        if isinstance(node, ItemList):
            return self._list(node)
        if isinstance(node, Table):
            return self._table(node)
        if isinstance(node, Group):
            is_compact = node.tag in ("dt", "dd", "figcaption")
            content = self._compact(node.children) if is_compact else self.write(node.children)
            return element(node.tag, content)
        return "<hr>"

    def _compact(self, nodes: list[Node]) -> str:
        """The only paragraph of an item or a cell needs no <p>."""
        if (
            nodes
            and isinstance(nodes[0], Paragraph)
            and all(isinstance(node, ItemList) for node in nodes[1:])
        ):
            return self._paragraph(nodes[0]) + self.write(nodes[1:])
        return self.write(nodes)

    def _list(self, item_list: ItemList) -> str:
        items: list[str] = []
        list_attributes = "" if item_list.numbering in ("", "1") else f' type="{item_list.numbering}"'
        next_number = 1
        for item in item_list.items:
            content = self._compact(item.children)
            if not content:
                continue
            attributes = ""
            if item_list.numbering and item.number != next_number:
                if items:
                    attributes = f' value="{item.number}"'
                else:
                    list_attributes += f' start="{item.number}"'
            next_number = item.number + 1
            items.append(element("li", content, attributes))
        return element("ol" if item_list.numbering else "ul", "\n".join(items), list_attributes)

    def _table(self, table: Table) -> str:
        lines = [element("caption", self._compact(table.caption))]
        for row_number, row in enumerate(table.grid):
            cells = [
                cell for column, cell in enumerate(row) if (cell.row, cell.column) == (row_number, column)
            ]
            lines.append(element("tr", "".join(map(self._cell, cells))))
        return element("table", "\n".join(filter(None, lines)))

    def _cell(self, cell: Cell) -> str:
        tag = "th" if cell.is_header else "td"
        attributes = ""
        if cell.rowspan > 1:
            attributes += f' rowspan="{cell.rowspan}"'
        if cell.colspan > 1:
            attributes += f' colspan="{cell.colspan}"'
        return f"<{tag}{attributes}>{self._compact(cell.children)}</{tag}>"

    def _paragraph(self, paragraph: Paragraph) -> str:
        label = self._line(paragraph.label).rstrip() if paragraph.label else ""
        return f"{label} {self._lines(paragraph.lines)}".strip()

    def _lines(self, lines: list[Block]) -> str:
        return "<br>".join(filter(None, map(self._line, lines)))

    def _line(self, block: Block) -> str:
        if not block.some_styles & MARKED_UP and block.text.isprintable() and "\\" not in block.text:
            return text_node(block.text)
        parts = []
        for _, group in groupby(spans_of(self._document, block), lambda span: id(span.link)):
            spans = list(group)
            content = self._styled(spans, 0)
            url = self._links.url_of(spans[0].link)
            parts.append(element("a", content, f' href="{escape(url)}"') if url else content)
        return "".join(parts)

    def _styled(self, spans: list[Run], level: int) -> str:
        """Writes the tags of `_INLINE_TAGS` from `level` on."""
        if level == len(_INLINE_TAGS) or not any(span.style & _HAS_TAG for span in spans):
            return "".join(map(self._span, spans))
        bit, tag = _INLINE_TAGS[level]
        parts = []
        for has_style, group in groupby(spans, lambda span: span.style & bit):
            content = self._styled(list(group), level + 1)
            parts.append(element(tag, content) if has_style else content)
        return "".join(parts)

    def _span(self, span: Run) -> str:
        if span.style & styles.DISPLAY_MATH:
            return element("span", text_node(rf"\[{span.text}\]"), ' class="math display"')
        if span.style & styles.MATH:
            return element("span", text_node(rf"\({span.text}\)"), ' class="math inline"')
        if span.embedded is None:
            return text_node(span.text)
        if span.style & styles.CHECKBOX:
            checked = " checked" if "checked" in span.embedded.attributes else ""
            return f'<input type="checkbox" disabled{checked}> '
        alt = alt_of(span.embedded)
        url = self._pictures.url_of(span.embedded)
        if self._pictures.is_copy(span.embedded, url):
            return ""
        if url is None:
            return f'<img alt="{escape(alt)}">' if alt else ""
        return f'<img src="{escape(url)}" alt="{escape(alt)}">'
