"""What a page declares for machines, in <meta>, <title> and JSON-LD."""

from collections.abc import Iterator

from trotline.agents.reader.html.dom.document import Document
from trotline.agents.reader.html.dom.strings import tidy
from trotline.agents.reader.html.metadata.json_ld import read_scripts, text_of, things_in, types_of
from trotline.agents.reader.html.metadata.surroundings import (
    is_comment_in_microdata,
    is_surely_comments,
    with_ancestors,
)

_META_NAME_ATTRIBUTES = ("name", "property", "itemprop", "http-equiv")
# A reader's comment may have this microdata too.
_PROPERTIES_OF_COMMENTS = frozenset(("author", "datePublished", "dateCreated", "dateModified"))
# Finding the elements around a <meta> takes a pass over the page. The page's own come early.
_MAX_CHECKED_METAS = 8


class DeclaredMetadata:
    def __init__(self, document: Document) -> None:
        # The top-level JSON-LD objects, as they go into the record.
        self.json_ld = read_scripts(document.unshown.json_ld)
        # The JSON-LD objects that may describe the page, including nested ones.
        self.things = things_in(self.json_ld)
        # The contents of the <meta> elements, by name in lower case.
        self.metas = _read_metas(document)
        # The text of <title>.
        self.title = tidy(document.unshown.title)
        self.site_names = list(self.meta("og:site_name", "application-name"))
        for thing in self.things:
            if types_of(thing) in ("WebSite", "Organization"):
                self.site_names.append(text_of(thing.get("name")))

    def meta(self, *names: str) -> Iterator[str]:
        """Yields the contents of the <meta> elements with these names, in the order of the names."""
        for name in names:
            for content in self.metas.get(name, ()):
                yield tidy(content)

    def json_ld_values(self, key: str) -> Iterator[str]:
        """Yields the text under this key in each JSON-LD object that has any."""
        for thing in self.things:
            if key in thing:
                text = text_of(thing[key])
                if text:
                    yield text


def _read_metas(document: Document) -> dict[str, list[str]]:
    metas: dict[str, list[str]] = {}
    checked_count = 0
    for number in document.numbers_by_tag.get("meta", ()):
        attributes = document.elements[number].attributes
        content = attributes.get("content")
        if not content:
            continue
        if attributes.get("itemprop") in _PROPERTIES_OF_COMMENTS:
            checked_count += 1
            if checked_count > _MAX_CHECKED_METAS or _is_in_comment(document, number):
                continue
        for attribute in _META_NAME_ATTRIBUTES:
            name = attributes.get(attribute)
            if name:
                metas.setdefault(name.strip().lower(), []).append(content)
    return metas


def _is_in_comment(document: Document, number: int) -> bool:
    around = with_ancestors(document, number)
    return any(is_surely_comments(element) or is_comment_in_microdata(element) for element in around)
