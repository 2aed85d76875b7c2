"""Serves the demo site on loopback, behind a rate limit."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from trotline.demo.shop import SALE_PATH, shop_pages
from trotline.demo.site import pages
from trotline.schemas.errors import UsageError

# The demo's normal gear (0.5 s) stays under this limit, and its fast gear (0.3 s) soon runs into it.
SECONDS_PER_REQUEST = 0.45
BURST = 2
_ROBOTS_TXT = "User-agent: *\nDisallow: /drafts/\n"
_SHUTDOWN_POLL_SECONDS = 0.05


class _Server(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.pages = pages() | shop_pages(has_sale=False)
        self._tokens = float(BURST)
        self._refilled_at = time.monotonic()

    def admit(self) -> bool:
        """Returns whether a request may be served now. The rate limit is a token bucket."""
        now = time.monotonic()
        new_tokens = (now - self._refilled_at) / SECONDS_PER_REQUEST
        self._tokens = min(self._tokens + new_tokens, BURST)
        self._refilled_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        if not self.server.admit():
            self._respond(429, "text/plain", "Too many requests\n")
        elif self.path == "/robots.txt":
            self._respond(200, "text/plain", _ROBOTS_TXT)
        elif self.path in self.server.pages:
            self._respond(200, "text/html", self.server.pages[self.path])
            if self.path == SALE_PATH:
                self.server.pages |= shop_pages(has_sale=True)
        else:
            self._respond(404, "text/plain", "Not found\n")

    def _respond(self, status: int, media_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing. By default, every request would be printed among the demo's own output."""


@contextmanager
def serve(port: int = 0) -> Iterator[str]:
    """Serves the site from a background thread, and yields the URL of its front page."""
    try:
        server = _Server(port)
    except OSError as error:
        raise UsageError(f"cannot serve on port {port}: {error.strerror}; give --serve another") from None
    with server:
        thread = threading.Thread(target=server.serve_forever, args=(_SHUTDOWN_POLL_SECONDS,), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
