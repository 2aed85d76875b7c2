"""Focused-crawl tasks, and the real sites that they are set on."""

import hashlib
import lzma
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from html import unescape
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

import msgspec
import orjson

from trotline.schemas.wire import digest

TESTBED = Path(__file__).with_name("testbed.json")

# Gives the HTML at a path, as it was requested, or None if there is no such page.
Pages = Callable[[str], str | None]
# With "opaque", the URLs are hashed so that they say nothing of their pages. "flat" hides their folders too.
UrlMode = Literal["real", "opaque", "flat"]

_LINK_UP = re.compile(r"""<(?:link[^>]*rel="up"|a[^>]*accesskey="u")[^>]*>""")
_HREF = re.compile(r"""href="([^"#]*)""")
_ANCHOR = re.compile(r"""(<a\b[^>]*?\s)href\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_BASE = re.compile(r"""<base\b[^>]*href="([^"]*)"[^>]*>""", re.IGNORECASE)
# The markup, other than <a>, that could lead a crawler to a page or keep it from one.
_OTHER_NAVIGATION = re.compile(
    r"<meta[^>]*(?:refresh|robots)[^>]*>|<link[^>]*canonical[^>]*>|<(?:area|frame)\b", re.IGNORECASE
)


class SiteSpec(msgspec.Struct):
    """Where a site's pages are: in a file of JSON lines, or under `root` in a Debian package."""

    file: str = ""
    package: str = ""
    root: str = ""
    is_mallard: bool = False  # The package has GNOME's help pages, from which `yelp-build` makes the site.
    is_held_out: bool = False  # It has had no part in choosing the scorer.


class TaskSpec(msgspec.Struct, kw_only=True):
    """A task as its file states it. Seeds and relevant pages are given by their file names."""

    id: str
    site: str
    url_mode: UrlMode
    seeds: list[str]
    keywords: list[str]
    description: str = ""
    relevant: list[str] = msgspec.field(default_factory=list)
    # In place of that list, a regular expression for the start of the file name.
    relevant_pattern: str = ""
    # Or the sections, on a site whose pages each name the one above them.
    relevant_sections: list[str] = msgspec.field(default_factory=list)


class TaskFile(msgspec.Struct):
    sites: dict[str, SiteSpec]
    tasks: list[TaskSpec]


class PageAddress(NamedTuple):
    site: int
    path: str


@dataclass(frozen=True)
class Task:
    """The sites to serve, where the crawl starts, and which pages count."""

    name: str
    sites: list[Pages]
    seeds: list[PageAddress]
    keywords: list[str]
    # Their paths are unquoted, like those in the server's log.
    relevant: set[PageAddress]
    spam_sites: frozenset[int] = frozenset()
    description: str = ""
    site_name: str = ""
    is_held_out: bool = False

    @property
    def budget(self) -> int:
        return 2 * len(self.relevant)


@cache
def _from_file(path: Path) -> dict[str, str]:
    with lzma.open(path) as lines:
        return {page["path"]: page["html"] for page in map(orjson.loads, lines)}


@cache
def _from_package(package: str, root: str, cache_folder: Path, *, is_mallard: bool) -> dict[str, str]:
    folder = cache_folder / root
    if not folder.is_dir():
        cache_folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=cache_folder, check=True)
        archive = next(cache_folder.glob(f"{package}_*.deb"))
        subprocess.run(["dpkg", "-x", archive, cache_folder], check=True)
        if is_mallard:
            subprocess.run(["yelp-build", "html", "."], cwd=folder, check=True)
    files = [path for path in sorted(folder.rglob("*.html")) if path.is_file()]
    return {str(path.relative_to(folder)): path.read_text(errors="replace") for path in files}


def _opaque_path(file_name: str) -> str:
    """Hashes each segment together with those before it, so the directories keep their structure."""
    segments = file_name.split("/")
    hashes = []
    for length in range(1, len(segments) + 1):
        prefix = "/".join(segments[:length])
        hashes.append(hashlib.sha256(prefix.encode()).hexdigest()[:10])
    return f"/{'/'.join(hashes)}.html"


def _url_path(file_name: str, url_mode: UrlMode) -> str:
    if url_mode == "flat":
        return _opaque_path(file_name.replace("/", " "))
    return _opaque_path(file_name) if url_mode == "opaque" else f"/{quote(file_name)}"


