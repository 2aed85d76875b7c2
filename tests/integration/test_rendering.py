"""Rendering crawls, with a real broker and a real browser."""

import gzip
import threading

import psutil
import pytest

from tests.support.apps import app, data, script
from tests.support.commands import FAST, eventually, json_lines, paced
from tests.support.pages import Response, prose, robots
from tests.support.web import many_sites
from trotline.agents.renderer.browser.executable import has_browser

pytestmark = pytest.mark.skipif(not has_browser(""), reason="no Chromium is installed")

ROUTER = """
    fetch('/private/track');
    const name = location.hash.slice(2) || 'home';
    fetch('/api/' + name).then(r => r.text()).then(html => app.innerHTML = html);
"""


def story(name, price):
    return data(
        f"<article><h1>Story {name}</h1><p>{prose(name, 120)}</p><p class=price>{price}</p></article>"
    )


def serve_app(own, cdn):
    shell = app("", f'<script defer src="{cdn.url}/router.js"></script>')
    links = "<a href='#/a'>First</a> <a href='#/b'>Second</a> <a href='/query'>Search</a>"
    cdn.pages = {"/router.js": script(ROUTER)}
    own.pages = {
        "/robots.txt": robots("User-agent: *\nDisallow: /private/"),
        "/": Response(shell, headers={"etag": '"shell"'}),
        "/query": app("load('/api/search', {method: 'POST'})"),
        "/api/home": data(f"<p>{prose('home', 120)}</p>{links}"),
        "/api/a": story("a", "12 pounds"),
        "/api/b": story("b", "30 pounds"),
    }


def test_an_app_is_crawled_politely_explained_audited_and_read_again_without_a_browser(trotline):
    with many_sites(2, {}) as (own, cdn):
        serve_app(own, cdn)
        crawl = trotline("crawl", f"{own.url}/", "--render", "auto", *paced(0.1))
        records = {record["url"].removeprefix(own.url): record for record in crawl.records}
        assert sorted(records) == ["/", "/#/a", "/#/b", "/query"]
        assert prose("b", 120) in records["/#/b"]["text"]
        assert (records["/#/b"]["title"], records["/#/b"]["rendered"]) == ("Story b", True)
        assert f"1 rendered page may lack text, since a request was a POST: {own.url}/query" in crawl.err
        assert not crawl.descendants("trotline-browser")

        assert (cdn.requested, own.posted) == (["/router.js"], [])
        assert "/private/track" not in own.requested
        assert min(own.gaps()) >= 0.1
        audit = trotline.report("audit")
        assert (audit["requests"], audit["violations"]) == (len(own.all_hits + cdn.all_hits), 0)

        draft = ("schema", "draft", f"{own.url}/#/a", "--example", "price=12 pounds", "--match", "*#/*")
        proposal = trotline.report(*draft, "--render", "auto", "--allow-private", "--floor", 0)
        trotline("approve", proposal["id"], "--yes", "--by", "a tester")

    trotline.environment["PATH"] = ""
    assert "--allow-post lets it through" in trotline("why", f"{own.url}/query").out
    assert trotline.report("replay")["mismatches"] == 0
    again = {record["url"].removeprefix(own.url): record for record in trotline("reprocess").records}
    assert {path: each["text"] for path, each in again.items()} == {
        path: each["text"] for path, each in records.items()
    }
    assert again["/#/b"]["items"] == [{"price": "30 pounds"}]
    trotline("export", "-o", "all.warc.gz")
    assert (
        gzip.decompress((trotline.folder / "all.warc.gz").read_bytes()).count(b"WARC-Type: conversion") == 4
    )


def test_a_killed_worker_takes_its_browser_along_and_each_record_still_comes_once(trotline, tmp_path_factory):
    profiles = tmp_path_factory.mktemp("p")
    trotline.environment["TMPDIR"] = str(profiles)
    is_asked = threading.Event()
    is_killed = threading.Event()

    def held_story():
        is_asked.set()
        is_killed.wait(60)
        return story("a", "12 pounds")

    with many_sites(2, {}) as (own, cdn):
        serve_app(own, cdn)
        own.pages["/api/a"] = held_story
        options = ("--render", "auto", "--render-concurrency", 1, "--exclude", "*/query", "-o", "out.jsonl")
        crawl = trotline.start("crawl", f"{own.url}/", *options, *FAST)
        assert is_asked.wait(100)
        browsers = crawl.descendants("trotline-browser")
        (profile,) = profiles.glob("trotline-browser-*")
        crawl.worker().kill()
        is_killed.set()
        eventually(lambda: not profile.exists())
        eventually(
            lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in browsers)
        )
        crawl.wait()

    records = json_lines((trotline.folder / "out.jsonl").read_text())
    assert sorted(record["title"] for record in records) == ["App", "Story a", "Story b"]
    assert not list(profiles.glob("trotline-browser-*"))


def test_with_no_browser_a_crawl_says_at_once_how_to_get_one(trotline, tmp_path):
    trotline.environment |= {"PATH": "", "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    with many_sites(1, {}) as (site,):
        assert "apt install chromium" in trotline("crawl", site.url, "--render", "auto", status=2).err
        assert "add --render auto" in trotline("crawl", site.url, "--scroll", 3, status=2).err
    assert site.all_hits == []
    states = {check["check"]: check["state"] for check in trotline.report("doctor")["checks"]}
    assert states["browser"] == "note"
