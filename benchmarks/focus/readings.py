"""Reads each page of the testbed once, and keeps that on disk. Only the relevance depends on the task."""

import pickle
from collections.abc import Sequence
from pathlib import Path

from trotline.agents.reader.documents import finish
from trotline.agents.reader.formats.base import Document, parser_of
from trotline.agents.reader.relevance import add_relevance
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.verdicts import READER_VERSION, Page
from trotline.schemas.wire import digest

_READ_OPTIONS = ReadOptions(text="none", link_context=True)


class Readings:
    def __init__(self, cache_folder: Path) -> None:
        """Delete the folder's `readings` after a change to the reader."""
        self._folder = cache_folder / "readings" / READER_VERSION
        self._folder.mkdir(parents=True, exist_ok=True)

    def read(self, url: str, html: str) -> tuple[Page, str]:
        """Returns the page, and the text from which its relevance is computed."""
        file = self._folder / digest(url, html)
        if not file.exists():
            document = Document(url, _READ_OPTIONS, html, "utf-8")
            (result,) = parser_of(document.page_format)([document])
            partial_file = file.with_suffix(f".{id(self)}")
            partial_file.write_bytes(pickle.dumps((finish(document, result), result.subject)))
            partial_file.rename(file)
        page, subject = pickle.loads(file.read_bytes())
        return page, subject

    def read_documents(self, documents: Sequence[Document]) -> list[Page]:
        """Takes the place of the reader's function of this name."""
        pages = []
        for document in documents:
            page, subject = self.read(document.url, document.text)
            add_relevance(page, subject, document.read_options)
            pages.append(page)
        return pages
