"""`trotline inspect`: what the reader makes of one page."""

from pathlib import Path
from typing import Any

import msgspec

from trotline.agents.intake.options import check_options
from trotline.agents.reader.documents import read_document
from trotline.agents.reader.html.dom.parsing import MAX_TAGS
from trotline.agents.reader.html.metadata.json_ld import things_in, types_of
from trotline.agents.web.file_formats import SNIFFED_BYTES, formats_starting, has_document_extension
from trotline.agents.web.http.charsets import decode
from trotline.agents.web.urls import check_seed_url
from trotline.cli.commands.extraction.declarations import InspectArguments
from trotline.cli.commands.extraction.examples import valid_text
from trotline.cli.commands.extraction.samples import is_url, load_pages
from trotline.cli.runtime import interrupts
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.output import Terminal
from trotline.files.text import read_bytes
from trotline.formatting import counted, rendering_counts, rendering_lines, safe, size
from trotline.reading import PLACEHOLDER_URL, read_given_file
from trotline.schemas.errors import UsageError
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.links import Link
from trotline.schemas.options import MAX_DOCUMENT_BYTES, MAX_PAGE_BYTES, SELECTOR_OPTIONS
from trotline.schemas.rendering import Rendering
from trotline.schemas.verdicts import Page

_SHOWN_LINKS = 50
_SHOWN_TYPE_CHARACTERS = 200
_METADATA_FIELDS = ("title", "author", "published", "language", "canonical")
# These fields of a page mean something only within a crawl.
_CRAWL_FIELDS = (
    "fingerprint",
    "words",
    "embedding_input",
    "similarity",
    "extracted",
    "extra",
    "content_hash",
    "script_signs",
)
_ROLES = {"next": "paging", "redirect": "a redirect", "action": "changes something", "document": "a document"}
_GUESSES = {
    "script": "guessed from a script",
    "handler": "guessed from a click handler",
    "option": "guessed from a drop-down",
    "attribute": "guessed from a data attribute",
    "paging": "guessed from the pager's script",
}
_OBSTACLES = {
    "nofollow-paging": "its link to the next page says nofollow",
    "script-paging": "its pager only runs a script",
    "load-more": 'its "load more" button only runs a script',
    "script-links": "the entries of its list only run a script",
}


def inspect(arguments: InspectArguments) -> int:
    options = check_options(arguments.crawl_options)
    read_options = ReadOptions(
        about=options.about,
        avoid=options.avoid,
        text=options.text,
        select=options.select,
        strip=options.strip,
        documents=True,
    )
    rendering = None
    renders = check_options(arguments.render_options).renders
    if is_url(arguments.page) or (renders and not has_document_extension(arguments.page)):
        (fetched,) = interrupts.run(load_pages(arguments, [arguments.page], read_options, Terminal()))
        url = fetched.url
        page = fetched.page
        rendering = fetched.fetch.rendering
    else:
        url = check_seed_url(PLACEHOLDER_URL if arguments.url is None else arguments.url)
        page = _read_saved_page(arguments.page, url, read_options)

    if arguments.json:
        facts = _page_facts(url, page)
        facts["rendered"] = rendering is not None
        facts["rendering"] = msgspec.to_builtins(msgspec.structs.asdict(rendering)) if rendering else None
        print_json(facts)
    else:
        print(safe("\n".join(_page_lines(page, read_options, rendering))))
    return 0


def _read_saved_page(path: str, url: str, read_options: ReadOptions) -> Page:
    body = read_bytes(path, MAX_DOCUMENT_BYTES)
    name = Path(valid_text(path)).name
    if has_document_extension(name) or formats_starting(body[:SNIFFED_BYTES]):
        return read_given_file(body, url, name, read_options)
    if len(body) > MAX_PAGE_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_PAGE_BYTES >> 20} MiB")
    html, codec, _ = decode(body)
    return read_document(html, url, read_options, codec=codec)


def _page_facts(url: str, page: Page) -> dict[str, Any]:
    facts: dict[str, Any] = {"url": url, **msgspec.structs.asdict(page)}
    facts["links"] = [_link_facts(link) for link in page.links]
    facts["attachments"] = msgspec.to_builtins(page.attachments)
    facts["needs_browser"] = page.seems_to_need_browser
    facts["file"] = msgspec.to_builtins(page.file)
    for name in _CRAWL_FIELDS:
        del facts[name]
    return facts


