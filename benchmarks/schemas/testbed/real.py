"""Labels the real templates that `real.toml` lists."""

import html
import re
import tomllib
import zlib
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.schemas.swde import Pages
from training.manuals.packages import unpack
from training.pages import LabelledPage, load

_MAX_PAGES = 30
_TAG = re.compile(r"<[^>]*>")

_Entry = dict[str, Any]


def manual_templates(cache: Path, *, held_out: bool) -> dict[str, Pages]:
    templates = {}
    for name, entry in _entries("package", held_out=held_out).items():
        paths = sorted(unpack(entry["package"], cache).glob(entry["files"]))
        Random(name).shuffle(paths)
        pages = [_labelled(path.read_text(errors="replace"), entry) for path in paths[: 2 * _MAX_PAGES]]
        templates[name] = _of_one_template(pages)[:_MAX_PAGES]
    return templates


def site_templates(data: Path, *, held_out: bool) -> dict[str, Pages]:
    all_pages = load(data)
    templates = {}
    for name, entry in _entries("site", held_out=held_out).items():
        site_pages = [page for page in all_pages if page.site == entry["site"]]
        if "labelled" in entry:
            pages = [_with_own_labels(page, entry) for page in site_pages if page.set == "products"]
        else:
            pages = [_labelled(page.html, entry) for page in site_pages]
        templates[name] = _of_one_template(pages)
    return templates


def _entries(kind: str, *, held_out: bool) -> dict[str, _Entry]:
    """A hash of its name decides whether a template is held out, so that nobody chooses."""
    entries = tomllib.loads(Path(__file__).with_name("real.toml").read_text(encoding="utf-8"))
    return {
        name: entry
        for name, entry in entries.items()
        if kind in entry and bool(zlib.crc32(name.encode()) % 2) == held_out
    }


def _of_one_template(pages: Pages) -> Pages:
    return [page for page in pages if next(iter(page["fields"].values()))]


def _with_own_labels(page: LabelledPage, entry: _Entry) -> dict[str, Any]:
    labels = page.fields or {}
    fields = {name: labels.get(name.partition(":")[0], [])[:1] for name in entry["labelled"]}
    return {"html": page.html, "fields": fields}


def _labelled(source: str, entry: _Entry) -> dict[str, Any]:
    fields = {name: _values(source, patterns) for name, patterns in entry["fields"].items()}
    return {"html": source, "fields": fields}


def _values(source: str, patterns: str | list[str]) -> list[str]:
    block_pattern, value_pattern = (patterns, "(.+)") if isinstance(patterns, str) else patterns
    block = re.search(block_pattern, source, re.DOTALL)
    if not block:
        return []
    fragments = re.findall(value_pattern, block[1], re.DOTALL)
    texts = [" ".join(html.unescape(_TAG.sub("", fragment)).split()) for fragment in fragments]
    return [text for text in texts if text]
