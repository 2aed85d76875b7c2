"""The parser of HTML pages. The work is done in `agents/reader/html/`."""

from collections.abc import Sequence

from trotline.agents.reader.formats.base import Document, ParseResult
from trotline.agents.reader.html.page import HtmlInput, ReadResult, read_html_pages


def parse(document: Document) -> ParseResult:
    (result,) = parse_all([document])
    return result


def parse_all(documents: Sequence[Document]) -> list[ParseResult]:
    inputs = [
        HtmlInput(each.text, each.url, each.read_options, each.codec, each.header_links, each.is_app)
        for each in documents
    ]
    return [_as_parse_result(result) for result in read_html_pages(inputs)]


def _as_parse_result(result: ReadResult) -> ParseResult:
    return ParseResult(
        result.page,
        result.subject,
        is_templated=True,
        may_be_boilerplate=result.may_be_boilerplate,
        pictures=result.pictures,
        shown=result.shown,
        surroundings=result.surroundings,
    )
