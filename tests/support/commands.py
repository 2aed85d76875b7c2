"""Runs the `trotline` command as a user does, and cleans up whatever it started."""

import asyncio
import contextlib
import itertools
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import orjson
import psutil
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from tests.support.forked import ForkedCommand
from trotline.service.pipeline import Pipeline
from trotline.streams.kafka.address import Address
from trotline.streams.kafka.admin import TopicLayout
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.topics import Outgoing, Topic

# This is fewer than the default, which makes topics quicker to create.
PARTITIONS = 3
FAST = ("--allow-private", "--delay", "0", "--floor", "0")


def paced(seconds):
    """Returns the options for one request in this many seconds, on loopback."""
    return ("--allow-private", "--delay", seconds, "--floor", seconds)


def eventually(condition, seconds=60, pause=0.05):
    """Calls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        result = condition()
        if result:
            return result
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(pause)


def json_lines(text):
    return [orjson.loads(line) for line in text.split("\n") if line]


def urls_of(records):
    return sorted(record["url"] for record in records)


def _new_interpreter(arguments, folder, environment, out_path, err_path):
    command = [sys.executable, "-m", "trotline", *arguments]
    with out_path.open("wb") as out, err_path.open("wb") as err:
        return subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err
        )


def _run_in_thread(coroutine):
    """Playwright's event loop may hold this thread, so the coroutine gets another."""
    return ThreadPoolExecutor().submit(asyncio.run, coroutine).result()


class Running:
    """A command that has been started: its process, its descendants and its output."""

    def __init__(self, process, out_path, err_path):
        self.process = process
        self._out_path = out_path
        self._err_path = err_path
        self._seen_descendants = set()

    @property
    def out(self):
        return self._out_path.read_text()

    @property
    def err(self):
        return self._err_path.read_text()

    @property
    def records(self):
        return json_lines(self.out)

    def _note_descendants(self):
        """They can be found only while the command lives, and some tests ask about them afterwards."""
        if self.process.poll() is None:
            with contextlib.suppress(psutil.Error):
                self._seen_descendants.update(psutil.Process(self.process.pid).children(recursive=True))

    def descendants(self, word=""):
        """Returns the live processes that it was seen to start, and whose command line holds `word`."""
        self._note_descendants()
        found = []
        for process in self._seen_descendants:
            with contextlib.suppress(psutil.Error):
                is_alive = process.is_running() and process.status() != psutil.STATUS_ZOMBIE
                if is_alive and word in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def worker(self):
        (process,) = self.descendants("agents.worker")
        return process

    def ready(self):
        eventually(lambda: "Ready" in self.err or self.process.poll() is not None, 200)
        assert "Ready" in self.err, self.err
        self._note_descendants()
        return self

    def wait(self, status=0, seconds=200):
        deadline = time.monotonic() + seconds
        while self.process.poll() is None:
            assert time.monotonic() < deadline, f"still running after {seconds} s: {self.err}"
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(1)
            # Once a second is enough, since this reads all of the machine's processes.
            self._note_descendants()
        assert self.process.poll() == status, self.err
        return self

    def interrupt(self):
        self._note_descendants()
        self.process.send_signal(signal.SIGINT)
        return self.wait(130, 30)

    def kill(self):
        descendants = self.descendants()
        self.process.kill()
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()


