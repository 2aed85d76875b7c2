"""Sites of several kinds on loopback addresses, served by a process of their own that logs every request."""

import asyncio
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random
from typing import IO, NamedTuple

import uvloop
from aiohttp import web

SMALL_SITE_PAGES = 10
SITEMAP_URLS = 50_000
# A site's kind is in the second byte of its address. Each kind has room for 250,000 sites.
_KINDS = ("small", "megabyte", "endless", "sitemap", "huge", "hang", "drip")
_FIRST_NETWORK = 40
_NETWORKS_PER_KIND = 4
_WORDS = "the ferry leaves on hour and waits for train from north when that is running late".split()
_HUGE_BYTES = 10_000_000
_LONGER_THAN_A_TIMEOUT = 60


class Hit(NamedTuple):
    at: float
    host: str
    path: str


class Sites:
    def __init__(self, port: int, log: IO[str]) -> None:
        self._port = port
        self._log = log
        self._hits: list[Hit] = []

    def url(self, kind: str, number: int) -> str:
        network = _FIRST_NETWORK + _NETWORKS_PER_KIND * _KINDS.index(kind) + number // 62_500
        return f"http://127.{network}.{number // 250 % 250}.{number % 250 + 1}:{self._port}/0"

    def hits(self, kind: str) -> list[Hit]:
        """Returns the requests so far to the sites of this kind, oldest first."""
        for line in self._log:
            at, host, path = line.split()
            self._hits.append(Hit(float(at), host, path))
        return [hit for hit in self._hits if _kind_of(hit.host) == kind]


@contextmanager
def serve(folder: Path) -> Iterator[Sites]:
    log_path = folder / "sites.log"
    log_path.touch()
    command = [sys.executable, "-P", __file__, str(log_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process, log_path.open() as log:
        assert process.stdout
        try:
            yield Sites(int(process.stdout.readline()), log)
        finally:
            process.kill()


def _kind_of(host: str) -> str:
    network = int(host.split(".")[1])
    return _KINDS[(network - _FIRST_NETWORK) // _NETWORKS_PER_KIND]


def _paragraph(seed: object) -> str:
    return f"<p>{' '.join(Random(str(seed)).choices(_WORDS, k=200))}.</p>"


@cache
def _long_page(size: int) -> bytes:
    paragraphs = "".join(map(_paragraph, range(size // 1000)))
    return f"<title>A long page</title>{paragraphs}".encode()[:size]


def _page(url: str, next_pages: range) -> bytes:
    links = "".join(f'<a href="/{number}">on</a> ' for number in next_pages)
    return f"<title>A page</title>{_paragraph(url)}{links}".encode()


def _sitemap(origin: str) -> bytes:
    entries = "".join(f"<url><loc>{origin}/{number}</loc></url>" for number in range(1, SITEMAP_URLS + 1))
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'.encode()


async def _drip(request: web.BaseRequest) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/html"})
    await response.prepare(request)
    await response.write(_long_page(600_000))
    for _ in range(_LONGER_THAN_A_TIMEOUT):
        await asyncio.sleep(1)
        await response.write(b"<p>more")
    return response


async def _respond(request: web.BaseRequest) -> web.StreamResponse:
    kind = _kind_of(request.host)
    if kind == "hang":
        await asyncio.sleep(_LONGER_THAN_A_TIMEOUT)
    if not request.path[1:].isdigit():
        return web.Response(status=404)
    page = int(request.path[1:])

    if kind == "drip":
        return await _drip(request)
    if kind == "sitemap" and page == 0:
        return web.Response(body=_sitemap(f"http://{request.host}"), content_type="application/xml")
    if kind in ("megabyte", "huge"):
        body = _long_page(_HUGE_BYTES if kind == "huge" else 1_000_000)
    elif kind == "small":
        body = _page(str(request.url), range(page + 1, min(page + 2, SMALL_SITE_PAGES)))
    else:
        body = _page(str(request.url), range(page + 1, page + 3))
    return web.Response(body=body, content_type="text/html")


async def _run(log: IO[bytes]) -> None:
    async def log_and_respond(request: web.BaseRequest) -> web.StreamResponse:
        log.write(f"{time.time()} {request.host} {request.path}\n".encode())
        return await _respond(request)

    for size in (_HUGE_BYTES, 1_000_000, 600_000):
        _long_page(size)
    # One socket answers at every address of the loopback device, and at no other. This needs Linux.
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    listener.bind(("", 0))
    runner = web.ServerRunner(web.Server(log_and_respond, handler_cancellation=True))
    await runner.setup()
    await web.SockSite(runner, listener, backlog=4096).start()
    print(listener.getsockname()[1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    with Path(sys.argv[1]).open("ab", buffering=0) as log_file:
        uvloop.run(_run(log_file))
