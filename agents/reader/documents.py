"""Reads pages of any format: first their own parser runs, and then the steps that all formats share."""

from collections import defaultdict
from collections.abc import Sequence

from trotline.agents.reader.content_hash import hashes_of
from trotline.agents.reader.fingerprints import fingerprint_of
from trotline.agents.reader.formats.base import Document, ParseResult, parser_of
from trotline.agents.reader.relevance import add_nearby_matches, add_relevance
from trotline.agents.web.formats import Format
from trotline.agents.web.robots_directives import apply_directives
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.verdicts import Page


def read_documents(documents: Sequence[Document]) -> list[Page]:
    """Each format's parser gets all of its documents at once. The pages are in the documents' order."""
    numbers_by_format: defaultdict[Format, list[int]] = defaultdict(list)
    for number, document in enumerate(documents):
        numbers_by_format[document.page_format].append(number)

    pages: dict[int, Page] = {}
    for page_format, numbers in numbers_by_format.items():
        parse_all = parser_of(page_format)
        results = parse_all([documents[number] for number in numbers])
        for number, result in zip(numbers, results, strict=True):
            pages[number] = finish(documents[number], result)
    return [pages[number] for number in range(len(documents))]


def read_document(html: str, url: str, read_options: ReadOptions, codec: str = "utf-8") -> Page:
    """Reads one HTML page. `codec` is the encoding that it came in."""
    (page,) = read_documents([Document(url, read_options, html, codec)])
    return page


def finish(document: Document, result: ParseResult) -> Page:
    """Does the steps that all formats share."""
    page = result.page
    add_relevance(page, result.subject, document.read_options)
    add_nearby_matches(page, result.surroundings, document.read_options)
    page.fingerprint = fingerprint_of(result, document.url)
    page.content_hash, page.page_hash = hashes_of(result)
    apply_directives(page, document.directives)
    return page
