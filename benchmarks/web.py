"""Made-up sites on loopback addresses, served from a process of their own that logs every request.

Page n of a site links to its next pages, and to one page of the following site. There is no last page until
`close_at` sets one, so a crawl lasts for as long as a benchmark needs it to.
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
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import uvloop

_WORDS = "the ferry leaves on hour and waits for train from north when that is running late".split()


class Hit(NamedTuple):
    at: float
    site: int
    path: str


def _host(site: int) -> str:
    return f"127.{20 + site // 62_500}.{site // 250 % 250}.{site % 250 + 1}"


@dataclass
class Web:
    sites: int
    port: int
    _process: subprocess.Popen[str]
    _log: IO[str]
    hits: list[Hit]

    def url(self, site: int, page: int = 0) -> str:
        return f"http://{_host(site)}:{self.port}/p{page}"

    def read_log(self) -> list[Hit]:
        """Every request so far, by the time at which the server read it."""
        self.hits += [Hit(float(at), int(site), path) for at, site, path in map(str.split, self._log)]
        return self.hits

    def close_at(self, pages: int) -> int:
        """Gives each site this many pages, or as many as it has already linked to. Returns the number."""
        assert self._process.stdin and self._process.stdout
        print(pages, file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())


@contextmanager
def serve(folder: Path, sites: int, links: int, slowest: float) -> Iterator[Web]:
    """Each page has `links` links to its own site, and takes up to `slowest` seconds."""
    (log := folder / "web.log").touch()
    command = [sys.executable, __file__, str(log), str(sites), str(links), str(slowest)]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
        log.open() as lines,
    ):
        assert process.stdout
        yield Web(sites, int(process.stdout.readline()), process, lines, [])


class _Server:
    def __init__(self, log: IO[bytes], sites: int, links: int, slowest: float) -> None:
        self._log, self._sites, self._links, self._slowest = log, sites, links, slowest
        self._port, self._linked, self._end = 0, 0, sys.maxsize

    def _answer(self, site: int, path: str) -> bytes:
        if not path.startswith("/p"):
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        number = int(path[2:])
        following = range(number + 1, min(number + self._links + 1, self._end))
        self._linked = max([self._linked, *following])
        prose = " ".join(random.Random(site << 32 | number).choices(_WORDS, k=220))
        abroad = f"http://{_host((site + 1) % self._sites)}:{self._port}/p{number}"
        anchors = "".join(f'<a href="{href}">on</a> ' for href in (abroad, *(f"/p{n}" for n in following)))
        body = f"<title>Page {number}</title><p>{prose}</p>{anchors}".encode()
        return b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s" % (
            len(body),
            body,
        )

    async def _listen(self, site: int) -> int:
        async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            try:
                while True:
                    path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                    self._log.write(f"{time.time()} {site} {path}\n".encode())
                    await asyncio.sleep(random.uniform(0, self._slowest))
                    writer.write(self._answer(site, path))
            except (asyncio.IncompleteReadError, OSError, RuntimeError):
                writer.close()

        server = await asyncio.start_server(converse, _host(site), self._port)
        return int(server.sockets[0].getsockname()[1])

    async def run(self) -> None:
        for site in range(self._sites):
            self._port = await self._listen(site)
        print(self._port, flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            self._end = max(int(line), self._linked + 1)
            print(self._end, flush=True)
        os._exit(0)  # with its connections still open


if __name__ == "__main__":
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Path(sys.argv[1]).open("ab", buffering=0) as requests:
        uvloop.run(_Server(requests, int(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4])).run())
