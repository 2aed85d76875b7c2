"""Crawls with three workers while killing, wiping and freezing them and the broker.

    uv run python -m benchmarks.chaos

The web server's log is the truth. The exit status is 1 if a promise was broken.
"""

import argparse
import asyncio
import contextlib
import itertools
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import orjson
from aiokafka import AIOKafkaConsumer

import trotline
from benchmarks import web
from benchmarks.processes import Broker, Worker, kill, until

FLOOR = 0.5
_FREEZE_SECONDS = 9  # past the session timeout
_IN_FLIGHT_SECONDS = 2  # a request this shortly before a fault may not have reached Kafka
# In this order first, so that a short run has one of each.
KINDS = ("kill", "wipe", "gone", "broker", "freeze", "all", "leave")
_WEIGHTS = (8, 4, 3, 2, 1, 1, 1)


@dataclass
class Fault:
    kind: str
    at: float
    over_at: float = 0.0
    resumed_in: float | None = None  # None if another fault came first


@dataclass
class Chaos:
    sites: web.Web
    broker: Broker
    workers: list[Worker]
    dice: random.Random

    def resumed_since(self, since: float) -> float:
        """Waits until every site has been asked twice more, since one request may have been under way."""

        def second_requests() -> list[float]:
            times = defaultdict(list)
            for hit in itertools.takewhile(lambda hit: hit.at > since, reversed(self.sites.read_log())):
                times[hit.site].append(hit.at)
            return [each[-2] for each in times.values() if len(each) > 1]

        until(lambda: len(second_requests()) == self.sites.sites, 120, "a request to every site")
        return max(second_requests()) - since

    def strike(self, kind: str, *, wait: bool) -> Fault:
        victim, fault = self.dice.choice(self.workers), Fault(kind, time.time())
        if kind == "kill":  # its supervisor starts another
            until(victim.children, 30, "a worker's start")
            fault.at = time.time()
            kill(victim.children())
        elif kind in ("wipe", "gone"):
            victim.kill_all()
            if kind == "wipe":
                shutil.rmtree(victim.home / "workers", ignore_errors=True)
            else:
                fault.resumed_in = self.resumed_since(fault.at)
            victim.start()
        elif kind == "leave":
            victim.supervisor.terminate()
            victim.supervisor.wait()
            victim.start()
        elif kind == "freeze":
            until(victim.children, 30, "a worker's start")
            for process in (frozen := victim.children()):
                process.suspend()
            time.sleep(_FREEZE_SECONDS)
            for process in frozen:
                process.resume()
        else:
            self.broker.kill()
            kill([process for worker in self.workers for process in worker.children() if kind == "all"])
            self.broker.start()
            for worker in self.workers:
                worker.start_again_if_it_found_no_broker()
        if wait:
            until(victim.children, 30, "a worker's start")
        if wait and fault.resumed_in is None:
            fault.resumed_in = self.resumed_since(fault.at)
        fault.over_at = time.time()
        return fault

    def run(self, kills: int) -> list[Fault]:
        faults: list[Fault] = []
        self.resumed_since(time.time())
        while (
            len(faults) < len(KINDS) or sum(each.kind not in ("freeze", "leave") for each in faults) < kills
        ):
            first_round = len(faults) < len(KINDS)
            kind = KINDS[len(faults)] if first_round else self.dice.choices(KINDS, _WEIGHTS)[0]
            time.sleep(self.dice.uniform(0, 2))
            # One in four is left no time to recover before the next.
            fault = self.strike(kind, wait=first_round or self.dice.random() > 0.25)
            if faults and faults[-1].resumed_in is None:
                faults[-1].over_at = fault.over_at
            faults.append(fault)
            took = "" if fault.resumed_in is None else f", resumed in {fault.resumed_in:.1f} s"
            print(f"{len(faults):3} {kind}{took}; {len(self.sites.hits):,} requests so far", file=sys.stderr)
        return faults


async def _seed(address: str, urls: list[str]) -> None:
    async with trotline.Client(address) as client:
        await client.seed(urls, max_pages=0, max_depth=0)


async def _outputs(address: str) -> list[list[Any]]:
    """The records and the events, as a consumer with default settings sees them."""
    async with trotline.Client(address) as client:
        await client.wait(timeout=900)
    outputs: list[list[Any]] = []
    for topic in ("trotline.records", "trotline.events"):
        async with AIOKafkaConsumer(
            topic, bootstrap_servers=address, auto_offset_reset="earliest"
        ) as consumer:
            outputs.append([])
            while runs := await consumer.getmany(timeout_ms=2000):
                outputs[-1] += [message for run in runs.values() for message in run]
    return outputs


