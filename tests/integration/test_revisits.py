"""Refreshes and standing crawls, on a real broker."""

import gzip
import itertools
import re

from tests.support.commands import FAST, eventually, json_lines
from tests.support.pages import Response, article, listing, prose
from tests.support.web import Site


def page(name, ending=""):
    return article(title=f"Page {name}", text=f"{prose(name, 120)} {ending}")


def shop():
    pages = {f"/p{number}": page(number, "It costs 199 now.") for number in range(4)}
    return pages | {"/": listing(*pages)}


def changes_in(records, site):
    return sorted((record["url"].removeprefix(site.url), record["change"]) for record in records)


def test_a_refresh_shows_exactly_the_edits_in_every_output(trotline):
    service = trotline.start("up", "--port", 0, *FAST).ready()
    with Site(shop()) as site:
        command = ("crawl", site.url, "--refresh", "--text", "markdown")
        trotline(*command, "-o", "mirror/")
        site.pages["/p1"] = page(1, "It costs 198 now.")
        site.pages["/p2"] = Response("", 410)
        second = trotline(*command, "-o", "mirror/")
        assert "Run 2: 0 new, 1 changed, 1 gone, 3 unchanged" in second.err
        site.pages["/p2"] = page(2, "It is back.")
        assert changes_in(trotline(*command).records, site) == [("/p2", "new")]

    (mirror,) = (trotline.folder / "mirror").iterdir()
    assert sorted(path.name for path in mirror.iterdir()) == ["index.md", "p0.md", "p1.md", "p3.md"]
    assert "198" in (mirror / "p1.md").read_text()
    assert changes_in(trotline("records", "--run", 2).records, site) == [("/p1", "changed"), ("/p2", "gone")]
    latest = {record["url"]: record["version"] for record in trotline("records", "--latest").records}
    assert [latest[f"{site.url}/p{number}"] for number in range(4)] == [1, 2, 3, 1]
    assert len(trotline("reprocess").records) == len(latest) == 5

    shown = trotline("changes", "--run", 2).out
    assert re.search(r"-.*199.*\n +\+.*198", shown)
    assert f"gone     {site.url}/p2" in shown
    told = [alert["message"] for alert in trotline.events("alert") if alert["kind"] == "changes"]
    assert sorted(told[-2].removeprefix("0 new, 1 changed, 1 gone: ").split()) == [
        f"{site.url}/p1",
        f"{site.url}/p2",
    ]
    assert told[-1] == f"1 new, 0 changed, 0 gone: {site.url}/p2"

    trotline("export", "-o", "pages.warc.gz")
    archive = gzip.decompress((trotline.folder / "pages.warc.gz").read_bytes())
    assert archive.count(b"WARC-Type: revisit") == 3 + 4
    trotline("replay")
    trotline("audit")
    service.interrupt()


def test_a_standing_crawl_keeps_its_schedule_through_a_kill(trotline):
    def visits(path):
        return [hit.at for hit in site.hits if hit.path == path]

    output = trotline.folder / "pages.jsonl"
    with Site(shop()) as site:
        command = ("crawl", site.url, "--revisit", "3s", "-o", output, *FAST)
        first = trotline.start(*command)
        eventually(lambda: len(visits("/p3")) >= 2)
        first.kill()
        site.pages["/p1"] = page(1, "It costs 198 now.")
        del site.pages["/p2"]

        second = trotline.start(*command)
        eventually(lambda: '"gone"' in output.read_text() and '"changed"' in output.read_text())
        assert "one interval" in trotline("why", f"{site.url}/p0").out
        trotline("stop")
        second.wait()

        # The kill may repeat the one request that was in flight.
        gaps = [b - a for path in shop() for a, b in itertools.pairwise(visits(path))]
        assert sum(gap < 3 for gap in gaps) <= 1
    expected = [(path, "new") for path in shop()] + [("/p1", "changed"), ("/p2", "gone")]
    assert changes_in(json_lines(output.read_text()), site) == sorted(expected)


def test_each_version_comes_once_when_a_refresh_is_killed(trotline):
    paths = [f"/p{number}" for number in range(40)]
    output = trotline.folder / "pages.jsonl"
    with Site({path: page(path) for path in paths} | {"/": listing(*paths)}) as site:
        command = ("crawl", site.url, "--refresh", "--floor", 0.05, "--delay", 0.05, "--allow-private")
        trotline(*command)
        site.pages |= {path: page(path, "It is sold out.") for path in paths[::2]}
        first_run_hits = len(site.hits)
        killed = trotline.start(*command, "-o", output)
        eventually(lambda: len(site.hits) > first_run_hits + 15)
        killed.kill()
        trotline(*command, "-o", output)
    assert changes_in(json_lines(output.read_text()), site) == sorted(
        (path, "changed") for path in paths[::2]
    )
