"""Reads the class, text, metadata and links of HTML pages, from a single parse of each.

Each page is parsed and walked by itself. The model then runs over all of them at once, since most of its cost
is the same for one page as for many. What is read from a page does not depend on the others.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from trotline.agents.extraction.testing import extract_with_fill_rates
from trotline.agents.reader.html.classifier.classifier import Classification
from trotline.agents.reader.html.corrections import title_of_app, with_headline, with_whole_lists, within_app
from trotline.agents.reader.html.declared_article.article import Article, find_article
from trotline.agents.reader.html.dom import styles
from trotline.agents.reader.html.dom.parsing import parse
from trotline.agents.reader.html.links.finder import links_of
from trotline.agents.reader.html.links.kept import within_limits
from trotline.agents.reader.html.links.layout import LinkLayout
from trotline.agents.reader.html.links.surroundings import Surroundings
from trotline.agents.reader.html.links.targets import base_of
from trotline.agents.reader.html.metadata.titles import Title
from trotline.agents.reader.html.model import Model, Prediction, shipped_model
from trotline.agents.reader.html.page_metadata import add_metadata
from trotline.agents.reader.html.page_text import (
    Flags,
    MainText,
    article_text,
    join_blocks,
    predicted_text,
    selected_text,
    shown_text,
    with_superscripts,
    written,
)
from trotline.agents.reader.html.parsed_page import ParsedPage, parse_page
from trotline.agents.reader.html.script_signs import script_signs_of
from trotline.agents.reader.html.selection import find_matches, narrowed
from trotline.agents.reader.html.shown import Shown
from trotline.agents.reader.html.subject import subject_of
from trotline.agents.reader.html.writing.writing import picture_urls
from trotline.agents.web.robots_directives import apply_directives
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.links import Link
from trotline.schemas.verdicts import Extracted, Page

_MAX_BOILERPLATE_LENGTH = 1500
# A selected text is prose if it has this many characters, and no more than this share of them is in links.
_MIN_PROSE_LENGTH = 200
_MAX_LINK_SHARE = 0.1
# A shorter main text may be only the introduction to a list.
_MIN_ARTICLE_BYTES = 1000


class HtmlInput(NamedTuple):
    html: str
    url: str
    read_options: ReadOptions
    codec: str = "utf-8"  # The encoding that the page came in.
    other_links: tuple[Link, ...] = ()  # Those that the response has apart from its HTML.
    is_app: bool = False  # It was a shell, which scripts have filled in a browser.


class ReadResult(NamedTuple):
    page: Page
    subject: str  # The text that says what the page is about.
    may_be_boilerplate: bool  # The subject is short, and is less than half of the page's text.
    pictures: tuple[str, ...]  # The URLs of the main text's pictures.
    shown: Shown
    surroundings: list[Surroundings]  # It is empty unless the crawl learns.


class _Prepared(NamedTuple):
    """All that needs the page's tree, which is then freed."""

    parsed: ParsedPage
    extracted: Extracted | None
    match_counts: dict[str, int]


def read_html_pages(inputs: Sequence[HtmlInput], model: Model | None = None) -> list[ReadResult]:
    """Reads all but the relevance and the fingerprint."""
    if not inputs:
        return []
    prepared = [_prepare(source) for source in inputs]
    predictions = (model or shipped_model()).predict([page.parsed for page in prepared])
    return list(map(_finish, inputs, prepared, predictions))


def read_html_page(
    html: str, url: str, read_options: ReadOptions, codec: str, model: Model | None = None
) -> ReadResult:
    (result,) = read_html_pages([HtmlInput(html, url, read_options, codec)], model)
    return result


def classify_all(sources: Sequence[tuple[str, str]]) -> list[Page]:
    """Takes the HTML and the URL of each page, and returns pages that have their class and nothing else."""
    predictions = shipped_model().predict([parse_page(html, url) for html, url in sources])
    return [_new_page(prediction.classification) for prediction in predictions]