def judge(
    sites: web.Web, pages: int, faults: list[Fault], records: list[Any], events: list[Any]
) -> dict[str, int]:
    """Prints the figures, and returns the counts that must be 0."""
    by_site, by_url = defaultdict(list), defaultdict(list)
    for hit in sites.read_log():
        by_site[hit.site].append(hit.at)
        by_url[hit.site, hit.path].append(hit.at)
    gaps = [later - earlier for times in by_site.values() for earlier, later in itertools.pairwise(times)]
    repeated = [at for times in by_url.values() for at in times[:-1]]
    published = Counter(orjson.loads(record.value)["url"] for record in records)
    wanted = {sites.url(site, page) for site in range(sites.sites) for page in range(pages)}
    ends = [event for event in events if orjson.loads(event.value)["type"] == "finished"]
    right = {"reason": "done", "records": len(wanted), "pages": len(wanted), "failed": 0, "queued": 0}
    print(f"{len(wanted):,} pages, {len(sites.hits):,} requests, {len(repeated)} repeated")
    print(f"smallest gap {min(gaps):.3f} s, with a floor of {FLOOR} s")
    for kind in KINDS:
        times = [each.resumed_in for each in faults if each.kind == kind and each.resumed_in is not None]
        count = sum(each.kind == kind for each in faults)
        print(
            f"{kind:<7}{count:3} x, resumed in {statistics.median(times):4.1f} s, at most {max(times):4.1f}"
        )
    return {
        "lost": len(wanted - published.keys()),
        "doubled": published.total() - len(published),
        "gaps under the floor": sum(gap < FLOOR for gap in gaps),
        "repeated, though not in flight at a fault": sum(
            not any(each.at - _IN_FLIGHT_SECONDS <= at <= each.over_at for each in faults) for at in repeated
        ),
        "records after `finished`": sum(record.timestamp > ends[0].timestamp for record in records),
        "wrong or further `finished` events": len(ends)
        - (right.items() <= orjson.loads(ends[0].value).items()),
    }


def asked_of(address: str, *arguments: str) -> Any:
    """What a command of the product says, as JSON."""
    command = [sys.executable, "-m", "trotline", *arguments, "--json", f"--broker={address}"]
    return orjson.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def account(address: str, sites: web.Web) -> dict[str, int]:
    """Replays and audits the crawl. Returns the counts that must be 0."""
    replay, audit, seen = (
        asked_of(address, "replay"),
        asked_of(address, "audit"),
        Counter(hit.site for hit in sites.hits),
    )
    print(f"replayed {replay['decisions']:,} decisions and {replay['records']:,} records: {replay['result']}")
    print(f"audited {audit['requests']:,} requests, and {audit['unanswered']} with no recorded answer")
    if replay["result"] != "match" or audit["violations"]:
        print(replay, audit["broken"][:5], file=sys.stderr)
    by_host = {each["site"]: each for each in audit["sites"]}
    audited = {site: by_host[urlsplit(sites.url(site)).hostname] for site in seen}
    return {
        "mismatches, or parts left out, in the replay": replay["mismatches"] + len(replay["notes"]),
        "violations in the audit": audit["violations"],
        "sites on which the audit and the server's log disagree": sum(
            not 0 <= seen[site] - each["requests"] <= each["unanswered"] for site, each in audited.items()
        ),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--kills", type=int, default=50, help="at least this many, and one fault of each kind"
    )
    parser.add_argument("--pages", type=int, default=5000, help="at least this many")
    parser.add_argument("--sites", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave the logs there")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = stack.enter_context(broker := Broker(folder / "kafka"))
        sites = stack.enter_context(web.serve(folder, options.sites, links=5, slowest=0.2))
        asyncio.run(_seed(address, [sites.url(site) for site in range(options.sites)]))
        pace = (f"--delay={FLOOR}", f"--floor={FLOOR}")
        workers = [stack.enter_context(Worker(folder / f"worker-{n}", address, *pace)) for n in range(3)]
        faults = Chaos(sites, broker, workers, random.Random(options.seed)).run(options.kills)
        pages = sites.close_at(-(-options.pages // options.sites))
        broken = judge(sites, pages, faults, *asyncio.run(_outputs(address)))
        broken |= account(address, sites)
    for name, count in broken.items():
        print(f"{count} {name}")
    return int(any(broken.values()))


if __name__ == "__main__":
    sys.exit(main())
