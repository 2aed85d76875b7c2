"""Attachments and documents, on a real broker."""

import gzip
import hashlib
import random

import pytest

from tests.support.commands import FAST, eventually, json_lines
from tests.support.files import PICTURE, column, download, old_workbook, pdf, word
from tests.support.pages import Response, article, prose, star
from tests.support.web import Site, many_sites

pytestmark = pytest.mark.xdist_group("documents")

FORM = word("申请表", "请如实填写。")
GUIDE = pdf(column("The fee is 199."), link="/notices/2")
SCAN = pdf(PICTURE)
# It needs several Kafka messages.
LARGE = pdf(column("A long survey.") + "%" + random.Random(0).randbytes(1_500_000).hex())


def notice(*links):
    anchors = "".join(f"<p><a href='{href}'>{name}</a>" for href, name in links)
    return article(title="Notice", text=f"{prose('notice', 80)} 详见附件{anchors}")


def hang_up_early(connection):
    connection.sendall(
        b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\nContent-Length: 9999\r\n\r\n" + GUIDE
    )


def promise_too_much(connection):
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n" + LARGE[:4000])


def harbour():
    files = {
        "/upload/guide.pdf": ("Guide", Response(gzip.compress(GUIDE), headers={"content-encoding": "gzip"})),
        "/download.jsp?id=7": (
            "附件1.docx",
            download(FORM, '="../申请表.docx"'.encode("gbk").decode("latin-1")),
        ),
        "/download.jsp?id=8": ("收费表", Response("", 302, {"location": "/store/8"})),
        "/upload/copy.doc": ("Copy", download(FORM, "*=UTF-8''%E7%94%B3%E8%AF%B7%E8%A1%A8.docx")),
        "/upload/list.xls": (
            "List",
            download(b"<table><tr><td>Tern<td>12</table>", '="%E7%94%B3%E8%AF%B7%E8%A1%A8.docx"'),
        ),
        "/upload/large.pdf": ("Survey", download(LARGE)),
        "/upload/scan.pdf": ("Scan", download(SCAN)),
        "/upload/locked.pdf": ("Locked", download(pdf(column("x"), is_locked=True))),
        "/upload/huge.pdf": ("Huge", Response(raw=promise_too_much)),
        "/upload/page.pdf": ("A page", Response(article())),
    }
    pages = {path: response for path, (_, response) in files.items()}
    return pages | {
        "/notices/": notice(*((path, name) for path, (name, _) in files.items())),
        "/notices/2": article(title="Second notice"),
        "/store/8": download(old_workbook([("Tern", 12)])),
    }


def by_path(records, site):
    return {record["url"].removeprefix(site.url): record for record in records}


def test_without_the_option_documents_are_listed_and_only_a_seed_is_read(service):
    with Site(harbour()) as site:
        run = service(
            "crawl", f"{site.url}/notices/", f"{site.url}/store/8", "--scope", "prefix", "--name", "plain"
        )
        assert sorted(site.requested) == ["/notices/", "/store/8"]
    records = by_path(run.records, site)
    assert records["/notices/"]["attachments"][1] == {
        "url": f"{site.url}/download.jsp?id=7",
        "name": "附件1.docx",
    }
    assert (records["/notices/"]["file"], records["/store/8"]["text"]) == (None, "Fees\n\nTern | 12")
    assert "10 links led to documents" in run.err
    assert "--documents" in run.err


def test_documents_are_read_saved_refreshed_and_replayed(service):
    name = ("--name", "documents")
    with Site(harbour()) as site:
        command = ("crawl", f"{site.url}/notices/", "--scope", "prefix", "--documents", "--refresh", *name)
        first = service(*command, "--files", "saved", "--failures", "failed.jsonl")
        site.pages["/upload/guide.pdf"] = download(pdf(column("The fee is 198.")))
        second = service(*command)
        assert "Fees" in service("inspect", f"{site.url}/store/8", "--allow-private").out

    records = by_path(first.records, site)
    assert len(records) == len(first.records) == 8
    form = records["/download.jsp?id=7"]
    assert (form["title"], form["language"], form["found_on"]) == ("申请表", "zh", f"{site.url}/notices/")
    sha256 = hashlib.sha256(FORM).hexdigest()
    assert form["file"] == {"name": "申请表.docx", "bytes": len(FORM), "sha256": sha256, "pages": 1}
    assert records["/upload/copy.doc"]["duplicate_of"] == form["id"]
    assert (records["/store/8"]["title"], records["/store/8"]["content_type"]) == (
        "收费表",
        "application/vnd.ms-excel",
    )
    assert records["/notices/2"]["found_on"] == f"{site.url}/upload/guide.pdf"
    failures = by_path(json_lines((service.folder / "failed.jsonl").read_text()), site)
    assert {path: failure["reason"] for path, failure in failures.items()} == {
        "/upload/scan.pdf": "scanned",
        "/upload/locked.pdf": "locked",
        "/upload/huge.pdf": "too-large",
        "/upload/page.pdf": "not-a-page",
    }
    assert [(record["change"], record["text"]) for record in second.records] == [
        ("changed", "The fee is 198.")
    ]

    saved = {path.name: path.read_bytes() for path in (service.folder / "saved").iterdir()}
    assert (saved["guide.pdf"], saved["scan.pdf"], saved["large.pdf"]) == (GUIDE, SCAN, LARGE)
    assert len([name for name in saved if name.startswith("申请表")]) == 2
    service("records", *name, "--run", 2, "--files", "changed")
    assert [path.name for path in (service.folder / "changed").iterdir()] == ["guide.pdf"]

    again = by_path(service("reprocess", *name).records, site)
    assert (again["/store/8"], again["/upload/guide.pdf"]["text"]) == (records["/store/8"], "The fee is 198.")
    assert again.keys() == records.keys()
    service("replay", *name)
    service("export", *name, "-o", "pages.warc.gz")
    assert LARGE in gzip.decompress((service.folder / "pages.warc.gz").read_bytes())


