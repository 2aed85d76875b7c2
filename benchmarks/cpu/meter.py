"""Measures the CPU time and the memory of a process tree, orphans included. It works only on Linux."""

import contextlib
import ctypes
import os
import resource
import subprocess
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.processes import cpu_seconds

# This option of prctl makes the system hand us our descendants' orphans, so that their time is counted.
_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_SECONDS = 0.2
_SETTLE_SECONDS = 15
_IDLE_SECONDS = 20
# A process has the first role whose word is in its command line.
_ROLES = {"java": "broker", "agents.worker": "worker", "reader.parser": "reader", "chrom": "browser"}


@dataclass
class Usage:
    began: float
    ended: float
    # The exact total, in seconds.
    cpu: float
    # The CPU time as of each process's last sample.
    milliseconds_by_role: Counter[str]
    # The RSS of all but the broker, at each sample.
    megabytes: list[float]


def _role_of(process: psutil.Process) -> str:
    command = " ".join(process.cmdline())
    for word, role in _ROLES.items():
        if word in command:
            return role
    return "command"


class _Sampler:
    """Watches the descendants of this process that start after it is made."""

    def __init__(self) -> None:
        self._earlier = set(psutil.Process().children(recursive=True))
        self._roles: dict[psutil.Process, str] = {}
        self._seconds: dict[psutil.Process, float] = {}
        self.megabytes: list[float] = []

    def sample(self) -> None:
        rss = 0
        for process in set(psutil.Process().children(recursive=True)) - self._earlier:
            with contextlib.suppress(psutil.Error):
                # A process that is exiting has no command line, and would be taken for the command.
                if not process.cmdline():
                    continue
                self._roles[process] = _role_of(process)
                self._seconds[process] = cpu_seconds(process)
                if self._roles[process] != "broker":
                    rss += process.memory_info().rss
        self.megabytes.append(rss / 1e6)

    def wait_for_orphans(self) -> None:
        psutil.wait_procs(set(psutil.Process().children()) - self._earlier, timeout=60)

    def milliseconds_by_role(self) -> Counter[str]:
        totals = Counter[str]()
        for process, seconds in self._seconds.items():
            totals[self._roles[process]] += round(1000 * seconds)
        return totals


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Sequence[object], folder: Path, environment: Mapping[str, str]) -> Usage:
    """Runs the command in `folder`, with its output in the file `errors` there."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    sampler = _Sampler()
    cpu_before = _cpu_of_ended_children()
    began = time.time()
    with (folder / "errors").open("wb") as errors:
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=folder,
            env={**os.environ, **environment},
            stdout=errors,
            stderr=errors,
        )
    while process.returncode is None:
        try:
            process.wait(_SAMPLE_SECONDS)
        except subprocess.TimeoutExpired:
            sampler.sample()
    ended = time.time()
    sampler.wait_for_orphans()
    if process.returncode:
        raise RuntimeError(f"{command[:3]} has failed: {(folder / 'errors').read_text()[-2000:]}")
    cpu = _cpu_of_ended_children() - cpu_before
    return Usage(began, ended, cpu, sampler.milliseconds_by_role(), sampler.megabytes)


def idle_share(python: Path, folder: Path) -> float:
    """Returns the share of a core that `trotline up` and its broker use when they have nothing to do."""
    command = [str(python), "-m", "trotline", "up", "--port=0"]
    with psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as up:
        try:
            next(line for line in up.stderr if "Ready" in line)
            time.sleep(_SETTLE_SECONDS)
            processes = [up, *up.children(recursive=True)]
            before = {process: cpu_seconds(process) for process in processes}
            time.sleep(_IDLE_SECONDS)
            shares: dict[str, float] = {}
            for process in processes:
                role = _role_of(process)
                share = (cpu_seconds(process) - before[process]) / _IDLE_SECONDS
                shares[role] = shares.get(role, 0) + share
            print(
                "    idle, by process: " + ", ".join(f"{role} {share:.1%}" for role, share in shares.items())
            )
            return sum(shares.values())
        finally:
            up.terminate()
            up.communicate()