def _prepare(source: HtmlInput) -> _Prepared:
    options = source.read_options
    dom = parse(source.html)
    extracted = None
    if options.schema:
        extracted = extract_with_fill_rates(options.schema.source, dom.tree, source.url)
    matches = find_matches(dom.tree, options.select, options.strip)
    return _Prepared(parse_page(dom, source.url, matches.marks), extracted, matches.counts)


def _finish(source: HtmlInput, prepared: _Prepared, prediction: Prediction) -> ReadResult:
    options = source.read_options
    document = prepared.parsed.document
    title = prepared.parsed.title
    is_main = prediction.is_main
    if source.is_app:
        title = title_of_app(document, title)
        is_main = with_whole_lists(document, within_app(document, is_main))
    prediction = prediction._replace(is_main=with_headline(document, is_main, title))
    parsed = dataclasses.replace(prepared.parsed, title=with_superscripts(title, document))
    base_url = base_of(document, parsed.url)

    page = _new_page(prediction.classification)
    page.truncated = parsed.truncated
    page.extracted = prepared.extracted
    page.selector_matches = prepared.match_counts
    if options.select:
        page.selected = any(prepared.match_counts[selector] for selector in options.select)
    surroundings = _add_links(page, parsed, source, prediction.is_main)

    # The main text is the user's selection, or else an article that is only data, or else the model's choice.
    article = None if page.selected else _find_article(page, parsed, prediction.is_main, options)
    if article:
        parsed = _with_title_of(article, parsed)
        text = article_text(article.document, parsed.title.text)
        _add_article(page, article, base_url)
        subject = text.on_one_line()
    elif page.selected:
        text = selected_text(document)
        subject = _subject_of_selection(page, parsed, prediction.is_main, text)
    else:
        text = predicted_text(document, prediction.is_main, parsed.title)
        subject = _subject_of_prediction(page, parsed, text)
    shown = Shown(parsed, text, is_selected=bool(page.selected))

    # These forms show the pictures, so they have the captions too.
    is_predicted = not article and not page.selected
    if is_predicted and options.text in ("markdown", "html") and prediction.is_caption.any():
        text = predicted_text(document, prediction.is_main | prediction.is_caption, parsed.title)

    add_metadata(page, parsed, prediction.is_main, subject)
    is_whole_body = options.text == "body" and not page.selected
    page.text = _body(parsed, text, base_url) if is_whole_body else written(text, options.text, base_url)
    apply_directives(page, parsed.declared.meta("robots", "trotline"))
    page.script_signs = script_signs_of(page, document, subject, options, has_declared_article=bool(article))

    is_short = len(subject) < _MAX_BOILERPLATE_LENGTH
    may_be_boilerplate = is_short and 2 * len(subject) < sum(map(len, document.block_texts))
    pictures = tuple(picture_urls(text.document, text.is_kept, base_url))
    return ReadResult(page, subject, may_be_boilerplate, pictures, shown, surroundings)


def _new_page(classification: Classification) -> Page:
    return Page(
        page_class=classification.page_class,
        confidence=classification.probabilities[classification.page_class],
        probabilities=classification.probabilities,
        reasons=classification.reasons,
        junk_kind=classification.junk_kind,
    )


def _make_content(page: Page, reason: str) -> None:
    """Overrules the model, which saw only what the page shows and nothing of the user's selectors."""
    if page.page_class == "content":
        return
    page.page_class = "content"
    page.confidence = 1.0
    page.probabilities = {"content": 1.0, "nav-shell": 0.0, "junk": 0.0}
    page.reasons = [reason]
    page.junk_kind = None


def _add_links(page: Page, parsed: ParsedPage, source: HtmlInput, is_main: Flags) -> list[Surroundings]:
    layout = LinkLayout(parsed.document, is_main) if source.read_options.link_context else None
    found = links_of(
        parsed.document,
        parsed.url,
        source.codec,
        layout,
        other_links=source.other_links,
        is_listing=page.page_class != "content" or _is_short(parsed, is_main),
        keeps_routes=source.read_options.renders,
    )
    page.links = found.links
    page.bad_links = len(found.bad_hrefs)
    page.obstacles = found.obstacles
    page.attachments = found.attachments
    return found.surroundings


