"""Writes the kept blocks of a page in the format that the user asked for."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.dom.strings import without_controls
from trotline.agents.reader.html.writing.addresses import picture_url
from trotline.agents.reader.html.writing.clean_html import HtmlWriter, element, text_node
from trotline.agents.reader.html.writing.escaping import as_heading, escaped
from trotline.agents.reader.html.writing.markdown import MarkdownWriter
from trotline.agents.reader.html.writing.outline import outline_of
from trotline.agents.reader.html.writing.text import TextWriter

Mode = Literal["main", "markdown", "html", "body"]


def write(
    document: Document, kept: NDArray[np.bool_], mode: Mode, base_url: str, headline: str | None = None
) -> str:
    """`kept` has a flag for each block. The headline is written only in Markdown and HTML."""
    kept = kept & (document.columns.all_styles & styles.STRIPPED == 0)
    if mode == "body":
        writer = TextWriter(document)
        lines = [writer.line(document.blocks[number]) for number in np.flatnonzero(kept).tolist()]
        return "\n".join(filter(None, lines))

    nodes = outline_of(document, kept)
    if mode == "markdown":
        return _with_headline(MarkdownWriter(document, base_url).write(nodes), mode, headline)
    if mode == "html":
        return _with_headline(HtmlWriter(document, base_url).write(nodes), mode, headline)
    return TextWriter(document).write(nodes)


def picture_urls(document: Document, kept: NDArray[np.bool_], base_url: str) -> list[str]:
    """Returns the addresses of the pictures in the kept blocks, each once, in the page's order."""
    if not (document.columns.some_styles[kept] & styles.PICTURE).any():
        return []
    urls = []
    for picture in document.named("img"):
        if picture.start == picture.end or not kept[picture.start]:
            continue
        style = document.run_styles[picture.first_run]
        if style & styles.PICTURE and not style & styles.STRIPPED:
            urls.append(picture_url(picture, base_url))
    return list(dict.fromkeys(filter(None, urls)))


def _with_headline(text: str, mode: Mode, headline: str | None) -> str:
    line = " ".join(without_controls(headline or "").split())
    if not line:
        return text
    if mode == "markdown":
        return f"{as_heading(escaped(line), 1)}\n\n{text}".rstrip("\n")
    return f"{element('h1', text_node(line))}\n{text}".rstrip("\n")
