"""Focused-crawl tasks, and the real sites that they are set on."""

import hashlib
import lzma
import re
import subprocess
from collections.abc import Callable
from functools import cache
from html import unescape
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

import msgspec
import orjson

Pages = Callable[[str], str | None]  # by path, as requested

_ANCHOR = re.compile(r"""(<a\b[^>]*?\s)href\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_BASE = re.compile(r"""<base\b[^>]*href="([^"]*)"[^>]*>""", re.IGNORECASE)
_OTHER_WAYS_ON = re.compile(
    r"<meta[^>]*(?:refresh|robots)[^>]*>|<link[^>]*canonical[^>]*>|<(?:area|frame)\b", re.I
)


class Source(msgspec.Struct):
    file: str = ""
    package: str = ""  # Debian's
    root: str = ""


class Task(msgspec.Struct, kw_only=True):
    id: str
    site: str
    url_mode: str
    seeds: list[str]
    keywords: list[str]
    description: str = ""
    relevant: list[str] = msgspec.field(default_factory=list)
    relevant_pattern: str = ""  # instead of the list: a regular expression for the start of the path


class TaskFile(msgspec.Struct):
    sites: dict[str, Source]
    tasks: list[Task]


class Challenge(NamedTuple):
    """What is served, and what counts. Addresses are pairs of a site's number and a path."""

    name: str
    sites: list[Pages]
    seeds: list[tuple[int, str]]
    keywords: list[str]
    relevant: set[tuple[int, str]]
    bad_sites: frozenset[int] = frozenset()
    description: str = ""

    @property
    def budget(self) -> int:
        return 2 * len(self.relevant)


@cache
def _from_file(path: Path) -> dict[str, str]:
    with lzma.open(path) as lines:
        return {page["path"]: page["html"] for page in map(orjson.loads, lines)}


@cache
def _from_package(package: str, root: str, cache_folder: Path) -> dict[str, str]:
    if not (folder := cache_folder / root).is_dir():
        cache_folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=cache_folder, check=True)
        subprocess.run(["dpkg", "-x", next(cache_folder.glob(f"{package}_*.deb")), cache_folder], check=True)
    files = (path for path in sorted(folder.rglob("*.html")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_text(errors="replace") for path in files}


def _opaque(path: str) -> str:
    starts = accumulate(path.split("/"), lambda start, segment: f"{start}/{segment}")
    return "/" + "/".join(hashlib.sha256(start.encode()).hexdigest()[:10] for start in starts) + ".html"


class Site:
    """Only the <a> links to its own pages are left, without fragments or queries. None is dead."""

    def __init__(self, source: Source, folder: Path, cache_folder: Path, *, opaque: bool) -> None:
        self._html = (
            _from_file(folder / source.file)
            if source.file
            else _from_package(source.package, source.root, cache_folder)
        )
        self.addresses = {path: _opaque(path) if opaque else f"/{quote(path)}" for path in self._html}
        self._paths = {unquote(address): path for path, address in self.addresses.items()}

    def __call__(self, address: str) -> str | None:
        if (path := self._paths.get(unquote(address))) is None:
            return None
        html, base = self._html[path], f"http://site/{quote(path)}"
        if stated := _BASE.search(html):
            base = urljoin(base, stated[1])

        def rewritten(anchor: re.Match[str]) -> str:
            target = urlsplit(urljoin(base, unescape(anchor[2] or anchor[3] or "").replace("[", "")))
            to = self.addresses.get(unquote(target.path[1:])) if target.netloc == "site" else None
            return f'{anchor[1]}href="{to if to and to != self.addresses[path] else "#"}"'

        return _ANCHOR.sub(rewritten, _OTHER_WAYS_ON.sub("", _BASE.sub("", html)))


def load(path: Path, cache_folder: Path, *, real_urls: bool = False) -> list[Challenge]:
    listed, challenges = msgspec.json.decode(path.read_bytes(), type=TaskFile), []
    for task in listed.tasks:
        opaque = task.url_mode == "opaque" and not real_urls
        site = Site(listed.sites[task.site], path.parent, cache_folder, opaque=opaque)
        wanted = task.relevant or [each for each in site.addresses if re.match(task.relevant_pattern, each)]
        relevant = {(0, unquote(site.addresses[each])) for each in wanted if each in site.addresses}
        seeds = [(0, site.addresses[each]) for each in task.seeds]
        challenges.append(
            Challenge(task.id, [site], seeds, task.keywords, relevant, description=task.description)
        )
    return challenges
