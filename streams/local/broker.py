"""A single Kafka node on loopback, shared by the commands that use one home.

Three locks in its folder say all there is to know:

    users    every command that needs the broker shares it; the last one to leave stops the broker
    alive    held by the Java process itself, so a recorded pid is never mistaken for a stranger's
    change   held while a command starts or stops the broker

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
from trotline.schemas.wire import Decoder, Versioned, dump
from trotline.streams.local.head_start import HeadStart, new_id
from trotline.streams.local.jars import Kafka, find_kafka
from trotline.streams.local.java import Show
from trotline.streams.local.locks import is_locked, lock

START_SECONDS = 120
STOP_SECONDS = 20
EXPIRY_SECONDS = 3  # within which it acts on a new retention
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
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
metadata.max.idle.interval.ms=0
num.io.threads=2
num.network.threads=1
"""


class Node(Versioned, kw_only=True):
    """The ports are chosen once and kept, so that other programs can rely on the address."""

    port: int
    controller_port: int
    pid: int = 0


class LocalBroker:
    """Use as a context manager, which gives the broker's address."""

    def __init__(self, folder: Path, show: Show) -> None:
        self._folder, self._show = folder.absolute(), show
        self._use: IO[bytes] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._head_start: HeadStart | None = None

    def __enter__(self) -> str:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._use = lock(self._folder / "users.lock", shared=True)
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
            if self._use:
                self._use.close()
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
            self._process.poll()  # collects our own child once it has exited
        return is_locked(self._folder / "alive.lock", exclusively=True)

    def _node(self) -> Node:
        path = self._folder / "node.json"
        if not path.exists():
            port = free_port()
            self._save(Node(port=port, controller_port=free_port(besides=[port])))
        return Decoder[Node]([Node])(path.read_bytes())

    def _save(self, node: Node) -> None:
        (draft := self._folder / "node.json.new").write_bytes(dump(node))
        draft.replace(self._folder / "node.json")

    def check_ports(self) -> None:
        """While it is not running."""
        node = self._node()
        for port in (node.port, node.controller_port):
            if not is_free(port):
                raise TrotlineError(
                    f"this home's Kafka uses port {port}, but another program has taken it; stop that "
                    f"program, or change the port in {self._folder / 'node.json'}"
                )

    def _start(self, kafka: Kafka) -> None:
        node = self._node()
        self.check_ports()
        settings = _SETTINGS.format(**msgspec.structs.asdict(node))
        (self._folder / "server.properties").write_text(settings)
        java = [str(kafka.java), *JAVA_OPTIONS, "-cp", f"{kafka.jars}/*"]
        with (self._folder / "broker.log").open("wb") as log:
            data, self._head_start = self._folder / "data", HeadStart(kafka)
            if not (data / "meta.properties").exists() and not self._head_start.fill(data):
                formatting = ["kafka.tools.StorageTool", "format", f"--cluster-id={new_id()}"]
                command = [*java, *formatting, "--config=server.properties"]
                if subprocess.run(command, cwd=self._folder, stdout=log, stderr=log).returncode:
                    raise self._failure("could not prepare its folder")
                self._head_start.keep(data)
            with lock(self._folder / "alive.lock") as alive:
                self._process = subprocess.Popen(
                    [*java, *self._head_start.java_options(), "kafka.Kafka", "server.properties"],
                    cwd=self._folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[alive.fileno()],
                    start_new_session=True,  # Ctrl-C must reach it last, after the workers have stopped
                )
                self._save(msgspec.structs.replace(node, pid=self._process.pid))

    def _wait_until_listening(self) -> None:
        deadline, port = time.monotonic() + START_SECONDS, self._node().port
        while True:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
                return
            if not self.is_alive():
                raise self._failure("stopped while starting")
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready after {START_SECONDS} s")
            time.sleep(0.05)

    def _failure(self, what: str) -> TrotlineError:
        log = self._folder / "broker.log"
        lines = [line for line in log.read_text(errors="replace").splitlines() if not line.startswith("\t")]
        return TrotlineError("\n".join([f"Kafka {what}. The end of {log}:", *lines[-5:]]))

    def _stop(self) -> None:
        for request in (signal.SIGTERM, signal.SIGKILL):
            if self.is_alive() and (pid := self._node().pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, request)
                deadline = time.monotonic() + STOP_SECONDS
                while self.is_alive() and time.monotonic() < deadline:
                    time.sleep(0.02)
        if self._process and self._head_start:
            self._head_start.after_exit(was_clean=self._process.wait() >= 0)


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
        return True


def free_port(besides: Container[int] = ()) -> int:
    # Below the range that systems hand to outgoing connections, one of which could otherwise take it.
    while (port := random.randrange(19092, 32000)) in besides or not is_free(port):
        pass
    return port
