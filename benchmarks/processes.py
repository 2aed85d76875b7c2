"""The broker and the workers of a benchmark, and ways to harm them."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import orjson
import psutil

from trotline.streams.local.broker import LocalBroker


def until(condition: Callable[[], object], seconds: float, what: str) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} did not happen within {seconds:g} s")
        time.sleep(0.05)


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


class Broker(LocalBroker):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, lambda _: None)
        self._node_file = folder / "node.json"

    def kill(self) -> None:
        psutil.Process(orjson.loads(self._node_file.read_bytes())["pid"]).kill()
        until(lambda: not self.is_alive(), 10, "the broker's end")

    def start(self) -> None:
        self.ensure_running(lambda _: None)


class Worker:
    """A `trotline worker` command. Use as a context manager."""

    def __init__(self, home: Path, broker: str, *options: str) -> None:
        self.home, self._log = home, home.with_suffix(".log")
        self._command = [sys.executable, "-m", "trotline", "worker", f"--home={home}", f"--broker={broker}"]
        self._command += ["--allow-private", *options]

    def __enter__(self) -> "Worker":
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill_all()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self.supervisor = psutil.Popen(self._command, stdin=subprocess.DEVNULL, stderr=log)

    def start_again_if_it_found_no_broker(self) -> None:
        """The command exits if there is none when it starts. Any other exit is a fault of the product."""
        if self.supervisor.poll() is not None:
            if "no Kafka broker answers" not in (said := self._log.read_text().splitlines()[-1]):
                raise RuntimeError(f"a worker command has exited: {said}")
            self.start()

    def children(self) -> list[psutil.Process]:
        """The worker's process and its parser's."""
        with contextlib.suppress(psutil.NoSuchProcess):
            found: list[psutil.Process] = self.supervisor.children(recursive=True)
            return found
        return []

    def kill_all(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            self.supervisor.suspend()  # or it might start another
        kill([*self.children(), self.supervisor])
        self.supervisor.wait()
