"""Which requests the dashboard's server lets in."""

import asyncio
from types import SimpleNamespace

import httpx
import pytest

from tests.support.web import Site
from trotline.dashboard.access_control import AccessControl
from trotline.dashboard.server import serve
from trotline.dashboard.state import Dashboard
from trotline.monitor.metrics import Metrics
from trotline.monitor.monitor import Monitor
from trotline.schemas.errors import UsageError

TOKEN = "0123456789abcdef"
BEARER = {"authorization": f"Bearer {TOKEN}"}
JSON = {"content-type": "application/json"}


def send(request_line, headers, token=None):
    """Sends one request to a new server. A POST that is let in gets 400, because its body is empty."""
    method, path = request_line.split()

    async def run():
        access_control = AccessControl.open("127.0.0.1", 0, token)
        pipeline = SimpleNamespace(cluster=SimpleNamespace(partitions=1))
        monitor = Monitor(pipeline, print)
        async with (
            serve(access_control, Dashboard(monitor, None), Metrics(monitor, None), is_ready=lambda: False),
            httpx.AsyncClient(base_url=access_control.url, trust_env=False, verify=False) as client,
        ):
            return await client.request(method, path, headers=headers)

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("request_line", "headers", "status"),
    [
        ("GET /api/alerts", {}, 200),
        ("GET /api/alerts", {"host": "localhost:1"}, 200),
        ("GET /api/alerts", {"host": "rebound.example"}, 403),
        ("GET /api/alerts", {"host": "127.0.0.1.rebound.example"}, 403),
        ("GET /", {"host": "rebound.example"}, 403),
        ("GET /healthz", {"host": "pod.example"}, 200),
        ("GET /readyz", {}, 503),
        ("GET /api/sites?page=-1", {}, 400),
        ("GET /api/order", {}, 405),
        ("POST /api/order", JSON | {"sec-fetch-site": "same-origin"}, 400),
        ("POST /api/order", JSON | {"sec-fetch-site": "same-site"}, 403),
        ("POST /api/order", JSON | {"origin": "http://other.example"}, 403),
        ("POST /api/order", JSON | {"origin": "null"}, 403),
        ("POST /api/order", {"content-type": "text/plain"}, 415),
    ],
)
def test_without_a_token(request_line, headers, status):
    assert send(request_line, headers).status_code == status


@pytest.mark.parametrize(
    ("request_line", "headers", "status"),
    [
        ("GET /", {}, 200),
        ("GET /healthz", {}, 200),
        ("GET /api/alerts", {}, 401),
        ("GET /metrics", {}, 401),
        ("POST /api/order", JSON | {"authorization": f"Bearer {TOKEN}0"}, 401),
        ("POST /api/order", JSON | BEARER | {"sec-fetch-site": "cross-site"}, 403),
        ("GET /api/alerts", BEARER | {"host": "crawler.example"}, 200),
    ],
)
def test_with_a_token(request_line, headers, status):
    assert send(request_line, headers, TOKEN).status_code == status


def test_the_page_may_load_nothing_from_elsewhere_and_may_not_be_framed():
    policy = send("GET /", {}).headers["content-security-policy"]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))


def test_it_does_not_listen_without_a_good_token_or_on_a_port_in_use():
    with pytest.raises(UsageError, match="needs a token"):
        AccessControl.open("0.0.0.0", 0, None)
    with pytest.raises(UsageError, match="16 or more"):
        AccessControl.open("127.0.0.1", 0, "short")
    with Site({}) as taken, pytest.raises(UsageError, match="another --port"):
        AccessControl.open(*taken.server_address, None)