def _main_length(parsed: ParsedPage, is_main: Flags) -> int:
    columns = parsed.document.columns
    return int(columns.run_lengths[is_main[columns.run_blocks]].sum())


def _is_short(parsed: ParsedPage, is_main: Flags) -> bool:
    """Bytes measure Chinese and English more alike than characters do."""
    if _main_length(parsed, is_main) >= _MIN_ARTICLE_BYTES:
        return False
    return len(join_blocks(parsed.document, is_main).encode()) < _MIN_ARTICLE_BYTES


def _body(parsed: ParsedPage, text: MainText, base_url: str) -> str:
    """Returns all that the page shows. An article that was only in its data follows."""
    parts = [written(shown_text(parsed.document), "body", base_url)]
    if text.is_declared:
        parts.append(written(text, "body", base_url))
    return "\n".join(filter(None, parts))


# The text that the model chose


def _subject_of_prediction(page: Page, parsed: ParsedPage, text: MainText) -> str:
    if page.page_class == "nav-shell":
        # A listing's subject is in its links, which the main text may leave out.
        return join_blocks(*narrowed(parsed.document, only_selected=False))
    return subject_of(text, parsed.title.block)


# The text that the user selected


def _subject_of_selection(page: Page, parsed: ParsedPage, is_main: Flags, text: MainText) -> str:
    subject = text.on_one_line()
    if len(subject) < _MIN_PROSE_LENGTH:
        # Many pages may share a short field, such as "In stock". That makes none of them a duplicate.
        predicted = predicted_text(parsed.document, is_main, parsed.title)
        return f"{subject} {_subject_of_prediction(page, parsed, predicted)}"

    # A selector such as `main` matches on listings and error pages too, so those keep their class.
    seems_to_lack_text = page.page_class == "nav-shell" or page.junk_kind in ("empty-shell", "spam")
    if seems_to_lack_text and _is_prose(parsed):
        _make_content(page, "what --select matches is prose")
    return subject


def _is_prose(parsed: ParsedPage) -> bool:
    columns = parsed.document.columns
    marks = columns.run_styles & (styles.SELECTED | styles.STRIPPED | styles.HIDDEN)
    is_counted = marks == styles.SELECTED
    length = columns.run_lengths[is_counted].sum()
    link_length = columns.run_lengths[is_counted & (columns.run_styles & styles.LINK > 0)].sum()
    return bool(length >= _MIN_PROSE_LENGTH and link_length <= _MAX_LINK_SHARE * length)


# An article that is only in the page's data


def _find_article(page: Page, parsed: ParsedPage, is_main: Flags, options: ReadOptions) -> Article | None:
    shown_length = _main_length(parsed, is_main)
    if parsed.title.block is not None and is_main[parsed.title.block]:
        shown_length -= len(parsed.document.block_texts[parsed.title.block])
    return find_article(parsed, max(shown_length, 0), page.junk_kind, options.strip)


def _with_title_of(article: Article, parsed: ParsedPage) -> ParsedPage:
    """A page that a script fills in may have only its site's name for a title."""
    if not article.title or parsed.title.block is not None:
        return parsed
    if article.title.casefold() == parsed.title.text.casefold():
        return parsed
    return dataclasses.replace(parsed, title=Title(article.title, None, article.source))


def _add_article(page: Page, article: Article, base_url: str) -> None:
    _make_content(page, f"it has an article in {article.source}")
    page.truncated |= article.truncated
    for selector, count in article.match_counts.items():
        page.selector_matches[selector] += count
    found = links_of(article.document, base_url)
    page.links = within_limits(page.links + found.links)
    page.attachments = list({each.url: each for each in found.attachments + page.attachments}.values())
