"""The browser has no network of its own, and what its pages ask for is asked by our rules."""

import socket

import pytest

from tests.agents.renderer.conftest import Browser
from tests.support.apps import STORY, app, data, script
from tests.support.pages import Response, prose, redirect, robots
from tests.support.web import Site, many_sites
from trotline.agents.renderer import requests
from trotline.agents.renderer.browser import pool, process
from trotline.agents.renderer.browser.executable import has_browser
from trotline.cli import main
from trotline.schemas.access import Access, HostPattern, Login

pytestmark = pytest.mark.xdist_group("browser")

TEXT = f"<p>{prose('text', 80)}</p>"

# Each tries to reach OUT/NAME, or the UDP port.
MARKUP_WAYS = {
    "script": "<script src=OUT/NAME></script>",
    "style": "<link rel=stylesheet href=OUT/NAME>",
    "frame": "<iframe src=OUT/NAME></iframe>",
    "redirect": "<script src=/redirect></script>",
    "picture": "<img src=OUT/NAME>",
    "video": "<video src=OUT/NAME autoplay></video>",
    "font": "<style>@font-face{font-family:f;src:url(OUT/NAME)}p{font-family:f}</style>",
    "object": "<object data=OUT/NAME></object>",
    "icon": "<link rel=icon href=OUT/NAME>",
    "manifest": "<link rel=manifest href=OUT/NAME>",
    "prefetch": "<link rel=prefetch href=OUT/NAME>",
    "preconnect": "<link rel=preconnect href=OUT/NAME>",
    "speculation": '<script type=speculationrules>{"prefetch":[{"urls":["OUT/NAME"]}]}</script>',
    "prerender": '<script type=speculationrules>{"prerender":[{"urls":["OUT/NAME"]}]}</script>',
    "download": "<a id=file href=/download download>a</a><script>file.click()</script>",
    "form": "<iframe name=f></iframe><form id=g action=OUT/NAME target=f></form><script>g.submit()</script>",
}
SCRIPT_WAYS = {
    "fetch": "fetch('OUT/NAME')",
    "xhr": "const x = new XMLHttpRequest(); x.open('GET', 'OUT/NAME'); x.send()",
    "preflight": "fetch('OUT/NAME', {headers: {'X-Key': 'k'}})",
    "worker": "new Worker(URL.createObjectURL(new Blob([`fetch('OUT/NAME')`])))",
    "shared-worker": "new SharedWorker('/shared.js')",
    "service-worker": "navigator.serviceWorker.register('/service.js')",
    "post": "fetch('OUT/NAME', {method: 'POST', body: 'a'})",
    "events": "new EventSource('OUT/NAME')",
    "beacon": "navigator.sendBeacon('OUT/NAME')",
    "beacon-on-leaving": "onpagehide = () => navigator.sendBeacon('OUT/NAME')",
    "fetch-on-leaving": "addEventListener('pagehide', () => fetch('OUT/NAME', {keepalive: true}))",
    "fetch-later": "fetchLater('OUT/NAME', {activateAfter: 0})",
    "popup": "open('OUT/NAME')",
    "socket": "new WebSocket('OUT/NAME'.replace('http', 'ws'))",
    "worker-socket": """
        new Worker(URL.createObjectURL(new Blob([`new WebSocket('OUT/NAME'.replace('http', 'ws'))`])))
    """,
    "transport": "new WebTransport('https://127.0.0.1:UDP/').ready.catch(() => {})",
    "webrtc": """
        const peer = new RTCPeerConnection({iceServers: [
            {urls: 'stun:127.0.0.1:UDP'},
            {urls: 'OUT'.replace('http://', 'turn:') + '?transport=tcp', username: 'a', credential: 'b'}]});
        peer.createDataChannel('a'); peer.setLocalDescription()
    """,
}
LET_THROUGH = {
    "script",
    "style",
    "frame",
    "redirect",
    "fetch",
    "xhr",
    "preflight",
    "worker",
    "shared-worker",
    "object",
}


