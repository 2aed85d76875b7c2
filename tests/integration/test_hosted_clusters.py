"""A cluster as a company runs it: with a policy on topics, a private CA, expiry, and a clock of its own."""

import asyncio
import contextlib
import ssl
import subprocess
import sys

import orjson
import pytest
from aiokafka.admin import NewTopic
from aiokafka.protocol.admin import DeleteGroupsRequest

from tests.support import kafka
from tests.support.commands import FAST, PARTITIONS, Trotline, eventually
from tests.support.pages import article
from tests.support.web import Site
from trotline import Client, Security, TrotlineError
from trotline.schemas.status import OffsetBackup
from trotline.streams.topics import Topic

pytestmark = pytest.mark.xdist_group("hosted")

WITH_CLOCK_AHEAD = """
import sys, time
real_time = time.time
time.time = lambda: real_time() + 7200
import trotline.cli
sys.exit(trotline.cli.main())
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kafka.hosted(tmp_path_factory.mktemp("hosted")) as running:
        yield running


@pytest.fixture
def hosted(tmp_path, cluster, one_authority):
    with contextlib.closing(Trotline(tmp_path, cluster.address)) as command:
        command.environment["SSL_CERT_FILE"] = one_authority
        yield command


def checks(command, status=0):
    report = orjson.loads(command("doctor", "--json", status=status).out)
    return {each["check"]: (each["state"], each["detail"]) for each in report["checks"]}


# Topic settings


def test_only_the_refused_settings_are_given_up(hosted):
    said = hosted("seed", "https://never-fetched.example/").err
    assert "max.message.bytes for all topics (messages are limited to 8 MiB)" in said
    assert "They have max.message.bytes=8388608" in said
    assert "segment.bytes for status, sites, state" in said
    assert "flush.messages for control" in said
    assert "retention" not in said
    assert {topic["retention_ms"] for topic in hosted.report("topics")} == {-1}
    found = checks(hosted, status=1)
    assert found["retention"] == ("ok", "forever for every topic that can expire")
    assert found["message size"] == ("ok", "8.0 MiB for every topic")


def test_the_topics_that_an_administrator_made_for_the_first_release_are_enough(hosted):
    hosted.prefix = hosted.environment["TROTLINE_PREFIX"] = "first-release"
    topics = [
        NewTopic(
            f"{hosted.prefix}.{topic}", topic.partitions(PARTITIONS), 1, topic_configs=topic.required_settings
        )
        for topic in Topic
        if topic != Topic.FAILURES
    ]
    hosted.as_administrator(lambda admin: admin.create_topics(topics))
    with Site({"/": article("/gone")}) as site:
        crawl = hosted("crawl", site.url, *FAST)
    assert len(crawl.records) == 1
    assert "Going on without the topic failures" in crawl.err
    assert "first-release.failures is missing" in hosted("failures", status=1).err
    assert len(hosted.report("topics")) == len(topics)


def test_a_retention_that_nobody_chose_is_a_warning(hosted):
    hosted.environment["TROTLINE_PREFIX"] = "expiring"
    said = hosted("seed", "https://never-fetched.example/").err
    assert "They have retention.ms=604800000, so their messages expire" in said
    state, detail = checks(hosted, status=1)["retention"]
    assert state == "warning"
    assert detail.startswith("7d for every topic")

    hosted("topics", "--retention", "all=30d", "--retention", "fetches=1d")
    assert checks(hosted, status=1)["retention"] == ("ok", "1d for fetches; 30d for the rest")


def test_a_setting_that_the_pipeline_needs_is_not_given_up(hosted):
    refused = hosted("seed", "https://never-fetched.example/", "--prefix", "never-forever", status=1)
    assert "refused to create never-forever.control (data must expire)" in refused.err


@pytest.mark.slow
def test_a_refused_setting_does_not_cost_the_in_sync_replicas(tmp_path):
    with (
        kafka.three_brokers(tmp_path, with_policy=True) as cluster,
        contextlib.closing(Trotline(tmp_path, cluster.address)) as command,
    ):
        command("seed", "https://never-fetched.example/", "--replication-factor", 3)
        assert checks(command, status=1)["durability"] == ("ok", "min.insync.replicas=2 for every topic")

        command.on_cluster(lambda cluster: cluster.admin.alter(Topic.RECORDS, {"min.insync.replicas": "1"}))
        eventually(lambda: checks(command, status=1)["durability"][0] == "warning")


def test_a_limit_on_size_is_shown_and_forever_lifts_it(trotline):
    settings = {topic: topic.settings for topic in Topic}
    settings[Topic.RECORDS]["retention.bytes"] = str(1 << 30)
    trotline.create_topics(settings=settings)
    assert "1.0 GiB a partition" in trotline("topics").out
    assert "a partition" not in trotline("topics", "--retention", "records=forever").out


# Expiry


def committed_offsets(command):
    return command.as_administrator(lambda admin: admin.list_consumer_group_offsets(command.prefix))


def delete_offsets(command):
    """Does at once what `offsets.retention.minutes` does after a minute at the least."""
    command.as_administrator(lambda admin: admin._send_request(DeleteGroupsRequest([command.prefix])))
    assert not committed_offsets(command)


def wait_for_offsets_to_expire(command):
    eventually(lambda: not committed_offsets(command), 150, pause=2)


def crawl_one_page(command, url):
    assert len(command("crawl", url, "--name", url[-1], *FAST).records) == 1


@pytest.mark.parametrize(
    "lose_offsets", [delete_offsets, pytest.param(wait_for_offsets_to_expire, marks=pytest.mark.slow)]
)
def test_nothing_is_read_again_after_the_offsets_expire(hosted, lose_offsets):
    with Site({"/a": article(), "/b": article()}) as site:
        crawl_one_page(hosted, f"{site.url}/a")
        lose_offsets(hosted)
        assert "0 seeds waiting" in checks(hosted)["workers"][1]
        crawl_one_page(hosted, f"{site.url}/b")
    assert len(hosted.messages(Topic.VERDICTS)) == len(hosted.messages(Topic.FETCHES))
    assert hosted.json(Topic.DEAD_LETTERS) == []


def test_a_backup_does_not_skip_the_seeds_of_a_topic_that_was_created_again(trotline):
    trotline.seed("https://never-fetched.example/a")
    (seed,) = trotline.messages(Topic.SEEDS)
    backup = OffsetBackup(topic="seeds", partition=0, offset=1, published_at=seed.published_at)
    trotline.on_cluster(lambda cluster: cluster.offset_backups.save([backup]))
    assert trotline.status()["seeds_waiting"] == 0

    name = f"{trotline.prefix}.seeds"
    trotline.as_administrator(lambda admin: admin.delete_topics([name]))
    trotline.as_administrator(lambda admin: admin.create_topics([NewTopic(name, PARTITIONS, 1)]))
    trotline.seed("https://never-fetched.example/b", "https://never-fetched.example/c")
    assert trotline.status()["seeds_waiting"] == 2


def test_seeds_that_expire_before_any_worker_has_run_are_reported_once(hosted):
    hosted.seed("https://never-fetched.example/a", "https://never-fetched.example/b")
    hosted("topics", "--retention", "seeds=1s")
    eventually(lambda: hosted.on_cluster(lambda cluster: cluster.beginnings(Topic.SEEDS))[0] == 2)
    for _ in range(2):
        hosted.start("worker", *FAST).ready().interrupt()
        delete_offsets(hosted)
    (letter,) = hosted.json(Topic.DEAD_LETTERS)
    assert letter["origin"] == {"topic": "seeds", "partition": 0, "offset": 0}
    assert "2 messages" in letter["reason"]


# Certificates


def connect(address, security):
    async def status():
        async with Client(address, prefix="certificates", security=security) as client:
            return await client.status()

    return asyncio.run(status())


def test_a_ca_without_key_identifiers_is_accepted_under_python_3_13s_rules(cluster, monkeypatch):
    stock_context = ssl.create_default_context

    def strict_context(**options):
        context = stock_context(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    assert connect(cluster.named, Security(ca=cluster.ca)) == []


def test_a_certificate_for_another_host_needs_the_option_and_the_right_ca(hosted, cluster, one_authority):
    with pytest.raises(TrotlineError, match=r"does not name 127\.0\.0\.1.*--broker-ignore-hostname"):
        connect(cluster.misnamed, Security(ca=cluster.ca))
    with pytest.raises(TrotlineError, match="certificate that is not valid"):
        connect(cluster.misnamed, Security(ca=one_authority, ignore_hostname=True))
    with pytest.raises(TrotlineError, match="needs --broker-ca"):
        Security(tls=True, ignore_hostname=True)

    options = ("--broker", cluster.misnamed, "--broker-ca", cluster.ca, "--broker-ignore-hostname")
    hosted.start("worker", *options).ready()


# Clocks


@pytest.mark.parametrize("command", [["seed", "https://never-fetched.example/"], ["worker"], ["doctor"]])
def test_a_clock_that_is_ahead_is_named(trotline, command):
    trotline.create_topics(settings={topic: topic.settings for topic in Topic})
    # aiokafka's compiled code would read the real clock.
    environment = trotline.environment | {"AIOKAFKA_NO_EXTENSIONS": "1"}
    result = subprocess.run(
        [sys.executable, "-c", WITH_CLOCK_AHEAD, *command],
        cwd=trotline.folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == 1
    assert "this machine's clock says" in result.stdout + result.stderr
