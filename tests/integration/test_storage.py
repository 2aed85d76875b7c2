"""Retention, deleting a crawl, and a disk that fills up."""

import contextlib
import random
import subprocess
import threading
from pathlib import Path

import pytest

from tests.support.commands import FAST, eventually, json_lines, paced, urls_of
from tests.support.pages import article, star
from tests.support.web import Site
from trotline.streams.topics import Topic


def state_keys(trotline, crawl_id):
    """Returns the crawl's keys that compaction would keep, in all the compacted topics."""
    table = {}
    for topic in (Topic.STATE, Topic.STATUS, Topic.SITES):
        table |= {(topic, each.partition, each.key): each.value for each in trotline.messages(topic)}
    return [key for (_, _, key), value in table.items() if value and crawl_id in key]


def test_deleting_a_crawl_frees_its_state_and_its_name_but_keeps_its_records(trotline):
    with Site(star("", 3000)) as site:
        crawl_id = trotline("crawl", site.url, "--max-pages", 3, *FAST).records[0]["crawl_id"]
        assert len(state_keys(trotline, crawl_id)) > 6000
        trotline("delete")
        assert state_keys(trotline, crawl_id) == []
        assert trotline.status()["crawls"] == []
        assert len(trotline("records", "--name", crawl_id).records) == 3
        assert len(trotline("records", "--name", crawl_id, "--follow").records) == 3
        again = trotline("crawl", site.url, "--max-pages", 3, *FAST).records
    assert again
    assert all(record["crawl_id"] != crawl_id for record in again)


def test_an_unfinished_crawl_is_deleted_only_by_force(trotline):
    trotline.start("worker", "--allow-private")
    with Site(star("", 50)) as site:
        trotline.seed(site.url)
        eventually(lambda: site.hits)
        assert "--force" in trotline("delete", status=2).err
        trotline("delete", "--force")
    started, finished = trotline.json(Topic.EVENTS)
    assert finished["reason"] == "stopped"
    assert state_keys(trotline, started["crawl_id"]) == []


def test_retention_is_stated_can_be_changed_and_frees_the_disk(standalone):
    standalone.start("worker", *FAST).ready()
    with Site({"/": article(text=random.Random(1).randbytes(500_000).hex(" "))}) as site:
        standalone("crawl", site.url, "--text", "none")
    assert "not to 'control'" in standalone("topics", "--retention", "control=1d", status=2).err
    disk = standalone.status()["disk"]
    assert disk["home_bytes"] > disk["topics_bytes"] > 500_000

    listed = standalone.report("topics", "--retention", "all=7d", "--retention", "fetches=1s")
    topics = {topic["name"].removeprefix("trotline."): topic for topic in listed}
    assert topics["fetches"]["retention_ms"] == 1000
    assert topics["records"]["retention_ms"] == 7 * 86_400_000
    assert topics["control"]["retention_ms"] == -1
    assert topics["fetches"]["bytes"] == 0
    assert topics["records"]["bytes"] > 0


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", folder], capture_output=True)
    if mount.returncode:
        pytest.skip("needs the right to mount a small file system")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill_disk(path):
    with path.open("wb", buffering=0) as file, contextlib.suppress(OSError):
        while True:
            file.write(bytes(32 << 20))


def test_a_full_disk_is_a_clear_stop_that_loses_nothing(small_disk, standalone):
    pages = star("", 60)
    disk_is_full = threading.Event()

    def page_at(path):
        # The crawl must not end before the disk is full, however long that takes to fill.
        if path == "/p20":
            disk_is_full.wait(60)
        return pages.get(path)

    with Site(page_at) as site:
        command = ("crawl", site.url, "--home", small_disk / "home", "-o", "pages.jsonl", *paced(0.05))
        crawl = standalone.start(*command)
        eventually(lambda: len(site.requested) > 10, 100)
        fill_disk(small_disk / "filler")
        disk_is_full.set()
        assert "is full" in crawl.wait(1).err
        assert "Traceback" not in crawl.err
        assert crawl.descendants() == []
        assert "is full" in standalone(*command, status=1).err
        (small_disk / "filler").unlink()
        standalone(*command)
    records = json_lines((standalone.folder / "pages.jsonl").read_text())
    assert urls_of(records) == sorted(star(site.url, 60))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_an_output_that_cannot_be_written_is_a_clear_stop(trotline):
    with Site(star("", 3)) as site:
        assert "the disk is full" in trotline("crawl", site.url, "-o", "/dev/full", *FAST, status=1).err
        assert len(trotline("crawl", site.url, *FAST).records) == 4
