"""A single Kafka node on loopback, shared by the commands that use one home.

The commands coordinate through three lock files in the broker's folder:

    users.lock    Every command that needs the broker shares it. The last one to leave stops the broker.
    alive.lock    The Java process itself holds it, so a recorded pid is never mistaken for a stranger's.
    change.lock   A command holds it while it starts or stops the broker.

A broker left behind by a killed command is simply used by the next, which stops it in its turn.
"""

import contextlib
import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Container
from pathlib import Path
from typing import IO

import msgspec

from trotline.schemas.errors import TrotlineError
from trotline.schemas.migrations import HOME_FORMAT
from trotline.schemas.wire import Decoder, Versioned, dump
from trotline.streams.local.jars import Kafka, find_kafka
from trotline.streams.local.java import Show
from trotline.streams.local.locks import is_locked, lock
from trotline.streams.local.start_cache import StartCache, new_id

START_SECONDS = 120
STOP_SECONDS = 20
# The broker acts on a new retention within this time.
EXPIRY_SECONDS = 3
JAVA_OPTIONS = [
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss",
]
_SETTINGS = """\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller_port}
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}
advertised.listeners=PLAINTEXT://127.0.0.1:{port}
controller.listener.names=CONTROLLER
log.dirs=data
log.retention.ms=-1
log.retention.check.interval.ms=2000
log.initial.task.delay.ms=500
# It is also how often Kafka looks for logs to delete: at 0, that takes a tenth of a core.
log.segment.delete.delay.ms=500
log.flush.interval.ms=5000
log.flush.scheduler.interval.ms=5000
# After a power cut the state goes back some commits, which compaction must not have merged.
log.cleaner.min.compaction.lag.ms=60000
log.cleaner.dedupe.buffer.size=16777216
log.index.size.max.bytes=1048576
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
offsets.retention.minutes=52560000
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=1300
broker.session.timeout.ms=4000
metadata.max.idle.interval.ms=0
num.io.threads=2
background.threads=2
group.coordinator.threads=1
replica.high.watermark.checkpoint.interval.ms=60000
num.network.threads=1
"""


class Node(Versioned, kw_only=True):
    """The contents of node.json.

    The ports are chosen once and kept, so that other programs can rely on the address.
    """

    v: int = HOME_FORMAT.version
    port: int
    controller_port: int
    pid: int = 0


class LocalBroker:
    """Use as a context manager, which gives the broker's address."""

    def __init__(self, folder: Path, show: Show) -> None:
        self._folder = folder.absolute()
        self._show = show
        self._users_lock: IO[bytes] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._start_cache: StartCache | None = None

    def __enter__(self) -> str:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._users_lock = lock(self._folder / "users.lock", shared=True)
        try:
            self.ensure_running(self._show)
        except BaseException:
            self.__exit__()
            raise
        return self.address

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self._node().port}"

    def __exit__(self, *error: object) -> None:
        with lock(self._folder / "change.lock"):
            if self._users_lock:
                self._users_lock.close()
            if not is_locked(self._folder / "users.lock"):
                self._stop()

    def ensure_running(self, show: Show) -> None:
        with lock(self._folder / "change.lock"):
            if not self.is_alive():
                kafka = find_kafka(show)
                show("Starting Kafka")
                self._start(kafka)
            self._wait_until_listening()

    def is_alive(self) -> bool:
        if self._process:
            # This reaps our own child if it has exited.
            self._process.poll()
        return is_locked(self._folder / "alive.lock", exclusively=True)

    def _node(self) -> Node:
        path = self._folder / "node.json"
        if not path.exists():
            port = free_port()
            controller_port = free_port(besides=[port])
            self._save(Node(port=port, controller_port=controller_port))
        return Decoder[Node]([Node], HOME_FORMAT)(path.read_bytes())

    def _save(self, node: Node) -> None:
        draft = self._folder / "node.json.new"
        draft.write_bytes(dump(node))
        draft.replace(self._folder / "node.json")

    def check_ports(self) -> None:
        """Raises if one of the broker's ports is taken. Call it only while the broker is not running."""
        node = self._node()
        for port in (node.port, node.controller_port):
            if not is_free(port):
                raise TrotlineError(
                    f"this home's Kafka uses port {port}, but another program has taken it; stop that "
                    f"program, or change the port in {self._folder / 'node.json'}"
                )

    def _before_start(self) -> None:
        """A subclass may change the broker's files here. No broker and no other command is using them."""

    def _start(self, kafka: Kafka) -> None:
        node = self._node()
        self.check_ports()
        self._before_start()
        settings = _SETTINGS.format(**msgspec.structs.asdict(node))
        (self._folder / "server.properties").write_text(settings)
        java = [str(kafka.java), *JAVA_OPTIONS, "-cp", f"{kafka.jars}/*"]
        with (self._folder / "broker.log").open("wb") as log:
            cache = StartCache(kafka)
            self._start_cache = cache
            self._ensure_formatted(java, cache, log)
            with lock(self._folder / "alive.lock") as alive:
                self._process = subprocess.Popen(
                    [*java, *cache.java_options(), "kafka.Kafka", "server.properties"],
                    cwd=self._folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[alive.fileno()],
                    # Ctrl-C must not reach the broker, which has to outlast the workers.
                    start_new_session=True,
                )
                self._save(msgspec.structs.replace(node, pid=self._process.pid))

    def _ensure_formatted(self, java: list[str], cache: StartCache, log: IO[bytes]) -> None:
        """Kafka starts only on a data folder that has been formatted."""
        data = self._folder / "data"
        if (data / "meta.properties").exists():
            return
        if cache.restore_data_folder(data):
            return
        command = [
            *java,
            "kafka.tools.StorageTool",
            "format",
            f"--cluster-id={new_id()}",
            "--config=server.properties",
        ]
        result = subprocess.run(command, cwd=self._folder, stdout=log, stderr=log)
        if result.returncode:
            raise self._failure("could not prepare its folder")
        cache.save_data_folder(data)

    def _wait_until_listening(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        port = self._node().port
        while True:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
                return
            if not self.is_alive():
                raise self._failure("stopped while starting")
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready after {START_SECONDS} s")
            time.sleep(0.01)

    def _failure(self, what: str) -> TrotlineError:
        log = self._folder / "broker.log"
        lines = log.read_text(errors="replace").splitlines()
        # The lines of a Java stack trace start with a tab.
        messages = [line for line in lines if not line.startswith("\t")]
        return TrotlineError("\n".join([f"Kafka {what}. The end of {log}:", *messages[-5:]]))

    def _stop(self) -> None:
        self._signal_and_wait(signal.SIGTERM)
        self._signal_and_wait(signal.SIGKILL)
        if self._process and self._start_cache:
            # A negative status means that a signal ended Java before it could clean up.
            status = self._process.wait()
            self._start_cache.after_exit(was_clean=status >= 0)

    def _signal_and_wait(self, stop_signal: signal.Signals) -> None:
        """Signals the broker if it is running, and gives it some time to exit."""
        if not self.is_alive():
            return
        pid = self._node().pid
        if not pid:
            return
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, stop_signal)
        deadline = time.monotonic() + STOP_SECONDS
        while self.is_alive() and time.monotonic() < deadline:
            time.sleep(0.02)


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
        return True


def free_port(besides: Container[int] = ()) -> int:
    while True:
        # Systems give outgoing connections ports above this range, so none of those can take ours.
        port = random.randrange(19092, 32000)
        if port not in besides and is_free(port):
            return port
