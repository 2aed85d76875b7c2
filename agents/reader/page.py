"""Reads one page, from one parse: links, title, text, metadata, relevance and class."""

import contextlib
import datetime
import re
from collections.abc import Iterable
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from trotline.agents.reader.classes import Signs, judge, size_of
from trotline.agents.reader.links import links_of
from trotline.agents.web.endless import calendar_year
from trotline.agents.web.fingerprints import fingerprint
from trotline.agents.web.terms import terms_of
from trotline.schemas.options import TextMode
from trotline.schemas.pages import Page

_MAX_FIELD_LENGTH = 500
_RELEVANCE_LENGTH = 100_000  # how much of the text is compared with the terms
_DOUBTFUL_LENGTH = 1500
_PROSE_LINE_SIZE = 90
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PLAIN: dict[str, Any] = {"alt_texts": False, "list_bullets": False, "form_fields": False, "links": False}
_DATE_METAS = ("article:published_time", "datepublished", "pubdate", "publishdate", "dc.date", "date")
_SCRIPTS = (("ja", "[\u3040-\u30ff]"), ("ko", "[\uac00-\ud7af]"), ("zh", "[\u4e00-\u9fff]"))


def _field(text: str | None) -> str | None:
    return _CONTROLS.sub("", " ".join((text or "").split()))[:_MAX_FIELD_LENGTH] or None


def _metas(document: Any) -> dict[str, list[str]]:
    metas: dict[str, list[str]] = {}
    for node in document.query_selector_all("meta[content]")[:]:
        name = node.getattr("name", "") or node.getattr("property", "") or node.getattr("itemprop", "")
        metas.setdefault(name.strip().lower(), []).append(node.getattr("content", ""))
    return metas


def _published(metas: dict[str, list[str]]) -> str | None:
    for value in (value for name in _DATE_METAS for value in metas.get(name, ())):
        if found := re.match(r"\s*(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})", value):
            with contextlib.suppress(ValueError):
                return datetime.date(*map(int, found.groups())).isoformat()
    return None


def _language(declared: str, text: str) -> str | None:
    """The script of the text goes first, because templates often declare English whatever they hold."""
    sample = text[:2000]
    for language, script in _SCRIPTS:
        if len(re.findall(script, sample)) > len(sample) / (5 if language == "zh" else 12):
            return language
    found = re.match(r"\s*([a-z]{2,3})(?![a-z])", declared.lower())
    return found[1] if found else None


def _judged(
    signs: Signs, title: str | None, main: str, about: tuple[str, ...], mode: TextMode, *, dated: bool = False
) -> Page:
    page = Page(**judge(signs)._asdict(), title=title)
    # A listing's subject is in its links, which the main text leaves out.
    subject = signs.text if page.page_class == "nav-shell" else main
    page.relevance = terms_of(about).relevance(title or "", subject[:_RELEVANCE_LENGTH])
    # What was taken for the main text may be a notice that many pages share, if it is a small part of them.
    doubtful = len(subject) < min(len(signs.text) / 2, _DOUBTFUL_LENGTH)
    page.fingerprint = fingerprint(title or "", subject, dated=dated, needs_same_title=doubtful)
    if mode != "none":
        page.text = _CONTROLS.sub("", main if mode == "main" else signs.text)
    return page


def _obey(page: Page, rules: Iterable[str]) -> Page:
    # "max-image-preview: none" is one rule with a value, and does not mean "none".
    words = set(re.split(r"[,;\s]+", re.sub(r":\s*", ":", ",".join(rules).lower())))
    page.noindex = not words.isdisjoint(("noindex", "none"))
    if not words.isdisjoint(("nofollow", "none")):
        page.links = []
    return page


def _prose_size(text: str) -> int:
    return sum(size for line in text.splitlines() if (size := size_of(line)) >= _PROSE_LINE_SIZE)


def read_html(
    html: str,
    url: str,
    about: tuple[str, ...] = (),
    mode: TextMode = "main",
    rules: Iterable[str] = (),
    codec: str = "utf-8",
) -> Page:
    """`rules` are the robots directives that came in the response's headers, and `codec` is its encoding."""
    tree = HTMLTree.parse(html.replace("\0", ""))
    document: Any = tree.document
    metas = _metas(document)
    visible = extract_plain_text(tree, main_content=False, **_PLAIN)
    main = extract_plain_text(tree, main_content=True, **_PLAIN)
    headline = _field(h1.text if (h1 := document.query_selector("h1")) else None)
    title = _field(tree.title) or _field(metas.get("og:title", [""])[0]) or headline
    links, bad_links = links_of(document, url, codec)
    size = size_of(visible)
    signs = Signs(
        heading=f"{title or ''}\n{headline or ''}",
        text=visible,
        size=size,
        link_size=min(sum(size_of(link.anchor) for link in links), size),
        prose_size=_prose_size(main),
        links=len(links),
        has_script=document.query_selector("script") is not None,
        has_password=document.query_selector("input[type=password]") is not None,
    )
    page = _judged(signs, title, main or visible, about, mode, dated=calendar_year(url) is not None)
    page.links, page.bad_links, page.published = links, len(bad_links), _published(metas)
    page.author = _field(metas.get("author", [""])[0])
    page.language = _language(document.query_selector("html").getattr("lang", ""), main or visible)
    return _obey(page, [*rules, *metas.get("robots", ()), *metas.get("trotline", ())])


def read_plain_text(
    text: str, about: tuple[str, ...] = (), mode: TextMode = "main", rules: Iterable[str] = ()
) -> Page:
    size = size_of(text)
    signs = Signs("", text, size, link_size=0, prose_size=size, links=0, has_script=False, has_password=False)
    page = _judged(signs, None, text, about, mode)
    page.language = _language("", text)
    return _obey(page, rules)
