"""The Faust agent of the fetches topic."""

from collections.abc import Awaitable, Callable

from trotline.agents.reader.process import ReaderProcess, Unreadable
from trotline.schemas.errors import BadMessage
from trotline.schemas.pages import READER_VERSION, Failure, Fetch, Verdict, decode_fetch
from trotline.schemas.wire import MAX_MESSAGE_BYTES, encode
from trotline.streams.faust_app import App
from trotline.streams.topics import Incoming, Outgoing, Topic, to_dead_letters


async def read(message: Incoming, judge: Callable[[bytes], Awaitable[bytes]]) -> list[Outgoing]:
    try:
        verdict = await judge(message.value)
        if len(verdict) > MAX_MESSAGE_BYTES * 0.9:
            raise Unreadable("what was read from the page does not fit one Kafka message")
    except Unreadable as error:
        return _give_up(message, str(error))
    return [Outgoing(Topic.VERDICTS, message.partition, message.key, verdict)]


def _give_up(message: Incoming, reason: str) -> list[Outgoing]:
    header = message.value.partition(b"\n")[0]
    try:
        fetch = decode_fetch(header)
    except BadMessage as error:
        return [to_dead_letters(message.origin, error, header)]
    outputs = [to_dead_letters(message.origin, reason, header)]
    if isinstance(fetch, Fetch):  # its site is waiting for a verdict
        fetch.exchange.failure = Failure("unreadable", reason)
        verdict = Verdict(request=fetch.request, exchange=fetch.exchange, reader=READER_VERSION)
        outputs.append(Outgoing(Topic.VERDICTS, message.partition, message.key, encode(verdict)))
    return outputs


def attach(app: App, process: ReaderProcess) -> None:
    async def reader(batch: list[Incoming]) -> None:
        await app.cluster.send([output for message in batch for output in await read(message, process.judge)])

    app.add_agent("reader", [Topic.FETCHES], reader)
