"""Serves the peers' site from memory, in a process of its own, and logs when each request came.

Hosts beyond the site's own 200 repeat those hosts' pages.
"""

import asyncio
import gzip
import resource
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

import uvloop

PORT, OWN_HOSTS = 18473, 200  # as the site's links have them
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
_FOUND = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n%bContent-Length: %d\r\n\r\n%b"


def host(number: int) -> str:
    return f"127.{number // OWN_HOSTS}.{77 + number % OWN_HOSTS // 50}.{1 + number % 50}"


@contextmanager
def serve(site: Path, log: Path, hosts: int, delay: float, certificate: Path | None) -> Iterator[None]:
    command = [sys.executable, __file__, *map(str, (site, log, hosts, delay, certificate or ""))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if not process.stdout.readline():
            raise RuntimeError("the server has not started")
        yield


class _Conversation(asyncio.Protocol):
    def __init__(self, pages: dict[bytes, bytes], log: IO[bytes], delay: float, number: int) -> None:
        self._pages, self._log, self._delay, self._number, self._unread = pages, log, delay, number, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *requests, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for request in requests:
            self._log.write(b"%.4f %d\n" % (time.time(), self._number))
            body, answer = self._pages.get(request.split(b" ", 2)[1].partition(b"?")[0]), _NOT_FOUND
            if body:
                coding, body = (
                    (b"Content-Encoding: gzip\r\n", body)
                    if b"gzip" in request
                    else (b"", gzip.decompress(body))
                )
                answer = _FOUND % (coding, len(body), body)
            asyncio.get_running_loop().call_later(self._delay, self._send, answer)

    def _send(self, answer: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(answer)


async def _run(site: Path, log: IO[bytes], hosts: int, delay: float, certificate: str) -> None:
    def packed(path: Path) -> bytes:
        body = path.read_bytes()
        return (
            gzip.compress(gzip.decompress(body).replace(b"http://127.", b"https://127."), 5)
            if certificate
            else body
        )

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if certificate else None
    if tls:
        tls.load_cert_chain(certificate)
    pages = [
        {
            f"/{path.parent.name}/{path.stem}".encode(): packed(path)
            for path in (site / "www" / host(number)).glob("*/*.gz")
        }
        for number in range(OWN_HOSTS)
    ]
    for number in range(hosts):
        talk = partial(_Conversation, pages[number % OWN_HOSTS], log, delay, number)
        await asyncio.get_running_loop().create_server(talk, host(number), PORT, ssl=tls)
    print(flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with Path(sys.argv[2]).open("ab", buffering=0) as requests:
        uvloop.run(_run(Path(sys.argv[1]), requests, int(sys.argv[3]), float(sys.argv[4]), sys.argv[5]))
