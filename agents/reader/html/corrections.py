"""Corrects the title and the main text where a page's structure says more than the model has learnt."""

import numpy as np

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document, Element
from trotline.agents.reader.html.metadata.headings import Heading, headings_of, is_aside
from trotline.agents.reader.html.metadata.surroundings import is_site_header, with_ancestors
from trotline.agents.reader.html.metadata.titles import Title
from trotline.agents.reader.html.page_text import Flags, is_shown
from trotline.agents.reader.html.script_signs import MOUNT_POINT

_MIN_ROWS = 4
_MIN_KEPT_ROWS = 2
_MIN_KEPT_SHARE = 0.2


def _only_headline(document: Document, title: Title) -> Heading | None:
    """Returns the page's one <h1>, if its title is something else that the page does not show."""
    # A title that is shown only as a link is the page's entry in a menu.
    if title.block is not None and not document.blocks[title.block].all_styles & styles.LINK:
        return None
    headings = headings_of(document, "h1")
    if len(headings) != 1:
        return None
    (heading,) = headings
    is_link = document.blocks[heading.block].all_styles & (styles.LINK | styles.HIDDEN)
    if is_link or heading.text in title.text or is_aside(document, heading):
        return None
    return heading


def title_of_app(document: Document, title: Title) -> Title:
    """Many apps keep their shell's <title> on every page."""
    heading = _only_headline(document, title)
    if heading is None or any(map(is_site_header, with_ancestors(document, heading.element))):
        return title
    return Title(heading.text, heading.block, "<h1>")


def with_headline(document: Document, is_main: Flags, title: Title) -> Flags:
    """The model leaves a headline to the title. One that is not the title would then be lost."""
    heading = _only_headline(document, title)
    if heading is None or is_main.argmax() != heading.block + 1:
        return is_main
    corrected = is_main.copy()
    corrected[heading.block] = True
    return corrected


def within_app(document: Document, is_main: Flags) -> Flags:
    """What stands around an app is the same on every page, so it cannot be all of the main text."""
    for element in document.elements:
        if element.end > element.start and MOUNT_POINT.fullmatch(element.get("id").lower()):
            is_inside = np.zeros_like(is_main)
            is_inside[element.start : element.end] = True
            is_inside &= is_shown(document)
            return is_main if (is_main & is_inside).any() or not is_inside.any() else is_inside
    return is_main


def with_whole_lists(document: Document, is_main: Flags) -> Flags:
    """The model has seen little of apps' markup, and keeps some rows of a list where it drops others."""
    corrected = is_main.copy()
    shown = is_shown(document)
    for rows in _lists_of(document):
        kept_rows = sum(is_main[row.start : row.end].any() for row in rows)
        if kept_rows >= max(_MIN_KEPT_ROWS, _MIN_KEPT_SHARE * len(rows)):
            blocks = slice(rows[0].start, rows[-1].end)
            corrected[blocks] |= shown[blocks]
    return corrected


def _lists_of(document: Document) -> list[list[Element]]:
    """Returns the runs of elements that follow one another and have the same markup."""
    lists: list[list[Element]] = []
    latest: dict[tuple[str, str, int], list[Element]] = {}
    for element in document.elements:
        classes = element.get("class")
        if element.end == element.start or not (classes or element.tag in ("li", "tr")):
            continue
        kind = (element.tag, classes, element.depth)
        if kind not in latest or latest[kind][-1].end != element.start:
            latest[kind] = []
            lists.append(latest[kind])
        latest[kind].append(element)
    return [rows for rows in lists if len(rows) >= _MIN_ROWS]
