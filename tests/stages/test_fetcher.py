"""The fetcher against real servers."""

import asyncio
import gzip
import socket
import ssl
import struct
import time

import pytest
import trustme

from tests.support.pages import Answer, article, redirect
from tests.support.web import Site, refusing_port
from trotline.agents.fetcher.addresses import is_public
from trotline.agents.fetcher.http import Http
from trotline.agents.reader.verdict import judge_fetch
from trotline.schemas.options import MAX_PAGE_BYTES, Bounds
from trotline.schemas.pages import Request

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def get(*urls, robots_for=None, **bounds):
    """The last URL's fetch and body. All go through one client, as in a worker."""

    async def ask():
        http = Http(Bounds(**{"allow_private": True} | bounds))
        try:
            requests = [Request(id="", crawl_id="", site="", url=url, robots_for=robots_for) for url in urls]
            return [await http.get(request) for request in requests][-1]
        finally:
            await http.close()

    return asyncio.run(ask())


def drip(connection):
    connection.sendall(HEAD + b"\r\n")
    for _ in range(200):
        connection.sendall(b"x")
        time.sleep(0.05)


def flood(connection):
    connection.sendall(HEAD + b"\r\n")
    while True:
        connection.sendall(b"x" * 65536)


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def says(text):
    return Answer(raw=lambda connection: connection.sendall(text))


def gzipped(body):
    return Answer(body, headers={"content-encoding": "gzip"})


BROKEN = {
    "a drip": (Answer(raw=drip), "timeout"),
    "silence": (Answer(seconds=3), "timeout"),
    "an endless body": (Answer(raw=flood), "too-large"),
    "a huge stated length": (says(HEAD + b"Content-Length: 99999999999\r\n\r\n"), "too-large"),
    "a gzip bomb": (gzipped(gzip.compress(b" " * (MAX_PAGE_BYTES + 1))), "too-large"),
    "half a gzip stream": (gzipped(gzip.compress(article().encode())[:-20]), "cut-short"),
    "half a body": (says(HEAD + b"Content-Length: 500\r\n\r\n<p>Half"), "cut-short"),
    "half a chunk": (says(HEAD + b"Transfer-Encoding: chunked\r\n\r\n50\r\n<p>Half"), "cut-short"),
    "a reset": (Answer(raw=reset), "reset"),
    "no HTTP": (says(b"SSH-2.0-nonsense\r\n\r\n"), "reset"),
}


@pytest.mark.parametrize(("answer", "kind"), BROKEN.values(), ids=BROKEN)
def test_a_broken_answer_is_a_failure_with_a_reason_and_no_page(answer, kind):
    with Site({"/": answer}) as site:
        verdict = judge_fetch(*get(f"{site.url}/", timeout=1))
    assert (verdict.exchange.failure.kind, verdict.page) == (kind, None)
    assert site.asked == ["/"]


def test_a_request_dropped_on_a_kept_connection_is_not_repeated_past_the_throttle():
    with Site({"/": article(), "/dropped": says(b"")}) as site:
        fetch, _ = get(f"{site.url}/", f"{site.url}/dropped")
    assert (fetch.exchange.failure.kind, site.asked) == ("reset", ["/", "/dropped"])


def test_a_compressed_page_is_read():
    with Site({"/": gzipped(gzip.compress(article(title="电池").encode()))}) as site:
        assert judge_fetch(*get(f"{site.url}/")).page.title == "电池"


def test_no_redirect_is_followed_and_no_cookie_kept_or_stored():
    moved = Answer(status=301, headers=redirect("/新").headers | {"set-cookie": "token=secret"})
    moved.headers["location"] = "/新".encode().decode("latin-1")
    with Site({"/": moved}) as site:
        fetch, body = get(f"{site.url}/", f"{site.url}/")
    assert judge_fetch(fetch, body).location == f"{site.url}/%E6%96%B0"
    assert "secret" not in str(fetch.headers)
    assert site.asked == ["/", "/"]
    assert sorted(site.hits[1].headers) == ["Accept", "Accept-Encoding", "Host", "User-Agent"]


def test_a_download_is_not_read():
    def video(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n")
        flood(connection)

    with Site({"/": Answer(raw=video)}) as site:
        fetch, body = get(f"{site.url}/")
    assert (fetch.exchange.failure, body) == (None, b"")


def test_the_start_of_an_endless_robots_txt_is_used():
    with Site({"/robots.txt": Answer(raw=flood)}) as site:
        verdict = judge_fetch(*get(f"{site.url}/robots.txt", robots_for=site.url))
    assert verdict.robots_txt == "x" * 512_000


def test_a_certificate_is_checked(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with Site({"/": article()}, tls=tls) as site:
        failure = get(f"{site.url}/")[0].exchange.failure
        assert (failure.kind, "certificate" in failure.detail, site.hits) == ("tls", True, [])
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert get(f"{site.url}/")[0].exchange.status == 200


def test_a_refused_connection_is_named():
    with refusing_port() as port:
        failure = get(f"http://127.0.0.1:{port}/")[0].exchange.failure
    assert (failure.kind, "refused" in failure.detail) == ("no-connection", True)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_address_is_refused_whatever_name_leads_to_it(host):
    with Site({"/": article()}) as site:
        fetch, _ = get(f"{site.url}/".replace("127.0.0.1", host), allow_private=False)
    assert (fetch.exchange.failure.kind, site.hits) == ("private-address", [])


def test_which_addresses_are_public():
    private = "10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1%eth0"
    wrapped = "fd00::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert [address for address in f"{private} {wrapped}".split() if is_public(address)] == []
    assert all(map(is_public, ("93.184.215.14", "2606:4700::1", "::ffff:93.184.215.14")))
