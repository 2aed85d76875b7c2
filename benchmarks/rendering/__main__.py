"""Measures rendering, through a real broker and a real browser. It works only on Linux.

    uv run python -m benchmarks.rendering text SITES [--https]
    uv run python -m benchmarks.rendering cpu SITES --peer-python VENV/bin/python [--https]
    uv run python -m benchmarks.rendering memory SITES [--https]
    uv run python -m benchmarks.rendering auto FOLDER [--https]

SITES holds a folder for each test site (see sites.py). `cpu` and `memory` use the one named react. FOLDER is
a site that needs no browser, such as Python's manual. The peer's environment needs crawlee[playwright].
"""

import argparse
import contextlib
import itertools
import shutil
import statistics
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import psutil
import trustme

from benchmarks.cpu.meter import Usage, measure
from benchmarks.rendering.sites import ServedSite, rules_of, serve, shows_all, truth_of
from trotline.agents.renderer.browser.executable import find_browser

_FLOOR_SECONDS = 0.3
_CLOCK_TOLERANCE_SECONDS = 0.002
_UNPACED = ("--delay=0", "--floor=0")
_FEW_AND_MANY_PAGES = (20, 120)
_MEMORY_PAGES = (100, 1000)
# Browsers are replaced after some pages, so a single sample would depend on their ages.
_MEMORY_WINDOW_PAGES = 50

Records = dict[str, dict[str, Any]]  # By URL.


@dataclass
class Bench:
    folder: Path
    authority: trustme.CA | None

    def run(self, command: list[object], seeds: list[str]) -> tuple[Usage, Records]:
        (self.folder / "seeds.txt").write_text("\n".join(seeds))
        shutil.rmtree(self.folder / ".trotline", ignore_errors=True)
        environment = {}
        if self.authority:
            self.authority.cert_pem.write_to_path(self.folder / "ca.pem")
            environment["SSL_CERT_FILE"] = str(self.folder / "ca.pem")
        usage = measure(command, self.folder, environment)
        lines = (self.folder / "out.jsonl").read_bytes().splitlines()
        return usage, {record["url"]: record for record in map(orjson.loads, lines)}

    def crawl(self, seeds: list[str], *options: str) -> tuple[Usage, Records]:
        arguments = ["crawl", "--seeds=seeds.txt", "--allow-private", "--output=out.jsonl", *options]
        return self.run([sys.executable, "-m", "trotline", *arguments], seeds)


def _breaches(site: ServedSite, forbidden_paths: list[str]) -> dict[str, int]:
    gaps = [later.at - earlier.at for earlier, later in itertools.pairwise(site.hits)]
    return {
        "round our client": sum(not hit.user_agent.startswith("trotline/") for hit in site.hits),
        "against robots.txt": sum(hit.path in forbidden_paths for hit in site.hits),
        "under the floor": sum(gap + _CLOCK_TOLERANCE_SECONDS < _FLOOR_SECONDS for gap in gaps),
    }


def measure_text(bench: Bench, options: argparse.Namespace) -> None:
    folders = sorted(path.parent for path in options.sites.glob("*/truth.json"))
    pace = (f"--delay={_FLOOR_SECONDS}", f"--floor={_FLOOR_SECONDS}")
    with contextlib.ExitStack() as stack:
        sites = {
            folder: stack.enter_context(serve(folder / "www", rules_of(folder), number, bench.authority))
            for number, folder in enumerate(folders)
        }
        seeds = [f"{site.url}/" for site in sites.values()]
        crawl_options = (f"--render={options.render}", f"--text={options.text}", "--scroll=6", "--allow-post")
        _, records = bench.crawl(seeds, *crawl_options, *pace)

    whole = 0
    pages = 0
    for folder, site in sites.items():
        truth = truth_of(folder)
        for path, page in truth["pages"].items():
            pages += 1
            if shows_all(records.get(site.url + path), page["phrases"]):
                whole += 1
            else:
                print(f"  not whole: {folder.name} {path}, which needs {page['needs']}")
        breaches = ", ".join(f"{n} {what}" for what, n in _breaches(site, truth["never_requested"]).items())
        print(f"{folder.name:<11}{len(site.hits):>3} requests: {breaches}")
    rendered = sum(record["rendered"] for record in records.values())
    print(f"{whole} of {pages} pages have all their text; {rendered} of {len(records)} records were rendered")


def _articles(site: ServedSite, folder: Path, count: int) -> dict[str, list[str]]:
    """Returns URLs with their phrases. The site has few articles, so each is asked for with many queries."""
    articles = [(path, page["phrases"]) for path, page in truth_of(folder)["pages"].items() if path != "/"]
    numbered = enumerate(itertools.islice(itertools.cycle(articles), count))
    return {f"{site.url}{path}?n={number}": phrases for number, (path, phrases) in numbered}


