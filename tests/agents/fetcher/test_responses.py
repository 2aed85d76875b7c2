"""Responses that break the rules of HTTP. Those that curl or a browser takes are taken."""

import asyncio
import contextlib
import gzip
import io
import socket
import socketserver
import struct
import threading
from http.client import HTTPResponse
from types import SimpleNamespace

import pytest
import uvloop

from trotline.agents.fetcher.http import Http
from trotline.agents.fetcher.repair import ResponseRepair
from trotline.agents.reader.verdict import read_fetch
from trotline.schemas.access import Access
from trotline.schemas.fetches import Request
from trotline.schemas.options import OperatorOptions

BODY = b"<title>Whole</title><p>The page."
OK = b"HTTP/1.1 200 OK"
LENGTH = b"Content-Length: %d" % len(BODY)
CHUNKED = b"Transfer-Encoding: chunked"
LARGE_BODY = BODY + b" " * (3 << 20)


def chunks(body):
    return b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


def response(*headers, status=OK, body=BODY):
    return b"\r\n".join([status, *headers, b"Content-Type: text/html", b"", body])


NEXT = response(b"Content-Length: 4", body=b"next")


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        server = self.server
        server.connection_count += 1
        with contextlib.suppress(OSError):
            while request_line := self.rfile.readline():
                while self.rfile.readline().strip():
                    pass
                if b"/next" in request_line:
                    self.wfile.write(NEXT)
                    continue
                self.wfile.write(server.answer)
                if server.then == "reset":
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    self.rfile.close()
                    self.connection.close()
                if server.then != "wait":
                    return


