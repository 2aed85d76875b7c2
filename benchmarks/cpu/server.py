"""Serves the peers' site from memory, in a process of its own, and logs when each request came.

Hosts beyond the site's own 200 repeat those hosts' pages.

The site's maker points each <a> at a page that exists, but leaves each <link> as it was in the manuals. Only
Trotline follows a <link> to the next or previous page, so it would make three times the peers' requests. The
server therefore points those at the host's first page.
"""

import asyncio
import gzip
import re
import resource
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

import uvloop

# The site's links were made for this port and this many hosts.
PORT = 18473
SITE_HOSTS = 200
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
_FOUND = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n%bContent-Length: %d\r\n\r\n%b"
_NEIGHBOUR_LINK = re.compile(rb'(<link rel="(?:next|prev)"[^>]*? href=")[^"]*')

# The gzipped pages of one host, by path.
_Pages = dict[bytes, bytes]


class LoggedRequest(NamedTuple):
    at: float
    host: int


def host(number: int) -> str:
    """Returns the host's loopback address. The first 200 are those in the site's links."""
    repeat, site_host = divmod(number, SITE_HOSTS)
    return f"127.{repeat}.{77 + site_host // 50}.{1 + site_host % 50}"


@contextmanager
def serve(site: Path, log: Path, hosts: int, delay: float, certificate: Path | None) -> Iterator[None]:
    """Runs this file as a server, which prints a line when it is ready and exits when its input closes."""
    command = [sys.executable, __file__, str(site), str(log), str(hosts), str(delay), str(certificate or "")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if not process.stdout.readline():
            raise RuntimeError("the server has not started")
        yield


def read_log(log: Path) -> list[LoggedRequest]:
    requests = []
    for line in log.read_text().splitlines():
        at, number = line.split()
        requests.append(LoggedRequest(float(at), int(number)))
    return requests


class _Connection(asyncio.Protocol):
    def __init__(self, pages: _Pages, log: IO[bytes], delay: float, host_number: int) -> None:
        self._pages = pages
        self._log = log
        self._delay = delay
        self._host_number = host_number
        self._unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *requests, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for request in requests:
            self._log.write(b"%.4f %d\n" % (time.time(), self._host_number))
            asyncio.get_running_loop().call_later(self._delay, self._send, self._response_to(request))

    def _response_to(self, request: bytes) -> bytes:
        target = request.split(b" ", 2)[1]
        path = target.partition(b"?")[0]
        gzipped = self._pages.get(path)
        if not gzipped:
            return _NOT_FOUND
        if b"gzip" in request:
            return _FOUND % (b"Content-Encoding: gzip\r\n", len(gzipped), gzipped)
        body = gzip.decompress(gzipped)
        return _FOUND % (b"", len(body), body)

    def _send(self, response: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(response)


def _load_pages(folder: Path, *, https: bool) -> _Pages:
    pages = {}
    for file in folder.glob("*/*.html"):
        body = _NEIGHBOUR_LINK.sub(rb"\1p0.html", file.read_bytes())
        if https:
            body = body.replace(b"http://127.", b"https://127.")
        pages[f"/{file.parent.name}/{file.name}".encode()] = gzip.compress(body, compresslevel=5)
    return pages


async def _run(site: Path, log: IO[bytes], hosts: int, delay: float, certificate: str) -> None:
    tls = None
    if certificate:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate)
    pages = [_load_pages(site / "www" / host(number), https=bool(tls)) for number in range(SITE_HOSTS)]
    for number in range(hosts):
        new_connection = partial(_Connection, pages[number % SITE_HOSTS], log, delay, number)
        await asyncio.get_running_loop().create_server(new_connection, host(number), PORT, ssl=tls)
    print(flush=True)
    await asyncio.to_thread(sys.stdin.read)


def _main() -> None:
    site, log_path, hosts, delay, certificate = sys.argv[1:]
    # Each host has a socket of its own.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Path(log_path).open("ab", buffering=0) as log:
        uvloop.run(_run(Path(site), log, int(hosts), float(delay), certificate))


if __name__ == "__main__":
    _main()
