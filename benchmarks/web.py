"""Made-up sites on loopback addresses, served from a process of their own that logs every request.

Page n of a site links to its next pages, and to one page of the following site. There is no last page until
`limit_pages` sets one, so a crawl lasts for as long as a benchmark needs it to.
"""

import asyncio
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import uvloop

_WORDS = "the ferry leaves on hour and waits for train from north when that is running late".split()
_WORDS_PER_PAGE = 220
_WORDS_PER_LINE = 30
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
_FOUND = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s"
_FOUND_TEXT = _FOUND.replace(b"text/html", b"text/plain")


class Hit(NamedTuple):
    # When the server read the request.
    at: float
    site: int
    path: str


def _url(site: int, port: int, page: int) -> str:
    return f"http://{_host(site)}:{port}/p{page}"


def _host(site: int) -> str:
    return f"127.{20 + site // 62_500}.{site // 250 % 250}.{site % 250 + 1}"


class Web:
    """The benchmark's side of the server. The two exchange lines over the server's input and output."""

    def __init__(self, sites: int, process: subprocess.Popen[str], log: IO[str]) -> None:
        self.sites = sites
        self._process = process
        self._log = log
        self._hits: list[Hit] = []
        self._port = self._read_number()

    def url(self, site: int, page: int = 0) -> str:
        return _url(site, self._port, page)

    def text_indexes(self, pages: int) -> list[str]:
        """Returns a page of each site that links to so many lines of plain text, which are cheap to read."""
        return [f"http://{_host(site)}:{self._port}/index{pages}" for site in range(self.sites)]

    def front_pages(self) -> list[str]:
        return [self.url(site) for site in range(self.sites)]

    def hits(self) -> list[Hit]:
        """Returns every request so far, oldest first."""
        for line in self._log:
            at, site, path = line.split()
            self._hits.append(Hit(float(at), int(site), path))
        return self._hits

    def limit_pages(self, pages: int) -> int:
        """Gives each site this many pages, or as many as it has already linked to. Returns the number."""
        assert self._process.stdin
        print(pages, file=self._process.stdin, flush=True)
        return self._read_number()

    def set_reachable(self, *, is_reachable: bool) -> None:
        """While the sites are unreachable, they drop their connections and refuse new ones."""
        assert self._process.stdin
        print("up" if is_reachable else "down", file=self._process.stdin, flush=True)
        self._read_number()

    def _read_number(self) -> int:
        assert self._process.stdout
        return int(self._process.stdout.readline())


@contextmanager
def serve(folder: Path, sites: int, links: int, slowest: float) -> Iterator[Web]:
    """Each page has `links` links to its own site, and takes up to `slowest` seconds."""
    log_path = folder / "web.log"
    log_path.touch()
    command = [sys.executable, __file__, str(log_path), str(sites), str(links), str(slowest)]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
        log_path.open() as log,
    ):
        yield Web(sites, process, log)


class _Server:
    def __init__(self, log: IO[bytes], sites: int, links: int, slowest: float) -> None:
        self._log = log
        self._sites = sites
        self._links = links
        self._slowest = slowest
        self._port = 0
        self._highest_linked_page = 0
        self._page_limit = sys.maxsize
        self._servers: list[asyncio.Server] = []
        self._connections: set[asyncio.StreamWriter] = set()

    async def run(self) -> None:
        await self._listen()
        print(self._port, flush=True)
        while True:
            line = await asyncio.to_thread(sys.stdin.readline)
            if not line:
                # An ordinary exit would wait for the connections that are still open.
                os._exit(0)
            if line == "down\n":
                self._drop_everything()
            elif line == "up\n":
                await self._listen()
            else:
                self._page_limit = max(int(line), self._highest_linked_page + 1)
            print(self._page_limit, flush=True)

    async def _listen(self) -> None:
        for site in range(self._sites):
            server = await asyncio.start_server(partial(self._serve, site), _host(site), self._port)
            # The system picks the first site's port, and the others use the same.
            self._port = server.sockets[0].getsockname()[1]
            self._servers.append(server)

    def _drop_everything(self) -> None:
        for server in self._servers:
            server.close()
        self._servers = []
        for connection in self._connections:
            connection.transport.abort()

    async def _serve(self, site: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections.add(writer)
        try:
            while True:
                request = await reader.readuntil(b"\r\n\r\n")
                path = request.split()[1].decode()
                self._log.write(f"{time.time()} {site} {path}\n".encode())
                await asyncio.sleep(random.uniform(0, self._slowest))
                writer.write(self._response(site, path))
        except (asyncio.IncompleteReadError, OSError, RuntimeError):
            writer.close()
            self._connections.discard(writer)

    def _response(self, site: int, path: str) -> bytes:
        if path.startswith("/index"):
            numbers = range(int(path.removeprefix("/index")))
            body = "".join(f'<a href="/text{number}">on</a> ' for number in numbers).encode()
            return _FOUND % (len(body), body)
        if path.startswith("/text"):
            body = " ".join(random.Random(f"{site}{path}").choices(_WORDS, k=_WORDS_PER_LINE)).encode()
            return _FOUND_TEXT % (len(body), body)
        if not path.startswith("/p"):
            return _NOT_FOUND
        page = int(path.removeprefix("/p"))
        next_pages = range(page + 1, min(page + self._links + 1, self._page_limit))
        self._highest_linked_page = max([self._highest_linked_page, *next_pages])
        next_site = (site + 1) % self._sites
        hrefs = [_url(next_site, self._port, page)]
        hrefs += [f"/p{number}" for number in next_pages]
        anchors = "".join(f'<a href="{href}">on</a> ' for href in hrefs)
        words = random.Random(site << 32 | page).choices(_WORDS, k=_WORDS_PER_PAGE)
        body = f"<title>Page {page}</title><p>{' '.join(words)}</p>{anchors}".encode()
        return _FOUND % (len(body), body)


def _main() -> None:
    log_path, sites, links, slowest = sys.argv[1:]
    # Each site has a socket of its own.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Path(log_path).open("ab", buffering=0) as log:
        uvloop.run(_Server(log, int(sites), int(links), float(slowest)).run())


if __name__ == "__main__":
    _main()
