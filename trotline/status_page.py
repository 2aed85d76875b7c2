"""What `trotline up` serves on loopback: a plain status page, /healthz and /readyz."""

import asyncio
import html
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from trotline.installation import Installation
from trotline.schemas.control import Worker
from trotline.schemas.errors import UsageError
from trotline.schemas.progress import CrawlStatus, total
from trotline.wording import counted, wait_line

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="3">
<title>Trotline</title>
<style>
  :root {{ color-scheme: light dark }}
  body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }}
  table {{ border-collapse: collapse; width: 100% }}
  th, td {{ padding: .3rem .6rem; border-bottom: 1px solid #8885; text-align: right }}
  tr > :nth-child(-n+2) {{ text-align: left }}
</style>
<h1>Trotline</h1>
<p>Broker <code>{broker}</code>, {workers}.</p>
{crawls}
</html>
"""
_COLUMNS = ("Crawl", "State", "Fetched", "Queued", "Records", "Failed", "Skipped")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "Cache-Control": "no-store",
}
_SHOWN_CRAWLS = 100


def _row(tag: str, cells: tuple[object, ...]) -> str:
    texts = (f"{cell:,}" if isinstance(cell, int) else html.escape(str(cell)) for cell in cells)
    return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"


def render(broker: str, workers: list[Worker], statuses: list[CrawlStatus], now: float) -> str:
    rows, waits = [], []
    for status in statuses[::-1][:_SHOWN_CRAWLS]:
        tally, state = status.tally, f"{status.state} ({status.reason})" if status.reason else status.state
        counts = (tally.fetched, tally.queued, tally.records, total(tally.failed), total(tally.skipped))
        rows.append(_row("td", (status.name, state, *counts)))
        if status.state == "running":
            waits += [
                f"<li>{html.escape(f'{status.name}, {wait_line(wait, now)}')}</li>" for wait in status.waits
            ]
    crawls = "<p>No crawls yet. Start one with <code>trotline seed URL</code>.</p>"
    if rows:
        crawls = f"<table>{_row('th', _COLUMNS)}{''.join(rows)}</table>"
    if waits:
        crawls += f"<h2>Sites</h2><ul>{''.join(waits)}</ul>"
    return _PAGE.format(broker=html.escape(broker), workers=counted(len(workers), "worker"), crawls=crawls)


def reserve(port: int) -> socket.socket:
    """Binds at once, so that a taken port is reported early. Nothing answers there until `serve`."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        reserved.bind(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        reserved.close()
        raise UsageError(f"cannot listen on port {port}: {error}; choose another with --port") from None
    return reserved


@asynccontextmanager
async def serve(
    reserved: socket.socket, installation: Installation, ready: Callable[[], bool]
) -> AsyncIterator[None]:
    async def healthz(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(request: web.Request) -> web.Response:
        if ready():
            return web.Response(text="ready\n")
        return web.Response(status=503, text="a worker is starting, rebalancing or cut off from the broker\n")

    async def page(request: web.Request) -> web.Response:
        if request.url.host not in ("127.0.0.1", "localhost"):  # a web page could rebind its name to us
            return web.Response(status=403, text="open this page as 127.0.0.1 or localhost\n")
        try:
            async with asyncio.timeout(5):
                workers, statuses = await installation.workers(), await installation.listed()
        except TimeoutError:
            return web.Response(status=503, text="the broker does not answer\n")
        text = render(installation.cluster.address.broker, workers, statuses, time.time())
        return web.Response(text=text, content_type="text/html", headers=_HEADERS)

    app = web.Application()
    app.add_routes([web.get("/", page), web.get("/healthz", healthz), web.get("/readyz", readyz)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        await web.SockSite(runner, reserved).start()
        yield
    finally:
        await runner.cleanup()
