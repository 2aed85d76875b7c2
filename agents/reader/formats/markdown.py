"""The parser of Markdown, such as llms.txt. It renders the text, and has the HTML reader read all of that."""

import re
from collections.abc import Iterator
from html import escape
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from msgspec.structs import replace

from trotline.agents.reader.formats.base import Document, ParseResult
from trotline.agents.reader.html.declared_article.rich_text import markdown_parser
from trotline.agents.reader.html.dom.strings import tidy, without_controls
from trotline.agents.reader.html.links.kept import MAX_LINKS
from trotline.agents.reader.html.page import HtmlInput, read_html_pages
from trotline.agents.web.urls import resolve
from trotline.schemas.links import Link

if TYPE_CHECKING:
    from markdown_it.token import Token

# The Markdown parser is slow. Past this many characters, only paragraphs and inline links are told apart.
MAX_RENDERED_LENGTH = 200_000

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(\w[\w-]*+:.{0,10000}?)\n---[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(title|author|date):(.*)", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_INLINE_LINK = re.compile(r"(?<!!)\[([^\[\]\n]*+)\]\(([^\s()\[\]]++)\)")
_BARE_URL = re.compile(r"https?://[^\s<>`\"\u3000-\u303f\uff00-\uffef]+")
_WHOLE_PAGE = "body"


def parse(document: Document) -> ParseResult:
    fields, text = _split_front_matter(document.text)
    start, rest = _split_at_limit(text)
    tokens = markdown_parser().parse(start)
    rendered = markdown_parser().renderer.render(tokens, markdown_parser().options, {})
    html = f"{_head_of(fields)}<body><main>{rendered}{_roughly_rendered(rest)}"

    # Markdown has no menus to leave out, so all of it is the main text unless the user selects a part.
    options = document.read_options
    is_whole = not options.select
    keeps_source = options.text == "markdown" and is_whole and not options.strip
    html_options = replace(
        options, select=options.select or (_WHOLE_PAGE,), text="none" if keeps_source else options.text
    )
    other_links = (*document.header_links, *_bare_links(tokens, rest, document.url))
    (result,) = read_html_pages([HtmlInput(html, document.url, html_options, other_links=other_links)])

    page = result.page
    if is_whole:
        page.selected = None
        if _WHOLE_PAGE not in options.strip:
            del page.selector_matches[_WHOLE_PAGE]
    if keeps_source:
        page.text = without_controls(text).strip("\n")
    title = fields.get("title") or _first_heading(tokens)
    if title:
        page.title = title
        page.sources["title"] = "front matter" if fields.get("title") else "the first heading"
    return ParseResult(page, result.subject, pictures=result.pictures, shown=result.shown)


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    fields = {name: tidy(value).strip("\"'") for name, value in _FIELD.findall(match[1])}
    return fields, text[match.end() :]


def _split_at_limit(text: str) -> tuple[str, str]:
    if len(text) <= MAX_RENDERED_LENGTH:
        return text, ""
    end = text.rfind("\n", 0, MAX_RENDERED_LENGTH) + 1
    return text[:end], text[end:]


def _head_of(fields: dict[str, str]) -> str:
    metas = [f'<meta name="{name}" content="{escape(value)}">' for name, value in fields.items()]
    return "".join(metas)


def _roughly_rendered(text: str) -> str:
    with_links = _INLINE_LINK.sub(r'<a href="\2">\1</a>', escape(text))
    return "<p>" + _BLANK_LINE.sub("<p>", with_links) if text else ""


def _first_heading(tokens: list["Token"]) -> str:
    for token, content in pairwise(tokens):
        if token.type == "heading_open" and token.tag == "h1":
            parts = [part.content for part in content.children or () if part.type in ("text", "code_inline")]
            return tidy("".join(parts))
    return ""


def _bare_links(tokens: list["Token"], rest: str, url: str) -> Iterator[Link]:
    """GitHub's Markdown makes a link of a URL in the text, and lists of links are often written so."""
    texts = [part.content for token in tokens for part in token.children or () if part.type == "text"]
    texts.append(_INLINE_LINK.sub(" ", rest))
    for match in islice(_BARE_URL.finditer(" ".join(texts)), MAX_LINKS):
        href = match[0]
        # Punctuation after a URL belongs to the sentence.
        target = resolve(url, href.rstrip(".,;:!?'" if "(" in href else ".,;:!?')"))
        if target and target != url:
            yield Link(target)
