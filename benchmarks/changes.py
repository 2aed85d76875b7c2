"""Measures how often the content hash reports a change that is none, and how often it misses a real one.

    uv run python -m benchmarks.changes DATA [--held-out]

DATA has a folder for each set of pages, with a `pages.jsonl.xz`. The sites and the injected wordings are in
two halves: the rules were tuned on one, and --held-out measures the other. `alterations.py` alters the pages.
"""

import argparse
import lzma
import random
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from benchmarks.alterations import CHANGES, NO_CHANGES, OTHER_CHANGES, Sample
from trotline.agents.reader.changes.names import BY_NAMES
from trotline.agents.reader.content_hash import hashes_of
from trotline.agents.reader.documents import read_document, read_documents
from trotline.agents.reader.fingerprints import fingerprint_of
from trotline.agents.reader.formats import html
from trotline.agents.reader.formats.base import Document
from trotline.agents.web.readings import has_other_text
from trotline.schemas.fetches import ReadOptions

_SETS = "wcxb articles magic-html zh-articles trafilatura-eval products zh-pagetype listings".split()
_GROUPS = {"false changes": NO_CHANGES, "missed changes": CHANGES, "other missed changes": OTHER_CHANGES}
_BATCH_PAGES = 16


def load(data: Path, count: int, *, is_held_out: bool) -> list[dict[str, Any]]:
    sources = []
    for name in _SETS:
        with lzma.open(data / name / "pages.jsonl.xz") as lines:
            for source in map(orjson.loads, lines):
                is_site_held_out = zlib.crc32(str(source["site"]).encode()) % 2 == 1
                if is_site_held_out == is_held_out and source["label"] != "junk":
                    sources.append(source)
    return random.Random(0).sample(sources, min(count, len(sources)))


def trials(
    sources: list[dict[str, Any]], seed: int, *, is_held_out: bool
) -> Iterator[tuple[str, list[Document]]]:
    """Yields each kind of alteration with the two versions of a page."""
    pages = [read_document(source["html"], source["eval_url"], ReadOptions()) for source in sources]
    headlines = [page.title for page in pages if page.title]
    for source, page in zip(sources, pages, strict=True):
        for kind, alter in (NO_CHANGES | CHANGES | OTHER_CHANGES).items():
            dice = random.Random(f"{source['id']} {kind} {seed}")
            versions = alter(Sample(source, page, headlines, is_held_out, dice))
            if versions:
                yield kind, [Document(source["eval_url"], ReadOptions(), text, "utf-8") for text in versions]


def cpu_share(sources: list[dict[str, Any]], *, is_warm: bool = False) -> float:
    """Returns the hashes' share of the CPU that reading takes."""
    documents = [Document(source["eval_url"], ReadOptions(), source["html"], "utf-8") for source in sources]
    read_documents(documents[:1])
    hashing = 0.0
    parsing = 0.0
    for first in range(0, len(documents), _BATCH_PAGES):
        batch = documents[first : first + _BATCH_PAGES]
        BY_NAMES.clear()
        if is_warm:
            read_documents(batch)
        start = time.process_time()
        results = html.parse_all(batch)
        for document, result in zip(batch, results, strict=True):
            fingerprint_of(result, document.url)
        middle = time.process_time()
        for result in results:
            hashes_of(result)
        hashing += time.process_time() - middle
        parsing += middle - start
    return hashing / (parsing + hashing)


def _row(name: str, wrong: int, total: int) -> str:
    return f"{name:<24}{wrong:>6} of {total:<6}{wrong / max(total, 1):>8.2%}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--pages", type=int, default=10_000, help="to sample from the half")
    parser.add_argument("--seed", type=int, default=1, help="chooses the alterations")
    options = parser.parse_args()

    sources = load(options.data, options.pages, is_held_out=options.held_out)
    print(f"{len(sources)} pages")
    print(f"share of the CPU: {cpu_share(sources):.1%}")
    print(f"the same, once the sites' class names are known: {cpu_share(sources, is_warm=True):.1%}")
    totals: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for kind, documents in trials(sources, options.seed, is_held_out=options.held_out):
        before, after = read_documents(documents)
        has_changed = has_other_text(before, after)
        totals[kind] += 1
        is_real_change = kind not in NO_CHANGES
        if has_changed != is_real_change:
            wrong[kind] += 1

    for group, kinds in _GROUPS.items():
        print(_row(group, sum(wrong[kind] for kind in kinds), sum(totals[kind] for kind in kinds)))
        for kind in kinds:
            print(_row(f"  {kind}", wrong[kind], totals[kind]))


if __name__ == "__main__":
    main()
