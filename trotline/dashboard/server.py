"""The dashboard's HTTP server: the page's files, the API, downloads, /metrics, /healthz and /readyz."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath
from urllib.parse import quote

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from aiokafka.errors import KafkaError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from trotline.dashboard.access_control import AccessControl
from trotline.dashboard.api import (
    alerts,
    changes,
    crawls,
    downloads,
    drafts,
    failures,
    labels,
    overview,
    proposals,
    queue,
    records,
    sites,
    start,
)
from trotline.dashboard.api.endpoint import Endpoint
from trotline.dashboard.state import Dashboard
from trotline.monitor.metrics import Metrics
from trotline.monitor.monitor import Monitor
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.wire import dump

_API_MODULES = (
    overview,
    crawls,
    start,
    sites,
    queue,
    records,
    changes,
    failures,
    downloads,
    drafts,
    proposals,
    labels,
    alerts,
)
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_DOWNLOAD_TYPES = {
    "jsonl": "application/jsonl",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_CONTENT_SECURITY_POLICY = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With trusted types required and none allowed, the browser itself refuses to parse a string as HTML.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
]
_SECURITY_HEADERS = {
    "Content-Security-Policy": "; ".join(_CONTENT_SECURITY_POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PROBE_PATHS = ("/healthz", "/readyz")  # These are open to all, since a probe has no token.
_RESPONSE_TIMEOUT_SECONDS = 30
_SHUTDOWN_TIMEOUT_SECONDS = 0.5
_MAX_BODY_BYTES = 1024 * 1024


def _json_response(value: object, status: HTTPStatus = HTTPStatus.OK) -> web.Response:
    return web.Response(body=dump(value), status=status, content_type="application/json")


def _error_response(status: HTTPStatus, message: str) -> web.Response:
    return _json_response({"error": message}, status)


async def _parse_input(request: web.Request, input_type: type) -> object:
    if request.method == "POST":
        return msgspec.json.decode(await request.read(), type=input_type)
    return msgspec.convert(dict(request.query), input_type, strict=False)


def _api_route(dashboard: Dashboard, endpoint: Endpoint) -> web.RouteDef:
    async def handle(request: web.Request) -> web.Response:
        try:
            parsed = await _parse_input(request, endpoint.input_type)
            async with asyncio.timeout(_RESPONSE_TIMEOUT_SECONDS):
                return _json_response(await endpoint.respond(dashboard, parsed))
        except (UsageError, msgspec.DecodeError, UnicodeError) as error:
            # The message may quote input with lone surrogates, which JSON cannot hold.
            message = str(error).encode(errors="replace").decode()
            return _error_response(HTTPStatus.BAD_REQUEST, message)
        except TrotlineError as error:
            return _error_response(HTTPStatus.CONFLICT, str(error))
        except (KafkaError, OSError):  # TimeoutError is an OSError.
            message = "the broker did not answer in time; `trotline doctor` checks it"
            return _error_response(HTTPStatus.SERVICE_UNAVAILABLE, message)

    return web.route(endpoint.method, endpoint.path, handle)


def _download_route(dashboard: Dashboard) -> web.RouteDef:
    async def handle(request: web.Request) -> web.StreamResponse:
        download = dashboard.downloads.get(request.match_info["id"])
        if download is None or not download.claim():
            return _error_response(HTTPStatus.GONE, "a download's link works only once; start it again")
        headers = {
            "Content-Type": _DOWNLOAD_TYPES[download.job.format],
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.file_name)}",
        }
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        with suppress(ConnectionError):
            if await download.send(response.write):
                return response
        # The status has been sent, so only a broken connection tells the browser that the file is not whole.
        if request.transport:
            request.transport.abort()
        return response

    return web.get("/download/{id}", handle, allow_head=False)


def _static_route(name: str, content: bytes, media_type: str) -> web.RouteDef:
    async def handle(request: web.Request) -> web.Response:
        return web.Response(body=content, content_type=media_type, charset="utf-8")

    path = "/" if name == "index.html" else f"/static/{name}"
    return web.get(path, handle)


def _static_routes(folder: Traversable, prefix: str = "") -> Iterator[web.RouteDef]:
    """Reads the page's files once, so that no request names a path on the disk."""
    for entry in folder.iterdir():
        media_type = _MEDIA_TYPES.get(PurePath(entry.name).suffix)
        if entry.is_dir():
            yield from _static_routes(entry, f"{prefix}{entry.name}/")
        elif media_type:
            yield _static_route(prefix + entry.name, entry.read_bytes(), media_type)


def _monitoring_routes(
    monitor: Monitor, metrics: Metrics, is_ready: Callable[[], bool]
) -> list[web.RouteDef]:
    async def healthz(request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(request: web.Request) -> web.Response:
        if is_ready():
            return web.Response(text="ready\n")
        text = "a worker is starting, rebalancing or cut off from the broker\n"
        return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE, text=text)

    async def scrape(request: web.Request) -> web.Response:
        await monitor.refresh()
        return web.Response(body=generate_latest(metrics), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    return [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", scrape)]


def _security_middleware(access_control: AccessControl, open_routes: list[web.RouteDef]) -> Middleware:
    """Checks each request's access. `open_routes` need no token."""
    open_handlers = {route.handler for route in open_routes}

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        denied = None
        if request.path not in _PROBE_PATHS:
            is_open = request.match_info.handler in open_handlers
            denied = access_control.check(request, is_open=is_open)
        if denied:
            return _error_response(denied.status, denied.message)
        return await handler(request)

    return middleware


async def _add_security_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_SECURITY_HEADERS)


@asynccontextmanager
async def serve(
    access_control: AccessControl, dashboard: Dashboard, metrics: Metrics, is_ready: Callable[[], bool]
) -> AsyncIterator[None]:
    """Serves the dashboard on the socket of `access_control`, for as long as the context lasts."""
    # The page has to load before it can ask for the token, and a download's link has a secret of its own.
    open_routes = [*_static_routes(files("trotline.dashboard") / "static"), _download_route(dashboard)]
    middleware = _security_middleware(access_control, open_routes)
    app = web.Application(middlewares=[middleware], client_max_size=_MAX_BODY_BYTES)
    app.on_response_prepare.append(_add_security_headers)
    app.add_routes(open_routes)
    app.add_routes(_monitoring_routes(dashboard.monitor, metrics, is_ready))
    for module in _API_MODULES:
        app.add_routes(_api_route(dashboard, endpoint) for endpoint in module.ENDPOINTS)

    runner = web.AppRunner(
        app, access_log=None, shutdown_timeout=_SHUTDOWN_TIMEOUT_SECONDS, handler_cancellation=True
    )
    await runner.setup()
    try:
        await web.SockSite(runner, access_control.socket).start()
        yield
    finally:
        await runner.cleanup()
