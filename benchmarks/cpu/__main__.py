"""Crawls one site of real pages with Trotline and its peers, and counts the CPU time of each process tree.

    uv run python -m benchmarks.cpu PEERS SITE --python PYTHON

PEERS is a folder with peer_scrapy.py, peer_crawlee.py and common.py, SITE what its make_site.py made, and
PYTHON one that has those crawlers. docs/measurements.md gives the method.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

from benchmarks.cpu import release
from benchmarks.cpu.crawlers import UNPACED, Crawl, Crawlers
from benchmarks.cpu.server import SITE_HOSTS
from trotline.streams.local.jars import find_kafka

_ROUNDS = ("plain", "tls", "slow", "two_workers", "large", "paced", "waiting")
_TROTLINE_MODES = {"main": (), "body": ("--text=body",), "topic": ("--about=asyncio", "--about=event loop")}
_PEERS = ("scrapy trafilatura", "crawlee trafilatura", "scrapy plain", "crawlee lean")
# Each mode of Trotline is compared with the cheapest of the peers that do similar work.
_COMPARISONS = (
    ("main", ("scrapy trafilatura", "crawlee trafilatura")),
    ("body", ("scrapy plain",)),
    ("body", ("crawlee lean",)),
)
_NORMAL_GEAR_SECONDS = 2


def _marginal_cost(smaller: Crawl, larger: Crawl) -> float:
    """Returns the CPU milliseconds for each further page. The cost of starting and stopping cancels out."""
    return 1000 * (larger.usage.cpu - smaller.usage.cpu) / (larger.pages - smaller.pages)


@dataclass
class Rounds:
    """Each public method is one round."""

    crawlers: Crawlers
    crawler_names: list[str]
    paced_sites: int
    repeats: int
    release_python: Path | None

    def plain(self) -> None:
        with self.crawlers.serving():
            self._compare()

    def tls(self) -> None:
        with self.crawlers.serving(tls=True):
            self._compare()

    def slow(self) -> None:
        with self.crawlers.serving(delay=0.2):
            self._compare("--site-concurrency=5", concurrency=1000)

    def two_workers(self) -> None:
        with self.crawlers.serving():
            self._compare("--workers=2")

    def large(self) -> None:
        """Shows whether the cost of a page, and the memory, grow with the size of the crawl."""
        with self.crawlers.serving(hosts=10 * SITE_HOSTS):
            small = self.crawlers.trotline("small", *UNPACED, hosts=SITE_HOSTS)
            big = self.crawlers.trotline("big", *UNPACED, hosts=SITE_HOSTS)
            large = self.crawlers.trotline("big", *UNPACED)
        print(
            f"  {_marginal_cost(small, big):.2f} ms a further page up to {big.pages:,}, "
            f"and {_marginal_cost(small, large):.2f} ms up to {large.pages:,}"
        )
        samples = large.usage.megabytes
        # Each sample is from a second before the end of its fifth.
        fifths = [samples[len(samples) * fifth // 5 - 5] for fifth in range(1, 5)]
        print(f"  RSS after each of the first four fifths: {', '.join(f'{each:.0f}' for each in fifths)} MB")

    def paced(self) -> None:
        """A site's first twenty requests are in the normal gear, each due 2 s after the one before."""
        with self.crawlers.serving(hosts=self.paced_sites):
            self.crawlers.trotline("small")
        times_by_host = defaultdict(list)
        for request in self.crawlers.requests():
            times_by_host[request.host].append(request.at)
        late_ms = []
        for times in times_by_host.values():
            late_ms += [1000 * (later - earlier - _NORMAL_GEAR_SECONDS) for earlier, later in pairwise(times)]
        percentile_99 = quantiles(late_ms, n=100)[98]
        print(f"  late by {median(late_ms):.0f} ms in the median and {percentile_99:.0f} ms at 99%")
        print(f"  the earliest: {min(late_ms):+.0f} ms")

    def waiting(self) -> None:
        """Measures the start, the exit, the pace on a single site, the cost of doing nothing, and disk."""
        checkouts = {"today": self.crawlers}
        if self.release_python:
            checkouts["release"] = replace(self.crawlers, python=self.release_python)
        release.compare(checkouts, self.repeats)

    def _compare(self, *trotline_options: str, concurrency: int = 200) -> None:
        names = [name for name in self.crawler_names if name not in _PEERS or self.crawlers.peer_python]
        costs: dict[str, list[float]] = {name: [] for name in names}
        for _ in range(self.repeats):
            for name in names:
                small = self._crawl(name, "small", trotline_options, concurrency)
                big = self._crawl(name, "big", trotline_options, concurrency)
                costs[name].append(_marginal_cost(small, big))
                self._print_cost(name, small, big)

        medians = {name: median(costs[name]) for name in names}
        for mode, peers in _COMPARISONS:
            measured = [peer for peer in peers if peer in medians]
            if mode in medians and measured:
                cheapest = min(measured, key=lambda peer: medians[peer])
                print(f"  {mode} against {cheapest}: {medians[mode] / medians[cheapest]:.2f}")

    def _crawl(self, name: str, size: str, trotline_options: tuple[str, ...], concurrency: int) -> Crawl:
        if name in _PEERS:
            return self.crawlers.peer(size, name, concurrency)
        options = (*_TROTLINE_MODES[name], *UNPACED, f"--concurrency={concurrency}", *trotline_options)
        return self.crawlers.trotline(size, *options)

    def _print_cost(self, name: str, small: Crawl, big: Crawl) -> None:
        further_pages = big.pages - small.pages
        shares = []
        for role, milliseconds in big.usage.milliseconds_by_role.items():
            further_milliseconds = milliseconds - small.usage.milliseconds_by_role[role]
            shares.append(f"{role} {further_milliseconds / further_pages:.2f}")
        requests = self.crawlers.requests()
        rate = big.pages / (requests[-1].at - requests[0].at)
        cost = _marginal_cost(small, big)
        print(f"  {name:20}{cost:6.2f} ms ({', '.join(shares)}); {rate:.0f} pages a second", flush=True)


def main() -> None:
    crawler_names = [*_TROTLINE_MODES, *_PEERS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peers", type=Path)
    parser.add_argument("site", type=Path)
    parser.add_argument("--python", type=Path, help="without it, only Trotline runs")
    parser.add_argument("--rounds", nargs="+", choices=_ROUNDS, default=["plain"])
    parser.add_argument("--crawlers", nargs="+", choices=crawler_names, default=crawler_names)
    parser.add_argument("--paced-sites", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3, help="comparisons use the median")
    parser.add_argument("--release", type=Path, help="a Python that has an earlier release, to compare with")
    options = parser.parse_args()
    # The crawls trust only the site's certificate, so they could not download Kafka themselves.
    find_kafka(show=lambda activity: None)
    with tempfile.TemporaryDirectory() as folder:
        crawlers = Crawlers(Path(folder), options.site, options.peers, options.python)
        # With no cached bytecode each process would compile its modules, so a short crawl fills a cache.
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
            os.environ["PYTHONPYCACHEPREFIX"] = folder
            with crawlers.serving():
                for python in filter(None, [crawlers.python, options.release]):
                    replace(crawlers, python=python).trotline("small", *UNPACED, hosts=1)
        rounds = Rounds(crawlers, options.crawlers, options.paced_sites, options.repeats, options.release)
        for name in options.rounds:
            print(f"{name}:", flush=True)
            getattr(rounds, name)()


if __name__ == "__main__":
    main()