def test_a_document_that_is_being_read_at_a_kill_comes_once(trotline):
    plugin = trotline.folder / "slow.py"
    plugin.write_text(
        "import pathlib, time\n"
        "def classify(page):\n"
        "    if not pathlib.Path('parsing').exists():\n"
        "        pathlib.Path('parsing').touch()\n"
        "        time.sleep(200)\n"
    )
    with Site({"/a.pdf": download(LARGE)}) as site:
        command = ("crawl", f"{site.url}/a.pdf", "--plugin", plugin, *FAST)
        killed = trotline.start(*command)
        eventually((trotline.folder / "parsing").exists)
        killed.kill()
        assert [record["text"] for record in trotline(*command).records] == ["A long survey."]


def test_a_slow_page_holds_up_no_other_site_and_is_not_fetched_again_after_a_kill(trotline):
    plugin = trotline.folder / "slow.py"
    plugin.write_text(
        "import pathlib, time\n"
        "def classify(page):\n"
        "    if page.url.endswith('slow') and not pathlib.Path('parsing').exists():\n"
        "        pathlib.Path('parsing').touch()\n"
        "        time.sleep(200)\n"
    )
    with Site({"/slow": article()}) as slow, Site(star("", 3), host="127.0.0.2") as other:
        killed = trotline.start("worker", "--plugin", plugin, *FAST)
        trotline.seed(f"{slow.url}/slow")
        eventually((trotline.folder / "parsing").exists)
        trotline("seed", other.url, "--name", "other")
        trotline("wait", "--name", "other")
        killed.kill()
        trotline.start("worker", "--plugin", plugin, *FAST)
        trotline("wait")
    assert len(trotline("records").records) == 1
    assert [hit.path for hit in slow.hits].count("/slow") == 1


def test_a_file_that_hangs_or_crashes_its_parser_fails_alone_and_holds_up_no_page(trotline):
    plugin = trotline.folder / "crash.py"
    plugin.write_text(
        "import os, pathlib, time\n"
        "def classify(page):\n"
        "    if page.url.endswith('bad.pdf'):\n"
        "        pathlib.Path('parsing').touch()\n"
        "        while not pathlib.Path('go on').exists():\n"
        "            time.sleep(0.05)\n"
        "        os.abort()\n"
    )

    def once_parsing():
        eventually((trotline.folder / "parsing").exists)
        return notice(("/form.docx", "Form"), ("/last", "Last"))

    files = {
        "/bad.pdf": download(GUIDE),
        "/good.pdf": download(FORM),
        "/cut.pdf": Response(raw=hang_up_early),
    }
    pages = {"/": once_parsing, "/form.docx": download(FORM), "/last": article(title="Last")}
    with Site(files) as site, many_sites(1, pages) as (other,):
        seeds = [site.url + path for path in files] + [other.url]
        options = ("--documents", "--plugin", plugin, "--failures", "failed.jsonl", "--ceiling", 0.1)
        running = trotline.start("crawl", *seeds, *options, *FAST)
        eventually(lambda: running.out.count(f'"url":"{other.url}/last"') and "请如实填写" in running.out)
        (trotline.folder / "go on").touch()
        running.wait()
    expected = [f"{site.url}/good.pdf", *(other.url + path for path in pages)]
    assert sorted(record["url"] for record in running.records) == sorted(expected)
    failures = json_lines((trotline.folder / "failed.jsonl").read_text())
    assert sorted(failure["reason"] for failure in failures) == ["cut-short", "unreadable"]
