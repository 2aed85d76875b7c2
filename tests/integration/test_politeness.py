"""A whole crawl as a site's owner sees it: against nginx's rate limit, and with a login behind a proxy."""

import contextlib
import shutil
import socket
import subprocess

import pytest

from tests.support.commands import FAST, eventually
from tests.support.pages import Response, article, listing, response_for, star
from tests.support.web import Site
from trotline.streams.local.broker import free_port
from trotline.streams.topics import Topic

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
CONFIG = """
daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    log_format brief '$msec $status'; access_log {folder}/access.log brief;
    limit_req_zone $server_port zone=all:1m rate=5r/s;
    server {{
        listen 127.0.0.1:{port}; root {folder}/www; default_type text/html;
        location / {{ limit_req zone=all burst=2 nodelay; }}
    }}
}}
"""


@contextlib.contextmanager
def nginx(folder, pages):
    """Serves the pages as files, with a limit of five requests a second. Yields the front page's URL."""
    (folder / "www").mkdir()
    for path, page in pages.items():
        name = path.removeprefix("/") or "front"
        (folder / "www" / name).write_text(page.replace('"/"', '"/front"'))
    port = free_port()
    (folder / "nginx.conf").write_text(CONFIG.format(folder=folder, port=port))
    with subprocess.Popen([NGINX, "-e", folder / "error.log", "-c", folder / "nginx.conf"]) as server:
        try:
            with socket.socket() as probe:
                eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
            yield f"http://127.0.0.1:{port}/front"
        finally:
            server.terminate()


@pytest.mark.lengthy
@pytest.mark.skipif(not NGINX, reason="needs nginx")
def test_it_settles_under_nginxs_limit(trotline):
    with nginx(trotline.folder, star("", 180)) as url:
        crawl = trotline("crawl", url, "--allow-private", "--delay", 0.19, "--floor", 0.1)
    statuses = [line.split()[1] for line in (trotline.folder / "access.log").read_text().splitlines()]
    print("refused:", [number for number, status in enumerate(statuses) if status == "503"])
    assert len(crawl.records) == 181
    # With the gears alone, about one request in 30 would be refused.
    assert statuses[-80:].count("503") <= 1


def test_a_login_goes_through_the_proxy_to_its_site_and_nowhere_else(trotline):
    pages = {
        "http://a.example/": Response(
            listing("/members", "http://b.example/"), headers={"set-cookie": "sid=SECRET-1"}
        ),
        "http://a.example/members": Response(
            status=302, headers={"location": "http://u:SECRET-2@b.example/x"}
        ),
        "http://b.example/": article(),
    }
    trotline.environment["TOKEN"] = "SECRET-3"
    with Site(lambda url: response_for(pages, url)) as proxy:
        proxy_url = proxy.url.replace("//", "//me:SECRET-4@")
        # The file is outside the folder that is searched for secrets below.
        config = trotline.folder.parent / f"{trotline.prefix}.toml"
        config.write_text(
            f'proxy = "{proxy_url}"\npartitions = 3\n'
            '[sites."a.example"]\nheaders = { X-Token = "${TOKEN}" }\ncookies = { user = "SECRET-5" }'
        )
        crawl = trotline(
            "crawl", "http://me:SECRET-6@a.example/", "--scope", "any", "--config", config, *FAST
        )
    sent = {hit.path: hit.headers for hit in proxy.hits}
    members = sent["http://a.example/members"]
    assert members["Cookie"] == "user=SECRET-5; sid=SECRET-1"
    assert members["X-Token"] == "SECRET-3"
    # This is "me:SECRET-6" in Base64.
    assert members["Authorization"] == "Basic bWU6U0VDUkVULTY="
    for url in ("http://b.example/", "http://b.example/x"):
        assert {"Cookie", "X-Token", "Authorization"}.isdisjoint(sent[url])
    assert "remove it" in trotline("seed", "http://me:SECRET-7@a.example/", status=2).err
    stored = [message.value for topic in Topic for message in trotline.messages(topic)]
    stored += [path.read_bytes() for path in trotline.folder.rglob("*") if path.is_file()]
    assert [each for each in stored if b"SECRET" in each or b"bWU6U0VDUkVU" in each] == []
    assert len(crawl.records) == 2


def test_requests_that_were_decided_ahead_come_one_at_a_time_and_obey_retry_after(trotline):
    pages = star("", 200)
    pages["/p120"] = Response(status=403, headers={"retry-after": "1"})
    # The requests behind this one wait too long, and are withdrawn.
    pages["/p180"] = Response(pages["/p180"], seconds=1.5)
    with Site(pages) as site:
        crawl = trotline("crawl", site.url, *FAST, "--max-pages", 0)
    assert len(crawl.records) == 200
    assert sorted(site.requested) == sorted(pages)

    gap_after = dict(zip((hit.path for hit in site.hits), site.gaps(), strict=False))
    assert gap_after["/p120"] >= 1
    assert gap_after["/p180"] >= 1.5
    failures = [each["exchange"]["failure"] for each in trotline.json(Topic.VERDICTS) if "exchange" in each]
    assert any("withdrawn" in failure["detail"] for failure in failures if failure)
    trotline("audit")
    trotline("replay")
