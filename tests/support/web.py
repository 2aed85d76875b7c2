"""A real HTTP server on loopback that logs its requests."""

import contextlib
import itertools
import select
import socket
import struct
import sys
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.pages import is_vain_guess, response_for
from tests.support.serving import BackgroundServer

_SO_TIMESTAMP = 29  # Python has no name for this option of Linux.
_TIMEVAL = struct.Struct("ll")


@dataclass
class Hit:
    at: float
    path: str
    headers: dict
    is_vain_guess: bool = False


def _arrival_time(connection):
    """Waits for a request, and returns when the kernel got it, if it says.

    On a busy machine this thread may run much later, and the gap to the next request would then look short.
    """
    with contextlib.suppress(OSError, NotImplementedError):  # A TLS socket cannot tell.
        _, notes, _, _ = connection.recvmsg(1, socket.CMSG_SPACE(_TIMEVAL.size), socket.MSG_PEEK)
        for _, _, data in notes:
            seconds, microseconds = _TIMEVAL.unpack(data)
            return seconds + microseconds / 1e6
    return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def handle_one_request(self):
        self.arrived_at = _arrival_time(self.connection)
        super().handle_one_request()

    def do_GET(self):
        hit = Hit(self.arrived_at or time.time(), self.path, dict(self.headers))
        self.server.all_hits.append(hit)
        answer = response_for(self.server.pages, self.path)
        hit.is_vain_guess = is_vain_guess(self.path, answer)
        time.sleep(answer.seconds)
        if answer.raw:
            self.close_connection = True
            with contextlib.suppress(OSError):
                answer.raw(self.connection)
            return
        self.send_response_only(answer.status)
        headers = {"content-length": len(answer.content())} | answer.all_headers()
        for name, value in headers.items():
            # A list stands for a header that is repeated.
            values = value if isinstance(value, list) else [value]
            for each in values:
                self.send_header(name, each)
        self.end_headers()
        self.wfile.write(answer.content())

    def do_POST(self):
        self.server.posted.append(self.rfile.read(int(self.headers["content-length"])))
        self.do_GET()

    def do_CONNECT(self):
        """Acts as a proxy, but only to the one server that the test has set as `tunnel_to`."""
        self.server.all_hits.append(Hit(time.time(), self.path, dict(self.headers)))
        with socket.create_connection(self.server.tunnel_to) as upstream:
            self.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other_end = {upstream: self.connection, self.connection: upstream}
            while True:
                readable, _, _ = select.select(list(other_end), [], [])
                source = readable[0]
                data = source.recv(65536)
                if not data:
                    return
                other_end[source].sendall(data)

    def log_message(self, *args):
        pass


class Site(BackgroundServer, ThreadingHTTPServer):
    """Use as a context manager. `pages` is keyed by path."""

    request_queue_size = 128

    def __init__(self, pages, host="127.0.0.1", tls=None, port=0):
        super().__init__((host, port), _Handler)
        if sys.platform == "linux":
            self.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages = pages
        self.all_hits = []
        self.posted = []
        scheme = "https" if tls else "http"
        self.url = f"{scheme}://{host}:{self.server_address[1]}"

    def server_bind(self):
        """Binds without the base class's reverse DNS look-up."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    @property
    def hits(self):
        """All requests but the last of nearly every crawl, which is for a /sitemap.xml that is not there."""
        return [hit for hit in self.all_hits if not hit.is_vain_guess]

    @property
    def requested(self):
        """The paths that were requested, without robots.txt."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    def gaps(self):
        """Returns the seconds between each request and the next."""
        return [later.at - earlier.at for earlier, later in itertools.pairwise(self.hits)]


@contextlib.contextmanager
def many_sites(count, pages):
    """Starts each server on a loopback address of its own, since an IP address is one site."""
    with contextlib.ExitStack() as stack:
        try:
            sites = [stack.enter_context(Site(pages, f"127.0.7.{n + 1}")) for n in range(count)]
        except OSError:
            pytest.skip("this system has no loopback address but 127.0.0.1")
        yield sites


@contextlib.contextmanager
def refusing_port():
    """Reserves a port on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]
