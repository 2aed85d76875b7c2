"""The recipes in the docs, as they are written, with loopback sites in place of the web."""

import csv
import datetime
import re
import shlex
import subprocess
import sys
import textwrap
import time

import openpyxl
import pytest

from tests.support.commands import FAST, json_lines
from tests.support.manual import ROOT, shell_lines
from tests.support.pages import CHINESE, Response, article, in_turn, listing, prose, redirect, star
from tests.support.web import Site
from trotline.streams.topics import Topic

pytestmark = pytest.mark.xdist_group("recipes")
RECIPES = (ROOT / "docs/recipes.md").read_text()


def recipe(heading, site):
    section = RECIPES.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.sub(r"https://\w+\.example", site.url, section)


def commands_of(heading, site):
    return [shlex.split(line)[1:] for line in shell_lines(recipe(heading, site))]


def program_of(heading, site):
    return re.search(r"```python\n(.*?)```", recipe(heading, site), re.DOTALL)[1]


def rows_of(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_a_manual_as_markdown_files(service):
    pages = {
        "/guide/": listing("install.html", "/blog/"),
        "/guide/install.html": f"<title>Install</title><h1>Install</h1><p>{prose(1)}</p><pre>make all</pre>",
    }
    with Site(pages) as site:
        (command,) = commands_of("A manual as Markdown files", site)
        service(*command)
    (guide,) = service.folder.glob("corpus/*/guide")
    assert sorted(path.name for path in guide.iterdir()) == ["index.md", "install.html.md"]
    text = (guide / "install.html.md").read_text()
    assert f'url: "{site.url}/guide/install.html"' in text
    assert "# Install\n" in text
    assert "```\nmake all\n```" in text


def test_a_price_list(service):
    pages = {f"/{path.name}": path.read_text() for path in (ROOT / "examples/shop").iterdir()}
    with Site(pages | {"/": pages["/index.html"]}) as site:
        draft, approve, crawl = commands_of("A price list", site)
        assert "needs an approved schema" in service(*crawl, status=2).err
        proposal = service.report(*draft, "--allow-private")
        service(*[proposal["id"] if word == "ID" else word for word in approve], "--yes")
        service(*crawl)
    rows = rows_of(service.folder / "prices.xlsx")
    assert list(rows[0]) == ["url", "fetched_at", "title", "price"]
    assert {row["title"]: row["price"] for row in rows} == {
        "黄铜罗盘": 199,
        "防风油灯": 68,
        "Folding anchor": 1280,
    }
    for command in ("records", "reprocess"):
        again = service(command, "--name", "prices", "--items", "--fields", "price").records
        assert sorted(row["price"] for row in again) == [68, 199, 1280]


def government_site():
    """A notice comes out every four days, and a script writes the pager."""
    today = datetime.datetime.fromtimestamp(time.time(), datetime.UTC).date()
    pages = {}
    for page in range(40):
        entries = []
        for number in range(page * 5, page * 5 + 5):
            day = today - datetime.timedelta(4 * number)
            path = f"/tzgg/{day:%Y%m}/t{day:%Y%m%d}_{number}.html"
            head = f'<meta name="PubDate" content="{day} 09:00">'
            pages[path] = article(title=f"第{number}号通知", text=CHINESE + prose(number), head=head)
            entries.append((path, f"第{number}号通知"))
        pager = f"<script>createPageHTML(40, {page}, 'index', 'html');</script>"
        pages[f"/tzgg/index_{page}.html" if page else "/tzgg/"] = listing(*entries, title="通知公告") + pager
    return pages


def test_a_government_sites_recent_notices(service):
    with Site(government_site()) as site:
        (command,) = commands_of("A government site's recent notices", site)
        service(*command)
        assert len(site.requested) < 20
        assert "Replacing notices.csv" in service(*command).err
    with (service.folder / "notices.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["published", "title", "url", "text"]
    assert sorted(row["title"] for row in rows) == [f"第{number}号通知" for number in range(8)]


def test_a_spreadsheet_of_urls(service):
    pages = {
        "/home": article(text=prose(1)),
        "/old": redirect("/home"),
        "/older": redirect("/old"),
        "/shut": in_turn(Response("", 403), article(text=prose(2))),
    }

    def ids_in(name):
        return sorted(row["meta.id"] for row in rows_of(service.folder / name))

    with Site(pages) as site:
        workbook = openpyxl.Workbook()
        urls = [site.url + path for path in ("/home", "/old", "/older", "/shut", "/gone")]
        for row in [("id", "website"), *enumerate([*urls, "to be found"], 1)]:
            workbook.active.append(row)
        workbook.save(service.folder / "suppliers.xlsx")
        first, retry = commands_of("A spreadsheet of URLs", site)

        service(*first)
        assert (ids_in("pages.xlsx"), ids_in("failures.xlsx")) == (["1"], ["2", "3", "4", "5", "6"])
        earlier = len(site.requested)
        assert "fetched nothing" not in service(*retry).err
        assert sorted(site.requested[earlier:]) == ["/gone", "/shut"]
    assert (ids_in("pages.xlsx"), ids_in("failures.xlsx")) == (["1", "4"], ["2", "3", "5", "6"])
    reasons = [entry["reason"] for entry in service("failures", "--name", "suppliers").records]
    assert reasons == ["http-404", "same-page", "same-page", "bad-seed"]


def test_a_crawl_that_would_overwrite_its_seeds_is_refused(service):
    (service.folder / "in.csv").write_text("url\nhttp://127.0.0.1:1/\n")
    for option in ("-o", "--failures"):
        assert "would destroy it" in service("crawl", "--seeds", "in.csv", option, "./in.csv", status=2).err
    assert (service.folder / "in.csv").read_text() == "url\nhttp://127.0.0.1:1/\n"


def test_a_retry_adds_to_a_json_lines_file_and_can_be_seeded(service):
    pages = star("", 2) | {
        f"/p{n}": in_turn(*[Response("", 404)] * (n + 1), article(text=prose(n))) for n in (0, 1)
    }
    with Site(pages) as site:
        command = ("crawl", site.url, "--name", "again", "-o", "again.jsonl")
        service(*command)
        before = (service.folder / "again.jsonl").read_text()
        assert "has other --scope" in service(*command, "--retry-failed", "--scope=any", status=2).err
        service(*command, "--retry-failed")
        after = (service.folder / "again.jsonl").read_text()
        assert after.startswith(before)
        assert len(json_lines(after)) == 2

        service("seed", "--name", "again", "--retry-failed")
        assert service.report("wait", "--name", "again")["records"] == 3
    assert service("failures", "--name", "again").out == ""
    states = [entry["state"] for entry in service.json(Topic.FAILURES) if entry["url"] == f"{site.url}/p1"]
    assert states == ["failed", "queued", "failed", "queued"]


def run_python(program, folder):
    done = subprocess.run([sys.executable, "-P", "-c", program], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_service(standalone):
    standalone.start("up", "--port", 0, *FAST).ready()
    with Site({"/": listing("/a", "/gone"), "/a": article(title="A")}) as site:
        body = program_of("A service", site)
        body += (
            f'    print(crawl["outcome"], await client.seed("{site.url}", crawl="news") == crawl | reopened)'
        )
        program = "import asyncio, trotline\nreopened = {'outcome': 'reopened'}\n"
        program += f"async def main():\n{textwrap.indent(body, '    ')}\nasyncio.run(main())"
        lines = run_python(program, standalone.folder).stdout.splitlines()
    assert lines == [
        f"{site.url}/ Index {{'order': 17}}",
        f"{site.url}/a A {{'order': 17}}",
        f"{site.url}/gone http-404",
        "started True",
    ]


def test_a_table_whose_other_columns_were_edited_starts_a_new_crawl(service):
    with Site({"/": article()}) as site:
        for sku, notice in [("1", ""), ("1", "already finished"), ("2", "because of other seeds")]:
            (service.folder / "edited.csv").write_text(f"url,sku\n{site.url},{sku}\n")
            crawl = service("crawl", "--seeds", "edited.csv", "--name", "edited")
            assert notice in crawl.err
            assert [record["meta"] for record in crawl.records] == [{"sku": sku}]
