"""The CPU time and the memory of a process tree, with the processes that it lets go. Linux only."""

import contextlib
import ctypes
import os
import resource
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
_SETTLE_SECONDS, _IDLE_SECONDS = 15, 20
_ROLES = {"java": "broker", "agents.worker": "worker", "reader.process": "reader"}


class Usage(NamedTuple):
    began: float
    ended: float
    cpu: float
    by_role: Counter[str]  # as last sampled
    megabytes: list[float]  # the RSS of all but the broker, five times a second


def _spent() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def role_of(process: psutil.Process) -> str:
    command = " ".join(process.cmdline())
    return next((role for mark, role in _ROLES.items() if mark in command), "command")


def measure(command: Sequence[object], folder: Path, environment: Mapping[str, str]) -> Usage:
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    others, before, began = set(psutil.Process().children(recursive=True)), _spent(), time.time()
    seen: dict[psutil.Process, tuple[str, float]] = {}
    megabytes = []
    with (folder / "errors").open("wb") as errors:
        run = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env={**os.environ, **environment},
            stdout=errors,
            stderr=errors,
        )
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            run.wait(0.2)
            break
        megabytes.append(0.0)
        for process in set(psutil.Process().children(recursive=True)) - others:
            with contextlib.suppress(psutil.Error):
                if not process.cmdline():  # it is exiting, and would pass for the command
                    continue
                seen[process] = (role := role_of(process)), sum(process.cpu_times()[:2])
                megabytes[-1] += process.memory_info().rss / 1e6 * (role != "broker")
    ended, by_role = time.time(), Counter[str]()
    psutil.wait_procs(set(psutil.Process().children()) - others, timeout=60)
    if run.returncode:
        raise RuntimeError(f"{command[:3]} has failed: {(folder / 'errors').read_text()[-2000:]}")
    for role, seconds in seen.values():
        by_role[role] += round(1000 * seconds)
    return Usage(began, ended, _spent() - before, by_role, megabytes)


def idle_share(folder: Path) -> float:
    """Of a core, for `trotline up` with its broker."""
    command = [sys.executable, "-m", "trotline", "up", "--port=0"]
    with psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as up:
        try:
            next(line for line in up.stderr if "Ready" in line)
            time.sleep(_SETTLE_SECONDS)
            family = [up, *up.children(recursive=True)]
            before = [sum(each.cpu_times()[:2]) for each in family]
            time.sleep(_IDLE_SECONDS)
            shares = {
                role_of(each): (sum(each.cpu_times()[:2]) - was) / _IDLE_SECONDS
                for each, was in zip(family, before, strict=True)
            }
            print("  idle, by process: " + ", ".join(f"{role} {share:.1%}" for role, share in shares.items()))
            return float(sum(shares.values()))
        finally:
            up.terminate()
            up.communicate()
