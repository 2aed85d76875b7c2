"""The broker that Trotline runs for a user who names none."""

import shutil
import threading
from pathlib import Path

import pytest

from tests.support.commands import FAST, eventually, paced
from tests.support.pages import Response, star
from tests.support.web import Site
from trotline.schemas.errors import BadMessage, TrotlineError
from trotline.schemas.migrations import HOME_FORMAT, MESSAGE_FORMAT
from trotline.streams.local.broker import LocalBroker
from trotline.streams.local.jars import Kafka, find_kafka, verify
from trotline.streams.local.start_cache import StartCache


def test_the_demo_shows_a_gear_change_and_the_loop_and_leaves_nothing(standalone):
    demo = standalone("demo")
    for line in (
        "normal → fast",
        "after HTTP 429",
        "moved down the queue",
        "moved up the queue",
        "--max-pages",
    ):
        assert line in demo.err
    assert {record["language"] for record in demo.records} == {"en", "zh"}
    assert {record["page_class"] for record in demo.records} == {"content", "nav-shell", "junk"}
    assert sum(record["page_class"] == "junk" for record in demo.records) <= 3
    assert demo.descendants() == []
    assert not (standalone.folder / ".trotline").exists()


def test_the_broker_of_a_killed_command_is_adopted_and_then_stopped(standalone):
    pages = star("", 40)
    killed = threading.Event()

    def page_at(path):
        # The crawl must not end before the kill, however slow the machine is.
        if path == "/p30":
            killed.wait(60)
        return pages.get(path)

    with Site(page_at) as site:
        command = ("crawl", site.url, *paced(0.1))
        first = standalone.start(*command)
        eventually(lambda: len(site.requested) > 5)
        (broker,) = first.descendants("kafka.Kafka")
        listening = [each for each in broker.net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        address = standalone.status()["broker"]
        first.process.kill()
        killed.set()
        eventually(lambda: first.descendants() == [broker])
        second = standalone(*command)
    assert len(second.records) == 41
    assert "Starting Kafka" not in second.err
    assert first.descendants() == second.descendants() == []
    assert standalone.status()["broker"] == address


def test_a_command_that_only_reports_creates_no_home(standalone):
    assert "nothing has run" in standalone("status", status=2).err
    assert not (standalone.folder / ".trotline").exists()


def test_a_failed_download_of_java_names_the_ways_out(standalone):
    with Site(lambda path: Response(status=404)) as mirror:
        standalone.environment |= {
            "PATH": "",
            "JAVA_HOME": "",
            "KAFKA_HOME": "",
            "TROTLINE_CONDA_CHANNEL": mirror.url,
            "XDG_CACHE_HOME": str(standalone.folder / "cache"),
        }
        error = standalone("crawl", mirror.url, *FAST, status=1).err
    assert mirror.hits
    assert all(name in error for name in ("TROTLINE_CONDA_CHANNEL", "settings.xml", "KAFKA_HOME", "--broker"))


@pytest.mark.skipif(not shutil.which("mvn"), reason="needs Maven on PATH")
def test_a_failed_download_of_kafka_names_the_ways_out(standalone):
    with Site(lambda path: Response(status=404)) as mirror:
        (standalone.folder / ".m2").mkdir()
        (standalone.folder / ".m2/settings.xml").write_text(
            f"<settings><mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>{mirror.url}</url>"
            "</mirror></mirrors></settings>"
        )
        standalone.environment |= {
            "MAVEN_OPTS": f"-Duser.home={standalone.folder}",
            "KAFKA_HOME": "",
            "XDG_CACHE_HOME": str(standalone.folder / "cache"),
        }
        error = standalone("crawl", mirror.url, *FAST, status=1).err
    assert mirror.hits
    assert all(name in error for name in ("could not get Apache Kafka", "settings.xml", "KAFKA_HOME"))
    assert "jars: [ERROR]" in error


def test_kafka_home_is_used_instead_of_a_download(tmp_path, monkeypatch):
    jars = find_kafka(print).jars
    monkeypatch.setenv("KAFKA_HOME", str(tmp_path))
    with pytest.raises(TrotlineError, match="holds no Kafka"):
        find_kafka(print)
    (tmp_path / "libs").symlink_to(jars)
    assert find_kafka(print).jars == tmp_path / "libs"


def test_a_jar_that_is_not_the_pinned_one_is_refused(tmp_path):
    jars = shutil.copytree(find_kafka(print).jars, tmp_path / "jars")
    (jars / "re2j-1.8.jar").write_bytes(b"other")
    with pytest.raises(TrotlineError, match=r"\(re2j-1.8.jar\)"):
        verify(jars)


def test_the_node_file_has_the_version_of_the_home_and_not_of_the_messages(tmp_path):
    def must_not_run(fields):
        raise AssertionError("a migration of the messages was applied to node.json")

    broker = LocalBroker(tmp_path, print)
    node_file = tmp_path / "node.json"
    node_file.write_text('{"v":1,"port":27247,"controller_port":23751,"pid":0}')
    MESSAGE_FORMAT.migrations.append(must_not_run)
    try:
        assert broker.address == "127.0.0.1:27247"
    finally:
        MESSAGE_FORMAT.migrations.remove(must_not_run)

    node_file.write_text(f'{{"v":{HOME_FORMAT.version + 1},"port":27247,"controller_port":23751}}')
    with pytest.raises(BadMessage, match="upgrade Trotline"):
        broker.check_ports()


def test_the_start_cache_keeps_one_class_archive(tmp_path, monkeypatch):
    def write_archive(cache):
        """Does what Java does as it exits."""
        (option,) = cache.java_options()
        Path(option.removeprefix("-XX:ArchiveClassesAtExit=")).write_bytes(b"classes")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("jdk/bin/java", "jdk/lib/server/classes.jsa", "jars/kafka.jar", "data/meta.properties"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    kafka = Kafka(tmp_path / "jdk/bin/java", tmp_path / "jars")
    of_a_killed_command = StartCache(kafka)
    of_a_killed_command.save_data_folder(tmp_path / "data")
    write_archive(of_a_killed_command)

    of_the_next_command = StartCache(kafka)
    write_archive(of_the_next_command)
    of_the_next_command.after_exit(was_clean=True)
    assert {path.name for path in tmp_path.glob("cache/trotline/*/*")} == {"data", "classes.jsa"}
