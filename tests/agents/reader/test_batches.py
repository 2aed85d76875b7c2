"""The parser reads the pages that are waiting at once. Each has the result that it would have alone."""

import asyncio
import random

import pytest

from tests.support import shop
from tests.support.pages import CHINESE, PROSE, article, large_page, listing, not_found, prose
from trotline.agents.reader import verdict
from trotline.agents.reader.verdict import read_message, read_messages
from trotline.schemas.fetches import Barrier, Exchange, Fetch, ReadOptions, Request
from trotline.schemas.wire import encode
from trotline.streams.process.child import ChildProcess, Unreadable, _answer

SITE = "https://a.example"


def fetch(path, body, media_type="text/html", status=200, **options):
    request = Request(id=path, crawl_id="c", site="a", url=SITE + path, read_options=ReadOptions(**options))
    exchange = Exchange(sent_at=0, answered_at=0, status=status)
    message = Fetch(request=request, exchange=exchange, headers=[("content-type", media_type)])
    return encode(message, body.encode())


MESSAGES = [
    fetch("/a", article("/b", text=prose(1, 300)), about=("harbour",), link_context=True),
    fetch("/zh", article(title="电池", text=CHINESE * 4), text="markdown"),
    fetch("/list", listing(*(f"/{number}" for number in range(60))), text="body"),
    fetch("/gone", not_found("/")),
    fetch("/empty", ""),
    fetch("/large", large_page(30_000), text="html"),
    fetch("/selected", article("/b"), select=("ul",)),
    fetch("/notes.txt", PROSE, "text/plain"),
    fetch("/sitemap.xml", f"<urlset><url><loc>{SITE}/a</loc></url></urlset>", "text/xml"),
    fetch("/error", "", status=500),
    encode(Barrier(token="t")),
    *(fetch(f"/item/{number}", html) for number, html in enumerate(shop.shop(SITE, 2).values())),
]


def test_a_verdict_is_the_same_alone_and_in_any_batch():
    alone = {message: read_message(message) for message in MESSAGES}
    dice = random.Random(1)
    for size in (2, 3, 5, 8, 13, 48):
        batch = dice.choices(MESSAGES, k=size)
        assert read_messages(batch) == [alone[message] for message in batch]


def test_pages_are_read_together_up_to_a_length(monkeypatch):
    batches = []

    def note_and_read(documents, read=verdict.read_documents):
        batches.append([document.url.removeprefix(SITE) for document in documents])
        return read(documents)

    monkeypatch.setattr(verdict, "read_documents", note_and_read)
    monkeypatch.setattr(verdict, "MAX_BATCH_LENGTH", 1000)
    lengths = {"/a": 400, "/b": 400, "/c": 400, "/large": 2000, "/d": 400}
    read_messages([fetch(path, "x" * length) for path, length in lengths.items()])
    assert batches == [["/a", "/b"], ["/c"], ["/large"], ["/d"]]


CHILD = """
import os, signal, time
from trotline.streams.process.child import serve_batches

def respond(requests):
    for request in requests:
        if request == b"raise":
            raise MemoryError("planted")
        if request == b"crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        ends_at = time.process_time() + {b"hang": 60, b"slow": 0.12}.get(request, 0)
        while time.process_time() < ends_at:
            pass
    return [b"%b of %d" % (request, len(requests)) for request in requests]

serve_batches(respond, cpu_seconds=0.3)
"""


@pytest.fixture
def call_all(tmp_path, monkeypatch):
    (tmp_path / "batch_child.py").write_text(CHILD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")

    async def call(requests):
        child = ChildProcess("batch_child")
        try:
            return await child.call_all(requests)
        finally:
            await child.stop()

    return lambda *requests: asyncio.run(call(requests))


def test_the_child_gets_a_whole_batch_at_once(call_all):
    assert call_all(b"a", b"b", b"c") == [b"a of 3", b"b of 3", b"c of 3"]


@pytest.mark.parametrize(
    ("fault", "reason"), [(b"raise", "planted"), (b"crash", "crashed"), (b"hang", "CPU")]
)
def test_a_request_that_breaks_the_child_fails_alone(call_all, fault, reason):
    before, failure, after = call_all(b"a", fault, b"b")
    assert (before, after) == (b"a of 1", b"b of 1")
    assert isinstance(failure, Unreadable)
    assert reason in str(failure)


def test_requests_that_pass_the_time_limit_only_together_all_succeed(call_all):
    assert call_all(*[b"slow"] * 4) == [b"slow of 1"] * 4


def test_two_callers_of_one_parser_each_get_their_own_answer():
    barriers = [encode(Barrier(token=str(number))) for number in range(2)]

    async def call_at_once():
        parser = ChildProcess("trotline.agents.reader.parser")
        try:
            return await asyncio.gather(*(parser.call_all([barrier]) for barrier in barriers))
        finally:
            await parser.stop()

    assert asyncio.run(call_at_once()) == [[barrier] for barrier in barriers]


def test_a_panic_in_native_code_fails_only_its_input():
    class PanicException(BaseException):
        pass

    def respond(request):
        raise PanicException("index out of bounds")

    assert _answer(respond, b"", 0) == (False, b"PanicException: index out of bounds")
