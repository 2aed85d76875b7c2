"""Kills, damaged state, and input that cannot be used or is gone."""

import asyncio
import random
import subprocess
import sys
import time
from pathlib import Path

import orjson
import pytest
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.admin import RecordsToDelete

from tests.support.commands import FAST, eventually, json_lines, paced, urls_of
from tests.support.pages import Response, article, listing, star
from tests.support.rocks import open_local_store
from tests.support.web import Site, many_sites
from trotline.streams.kafka.admin import TopicLayout
from trotline.streams.topics import Topic

STEADY = paced(0.05)


@pytest.mark.skipif(sys.platform != "linux", reason="needs many loopback addresses")
@pytest.mark.lengthy
@pytest.mark.timeout(400)
def test_the_chaos_benchmark_in_short():
    command = [sys.executable, "-m", "benchmarks.chaos", "--kills", "0", "--pages", "0", "--sites", "8"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "\n0 lost\n0 doubled\n" in run.stdout


def test_crawl_outlives_its_worker_and_its_broker_and_resumes_after_its_own_kill(standalone):
    output = standalone.folder / "pages.jsonl"
    with Site(star("", 80)) as site:
        first = standalone.start("crawl", site.url, "-o", output, *STEADY)
        eventually(lambda: len(site.requested) > 10, 100)
        first.worker().kill()
        eventually(lambda: len(site.requested) > 25, 100)
        (broker,) = first.descendants("kafka.Kafka")
        broker.kill()
        eventually(lambda: len(site.requested) > 45, 100)
        first.kill()
        standalone("crawl", site.url, "-o", output, *STEADY)
    assert urls_of(json_lines(output.read_text())) == sorted(star(site.url, 80))
    # Each kill may repeat the one request that was in flight.
    assert len(site.requested) <= 81 + 3
    assert min(site.gaps()) >= 0.05


def test_damaged_state_is_rebuilt(trotline):
    home = trotline.folder / ".trotline"
    dice = random.Random(1)

    def scramble(paths):
        files = [path for path in paths if path.is_file()]
        assert files
        for file in files:
            file.write_bytes(dice.randbytes(100))

    def crawl_ten_pages_and_kill(site):
        earlier_requests = len(site.requested)
        worker = trotline.start("worker", *STEADY)
        trotline.seed(site.url)
        eventually(lambda: len(site.requested) > earlier_requests + 10)
        worker.kill()

    with Site(star("", 60)) as site:
        crawl_ten_pages_and_kill(site)
        # Each partition's store loses a different one of RocksDB's files.
        stores = sorted(home.rglob("state-*.db"))
        for store, pattern in zip(stores, ("CURRENT", "MANIFEST*", "*.log"), strict=True):
            scramble(store.glob(pattern))
        crawl_ten_pages_and_kill(site)
        scramble(home.rglob("*"))
        trotline.start("worker", *STEADY)
        trotline.check_each_once(site)
    assert len(site.requested) <= 61 + 2


def test_a_local_store_of_topics_that_were_deleted_is_not_used_for_their_successors(trotline):
    with Site(star("", 3)) as site:
        trotline("crawl", site.url, *FAST)
        trotline.delete_topics()
        # The site grows, so that the new changelog gets longer than the old local store.
        site.pages = star("", 30)
        for options in (("--home", "second"), ("--fresh",)):
            assert len(trotline("crawl", site.url, *options, *FAST).records) == len(site.pages)


def test_a_local_store_that_is_ahead_of_the_broker_is_rebuilt(trotline):
    with Site(star("", 9)) as site:
        trotline("crawl", site.url, "--max-pages", 3, *FAST)
        for folder in trotline.folder.rglob("state-*.db"):
            store, faust_store = open_local_store(folder)
            store.apply({b"position": b"a commit that the broker has lost"}, store.end + 1)
            faust_store._dbs[0].close()
        records = trotline("crawl", site.url, *FAST).records
    assert urls_of(records) == sorted(star(site.url, 9))
    assert "ahead of the broker" in (trotline.folder / ".trotline/workers.log").read_text()


def test_junk_on_every_topic_stops_nothing(trotline):
    junk = (b"\xff\x00", b"", None, b"[1]", b'{"v":9}', b'{"type":"urls"}', b"{" * 900_000)
    read_by_workers = (Topic.SEEDS, Topic.URLS, Topic.FETCHES, Topic.VERDICTS, Topic.PROGRESS, Topic.CONTROL)

    async def publish(cluster):
        headers = [("control", b"9" * 12), ("part", None)]
        for topic in Topic:
            name = cluster.address.name(topic)
            last_partition = topic.partitions(cluster.partitions) - 1
            for number, value in enumerate(junk):
                key = b"\xfe%d" % number
                await cluster.producer.send_and_wait(name, value, key, last_partition, headers=headers)

    trotline.start("worker", *STEADY).ready()
    with Site(star("", 40)) as site:
        trotline.seed(site.url)
        eventually(lambda: site.requested)
        trotline.on_cluster(publish)
        assert len(trotline("records", "--follow").records) == 41

    def topics_of_dead_letters():
        """Returns one topic for each message that was rejected, even if it was reported twice."""
        origins = set()
        for message in trotline.messages(Topic.DEAD_LETTERS):
            # The messages with a key are the junk that was published on this topic itself.
            if message.key is None:
                origin = orjson.loads(message.value)["origin"]
                origins.add((origin["topic"], origin["partition"], origin["offset"]))
        return sorted(topic for topic, _, _ in origins)

    eventually(lambda: topics_of_dead_letters() == sorted(read_by_workers * len(junk)))
    assert trotline.status()["crawls"][0]["records"] == 41


def test_a_page_that_breaks_the_parser_costs_only_itself(trotline):
    paths = ("/crash", "/hang", "/raise", "/fine")
    with Site({"/": listing(*paths)} | dict.fromkeys(paths, article())) as site:
        crawl = trotline.start("crawl", site.url, *FAST, fault="bad_parser").wait()
    assert urls_of(crawl.records) == [f"{site.url}/", f"{site.url}/fine"]
    assert sorted(site.requested) == sorted(["/", *paths])
    assert trotline.fired("bad_parser") == {"crash", "hang", "raise"}
    letters = trotline.json(Topic.DEAD_LETTERS)
    assert {letter["origin"]["topic"] for letter in letters} == {"fetches"}
    for letter, word in zip(letters, ("crashed", "CPU time", "planted"), strict=True):
        assert word in letter["reason"]


def test_seeds_that_come_in_transactions(trotline):
    async def publish(site):
        topic = f"{trotline.prefix}.seeds"
        producer = AIOKafkaProducer(bootstrap_servers=trotline.broker, transactional_id=trotline.prefix)
        async with producer:
            for path in ("/a", "/aborted", "/b", "/aborted"):
                await producer.begin_transaction()
                await producer.send_and_wait(topic, f"{site.url}{path}".encode(), partition=0)
                if path == "/aborted":
                    await producer.abort_transaction()
                else:
                    await producer.commit_transaction()

    worker = trotline.start("worker", *FAST).ready()
    with Site({"/a": article(), "/b": article()}) as site:
        asyncio.run(publish(site))
        trotline.check_each_once(site)
    assert "/aborted" not in site.requested
    assert trotline.status()["seeds_waiting"] == 0
    assert "exit" not in worker.err


def test_input_that_expired_unread_is_reported_and_stops_nothing(trotline):
    with Site({"/a": article(), "/b": article()}) as site:
        worker = trotline.start("worker", *FAST)
        trotline.seed(f"{site.url}/a")
        trotline("wait")
        worker.interrupt()
        trotline.seed(f"{site.url}/lost", f"{site.url}/lost")
        expired = {TopicPartition(f"{trotline.prefix}.seeds", 0): RecordsToDelete(3)}
        trotline.as_administrator(lambda admin: admin.delete_records(expired))
        trotline.seed(f"{site.url}/b")
        trotline.start("worker", *FAST)
        trotline.check_each_once(site)
    (letter,) = trotline.json(Topic.DEAD_LETTERS)
    assert letter["origin"] == {"topic": "seeds", "partition": 0, "offset": 1}
    assert "2 messages" in letter["reason"]


def test_input_that_expires_before_a_running_worker_has_read_any_is_reported(trotline):
    process = trotline.start("worker", *FAST).ready().worker()
    with Site({"/b": article()}) as site:
        process.suspend()
        time.sleep(1)  # The broker would still answer the worker's last fetch request with these seeds.
        trotline.seed(f"{site.url}/lost", f"{site.url}/lost", f"{site.url}/b")
        expired = {TopicPartition(f"{trotline.prefix}.seeds", 0): RecordsToDelete(2)}
        trotline.as_administrator(lambda admin: admin.delete_records(expired))
        process.resume()
        trotline.check_each_once(site)
    (letter,) = trotline.json(Topic.DEAD_LETTERS)
    assert letter["origin"] == {"topic": "seeds", "partition": 0, "offset": 0}
    assert "2 messages" in letter["reason"]


def test_a_slow_reader_slows_fetching(trotline):
    trotline.start("worker", "--concurrency", 4, *FAST, fault="stalled_reader").ready()
    with many_sites(8, {"/": article()}) as sites:
        trotline.seed(*(site.url for site in sites))
        eventually(lambda: trotline.fired("stalled_reader"))
        assert any(site.requested for site in sites)
        trotline("wait", "--timeout", 2, status=1)
        assert sum(len(site.requested) for site in sites) <= 4
        (trotline.folder / "go-on").touch()
        trotline.check_each_once(*sites)


def test_a_slow_request_outlasts_a_rebalance_that_leaves_its_site_alone(trotline):
    trotline.layout = TopicLayout(1)
    trotline.start("worker", *FAST, "--partitions", 1).ready()
    with Site({"/": Response(article(), seconds=9)}) as site:
        trotline.seed(site.url)
        eventually(lambda: site.requested)
        trotline.start("worker", "--home", "second", "--partitions", 1, *FAST).ready()
        trotline.check_each_once(site)
    assert site.requested == ["/"]


def test_a_running_worker_takes_seeds_from_a_seeds_topic_that_was_created_again(trotline):
    name = f"{trotline.prefix}.seeds"
    with Site({path: article() for path in ("/a", "/b", "/c")}) as site:
        trotline.start("worker", *FAST)
        trotline.seed(f"{site.url}/a", f"{site.url}/b")
        trotline("wait")
        trotline.as_administrator(lambda admin: admin.delete_topics([name]))
        trotline.seed(f"{site.url}/c")
        eventually(lambda: "/c" in site.requested, 40)
        trotline.check_each_once(site)
