"""The broker and the workers of a benchmark, and ways to kill, restart and measure them."""

import contextlib
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import orjson
import psutil

from trotline.service.power_cut import HomeBroker


def until(condition: Callable[[], object], seconds: float, what: str) -> None:
    """Waits for the condition. `what` names the event, for the error if it does not come in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} did not happen within {seconds:g} s")
        time.sleep(0.05)


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return float(times.user + times.system)


def _show_nothing(line: str) -> None:
    pass


def _print_to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


class Broker(HomeBroker):
    """A local broker that can be killed and started again."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, _show_nothing, warn=_print_to_stderr)
        self._node_file = folder / "node.json"

    def process(self) -> psutil.Process:
        node = orjson.loads(self._node_file.read_bytes())
        return psutil.Process(node["pid"])

    def kill(self) -> None:
        self.process().kill()
        until(lambda: not self.is_alive(), 10, "the broker's end")

    def segments(self) -> list[Path]:
        """Returns the file that the broker appends to, for each partition of each topic."""
        last_by_folder = {path.parent: path for path in sorted(self._folder.glob("data/*/*.log"))}
        return list(last_by_folder.values())

    def start(self) -> None:
        self.ensure_running(_show_nothing)


class Worker:
    """A `trotline worker` command, which supervises the worker's process. Use it as a context manager."""

    def __init__(self, home: Path, broker: str, *options: str) -> None:
        self.home = home
        self._log = home.with_suffix(".log")
        self._options = [f"--home={home}", f"--broker={broker}", "--allow-private", *options]

    def __enter__(self) -> "Worker":
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill_all()

    def start(self) -> None:
        command = [sys.executable, "-m", "trotline", "worker", *self._options]
        with self._log.open("ab") as log:
            self.supervisor = psutil.Popen(command, stdin=subprocess.DEVNULL, stderr=log)

    def start_again_if_it_found_no_broker(self) -> None:
        """The command exits if there is no broker when it starts. Any other exit is a bug in Trotline."""
        if self.supervisor.poll() is None:
            return
        last_line = self._log.read_text().splitlines()[-1]
        if "no Kafka broker answers" not in last_line:
            raise RuntimeError(f"a worker command has exited: {last_line}")
        self.start()

    def children(self) -> list[psutil.Process]:
        """Returns the worker's process and its parser's."""
        try:
            return list(self.supervisor.children(recursive=True))
        except psutil.NoSuchProcess:
            return []

    def cpu_seconds(self) -> float:
        return sum(cpu_seconds(process) for process in self.children())

    def kill_all(self) -> None:
        # The supervisor is stopped first, or it might start another worker.
        with contextlib.suppress(psutil.NoSuchProcess):
            self.supervisor.suspend()
        kill([*self.children(), self.supervisor])
        self.supervisor.wait()


class PeakMemory:
    """Watches the memory that the worker's process and its parser's use together."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._peak_bytes = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            with contextlib.suppress(psutil.Error):
                rss = sum(process.memory_info().rss for process in self._worker.children())
                self._peak_bytes = max(self._peak_bytes, rss)
            time.sleep(0.2)

    def take(self) -> str:
        """Describes the peak since the last call."""
        megabytes = self._peak_bytes / 1e6
        self._peak_bytes = 0
        return f"{megabytes:.0f} MB RSS at most"
