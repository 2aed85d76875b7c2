"""The Faust agent of the fetches topic."""

from collections.abc import Awaitable, Callable

from trotline.agents.reader import embedder
from trotline.agents.reader.process import ReaderProcess, Unreadable
from trotline.schemas.errors import BadMessage
from trotline.schemas.pages import Fetch, decode_fetch, unreadable
from trotline.schemas.wire import encode
from trotline.streams.engine.app import App
from trotline.streams.topics import Incoming, Outgoing, Topic, to_dead_letters

_SEND_FROM_BYTES = 1 << 20
_HAS_GIST = b'"gist":['


class Readers:
    """The parser, followed by the embedding model for the pages that need it."""

    def __init__(self, embedding_model: str) -> None:
        self.parser = ReaderProcess()
        self._embedder = ReaderProcess(embedder.__name__, embedding_model, seconds=embedder.LOAD_SECONDS)

    async def judge(self, value: bytes) -> bytes:
        verdict = await self.parser.judge(value)
        return await self._embedder.judge(verdict) if _HAS_GIST in verdict else verdict

    async def stop(self) -> None:
        await self.parser.stop()
        await self._embedder.stop()


async def read(message: Incoming, judge: Callable[[bytes], Awaitable[bytes]]) -> list[Outgoing]:
    try:
        return [Outgoing(Topic.VERDICTS, message.partition, message.key, await judge(message.value))]
    except Unreadable as error:
        return _give_up(message, str(error))


def _give_up(message: Incoming, reason: str) -> list[Outgoing]:
    header = message.value.partition(b"\n")[0]
    try:
        fetch = decode_fetch(header)
    except BadMessage as error:
        return [to_dead_letters(message.origin, error, message.value)]
    outputs = [to_dead_letters(message.origin, reason, header)]
    if isinstance(fetch, Fetch):  # its site is waiting for a verdict
        outputs.append(
            Outgoing(Topic.VERDICTS, message.partition, message.key, encode(unreadable(fetch, reason)))
        )
    return outputs


def attach(app: App, readers: Readers) -> None:
    async def reader(batch: list[Incoming]) -> None:
        unsent: list[Outgoing] = []
        for message in batch:
            unsent += await read(message, readers.judge)
            if message is batch[-1] or sum(len(each.value) for each in unsent) > _SEND_FROM_BYTES:
                await app.cluster.send(unsent)
                unsent = []

    app.add_agent("reader", [Topic.FETCHES], reader)
