"""Notices the controls that lead to more pages in a browser, but from which no URL could be read.

The user is told that pages lie out of reach, so carousels, tabs, menus and comments must not count.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document, Element
from trotline.agents.reader.html.links import javascript, labels
from trotline.agents.reader.html.links.anchors import Anchors
from trotline.agents.reader.html.links.controls import code_of
from trotline.agents.reader.html.links.marks import is_action, relations_of
from trotline.agents.reader.html.links.pagers import Control, Row, rows_of
from trotline.schemas.verdicts import Obstacle

_MAX_CONTROLS = 500
_MAX_LABEL_RUNS = 6
_MAX_ELEMENTS_SEARCHED = 40
_MIN_ENTRIES = 5
_MAX_ENTRY_RUNS = 30
_MIN_ENTRY_BYTES = 20  # That is about four words, in English or in Chinese.

_WIDGET_NAME = re.compile(
    r"carousel|slide|swiper|slick|owl-|splide|flickity|glide|gallery|banner|focus|dots|bullet|lightbox|thumb"
    r"|comment|review|repl(?:y|ies)|rating|question|testimonial|calendar|datepicker|wizard|step|quiz|survey"
    r"|related|recommend|sidebar|widget|instagram|sbi_|(?<![a-z])tabs?(?![a-z])"
)
_COMMENT_NAME = re.compile("comment|review|reply", re.IGNORECASE)
_PAGING_CALL = re.compile(r"pag(?:e|ing)\w{0,20}+\s*+\(|page\$", re.IGNORECASE)
# A form's "Next" may do this too.
_POSSIBLE_PAGING_CODE = re.compile(r"page|dopostback|submit\(|(?<!void)\(['\"]?[1-9]", re.IGNORECASE)
# A function with such a name changes the page that is shown, and opens no other.
_FUNCTION_WITHIN_PAGE = re.compile(
    r"toggle|tab(?!le)|expand|collapse|fold|hide|menu|slide|scroll|play|share|track|event|push|^_?ga|gtag"
    r"|cart|filter|sort|select|choose|switch|change|^set|copy|vote|modal|faq|answer|element|^\$|jquery"
    r"|reply|comment|translat|lang|\.call$",
    re.IGNORECASE,
)


def obstacles_of(
    document: Document, anchors: Anchors, without_url: list[int], *, has_next: bool, is_listing: bool
) -> list[Obstacle]:
    """`without_url` are the numbers of the controls that gave no link."""
    obstacles: list[Obstacle] = []
    if not has_next:
        rows = list(rows_of(document, _labelled_controls(document, anchors, without_url)))
        rows = [row for row in rows if not _WIDGET_NAME.search(row.names)]
        pagers = [row for row in rows if _is_scripted_pager(document, row)]
        if any(is_listing or not _follows_comments(document, row) for row in pagers):
            obstacles.append("script-paging")
        # Below an article, such a button adds comments or suggestions.
        if is_listing and (any(row.count_of("more") for row in rows) or _has_plain_load_more(document)):
            obstacles.append("load-more")
        unfollowed = anchors.unfollowed[-_MAX_CONTROLS:]
        if any(_is_link_to_next_page(document, anchors, number) for number in unfollowed):
            obstacles.append("nofollow-paging")
    if len(without_url) >= _MIN_ENTRIES and _has_scripted_entries(document, anchors, without_url):
        obstacles.append("script-links")
    return obstacles


def _is_link_to_next_page(document: Document, anchors: Anchors, number: int) -> bool:
    element = document.elements[number]
    if not element.style & styles.LINK or element.end_run - element.first_run > _MAX_LABEL_RUNS:
        return False
    return "next" in relations_of(element.attributes) or labels.kind_of(anchors.label_of(number)) == "page"


def _labelled_controls(document: Document, anchors: Anchors, without_url: list[int]) -> Iterator[Control]:
    numbers = sorted({*without_url, *document.numbers_by_tag.get("button", ())})
    for number in numbers[-_MAX_CONTROLS:]:
        element = document.elements[number]
        runs = element.end_run - element.first_run
        # A control with no text is an icon, unless it is an <input>.
        if runs > _MAX_LABEL_RUNS or (not runs and element.tag != "input") or _is_disabled(element):
            continue
        kind = labels.kind_of(anchors.label_of(number))
        if kind:
            yield Control(number, kind, None)


def _is_disabled(element: Element) -> bool:
    return (
        "disabled" in element.attributes or "disabled" in element.names or element.style & styles.HIDDEN > 0
    )


def _is_scripted_pager(document: Document, row: Row) -> bool:
    elements = [document.elements[control.number] for control in row.controls]
    codes = [code_of(element) for element in elements]
    has_numbers = row.count_of("number") >= 2
    has_page_words = row.count_of("page") > 0
    has_steps = row.count_of("step") > 0
    if any(map(_PAGING_CALL.search, codes)):
        return has_numbers or has_page_words or has_steps
    if any(map(_POSSIBLE_PAGING_CODE.search, codes)) or any("data-page" in e.attributes for e in elements):
        return (
            has_page_words
            or (has_numbers and has_steps)
            or (row.is_named_as_pager and (has_numbers or has_steps))
        )
    # A list of one page often has a pager whose controls do nothing.
    return has_numbers and (row.is_named_as_pager or has_page_words)


def _follows_comments(document: Document, row: Row) -> bool:
    number = row.controls[0].number
    before = document.elements[max(number - _MAX_ELEMENTS_SEARCHED, 0) : number]
    return any(_COMMENT_NAME.search(element.names) for element in before)


def _has_plain_load_more(document: Document) -> bool:
    """On Chinese sites the button is often a bare <div>, to which a script attaches the handler."""
    for text in ("加载更多", "点击加载更多"):
        if text in document.block_texts:
            block = document.blocks[document.block_texts.index(text)]
            return not block.some_styles & (styles.HIDDEN | styles.LINK)
    return False


def _has_scripted_entries(document: Document, anchors: Anchors, without_url: list[int]) -> bool:
    """The entries of a list have headlines, and call one function with different arguments."""
    arguments_by_function = defaultdict(set)
    for number in without_url[:_MAX_CONTROLS]:
        element = document.elements[number]
        code = code_of(element)
        runs = element.end_run - element.first_run
        if "(" not in code or not 0 < runs <= _MAX_ENTRY_RUNS or element.tag == "button":
            continue
        for call in javascript.calls_in(code)[:1]:
            if _FUNCTION_WITHIN_PAGE.search(call.name) or _WIDGET_NAME.search(element.names.lower()):
                continue
            has_headline = len(anchors.label_of(number).encode()) >= _MIN_ENTRY_BYTES
            if has_headline and not is_action(element.attributes):
                arguments_by_function[call.name].add(call.arguments)
    return any(len(arguments) >= _MIN_ENTRIES for arguments in arguments_by_function.values())
