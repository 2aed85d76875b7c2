"""Scores the reader's page classes against labelled pages.

    uv run python -m benchmarks.page_classes DATA

DATA holds folders, each with a pages.jsonl.xz whose lines have `html`, `eval_url` and `label`.
"""

import argparse
import lzma
import time
from collections import Counter
from pathlib import Path

import orjson

from trotline import read_page

CLASSES = ("content", "nav-shell", "junk")


def f1(confusion: Counter[tuple[str, str]], name: str) -> float:
    labelled = sum(count for (label, _), count in confusion.items() if label == name)
    guessed = sum(count for (_, guess), count in confusion.items() if guess == name)
    return 2 * confusion[name, name] / max(labelled + guessed, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    confusion: Counter[tuple[str, str]] = Counter()
    seconds = 0.0
    for path in sorted(parser.parse_args().data.glob("*/pages.jsonl.xz")):
        with lzma.open(path) as lines:
            for page in map(orjson.loads, lines):
                began = time.process_time()
                confusion[page["label"], read_page(page["html"], page["eval_url"]).page_class] += 1
                seconds += time.process_time() - began
    if not confusion:
        parser.error("no */pages.jsonl.xz there")
    print(f"{confusion.total():,} pages, {1000 * seconds / confusion.total():.1f} ms of CPU each")
    for name in CLASSES:
        guesses = ", ".join(f"{confusion[name, guess]} as {guess}" for guess in CLASSES)
        print(f"{name:<10} F1 {f1(confusion, name):.2f}  ({guesses})")
    print(f"macro-F1   {sum(f1(confusion, name) for name in CLASSES) / len(CLASSES):.2f}")


if __name__ == "__main__":
    main()