class Site:
    """A real site. Only its live <a> links to its own pages are left, without fragments or queries."""

    def __init__(self, spec: SiteSpec, folder: Path, cache_folder: Path, url_mode: UrlMode) -> None:
        if spec.file:
            self._html = _from_file(folder / spec.file)
        else:
            self._html = _from_package(spec.package, spec.root, cache_folder, is_mallard=spec.is_mallard)
        # The path at which each file is served.
        self.url_paths = {name: _url_path(name, url_mode) for name in self._html}
        self._file_names = {unquote(path): name for name, path in self.url_paths.items()}

    def __call__(self, path: str) -> str | None:
        name = self._file_names.get(unquote(path))
        if name is None:
            return None
        html = self._html[name]
        base = f"http://site/{quote(name)}"
        base_element = _BASE.search(html)
        if base_element:
            base = urljoin(base, base_element[1])

        def rewrite(anchor: re.Match[str]) -> str:
            href = unescape(anchor[2] or anchor[3] or "")
            target = self._resolve(href, base)
            if target is None or target == self.url_paths[name]:
                target = "#"
            return f'{anchor[1]}href="{target}"'

        html = _BASE.sub("", html)
        html = _OTHER_NAVIGATION.sub("", html)
        return _ANCHOR.sub(rewrite, html)

    def is_in_section(self, name: str, sections: list[str]) -> bool:
        seen = set()
        while name not in sections and name not in seen:
            seen.add(name)
            link_up = _LINK_UP.search(self._html.get(name, ""))
            href = _HREF.search(link_up[0]) if link_up else None
            name = urljoin(name, href[1]) if href else name
        return name in sections

    def reachable_from(self, names: list[str]) -> set[str]:
        found = set(names)
        waiting = list(names)
        while waiting:
            html = self(self.url_paths[waiting.pop()]) or ""
            linked = {self._file_names.get(unquote(anchor[2] or "")) for anchor in _ANCHOR.finditer(html)}
            new = {name for name in linked if name} - found
            found |= new
            waiting += new
        return found

    def _resolve(self, href: str, base: str) -> str | None:
        """Returns the served path that a link leads to, or None if the site has no such page."""
        # A stray bracket would make urllib raise, since it expects an IPv6 address to follow.
        url = urlsplit(urljoin(base, href.replace("[", "")))
        if url.netloc != "site":
            return None
        return self.url_paths.get(unquote(url.path[1:]))


def _relevant_names(spec: TaskSpec, site: Site, cache_folder: Path) -> list[str]:
    """Only pages that links lead to count. Finding those is slow, so they are kept in the cache."""
    if spec.relevant:
        return spec.relevant
    file = cache_folder / f"reachable-{digest(spec.site, *spec.seeds, size=8)}.json"
    if not file.exists():
        file.write_bytes(orjson.dumps(sorted(site.reachable_from(spec.seeds))))
    reachable: list[str] = orjson.loads(file.read_bytes())
    if spec.relevant_sections:
        return [name for name in reachable if site.is_in_section(name, spec.relevant_sections)]
    return [name for name in reachable if re.match(spec.relevant_pattern, name)]


def _task(spec: TaskSpec, site_spec: SiteSpec, folder: Path, cache_folder: Path, url_mode: UrlMode) -> Task:
    site = Site(site_spec, folder, cache_folder, url_mode)
    paths = site.url_paths
    relevant_names = _relevant_names(spec, site, cache_folder)
    return Task(
        name=spec.id,
        sites=[site],
        seeds=[PageAddress(0, paths[name]) for name in spec.seeds],
        keywords=spec.keywords,
        relevant={PageAddress(0, unquote(paths[name])) for name in relevant_names if name in paths},
        description=spec.description,
        site_name=spec.site,
        is_held_out=site_spec.is_held_out,
    )


def read_task_file(path: Path) -> TaskFile:
    return msgspec.json.decode(path.read_bytes(), type=TaskFile)


def load(path: Path, cache_folder: Path, *, real_urls: bool = False, site: str | None = None) -> list[Task]:
    """Returns the tasks of one site, or of all."""
    file = read_task_file(path)
    return [
        _task(spec, file.sites[spec.site], path.parent, cache_folder, "real" if real_urls else spec.url_mode)
        for spec in file.tasks
        if site in (None, spec.site)
    ]
