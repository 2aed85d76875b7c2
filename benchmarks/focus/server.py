"""Serves a challenge's sites on loopback addresses, and logs the order in which pages are asked for."""

from collections.abc import Sequence
from urllib.parse import unquote

from aiohttp import web

from benchmarks.focus.mixed_web import SITES
from benchmarks.focus.tasks import Pages

_NETWORK = "127.30.0."


class Server:
    def __init__(self) -> None:
        self._sites: Sequence[Pages] = ()
        self._runner, self._port = web.ServerRunner(web.Server(self._answer)), 0
        self.log: list[tuple[int, str]] = []

    async def __aenter__(self) -> "Server":
        await self._runner.setup()
        for site in range(SITES + 1):
            await web.TCPSite(self._runner, f"{_NETWORK}{site + 1}", self._port).start()
            self._port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._runner.cleanup()

    def origin(self, site: int) -> str:
        return f"http://{_NETWORK}{site + 1}:{self._port}"

    def serve(self, sites: Sequence[Pages]) -> None:
        self._sites, self.log = sites, []

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        site = int(request.host.removeprefix(_NETWORK).partition(":")[0]) - 1
        if request.path == "/robots.txt":
            return web.Response(status=404)
        self.log.append((site, unquote(request.raw_path)))
        html = self._sites[site](request.raw_path)
        return web.Response(status=404) if html is None else web.Response(text=html, content_type="text/html")
