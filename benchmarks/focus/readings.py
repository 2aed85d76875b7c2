"""Reads each page of the testbed once, and keeps that on disk. Only the relevance depends on the task."""

import os
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from trotline.agents.reader.documents import finish
from trotline.agents.reader.embedder import Embedder
from trotline.agents.reader.formats.base import Document, parser_of
from trotline.agents.reader.html.links.surroundings import Surroundings
from trotline.agents.reader.relevance import add_nearby_matches, add_relevance
from trotline.agents.reader.similarity import add_similarity
from trotline.schemas.fetches import ReadOptions
from trotline.schemas.verdicts import READER_VERSION, Page
from trotline.schemas.wire import digest

_READ_OPTIONS = ReadOptions(text="none", link_context=True)


class _Reading(NamedTuple):
    page: Page
    subject: str
    surroundings: Sequence[Surroundings]


class Readings:
    def __init__(self, cache_folder: Path, embedder: Embedder | None = None) -> None:
        """Delete the folder's `readings` after a change to the reader."""
        self._embedder = embedder
        self._folder = cache_folder / "readings" / READER_VERSION
        self._folder.mkdir(parents=True, exist_ok=True)

    def read(self, url: str, html: str) -> _Reading:
        file = self._folder / digest(url, html)
        if not file.exists():
            document = Document(url, _READ_OPTIONS, html, "utf-8")
            (result,) = parser_of(document.page_format)([document])
            reading = _Reading(finish(document, result), result.subject, result.surroundings)
            partial_file = file.with_suffix(f".{os.getpid()}")
            partial_file.write_bytes(pickle.dumps(reading))
            partial_file.rename(file)
        return _Reading(*pickle.loads(file.read_bytes()))

    def read_documents(self, documents: Sequence[Document]) -> list[Page]:
        """Takes the place of the reader's function of this name."""
        pages = []
        for document in documents:
            page, subject, surroundings = self.read(document.url, document.text)
            add_relevance(page, subject, document.read_options)
            add_nearby_matches(page, surroundings, document.read_options)
            if self._embedder:
                add_similarity(page, document.read_options, self._embedder.similarities)
            pages.append(page)
        return pages
