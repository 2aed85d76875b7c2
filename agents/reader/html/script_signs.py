"""Tells from a page's HTML how likely it is that its scripts add text or links."""

import re

from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.document import Document
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.rendering import BrowserNeed, ScriptSigns
from trotline.schemas.verdicts import Page
from trotline.schemas.wire import digest

_BLANK_LENGTH = 25
_BARE_LENGTH = 200
_SHORT_SUBJECT_BYTES = 600
_MAX_EMPTY_ELEMENTS = 300
_MAX_NOTICE_LENGTH = 30

_CONTAINER_TAGS = frozenset("div main section article ul ol table tbody dl".split())
# These name the element in which a framework builds its app.
MOUNT_POINT = re.compile(
    r"(?:react-?|vue-?|main-?|q-)?(?:root|app)|_+(?:next|nuxt|gatsby)|app-root|swagger-ui"
)
_TEMPLATE_FIELD = re.compile(r"\{\{ ?[\w$][^{}]{0,80}\}\}")
_LOADING_NOTICE = re.compile(
    r"\W*(?:loading(?: \w+)?|please wait"
    r"|(?:数据|内容|页面)?(?:正在|努力|拼命)*(?:加载|載入|读取)(?:数据)?中?\W*(?:请稍[候后等])?)\W*",
    re.IGNORECASE,
)
_CALLS_THAT_FETCH = ("fetch(", "XMLHttpRequest", ".ajax(", "$.get", "$.post", "axios", ").load(")
# Names differ by numbers and by the hashes that bundlers add.
_VARYING_PART = re.compile(r"[0-9a-f]{8,}|\d+")


def script_signs_of(
    page: Page, document: Document, subject: str, options: ReadOptions, *, has_declared_article: bool
) -> ScriptSigns:
    """`has_declared_article` says that the text was read from data that the page holds for its scripts."""
    shown_length = document.shown_length()
    signs = ScriptSigns(None, "", len(subject), shown_length)
    if not document.unshown.script_urls:
        return signs

    signs.need = "possible"
    is_short = len(subject) < _SHORT_SUBJECT_BYTES and len(subject.encode()) < _SHORT_SUBJECT_BYTES
    has_article = has_declared_article or (page.page_class == "content" and not is_short)
    # A crawl without a browser only counts the pages that plainly need one.
    if has_article and not options.renders:
        return signs

    containers = _empty_containers(document)
    plain_need = None
    if not has_article:
        plain_need = _plain_need(page, document, containers, shown_length, is_short=is_short)
    if plain_need:
        signs.need = plain_need
    elif options.renders and (containers or _has_hint(page, document, options)):
        signs.need = "hinted"
    if options.renders:
        signs.template = _template_of(document, containers)
    return signs


def _empty_containers(document: Document) -> list[str]:
    """Returns the names of the elements that a script could find and fill: their ids, or their own tags."""
    columns = document.columns
    numbers = (columns.element_starts == columns.element_ends).nonzero()[0][:_MAX_EMPTY_ELEMENTS]
    names = []
    for number in numbers.tolist():
        element = document.elements[number]
        if element.end_run > element.first_run and document.text_of(element):
            continue
        if "-" in element.tag:
            names.append(element.tag)
        elif element.tag in _CONTAINER_TAGS and element.get("id"):
            names.append(element.get("id").lower())
    return names


def _plain_need(
    page: Page, document: Document, containers: list[str], shown_length: int, *, is_short: bool
) -> BrowserNeed | None:
    has_mount_point = any(map(MOUNT_POINT.fullmatch, containers))
    if shown_length < _BLANK_LENGTH or page.junk_kind == "empty-shell" or (has_mount_point and is_short):
        return "shell"
    if shown_length < _BARE_LENGTH or has_mount_point or _has_template_fields(document):
        return "likely"
    return "likely" if is_short and _says_loading(document) else None


def _has_template_fields(document: Document) -> bool:
    return any(
        _TEMPLATE_FIELD.search(text) and not block.some_styles & (styles.CODE | styles.HIDDEN)
        for text, block in zip(document.block_texts, document.blocks, strict=True)
        if "{{" in text
    )


def _says_loading(document: Document) -> bool:
    return any(
        len(text) <= _MAX_NOTICE_LENGTH and _LOADING_NOTICE.fullmatch(text) for text in document.block_texts
    )


def _has_hint(page: Page, document: Document, options: ReadOptions) -> bool:
    """Whether the page lacks something that the user expects, or has a script that fetches."""
    lacks_items = page.extracted is not None and min(page.extracted.filled.values(), default=0) == 0
    if lacks_items or page.selected is False or page.obstacles or options.wait_for:
        return True
    if any(call in code for code in document.unshown.scripts for call in _CALLS_THAT_FETCH):
        return True
    return _says_loading(document) or _has_template_fields(document)


def _template_of(document: Document, containers: list[str]) -> str:
    """Pages with the same scripts and the same empty containers will behave alike in a browser."""
    scripts = [url.partition("?")[0].rpartition("/")[2] for url in document.unshown.script_urls]
    names = _VARYING_PART.sub("", " ".join(scripts + containers))
    return digest(*sorted(set(names.split())), size=4)
