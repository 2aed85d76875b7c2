"""Each way in which stock Faust loses messages, provoked in a real worker on a real broker."""

import asyncio
import shutil
import time

import psutil
import pytest

from tests.support.commands import FAST, PARTITIONS, eventually
from tests.support.pages import article, star
from tests.support.web import Site
from trotline.streams.topics import Outgoing, Topic

PAGES = star("", 6)


@pytest.fixture
def site():
    with Site(PAGES) as server:
        yield server


def consumed(trotline, topic):
    """Returns how many of the topic's messages the workers have committed."""
    offsets = trotline.on_cluster(lambda cluster: cluster.group.consumed(topic))
    return sum(offsets.values())


def test_a_failed_send_commits_nothing(trotline, site):
    async def refuse_records_and_seed(cluster):
        await cluster.admin.alter(Topic.RECORDS, {"max.message.bytes": "200"})
        # The broker applies a setting a moment after it has accepted it.
        await asyncio.sleep(0.5)
        await cluster.send([Outgoing(Topic.SEEDS, 0, None, site.url.encode())])

    worker = trotline.start("worker", *FAST).ready()
    trotline.on_cluster(refuse_records_and_seed)
    eventually(lambda: "starting it again" in worker.err or len(site.requested) == len(PAGES))
    # The next worker corrects the setting.
    trotline.check_each_once(site)
    assert "MessageSizeTooLarge" in worker.err


def test_no_offset_is_committed_while_the_changelog_is_unacknowledged(trotline, site):
    worker = trotline.start("worker", *FAST, fault="stalled_changelog").ready()
    trotline.seed(site.url)
    eventually(lambda: "offsets-committed" in trotline.fired("stalled_changelog"))
    assert consumed(trotline, Topic.URLS) == 0
    worker.worker().kill()
    trotline.check_each_once(site)
    eventually(lambda: consumed(trotline, Topic.URLS) > 0)


def test_an_exception_in_an_agent_acknowledges_nothing(trotline, site):
    worker = trotline.start("worker", *FAST, fault="failing_agent").ready()
    trotline.seed(site.url)
    trotline.check_each_once(site)
    assert "ZeroDivisionError" in worker.err


def test_no_commit_passes_an_unfinished_message(trotline):
    worker = trotline.start("worker", *FAST, fault="stalled_agent").ready()
    with Site({"/a": article(), "/b": article()}) as site:
        trotline.seed(f"{site.url}/a")
        eventually(lambda: trotline.fired("stalled_agent"))
        trotline.seed(f"{site.url}/b")
        eventually(lambda: "offsets-committed" in trotline.fired("stalled_agent"))
        assert consumed(trotline, Topic.SEEDS) == 0
        worker.worker().kill()
        trotline.check_each_once(site)
    eventually(lambda: consumed(trotline, Topic.SEEDS) == 2)


def test_a_rebalance_waits_for_the_commit_under_way(trotline, site):
    first = trotline.start("worker", *FAST, fault="commit_across_a_rebalance").ready()
    trotline.seed(site.url)
    eventually(lambda: trotline.fired("commit_across_a_rebalance"))
    second = trotline.start("worker", "--home", "second", *FAST)
    trotline.check_each_once(site)
    assert "exit" not in first.err + second.err
    commits = [(entry["partition"], entry["number"]) for entry in trotline.json(Topic.DECISIONS)]
    # A number would repeat if the new owner had begun from a state that was about to change.
    assert len(set(commits)) == len(commits)


def test_nothing_that_arrives_during_recovery_vanishes(trotline):
    first = trotline.start("worker", *FAST, fault="slow_seek").ready()
    with Site({}) as site:
        second = trotline.start("worker", "--home", "second", *FAST, fault="slow_seek")
        while "Ready" not in second.err:
            paths = [f"/{len(site.pages) + partition}" for partition in range(PARTITIONS)]
            site.pages |= dict.fromkeys(paths, article())
            trotline.seed(*(site.url + path for path in paths), spread=True)
            time.sleep(0.05)
        trotline.check_each_once(site)
    assert trotline.fired("slow_seek") == {"seek", "stream"}
    assert "exit" not in first.err + second.err


def test_a_kill_at_each_step_of_a_commit_loses_and_doubles_nothing(trotline, site):
    trotline.start("worker", *FAST, fault="kill_at_each_step").ready()
    trotline.seed(site.url)
    trotline.check_each_once(site)
    steps = {"links", "records", "changelog", "rocksdb", "grants", "finished"}
    assert trotline.fired("kill_at_each_step") == steps
    assert [event["type"] for event in trotline.json(Topic.EVENTS)] == ["started", "finished"]
    # No page is fetched twice, because each response was in Kafka before the kill.
    assert len(site.requested) == len(PAGES)


def test_a_worker_that_thaws_cannot_overwrite_its_successors_state(trotline, site):
    frozen = trotline.start("worker", *FAST, fault="frozen_past_the_fence").ready()
    trotline.seed(site.url)
    process = frozen.worker()
    eventually(lambda: process.status() == psutil.STATUS_STOPPED)
    successor = trotline.start("worker", "--home", "second", *FAST)
    trotline.check_each_once(site)
    # Its supervisor is killed, so that no other worker takes its place.
    frozen.process.kill()
    successor.interrupt()
    before = trotline.on_cluster(lambda cluster: cluster.ends(Topic.STATE))
    process.resume()
    eventually(lambda: not frozen.descendants())
    assert trotline.on_cluster(lambda cluster: cluster.ends(Topic.STATE)) == before
    shutil.rmtree(trotline.folder / "second")
    trotline.start("worker", *FAST)
    trotline.seed(f"{site.url}/p1")
    trotline.check_each_once(site)