def _check_whole(records: Records, articles: dict[str, list[str]]) -> None:
    broken = [url for url, phrases in articles.items() if not shows_all(records.get(url), phrases)]
    if broken:
        raise RuntimeError(f"{len(broken)} of {len(articles)} pages lack text, such as {broken[0]}")


def measure_cpu(bench: Bench, options: argparse.Namespace) -> None:
    folder = options.sites / "react"
    peer = [options.peer_python.absolute(), Path(__file__).with_name("peer_crawlee.py"), find_browser()]
    with serve(folder / "www", rules_of(folder), 0, bench.authority) as site:

        def seconds_of(name: str, count: int) -> float:
            articles = _articles(site, folder, count)
            if name == "crawlee":
                usage, records = bench.run(peer, list(articles))
            else:
                usage, records = bench.crawl(list(articles), "--render=auto", "--scope=seeds", *_UNPACED)
            _check_whole(records, articles)
            return usage.cpu

        few, many = _FEW_AND_MANY_PAGES
        for _ in range(options.rounds):
            further = {}
            whole = {}
            for name in ("trotline", "crawlee"):
                whole[name] = seconds_of(name, many)
                further[name] = 1000 * (whole[name] - seconds_of(name, few)) / (many - few)
                print(f"{name}: {further[name]:.0f} ms for each further page; {whole[name]:.1f} s for {many}")
            ratios = [each["trotline"] / each["crawlee"] for each in (further, whole)]
            print(f"ratio: {ratios[0]:.2f} for a further page, {ratios[1]:.2f} with the start")


def measure_auto(bench: Bench, options: argparse.Namespace) -> None:
    seconds: dict[str, list[float]] = {"never": [], "auto": []}
    with serve(options.sites, {}, 0, bench.authority) as site:
        for mode in ["never", "auto"] * options.rounds:
            usage, records = bench.crawl([f"{site.url}/"], f"--render={mode}", *_UNPACED)
            seconds[mode].append(usage.cpu)
            summary = [
                line for line in (bench.folder / "errors").read_text().splitlines() if "endered" in line
            ]
            print(f"{mode}: {usage.cpu:.1f} s for {len(records):,} pages. {' '.join(summary[:1])}")
            print(f"  ms by process: {dict(usage.milliseconds_by_role)}")
    ratio = statistics.median(seconds["auto"]) / statistics.median(seconds["never"])
    print(f"ratio of the medians: {ratio:.2f}")


def _megabytes_of_crawl() -> float:
    """PSS counts the pages that the browser's processes share only once. The broker is left out."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.name() != "java":
                total += process.memory_full_info().pss
    return total / 1e6


def measure_memory(bench: Bench, options: argparse.Namespace) -> None:
    folder = options.sites / "react"
    samples: list[tuple[int, float]] = []
    is_over = threading.Event()
    with serve(folder / "www", rules_of(folder), 0, bench.authority) as site:

        def sample() -> None:
            while not is_over.wait(2):
                pages = sum(hit.path.endswith(".json") for hit in site.hits)
                samples.append((pages, _megabytes_of_crawl()))

        threading.Thread(target=sample, daemon=True).start()
        articles = _articles(site, folder, _MEMORY_PAGES[1] + _MEMORY_WINDOW_PAGES + 10)
        _, records = bench.crawl(list(articles), "--render=auto", "--scope=seeds", *_UNPACED)
        is_over.set()
    _check_whole(records, articles)
    early, late = (
        statistics.mean(size for pages, size in samples if abs(pages - count) <= _MEMORY_WINDOW_PAGES)
        for count in _MEMORY_PAGES
    )
    most = max(size for _, size in samples)
    print(f"{early:.0f} MB after 100 pages, {late:.0f} after 1,000: {late / early:.2f}. At most {most:.0f}.")


_MEASURES = {"text": measure_text, "cpu": measure_cpu, "auto": measure_auto, "memory": measure_memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=_MEASURES)
    parser.add_argument("sites", type=Path)
    parser.add_argument("--https", action="store_true")
    parser.add_argument("--peer-python", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--render", default="auto")
    parser.add_argument("--text", default="main")
    options = parser.parse_args()
    if options.measure == "cpu" and not options.peer_python:
        parser.error("cpu needs --peer-python")
    with tempfile.TemporaryDirectory() as folder:
        _MEASURES[options.measure](Bench(Path(folder), trustme.CA() if options.https else None), options)


if __name__ == "__main__":
    main()