class CountingSite(Site):
    """It also counts the connections on which no HTTP request comes."""

    connections = 0

    def verify_request(self, *_):
        self.connections += 1
        return True


def try_every_way_out(browser):
    """Returns the requests that arrived, how many connections brought none, and whether UDP was used."""
    closing = {"connection": "close", "access-control-allow-origin": "*"}
    with CountingSite(lambda _: data("", **closing)) as out, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        ways = MARKUP_WAYS | {name: f"<script>{{{code}}}</script>" for name, code in SCRIPT_WAYS.items()}
        html = "".join(way.replace("NAME", name) for name, way in ways.items())
        pages = {
            "/": TEXT + html.replace("OUT", out.url).replace("UDP", str(udp.getsockname()[1])),
            "/redirect": redirect(f"{out.url}/redirect"),
            "/download": redirect(f"{out.url}/download"),
            "/shared.js": script(f"fetch('{out.url}/shared-worker')"),
            "/service.js": script(f"fetch('{out.url}/service-worker')"),
            "/after": TEXT,
        }
        with Site(pages) as site:
            browser.render(f"{site.url}/")
            browser.render(f"{site.url}/after")
        try:
            has_udp = bool(udp.recv(2000))
        except BlockingIOError:
            has_udp = False
    return (
        out.all_hits + [hit for hit in site.all_hits if hit.path in ("/download", "/service.js")],
        out.connections - len(out.all_hits),
        has_udp,
    )


@pytest.fixture
def no_namespace(monkeypatch):
    """As on macOS. WebRTC leaves loopback alone unless it is told not to."""
    monkeypatch.setattr(pool, "confinements", lambda: [process.Confinement(False, has_namespace=False)])
    monkeypatch.setattr(
        process, "_OTHER_FLAGS", (*process._OTHER_FLAGS, "--allow-loopback-in-peer-connection")
    )


def assert_only_through_our_client(hits, silent_connections, has_udp):
    # The browser sometimes drops a download before it has asked for it.
    assert {hit.path[1:] for hit in hits} - {"robots.txt", "download"} == LET_THROUGH
    assert all(hit.headers["User-Agent"].startswith("trotline/") for hit in hits)
    assert (silent_connections, has_udp) == (0, False)


def test_no_way_out_goes_round_our_client(browser):
    assert_only_through_our_client(*try_every_way_out(browser))


@pytest.mark.usefixtures("no_namespace")
def test_the_flags_alone_close_every_way_out(monkeypatch):
    with Browser() as browser:
        assert_only_through_our_client(*try_every_way_out(browser))

    # Without them the same test finds leaks. Other hosts than loopback still do not resolve.
    only_loopback = ("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server")
    monkeypatch.setattr(process, "_NO_NETWORK_FLAGS", only_loopback)
    with Browser() as browser:
        hits, _, has_udp = try_every_way_out(browser)
    assert has_udp
    assert "/socket" in [hit.path for hit in hits if "trotline/" not in hit.headers["User-Agent"][:9]]


@pytest.mark.parametrize(
    "on_leaving",
    [
        "const start = performance.now(); while (performance.now() < start + 300); ask()",
        "while (true);",
    ],
    ids=["late request", "endless loop"],
)
def test_what_a_page_does_as_it_is_left_does_not_reach_the_next(browser, on_leaving):
    code = f"""
        const ask = () => fetch('/on-leaving', {{keepalive: true}});
        onpagehide = () => {{ {on_leaving} }};
    """
    pages = {"/": app(code, TEXT), "/next": app("load('/story')", TEXT), "/story": data(STORY)}
    with Site(pages) as site:
        browser.render(f"{site.url}/")
        result = browser.render(f"{site.url}/next")
    assert STORY in result.text
    assert result.verdict.rendering.shortfalls == []
    assert site.requested == ["/", "/next", "/story"]