class Trotline:
    """The command, in a folder of its own. With a broker, each instance also has its own topic prefix.

    Calling it runs a command to its end, and `start` leaves one running. Commands are forked, which is
    quicker, unless `fork` is false. Tests of signals and of the exit need a new interpreter.
    """

    _prefixes = itertools.count()
    layout = TopicLayout(PARTITIONS)

    def __init__(self, folder, broker=None, *, fork=True):
        self.folder = folder
        self.broker = broker
        self.prefix = "trotline"
        self.environment = dict(os.environ)
        self.fork = fork
        self._started = []
        self._injected_faults = set()
        (folder / "trotline.toml").write_text(f"partitions = {PARTITIONS}\n")
        if broker:
            self.prefix = f"test{os.getpid()}-{next(self._prefixes)}"
            self.environment |= {"TROTLINE_BROKER": broker, "TROTLINE_PREFIX": self.prefix}

    def __call__(self, *arguments, status=0):
        return self.start(*arguments).wait(status)

    def start(self, *arguments, fault=None):
        """`fault` names a function of inject/faults.py. If that fault never fires, `close` fails the test."""
        environment = dict(self.environment)
        if fault:
            environment["TROTLINE_TEST_FAULT"] = fault
            self._injected_faults.add(fault)
        return self._launch(arguments, environment)

    def _launch(self, arguments, environment):
        number = len(self._started)
        out_path = self.folder / f"{number}.out"
        err_path = self.folder / f"{number}.err"
        out_path.touch()
        err_path.touch()
        words = [str(argument) for argument in arguments]
        launch = ForkedCommand if self.fork else _new_interpreter
        process = launch(words, self.folder, environment, out_path, err_path)
        running = Running(process, out_path, err_path)
        self._started.append(running)
        return running

    def fired(self, fault):
        """Returns the names of the points that this fault has reached, which is none until it fires."""
        return {marker.name for marker in self.folder.glob(f"fired/{fault}/*")}

    def report(self, *arguments):
        """Runs a command with `--json`, and returns what it printed, parsed."""
        return orjson.loads(self(*arguments, "--json").out)

    def status(self):
        return self.report("status")

    def on_cluster(self, work, seconds=220):
        """Runs the coroutine function `work` with a connected `Cluster`, and returns its result."""

        async def connected():
            address = Address(self.broker, self.prefix)
            async with asyncio.timeout(seconds), Cluster(address, self.layout) as cluster:
                return await work(cluster)

        return _run_in_thread(connected())

    def as_administrator(self, work):
        """Runs the coroutine function `work` with aiokafka's admin client, and creates no topics."""

        async def connected():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.broker)
            await admin.start()
            try:
                return await work(admin)
            finally:
                await admin.close()

        return _run_in_thread(connected())

    def messages(self, topic):
        async def read(cluster):
            return [message async for message in cluster.read(topic)]

        return self.on_cluster(read)

    def json(self, topic):
        return [orjson.loads(message.value) for message in self.messages(topic)]

    def events(self, kind):
        return [event for event in self.json(Topic.EVENTS) if event["type"] == kind]

    def seed(self, *urls, spread=False):
        """Publishes bare URLs, all on the first partition, or with `spread` on one partition each."""
        seeds = []
        for number, url in enumerate(urls):
            partition = number if spread else 0
            seeds.append(Outgoing(Topic.SEEDS, partition, None, url.encode()))
        self.on_cluster(lambda cluster: cluster.send(seeds))

    def check_each_once(self, *sites):
        """Waits for the crawl's end, and checks that each page of these sites has exactly one record."""
        self.on_cluster(lambda cluster: Pipeline(cluster).finish("default"), seconds=90)
        wanted = [site.url + path for site in sites for path in site.pages]
        assert urls_of(self.json(Topic.RECORDS)) == sorted(wanted)

    def create_topics(self, partitions=None, settings=None):
        """Makes the topics as an administrator would. Both arguments are by topic, and may leave some out."""
        new_topics = []
        for topic in Topic:
            count = (partitions or {}).get(topic, topic.partitions(PARTITIONS))
            configs = (settings or {}).get(topic, {})
            new_topics.append(NewTopic(f"{self.prefix}.{topic}", count, 1, topic_configs=configs))
        self.as_administrator(lambda admin: admin.create_topics(new_topics))
        # The broker lists them a moment later. A command that came sooner would plan its own.
        names = {topic.name for topic in new_topics}
        eventually(lambda: names <= set(self.as_administrator(lambda admin: admin.list_topics())))

    def delete_topics(self):
        names = [f"{self.prefix}.{topic}" for topic in Topic]
        self.as_administrator(lambda admin: admin.delete_topics(names))

    def close(self):
        for running in self._started:
            running.kill()
        # Faults name the product's modules and messages in strings, so a rename can disarm one silently.
        for fault in self._injected_faults:
            assert self.fired(fault), f"the fault {fault} never fired"


@contextlib.contextmanager
def with_new_topics(folder, broker, one_authority):
    with contextlib.closing(Trotline(folder, broker)) as command:
        command.environment["SSL_CERT_FILE"] = one_authority
        yield command
    # Each new client reads the list of all topics, so topics left behind would slow every later test.
    command.delete_topics()
