"""Turns fetches into verdicts, by way of the child processes that parse and embed."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Sequence

from trotline.agents.reader import embedder, parser
from trotline.schemas.errors import BadMessage
from trotline.schemas.fetches import Barrier, Fetch, decode_fetch
from trotline.schemas.options import OperatorOptions
from trotline.schemas.verdicts import Verdict, decode_verdict, unreadable
from trotline.schemas.wire import encode, header_of
from trotline.streams.process.child import ChildProcess, Unreadable
from trotline.streams.process.pool import ProcessPool
from trotline.streams.topics import Incoming, Outgoing, Topic, to_dead_letters

ReadAll = Callable[[Sequence[bytes]], Awaitable[list[bytes | Unreadable]]]
# A verdict without these bytes has no `embedding_input`. Searching for them saves decoding every verdict.
_EMBEDDING_INPUT_MARK = b'"gist":['
_DOCUMENT_MARK = b'"is_document":true'
LARGE_DOCUMENT_BYTES = 8 << 20
DOCUMENT_PARSERS = 3
# There is one for each core, within these bounds. The worker's own process could not keep more of them busy.
_MIN_PAGE_PARSERS = 2
_MAX_PAGE_PARSERS = 4
BATCH_MESSAGES = 48
_BATCH_BYTES = 512 << 10  # The bodies are compressed.


def is_full_batch(message_count: int, byte_count: int) -> bool:
    """Whether these fetches are as many as should be given to `read_all` at once."""
    return message_count >= BATCH_MESSAGES or byte_count > _BATCH_BYTES


def fetch_in(value: bytes) -> Fetch | None:
    """Returns None for a barrier, and for a bad message, which the parser of pages reports."""
    try:
        fetch = decode_fetch(value)
    except BadMessage:
        return None
    return fetch if isinstance(fetch, Fetch) else None


def document_in(value: bytes) -> Fetch | None:
    """Returns the fetch if its body is a document that has to be read."""
    if _DOCUMENT_MARK not in header_of(value):
        return None
    fetch = fetch_in(value)
    return fetch if fetch and fetch.has_document_to_read else None


def needs_embedding(value: bytes) -> bool:
    if _EMBEDDING_INPUT_MARK not in value:
        return False
    # A seed's meta or a page's JSON-LD can hold the same bytes.
    try:
        verdict = decode_verdict(value)
    except BadMessage:
        return False  # The scheduler reports it.
    return isinstance(verdict, Verdict) and bool(verdict.page and verdict.page.embedding_input)


class Readers:
    """The parsers, followed by the embedding model for the pages that need it."""

    def __init__(self, operator_options: OperatorOptions) -> None:
        parser_arguments = [operator_options.plugin] if operator_options.plugin else []
        count = min(max(os.cpu_count() or 0, _MIN_PAGE_PARSERS), _MAX_PAGE_PARSERS)
        self.page_parsers = ProcessPool(count, parser.__name__, *parser_arguments)
        document_arguments = [parser.FOR_DOCUMENTS, *parser_arguments]
        self._document_parsers = ProcessPool(
            DOCUMENT_PARSERS, parser.__name__, *document_arguments, seconds=parser.DOCUMENT_TIMEOUT_SECONDS
        )
        self._embedder = ChildProcess(
            embedder.__name__, operator_options.embedding_model, seconds=embedder.LOAD_SECONDS
        )

    async def read_all(self, values: Sequence[bytes]) -> list[bytes | Unreadable]:
        """Returns an encoded verdict for each fetch, or the reason why there is none."""
        numbers = [number for number, value in enumerate(values) if document_in(value)]
        pages = [value for number, value in enumerate(values) if number not in numbers]
        results = await self.page_parsers.call_all(pages) if pages else []
        for number in numbers:
            results.insert(number, await self._read_document(values[number]))
        for index, result in enumerate(results):
            if isinstance(result, bytes) and needs_embedding(result):
                (results[index],) = await self._embedder.call_all([result])
        return results

    async def _read_document(self, value: bytes) -> bytes | Unreadable:
        # Native libraries keep the memory that a large file has taken, so its process ends with it.
        is_large = len(value) > LARGE_DOCUMENT_BYTES
        (result,) = await self._document_parsers.call_all([value], then_stop=is_large)
        return result

    async def stop(self) -> None:
        await self._document_parsers.stop()
        await self.page_parsers.stop()
        await self._embedder.stop()


async def read(messages: Sequence[Incoming], read_all: ReadAll) -> list[Outgoing]:
    results = await read_all([message.value for message in messages])
    outgoing = []
    for message, result in zip(messages, results, strict=True):
        if isinstance(result, Unreadable):
            outgoing += _give_up(message, str(result))
        else:
            outgoing.append(_to_verdicts(message, result))
    return outgoing


async def read_unless_barrier(message: Incoming, read_all: ReadAll) -> list[Outgoing]:
    """No request is made until a barrier has come back, so it does not wait for a parser to start."""
    with contextlib.suppress(BadMessage):
        if isinstance(decode_fetch(message.value), Barrier):
            return [_to_verdicts(message, message.value)]
    return await read([message], read_all)


def _to_verdicts(message: Incoming, value: bytes) -> Outgoing:
    return Outgoing(Topic.VERDICTS, message.partition, message.key, value)


def _give_up(message: Incoming, reason: str) -> list[Outgoing]:
    """Returns a dead letter. A fetch also gets a failed verdict, because its site is waiting for one."""
    without_body = header_of(message.value)
    try:
        fetch = decode_fetch(without_body)
    except BadMessage as error:
        return [to_dead_letters(message.origin, error, message.value)]
    if not isinstance(fetch, Fetch):
        # It needs no parsing, and its partition makes no request until it has come back.
        return [_to_verdicts(message, without_body)]
    verdict = unreadable(fetch, reason)
    return [to_dead_letters(message.origin, reason, without_body), _to_verdicts(message, encode(verdict))]
