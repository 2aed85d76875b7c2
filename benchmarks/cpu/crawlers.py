"""Runs one crawl of the benchmark's site, with Trotline or with a peer, and measures it."""

import contextlib
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import trustme

from benchmarks.cpu import server
from benchmarks.cpu.meter import Usage, measure

# Each host has a small site and a big one, with this many pages.
_PAGES_PER_HOST = {"small": 5, "big": 25}
_CRAWL_ARGUMENTS = (
    "crawl",
    "--seeds=seeds.txt",
    "--allow-private",
    "--max-pages=0",
    "--max-depth=0",
    "--output=out.jsonl",
)
UNPACED = ("--delay=0", "--floor=0")


@dataclass
class Crawl:
    pages: int
    usage: Usage


@dataclass
class Crawlers:
    """The crawls all work in `folder`. Run them inside `serving`."""

    folder: Path
    site: Path
    peer_scripts: Path
    peer_python: Path | None
    python: Path = Path(sys.executable)  # The one that has the Trotline to measure.
    scheme: str = "http"
    hosts: int = server.SITE_HOSTS

    @contextlib.contextmanager
    def serving(
        self, *, hosts: int = server.SITE_HOSTS, delay: float = 0, tls: bool = False
    ) -> Iterator[None]:
        self.scheme = "https" if tls else "http"
        self.hosts = hosts
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.folder / "ca.pem")
        certificate = None
        if tls:
            certificate = self.folder / "server.pem"
            names = [server.host(number) for number in range(server.SITE_HOSTS)]
            authority.issue_cert(*names).private_key_and_cert_chain_pem.write_to_path(certificate)
        with server.serve(self.site, self.folder / "requests", hosts, delay, certificate):
            yield

    def trotline(self, size: str, *options: str, hosts: int | None = None) -> Crawl:
        """Crawls from the front page of the first `hosts` hosts, or of all that are served."""
        hosts = hosts or self.hosts
        seeds = [self._url(host, size, 0) for host in range(hosts)]
        return self._trotline(seeds, options, expected_pages=hosts * _PAGES_PER_HOST[size])

    def trotline_on_one_site(self, size: str, *options: str, repeats: int) -> Crawl:
        """Seeds each page of the first host `repeats` times, with a different query each time."""
        pages = _PAGES_PER_HOST[size]
        seeds = [f"{self._url(0, size, number % pages)}?{number}" for number in range(repeats * pages)]
        return self._trotline(seeds, options, expected_pages=len(seeds))

    def peer(self, size: str, name: str, concurrency: int) -> Crawl:
        """`name` is a crawler and its mode, such as "scrapy plain"."""
        assert self.peer_python
        crawler, mode = name.split()
        script = self.folder / f"peer_{crawler}.py"
        shutil.copyfile(self.peer_scripts / script.name, script)
        # The peers' scripts take the scheme and the concurrency from the module that they share.
        common = (self.peer_scripts / "common.py").read_text()
        common = common.replace("http://", f"{self.scheme}://")
        common = re.sub(r"CONCURRENCY = \d+", f"CONCURRENCY = {concurrency}", common)
        (self.folder / "common.py").write_text(common)
        command = [self.peer_python.absolute(), script, size, mode, "out.jsonl"]
        return self._run(command, expected_pages=self.hosts * _PAGES_PER_HOST[size])

    def requests(self) -> list[server.LoggedRequest]:
        """Returns the requests of the last crawl."""
        return server.read_log(self.folder / "requests")

    def stored_bytes(self) -> Counter[str]:
        """Returns the size of each topic after Trotline's last crawl."""
        sizes = Counter[str]()
        for segment in (self.folder / ".trotline/kafka/data").glob("trotline.*/*.log"):
            topic, _, _partition = segment.parent.name.removeprefix("trotline.").rpartition("-")
            sizes[topic] += segment.stat().st_size
        return sizes

    def _url(self, host: int, size: str, page: int) -> str:
        return f"{self.scheme}://{server.host(host)}:{server.PORT}/{size}/p{page}.html"

    def _trotline(self, seeds: list[str], options: tuple[str, ...], expected_pages: int) -> Crawl:
        (self.folder / "seeds.txt").write_text("\n".join(seeds))
        shutil.rmtree(self.folder / ".trotline", ignore_errors=True)
        return self._run([self.python, "-m", "trotline", *_CRAWL_ARGUMENTS, *options], expected_pages)

    def _run(self, command: list[object], expected_pages: int) -> Crawl:
        output = self.folder / "out.jsonl"
        output.write_bytes(b"")
        (self.folder / "requests").write_bytes(b"")
        usage = measure(command, self.folder, {"SSL_CERT_FILE": str(self.folder / "ca.pem")})
        pages = output.read_bytes().count(b"\n")
        if pages != expected_pages:
            errors = (self.folder / "errors").read_text()
            raise RuntimeError(f"{command[:3]} gave {pages:,} pages: {errors[-600:]}")
        return Crawl(pages, usage)
