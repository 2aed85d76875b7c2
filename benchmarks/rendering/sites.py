"""Serves sites that need scripts, each on a loopback address of its own, and checks a crawl of them.

A site is a folder. `www/` has its files, and `truth.json` has for each page the phrases that it must show, in
order. `rules.json` says which paths are slow, redirect or take only POST, and whether all give the shell.
"""

import contextlib
import mimetypes
import ssl
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import trustme

_CACHED_SUFFIXES = (".js", ".css")


class Hit(NamedTuple):
    at: float
    method: str
    path: str
    user_agent: str


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "ServedSite"

    def do_GET(self) -> None:
        site = self.server
        path = self.path.partition("?")[0]
        site.hits.append(Hit(time.time(), self.command, path, self.headers.get("User-Agent", "")))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(site.rules.get("delays", {}).get(path, 0))
        status, headers, body = site.response_to(self.command, path)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


class ServedSite(ThreadingHTTPServer):
    def __init__(self, files: Path, rules: dict[str, Any], host: str, authority: trustme.CA | None) -> None:
        super().__init__((host, 0), _Handler)
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(host).configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self._files = files
        self.rules = rules
        self.url = f"{'https' if authority else 'http'}://{host}:{self.server_port}"
        self.hits: list[Hit] = []

    def response_to(self, method: str, path: str) -> tuple[int, dict[str, str], bytes]:
        if path in self.rules.get("redirects", ()):
            return 302, {"Location": self.rules["redirects"][path]}, b""
        if (method == "POST") != (path in self.rules.get("post_only", ())):
            return 405, {}, b""
        file = self._files / path.lstrip("/")
        if file.is_dir():
            file /= "index.html"
        if self.rules.get("shell") and not file.suffix:
            file = self._files / "index.html"
        if ".." in path or not file.is_file():
            return 404, {}, b""
        headers = {"Content-Type": f"{mimetypes.guess_type(file)[0] or 'text/plain'}; charset=utf-8"}
        if file.suffix in _CACHED_SUFFIXES:
            headers["Cache-Control"] = "max-age=3600"
        return 200, headers, file.read_bytes()


@contextlib.contextmanager
def serve(
    files: Path, rules: dict[str, Any], number: int, authority: trustme.CA | None = None
) -> Iterator[ServedSite]:
    with ServedSite(files, rules, f"127.31.0.{number + 1}", authority) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def rules_of(folder: Path) -> dict[str, Any]:
    return dict(orjson.loads((folder / "rules.json").read_bytes()))


def truth_of(folder: Path) -> dict[str, Any]:
    return dict(orjson.loads((folder / "truth.json").read_bytes()))


def shows_all(record: dict[str, Any] | None, phrases: list[str]) -> bool:
    """The main text leaves the headline to the title."""
    text = f"{record['title']}\n{record['text']}" if record else ""
    position = 0
    for phrase in phrases:
        position = text.find(phrase, position)
        if position < 0:
            return False
    return True