class RawServer(socketserver.ThreadingTCPServer):
    """Sends `answer` as it is, and then waits for another request, closes the connection or resets it."""

    daemon_threads = True

    def __init__(self, answer, then="wait"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.then = then
        self.connection_count = 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


@pytest.fixture(params=[asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def get(request):
    """Gives a function that returns the response to "/", and checks that it does not spoil the next one."""

    async def get_two(server, robots_for):
        http = Http(OperatorOptions(allow_private=True, timeout=5), Access())
        try:
            first = await http.get(
                Request(id="", crawl_id="", site="", url=server.url, robots_for=robots_for)
            )
            second = await http.get(Request(id="", crawl_id="", site="", url=f"{server.url}/next"))
        finally:
            await http.close()
        assert second.body == b"next"
        return first

    return lambda server, robots_for=None: request.param(get_two(server, robots_for))


VALID = {
    "plain": response(LENGTH),
    "chunks": response(CHUNKED, body=chunks(BODY)),
    "a trailer": response(CHUNKED, body=chunks(BODY)[:-2] + b"Expires: 0\r\n\r\n"),
    "a space after a chunk's size": response(CHUNKED, body=chunks(BODY).replace(b"\r", b" \r", 1)),
    "an odd trailer": response(CHUNKED, body=chunks(BODY)[:-2] + b"Content-Length : 1\r\n\r\n"),
    "an odd chunk extension": response(CHUNKED, body=chunks(BODY).replace(b"\r", b'; a = "b\r', 1)),
    "no reason phrase": response(LENGTH, status=b"HTTP/1.1 200"),
    "140 headers": response(LENGTH, *(b"X-%d: a" % number for number in range(140))),
    "a header of 90 KB": response(LENGTH, b"Content-Security-Policy: " + b"a" * 90_000),
    "a value in GBK": response(LENGTH, "Server: 服务器".encode("gbk")),
    "a control character": response(LENGTH, b"X-A: \x01\x7f"),
    "a folded header": response(LENGTH, b"X-A: a", b"\tb"),
    "an offer to upgrade": response(LENGTH, b"Upgrade: h2,h2c", b"Connection: Upgrade"),
    "bare line feeds": response(LENGTH).replace(b"\r\n", b"\n"),
    "blank lines first": b"\r\n\r\n" + response(LENGTH),
    "early hints": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n"
    + response(LENGTH),
}
FAULTY = {
    "a reason in Latin-1": response(LENGTH, status=b"HTTP/1.1 200 Tr\xe8s bien"),
    "a status line in lower case": response(LENGTH, status=b"http/1.1 200 ok"),
    "two spaces before the status": response(LENGTH, status=b"HTTP/1.1  200  OK"),
    "no space after the status": response(LENGTH, status=b"HTTP/1.1 200OK"),
    "version 2": response(LENGTH, status=b"HTTP/2 200"),
    "version 1.2": response(LENGTH, status=b"HTTP/1.2 200 OK"),
    "a byte order mark first": b"\xef\xbb\xbf" + response(LENGTH),
    "a repeated length": response(LENGTH, LENGTH),
    "a list of equal lengths": response(LENGTH + b", %d" % len(BODY)),
    "a length with a sign": response(LENGTH.replace(b" ", b" +")),
    "a length and chunks": response(b"Content-Length: 5", CHUNKED, body=chunks(BODY)),
    "chunks and a length": response(CHUNKED, b"Content-Length: 5000", body=chunks(BODY)),
    "chunks with bare line feeds": response(CHUNKED, body=chunks(BODY).replace(b"\r", b"")),
    "doubled carriage returns": response(LENGTH).replace(b"\r", b"\r\r"),
    "chunked said twice": response(CHUNKED, CHUNKED, body=chunks(BODY)),
    "the identity coding": response(b"Transfer-Encoding: identity", LENGTH),
    "a space before a colon": response(LENGTH, b"Name : value"),
    "a space before the length's colon": response(LENGTH.replace(b":", b" :")),
    "a space in a name": response(LENGTH, b"Last Modified: today"),
    "a name in UTF-8": response(LENGTH, "名称: a".encode()),
    "no name": response(LENGTH, b": a"),
    "no colon": response(LENGTH, b"Set-Cookie secret"),
    "a second status line": response(OK, LENGTH),
    "an indented first header": response(b" Server: a", LENGTH),
    "a carriage return in a value": response(LENGTH, b"X-A: a\rb"),
    "a zero byte in a value": response(LENGTH, b"X-A: a\0"),
    "bytes past the length": response(LENGTH) + b"<!-- 0.02 s -->",
    "a response past the length": response(LENGTH) + response(LENGTH),
    "bytes past the last chunk": response(CHUNKED, body=chunks(BODY)) + b"<!-- 0.02 s -->",
    "a response past the last chunk": response(CHUNKED, body=chunks(BODY)) + response(LENGTH),
}
ENDED_BY_CLOSING = {
    "no length": response(),
    "version 1.0": response(status=b"HTTP/1.0 200 OK"),
    "an empty length": response(b"Content-Length:"),
    "a negative length": response(b"Content-Length: -1"),
    "a word for a length": response(b"Content-Length: unknown"),
}
BROKEN = {
    "half a body": (response(LENGTH)[:-5], "close", "ended early"),
    "half a body of a repeated length": (response(LENGTH, LENGTH)[:-5], "close", "ended early"),
    "half a body of an odd length": (response(LENGTH.replace(b":", b" :"))[:-5], "close", "ended early"),
    "no last chunk": (response(LENGTH, CHUNKED, body=chunks(BODY)[:-5]), "close", "ended early"),
    "a malformed chunk": (response(CHUNKED, body=b"2\r\nab\r\nxyz\r\n"), "wait", "chunks are malformed"),
    "a chunk longer than it says": (response(CHUNKED, body=b"1\r\nab\r\n0\r\n\r\n"), "wait", "malformed"),
    "a reset in a body of no length": (response(), "reset", "ended early"),
    "two lengths": (response(LENGTH, b"Content-Length: 5"), "wait", "more than one Content-Length"),
    "an endless header": (OK + b"\r\nX-A: " + b"a" * 400_000, "wait", "300 KiB"),
    "endless hints": (b"HTTP/1.1 103 Hints\r\n\r\n" * 20_000, "wait", "300 KiB"),
    "thousands of headers": (response(LENGTH, *[b"A: b"] * 6000), "wait", "5,000 headers"),
    "no status": (response(LENGTH, status=b"HTTP/1.1 OK"), "wait", "not valid HTTP"),
    "another protocol": (b"SSH-2.0-OpenSSH\r\n", "wait", "not valid HTTP"),
}


def assert_whole(answer, body=BODY):
    assert answer.fetch.exchange.failure is None
    assert answer.fetch.exchange.status == 200
    assert ("content-type", "text/html") in answer.fetch.headers
    assert "secret" not in str(answer.fetch.headers)
    assert answer.body == body


@pytest.mark.parametrize("answer", VALID.values(), ids=VALID)
def test_an_unusual_response_is_taken_and_its_connection_is_kept(get, answer):
    with RawServer(answer) as server:
        assert_whole(get(server))
    assert server.connection_count == 1


@pytest.mark.parametrize("answer", FAULTY.values(), ids=FAULTY)
def test_a_faulty_response_is_taken_and_its_connection_is_closed(get, answer):
    with RawServer(answer) as server:
        assert_whole(get(server))
    assert server.connection_count == 2


@pytest.mark.parametrize("answer", ENDED_BY_CLOSING.values(), ids=ENDED_BY_CLOSING)
def test_a_body_with_no_usable_length_is_read_until_the_server_closes(get, answer):
    with RawServer(answer, then="close") as server:
        assert_whole(get(server))


@pytest.mark.parametrize(("answer", "then", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_response_fails_with_its_cause(get, answer, then, cause):
    with RawServer(answer, then) as server:
        fetch, body = get(server)
    assert cause in fetch.exchange.failure.detail
    assert body == b""


@pytest.mark.parametrize("then", ["wait", "close"])
@pytest.mark.parametrize(
    ("header", "body"),
    [(b"Content-Length: %d" % len(LARGE_BODY), LARGE_BODY), (CHUNKED, chunks(LARGE_BODY))],
    ids=["length", "chunks"],
)
def test_a_large_body_with_bytes_after_it_is_whole(get, header, body, then):
    with RawServer(response(header, header, body=body + b"<!-- more -->"), then) as server:
        assert_whole(get(server), LARGE_BODY)


def test_gzip_as_a_transfer_coding_is_undone(get):
    with RawServer(response(b"Transfer-Encoding: gzip, chunked", body=chunks(gzip.compress(BODY)))) as server:
        assert read_fetch(*get(server)).page.title == "Whole"


def test_a_body_after_no_content_is_dropped(get):
    with RawServer(response(LENGTH, status=b"HTTP/1.1 204 No Content")) as server:
        fetch, body = get(server)
    assert (fetch.exchange.status, fetch.exchange.failure, body) == (204, None, b"")


@pytest.mark.parametrize("reason", ["Non Trouvé".encode("latin-1"), "未找到".encode("gbk")])
def test_a_missing_robots_txt_sets_no_rules_whatever_its_reason_phrase(get, reason):
    with RawServer(response(LENGTH, status=b"HTTP/1.1 404 " + reason)) as server:
        verdict = read_fetch(*get(server, robots_for=server.url))
    assert verdict.robots.rules == ""


def test_a_header_with_a_space_before_its_colon_counts(get):
    with RawServer(response(LENGTH, b"Location : /new", status=b"HTTP/1.1 301 Moved")) as server:
        assert read_fetch(*get(server)).location == f"{server.url}/new"


@pytest.mark.parametrize("then", ["close", "wait"])
def test_a_redirect_stands_although_its_body_is_missing(get, then, monkeypatch):
    monkeypatch.setattr("trotline.agents.fetcher.downloads._DRAIN_SECONDS", 0.05)
    answer = response(LENGTH, b"Location: /new", status=b"HTTP/1.1 302 Found", body=b"")
    with RawServer(answer, then) as server:
        assert read_fetch(*get(server)).location == f"{server.url}/new"


def without_chunking(answer):
    connection = SimpleNamespace(makefile=lambda mode: io.BytesIO(answer))
    parsed = HTTPResponse(connection)
    parsed.begin()
    return parsed.getheaders(), parsed.read()


def repaired(pieces):
    repair = ResponseRepair()
    return without_chunking(
        b"".join(part for piece in pieces for part in repair.feed(piece))
    ), repair.is_faulty


def test_it_does_not_matter_how_a_response_is_split_into_packets():
    for name, answer in (VALID | FAULTY).items():
        if len(answer) > 1000:
            continue  # The standard library's client, which reads the results, has lower limits.
        single_bytes = [answer[start : start + 1] for start in range(len(answer))]
        assert repaired(single_bytes) == repaired([answer]), name