def test_scripts_are_fetched_once_and_data_each_time(browser):
    pages = {
        "/a": app("", "<script defer src=/app.js></script><script src=/now.js></script>"),
        "/app.js": script("load('/story')"),
        "/now.js": script("", **{"cache-control": "no-store"}),
        "/story": data(STORY),
    }
    pages["/b"] = pages["/a"]
    with Site(pages) as site:
        assert all(STORY in browser.render(site.url + path).text for path in ("/a", "/b"))
    assert [site.requested.count(path) for path in ("/app.js", "/now.js", "/story")] == [1, 2, 2]


def test_what_is_refused_is_reported_with_its_reason(browser, monkeypatch):
    monkeypatch.setattr(requests, "MAX_REQUESTS_ELSEWHERE", 2)
    with many_sites(2, {"/robots.txt": robots("User-agent: *\nDisallow: /private")}) as (own, other):
        code = f"""
            fetch('/private'); fetch('/hop'); fetch('/query', {{method: 'POST'}});
            fetch('/item', {{method: 'PUT'}}); new WebSocket('ws://' + location.host + '/live');
            const ask = name => fetch('{other.url}/' + name).catch(() => {{}});
            ask('a').then(() => ask('b')).then(() => ask('c'));
        """
        own.pages |= {"/": app(code, TEXT), "/hop": redirect("/private-too")}
        missing = browser.render(f"{own.url}/").missing
    assert missing == {
        "private": "robots",
        "private-too": "robots",
        "query": "post",
        "item": "method",
        "live": "stream",
        "a": "http-404",
        "b": "http-404",
        "c": "page-limit",
    }
    assert own.requested == ["/", "/hop"]


def test_posts_logins_and_cookies_go_only_where_they_belong():
    with many_sites(3, {"/echo": data("", **{"access-control-allow-origin": "*"})}) as (own, other, stranger):
        place = HostPattern("127.0.7.1")
        login = Login(place, "127.0.7.1", {"X-Key": "secret"}, {"session": "secret"})
        code = f"""
            document.cookie = 'theme=dark';
            show(document.cookie);
            const headers = {{'x-key': 'forged', 'X-Own': '1'}};
            load('/query', {{method: 'POST', body: '{{"q":"电池"}}', headers}});
            fetch('{other.url}/echo'); fetch('{other.url}/query', {{method: 'POST'}});
        """
        cookies = {"set-cookie": ["session=renewed", "hidden=1; HttpOnly", "token=7"]}
        own.pages |= {
            "/": Response(app(code, TEXT), headers=cookies),
            "/query": data(STORY),
            "/stranger": app(f"fetch('{own.url}/echo')", TEXT),
        }
        with Browser(Access(logins=(login,)), allow_post=True) as browser:
            result = browser.render(f"{own.url}/")
            browser.render(f"{stranger.url}/stranger")
    assert result.text.split("\n")[1:] == ["token=7; theme=dark", STORY]
    assert (own.posted, other.posted) == (['{"q":"电池"}'.encode()], [])
    sent = {hit.path: hit.headers for hit in own.hits}
    assert (sent["/query"]["X-Key"], sent["/query"]["X-Own"]) == ("secret", "1")
    assert set(sent["/query"]["Cookie"].split("; ")) == {
        "session=renewed",
        "hidden=1",
        "token=7",
        "theme=dark",
    }
    for headers in (sent["/echo"], other.hits[-1].headers):
        assert not {"X-Key", "Cookie"} & headers.keys()


def test_a_page_cannot_reach_a_private_address(tmp_path, capsys):
    if not has_browser(""):
        pytest.skip("no Chromium is installed")
    with Site({"/story": data(STORY)}) as site:
        (tmp_path / "saved.html").write_text(app("load('/story')", TEXT))
        command = ["inspect", str(tmp_path / "saved.html"), "--url", site.url, "--render", "always"]
        assert main(command) == 0
    assert f"a request for {site.url}/story was for a private address" in capsys.readouterr().out
    assert site.all_hits == []
