"""Serves the demo site on loopback, behind a rate limit."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from trotline.demo.site import pages

# The demo's normal gear (0.5 s) stays under this limit, and its fast gear (0.3 s) soon runs into it.
SECONDS_PER_REQUEST = 0.45
BURST = 2
_ROBOTS = "User-agent: *\nDisallow: /drafts/\n"


class _Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = pages()
        self._tokens, self._counted_at = float(BURST), time.monotonic()

    def admit(self) -> bool:
        now = time.monotonic()
        self._tokens = min(self._tokens + (now - self._counted_at) / SECONDS_PER_REQUEST, BURST)
        self._counted_at, admitted = now, self._tokens >= 1
        self._tokens -= admitted
        return admitted


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        if not self.server.admit():
            self._answer(429, "text/plain", "Too many requests\n")
        elif self.path == "/robots.txt":
            self._answer(200, "text/plain", _ROBOTS)
        elif self.path in self.server.pages:
            self._answer(200, "text/html", self.server.pages[self.path])
        else:
            self._answer(404, "text/plain", "Not found\n")

    def _answer(self, status: int, media_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve() -> Iterator[str]:
    """Gives the URL of the front page."""
    with _Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