def _link_facts(link: Link) -> dict[str, str]:
    marks = {"role": link.role, "guess": link.guess}
    return {"url": link.url, "anchor": link.anchor, **{name: mark for name, mark in marks.items() if mark}}


def _labelled(label: str, text: object) -> str:
    return f"{label:<11}{text}"


def _browser_lines(page: Page, rendering: Rendering | None) -> list[str]:
    if rendering:
        notes = [_labelled("", line) for line in rendering_lines(rendering)]
        return [_labelled("rendered", f"with {rendering_counts(rendering)}"), *notes]
    if page.seems_to_need_browser:
        return [_labelled("scripts", "it looks as if a script would fill it in; --render auto runs them")]
    return []


def _page_lines(page: Page, read_options: ReadOptions, rendering: Rendering | None) -> list[str]:
    lines = [
        *_class_lines(page),
        *_browser_lines(page, rendering),
        *_metadata_lines(page),
        *_selector_lines(page, read_options),
    ]
    if read_options.about:
        lines.append(_labelled("relevance", page.relevance))
    if page.file:
        pages = f", {counted(page.file.pages, 'page')}" if page.file.pages else ""
        lines.append(_labelled("file", f"{page.file.name}  ({size(page.file.bytes)}{pages})"))
    lines += [
        _labelled("attachment", f"{each.name}  ({each.url})") for each in page.attachments[:_SHOWN_LINKS]
    ]
    if page.truncated and page.file:
        lines.append(_labelled("truncated", "it has scanned pages, or is over the limit on pages or text"))
    elif page.truncated:
        lines.append(_labelled("truncated", f"only its first {MAX_TAGS:,} tags were read"))
    if page.noindex:
        lines.append(_labelled("noindex", "a crawl would give no record for it"))
    lines += ["", page.text or "(no text)", "", *_link_lines(page)]
    return lines


def _class_lines(page: Page) -> list[str]:
    page_class = f"{page.page_class}, {page.junk_kind}" if page.junk_kind else page.page_class
    probabilities = ", ".join(f"{name} {probability:.2f}" for name, probability in page.probabilities.items())
    return [
        _labelled("class", f"{page_class}  ({probabilities})"),
        _labelled("because", "; ".join(page.reasons)),
    ]


def _metadata_lines(page: Page) -> list[str]:
    lines = []
    for name in _METADATA_FIELDS:
        value = getattr(page, name)
        if value:
            source = f"  (from {page.sources[name]})" if name in page.sources else ""
            lines.append(_labelled(name, f"{value}{source}"))
    if page.json_ld:
        types = [types_of(thing) for thing in things_in(page.json_ld)]
        distinct_types = ", ".join(dict.fromkeys(filter(None, types)))
        shown = distinct_types[:_SHOWN_TYPE_CHARACTERS] or "of no stated type"
        lines.append(_labelled("JSON-LD", f"{shown}; --json shows it"))
    return lines


def _selector_lines(page: Page, read_options: ReadOptions) -> list[str]:
    lines = []
    for name in SELECTOR_OPTIONS:
        for selector in getattr(read_options, name):
            count = page.selector_matches.get(selector, 0)
            matched = counted(count, "element") if count else "nothing"
            lines.append(_labelled(name, f"{selector}  (matches {matched})"))
    if page.selected is False:
        lines.append(_labelled("text", "chosen by the reader, since --select matches nothing"))
    return lines


def _link_lines(page: Page) -> list[str]:
    lines = [f"Links ({len(page.links):,}):"]
    lines += [_link_line(link) for link in _shown_links(page.links)]
    if len(page.links) > _SHOWN_LINKS:
        lines.append(f"  and {len(page.links) - _SHOWN_LINKS:,} more; --json lists all")
    lines += [f"Out of reach: {_OBSTACLES[obstacle]}." for obstacle in page.obstacles]
    return lines


def _shown_links(links: list[Link]) -> list[Link]:
    """A pager and the guesses come last on a page, but say most about how far a crawl would get."""
    marked_first = sorted(links, key=lambda link: not (link.role or link.guess))
    urls = {link.url for link in marked_first[:_SHOWN_LINKS]}
    return [link for link in links if link.url in urls]


def _link_line(link: Link) -> str:
    marks = ", ".join(filter(None, [_ROLES.get(link.role), _GUESSES.get(link.guess)]))
    parts = [link.url, link.anchor]
    if marks:
        parts.append(f"({marks})")
    return "  " + "  ".join(filter(None, parts))
