"""Crawls one site of real pages with Trotline and its peers, and counts the CPU time of each process tree.

    uv run python -m benchmarks.cpu PEERS SITE --python PYTHON

PEERS is a folder with peer_scrapy.py, peer_crawlee.py and common.py, SITE what its make_site.py made, and
PYTHON one that has those crawlers. docs/performance.md gives the method.
"""

import argparse
import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

import trustme

from benchmarks.cpu import server
from benchmarks.cpu.meter import Usage, idle_share, measure

_UNPACED = ("--delay=0", "--floor=0")
_OURS = {"main": (), "body": ("--text=body",), "topic": ("--about=asyncio", "--about=event loop")}
_PEERS = ("scrapy trafilatura", "crawlee trafilatura", "scrapy plain", "crawlee lean")
_ONE_SITE_REPEATS = 24
_SIZES = {"small": 5, "big": 25}  # pages a host


@dataclass
class Bench:
    given: argparse.Namespace
    folder: Path
    scheme: str = "http"
    hosts: int = server.OWN_HOSTS
    stored_bytes: int = 0

    @contextlib.contextmanager
    def serving(
        self, *, hosts: int = server.OWN_HOSTS, delay: float = 0, tls: bool = False
    ) -> Iterator[None]:
        self.scheme, self.hosts, certificate = "https" if tls else "http", hosts, self.folder / "server.pem"
        (authority := trustme.CA()).cert_pem.write_to_path(self.folder / "ca.pem")
        issued = authority.issue_cert(*map(server.host, range(server.OWN_HOSTS)))
        issued.private_key_and_cert_chain_pem.write_to_path(certificate)
        with server.serve(
            self.given.site, self.folder / "requests", hosts, delay, certificate if tls else None
        ):
            yield

    def _run(self, command: list[object], size: str, hosts: int) -> Usage:
        for name in ("requests", "out.jsonl"):
            (self.folder / name).write_bytes(b"")
        usage = measure(command, self.folder, {"SSL_CERT_FILE": str(self.folder / "ca.pem")})
        if (count := (self.folder / "out.jsonl").read_bytes().count(b"\n")) != hosts * _SIZES[size]:
            raise RuntimeError(
                f"{command[:3]} gave {count:,} pages: {(self.folder / 'errors').read_text()[-600:]}"
            )
        return usage

    def ours(self, size: str, *options: str, hosts: int = 0, repeats: int = 1) -> Usage:
        seeds = (
            f"{self.scheme}://{server.host(n)}:{server.PORT}/{size}/p0.html"
            for n in range(hosts or self.hosts)
        )
        if repeats > 1:  # one site's pages, under many addresses
            first = next(seeds)
            seeds = (
                f"{first.replace('p0', f'p{n % _SIZES[size]}')}?{n}" for n in range(repeats * _SIZES[size])
            )
        (self.folder / "seeds.txt").write_text("\n".join(seeds))
        shutil.rmtree(home := self.folder / ".trotline", ignore_errors=True)
        command = (
            "-m trotline crawl --seeds=seeds.txt --allow-private --max-pages=0 --max-depth=0 -o out.jsonl"
        )
        usage = self._run([sys.executable, *command.split(), *options], size, repeats * (hosts or self.hosts))
        logs = (path for path in home.rglob("trotline.*/*.log") if "trotline.state" not in str(path))
        self.stored_bytes = sum(path.stat().st_size for path in logs)
        return usage

    def peer(self, size: str, name: str, concurrency: int) -> Usage:
        crawler, mode = name.split()
        script = shutil.copy(self.given.peers / f"peer_{crawler}.py", self.folder / f"peer_{crawler}.py")
        Path(script).chmod(0o644)
        common = (self.given.peers / "common.py").read_text().replace("http://", f"{self.scheme}://")
        (self.folder / "common.py").write_text(
            re.sub(r"CONCURRENCY = \d+", f"CONCURRENCY = {concurrency}", common)
        )
        return self._run([self.given.python.absolute(), script, size, mode, "out.jsonl"], size, self.hosts)

    def requests(self) -> list[tuple[float, int]]:
        lines = (self.folder / "requests").read_text().splitlines()
        return [(float(at), int(host)) for at, host in map(str.split, lines)]

    def compare(self, concurrency: int = 200, *more: str) -> None:
        """The cost of a further page is the difference between the big site and the small one."""
        costs, pages = {}, self.hosts * (_SIZES["big"] - _SIZES["small"])
        for name in self.given.crawlers:
            if name not in _OURS and not self.given.python:
                continue
            options = (*_OURS.get(name, ()), *_UNPACED, f"--concurrency={concurrency}", *more)
            small, big = (
                self.ours(size, *options) if name in _OURS else self.peer(size, name, concurrency)
                for size in _SIZES
            )
            costs[name], times = 1000 * (big.cpu - small.cpu) / pages, [at for at, _ in self.requests()]
            roles = ", ".join(
                f"{role} {(big.by_role[role] - small.by_role[role]) / pages:.2f}" for role in big.by_role
            )
            rate = self.hosts * _SIZES["big"] / (times[-1] - times[0])
            print(f"  {name:20}{costs[name]:6.2f} ms ({roles}); {rate:.0f} pages a second", flush=True)
        for own, peers in (("main", _PEERS[:2]), ("body", _PEERS[2:3]), ("body", _PEERS[3:])):
            if own in costs and (known := [name for name in peers if name in costs]):
                best = min(known, key=costs.__getitem__)
                print(f"  {own} against {best}: {costs[own] / costs[best]:.2f}")

    def plain(self) -> None:
        with self.serving():
            self.compare()

    def tls(self) -> None:
        with self.serving(tls=True):
            self.compare()

    def slow(self) -> None:
        with self.serving(delay=0.2):
            self.compare(1000, "--site-concurrency=5")

    def two_workers(self) -> None:
        with self.serving():
            self.compare(200, "--workers=2")

    def large(self) -> None:
        with self.serving(hosts=10 * server.OWN_HOSTS):
            small, big = (self.ours(size, *_UNPACED, hosts=server.OWN_HOSTS) for size in _SIZES)
            large = self.ours("big", *_UNPACED)
        costs = [1000 * (each.cpu - small.cpu) / pages for each, pages in ((big, 4000), (large, 49_000))]
        fifths = (large.megabytes[len(large.megabytes) * n // 5 - 5] for n in range(1, 5))
        print("  {:.2f} ms a further page up to 5,000, and {:.2f} ms up to 50,000".format(*costs))
        print(f"  RSS after each of the first four fifths: {', '.join(f'{each:.0f}' for each in fifths)} MB")
        print(f"  {self.stored_bytes / 50_000:,.0f} bytes a page in Kafka, besides the state")

    def paced(self) -> None:
        """A site's first twenty requests are in the normal gear, each due 2 s after the one before."""
        with self.serving(hosts=self.given.paced_sites):
            self.ours("small")
        times = defaultdict(list)
        for at, host in self.requests():
            times[host].append(at)
        late = [1000 * (later - earlier - 2) for each in times.values() for earlier, later in pairwise(each)]
        print(f"  late by {median(late):.0f} ms in the median and {quantiles(late, n=100)[98]:.0f} ms at 99%")
        print(f"  the earliest: {min(late):+.0f} ms")

    def waiting(self) -> None:
        with self.serving():
            usage = self.ours("big", *_UNPACED, "--scope=seeds", hosts=1, repeats=_ONE_SITE_REPEATS)
        times = [at for at, _ in self.requests()]
        print(f"  first request after {times[0] - usage.began:.1f} s")
        print(f"  exit {usage.ended - times[-1]:.1f} s after the last")
        print(f"  one site: {(len(times) - 3) / (times[-1] - times[2]):.0f} pages a second")
        print(f"  idle: {idle_share(self.folder):.1%} of a core")


def main() -> None:
    rounds = ("plain", "tls", "slow", "two_workers", "large", "paced", "waiting")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peers", type=Path)
    parser.add_argument("site", type=Path)
    parser.add_argument("--python", type=Path, help="without it, only Trotline runs")
    parser.add_argument("--rounds", nargs="+", choices=rounds, default=["plain"])
    parser.add_argument("--crawlers", nargs="+", choices=[*_OURS, *_PEERS], default=[*_OURS, *_PEERS])
    parser.add_argument("--paced-sites", type=int, default=2000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):  # or each process would compile its modules
            os.environ["PYTHONPYCACHEPREFIX"] = folder
            with (bench := Bench(given, Path(folder))).serving():
                bench.ours("small", *_UNPACED, hosts=1)
        for name in given.rounds:
            print(f"{name}:", flush=True)
            getattr(Bench(given, Path(folder)), name)()


if __name__ == "__main__":
    main()
