"""Writes GitHub's Markdown. The only HTML in it is <sup>, <sub> and <br>."""

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.writing.escaping import (
    as_heading,
    as_paragraph,
    code_block,
    code_span,
    is_inert,
)
from trotline.agents.reader.html.writing.lists import numeral
from trotline.agents.reader.html.writing.markdown_spans import LineWriter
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
from trotline.agents.reader.html.writing.spans import code_of, spans_of
from trotline.agents.reader.html.writing.tables import texts_of_rows

LINE_BREAK = "  \n"
# A list ends where its sign changes, and in no other way if another list follows it.
_OTHER_SIGN = {"-": "+", "+": "-", ".": ")", ")": "."}


class MarkdownWriter:
    def __init__(self, document: Document, base_url: str) -> None:
        self._document = document
        self._lines = LineWriter(document, base_url)

    def write(self, nodes: list[Node], *, is_item: bool = False) -> str:
        parts: list[str] = []
        last_sign = ""  # That of the list that was written last, if nothing has followed it.
        leaves = _without_plain_groups(nodes)
        for node in leaves:
            sign = ""
            if isinstance(node, ItemList):
                text, sign = self._list(node, last_sign)
            else:
                text = self._node(node)
            if not text:
                continue
            # A numbered list can follow a line of text directly only if it starts at 1.
            is_tight = is_item and len(leaves) == 2 and isinstance(leaves[0], Paragraph)
            parts.append("\n" if is_tight and sign and text.startswith(("- ", "1. ")) else "\n\n")
            parts.append(text)
            last_sign = sign
        return "".join(parts[1:])

    def _node(self, node: Node) -> str:
        if isinstance(node, Paragraph):
            return self._paragraph(node)
        if isinstance(node, Heading):
            text = " ".join(filter(None, [self._lines.write(line, is_heading=True) for line in node.lines]))
            return as_heading(text, node.level) if text else ""
        if isinstance(node, Code):
            code = code_of(self._document, node.block)
            return code_block(code, node.block.code_language) if code else ""
        if isinstance(node, Table):
            return self._table(node)
        if isinstance(node, Group):
            return self._term(node) if node.tag == "dt" else self._quotation(node)
        return "---"

    def _paragraph(self, paragraph: Paragraph, *, is_term: bool = False) -> str:
        block = paragraph.lines[0]
        may_be_formula = block.all_styles & styles.DISPLAY_MATH or block.text.startswith("\\")
        if may_be_formula and len(paragraph.lines) == 1 and paragraph.label is None:
            spans = spans_of(self._document, block)
            if len(spans) == 1 and spans[0].style & styles.DISPLAY_MATH and not is_inert(spans[0].text):
                return code_block(spans[0].text, "math")
        return LINE_BREAK.join(map(as_paragraph, self._lines_of(paragraph, is_term=is_term)))

    def _lines_of(self, paragraph: Paragraph, *, is_term: bool = False) -> list[str]:
        label = self._lines.write(paragraph.label) if paragraph.label else ""
        lines = [self._lines.write(line, is_term=is_term) for line in paragraph.lines]
        if label:
            lines[0] = f"{label} {lines[0]}".rstrip()
        return [line for line in lines if line]

    def _term(self, term: Group) -> str:
        """Markdown has no definition lists. A term is bold, and its definition follows it."""
        texts = [self._paragraph(node, is_term=True) for node in term.children if isinstance(node, Paragraph)]
        return "\n\n".join(filter(None, texts))

    def _quotation(self, quotation: Group) -> str:
        text = self.write(quotation.children)
        if not text:
            return ""
        return "\n".join([f"> {line}" if line else ">" for line in text.split("\n")])

    def _list(self, item_list: ItemList, last_sign: str) -> tuple[str, str]:
        """Also returns the sign of the last item."""
        is_numbered = bool(item_list.numbering) and all(item.number >= 0 for item in item_list.items)
        sign = "." if is_numbered else "-"
        if sign == last_sign:
            sign = _OTHER_SIGN[sign]
        texts: list[str] = []
        next_number = 0
        for item in item_list.items:
            text = self.write(item.children, is_item=True)
            if not text:
                continue
            if is_numbered:
                # A parser reads only a list's first number, so a jump has to start a new list.
                if texts and item.number != next_number:
                    sign = _OTHER_SIGN[sign]
                next_number = item.number + 1
                marker = f"{item.number}{sign} "
            else:
                marker = f"{sign} "
                if item_list.numbering:
                    text = f"{item.number}\\.\n\n{text}"  # Markdown has no numbers below zero.
            texts.append(marker + _indented(text, " " * len(marker)))
        return "\n".join(texts), sign

    def _table(self, table: Table) -> str:
        caption = self.write(table.caption)
        rows = list(texts_of_rows(table, self._cell))
        if not any(map(any, rows)):
            return caption
        width = max(map(len, rows))
        header = rows.pop(0) if table.has_header else []
        header += [""] * (width - len(header))
        lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * width, *rows]]
        return "\n".join([caption, "", *lines] if caption else lines)

    def _cell(self, cell: Cell) -> str:
        # A bar ends a cell even within code.
        return "<br>".join(self._lines_in_cell(cell.children)).replace("|", "\\|")

    def _lines_in_cell(self, nodes: list[Node]) -> list[str]:
        """A cell can hold only one line of Markdown, so the caller joins these lines with <br>."""
        lines = []
        for node in nodes:
            if isinstance(node, Paragraph):
                lines += self._lines_of(node)
            elif isinstance(node, Heading):
                lines += self._lines_of(Paragraph(node.lines))
            elif isinstance(node, Code):
                code = code_of(self._document, node.block)
                lines += [code_span(line) if line.strip() else "" for line in code.split("\n")]
            elif isinstance(node, Group):
                lines += self._lines_in_cell(node.children)
            elif isinstance(node, ItemList):
                for item in node.items:
                    marker = f"{numeral(item.number, node.numbering)}. " if node.numbering else "- "
                    item_lines = self._lines_in_cell(item.children)
                    lines += [marker + line for line in item_lines[:1]] + item_lines[1:]
            elif isinstance(node, Table):
                lines += self._lines_in_cell(node.caption)
                rows = texts_of_rows(node, lambda cell: " ".join(self._lines_in_cell(cell.children)))
                lines += [", ".join(filter(None, row)) for row in rows]
        return lines


def _indented(text: str, indent: str) -> str:
    """Indents each line after the first, unless it is empty."""
    first, *others = text.split("\n")
    return "\n".join([first, *[indent + line if line else line for line in others]])


def _without_plain_groups(nodes: list[Node]) -> list[Node]:
    """Puts its children in the place of each group for which Markdown has no form."""
    result = []
    for node in nodes:
        if isinstance(node, Group) and node.tag != "blockquote" and not _is_simple_term(node):
            result += _without_plain_groups(node.children)
        else:
            result.append(node)
    return result


def _is_simple_term(group: Group) -> bool:
    return group.tag == "dt" and all(isinstance(child, Paragraph) for child in group.children)
