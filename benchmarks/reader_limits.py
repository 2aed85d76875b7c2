"""Shows that reading a page costs CPU in proportion to its size, however it is built.

uv run python -m benchmarks.reader_limits
"""

import random
import time
from collections.abc import Callable

from trotline import read_page

_SIZES = (100_000, 1_000_000, 10_000_000)
_SENTENCE = "The harbour office opens at nine, and closes when the last boat is in. "
_SHAPES: dict[str, Callable[[int], str]] = {  # the nth piece of each page
    "paragraphs": lambda n: f"<p>{n} {_SENTENCE * 4}</p>",
    "one paragraph": lambda n: _SENTENCE,
    "Chinese": lambda n: f"<p>{n} 港务处九点开门，最后一条船进港后关门。</p>",
    "links": lambda n: f'<li><a href="/page/{n}">Page {n}</a></li>',
    "a table": lambda n: f"{'<table>' * (n == 0)}<tr><td>{n}</td><td>{_SENTENCE}</td></tr>",
    "code": lambda n: f"{'<pre>' * (n == 0)}<span>x</span> = {n}\n",
    "nested boxes": lambda n: f"<div>{n} {_SENTENCE}",
    "nested lists": lambda n: f"<ul><li>{n} {_SENTENCE}",
    "nested tables": lambda n: f"<table><tr><td>{n} {_SENTENCE}",
    "nested, no text": lambda n: "<div>",
    "stray end tags": lambda n: "<span></i>",
    "unclosed formatting": lambda n: f"<p><b id={n}>{_SENTENCE}",
    "comments": lambda n: f"<!-- <p>{n} -->",
    "one tag's attributes": lambda n: f"{'<p' * (n == 0)} a{n}=1",
    "JSON-LD": lambda n: f'<script type="application/ld+json">{{"name": "{n}"}}</script>',
    "metas": lambda n: f'<meta name="author" content="The desk {n}">',
}


def _page(piece: Callable[[int], str], size: int) -> bytes:
    page = bytearray()
    number = 0
    while len(page) < size:
        page += piece(number).encode()
        number += 1
    return bytes(page)


def _seconds(page: bytes) -> float:
    began = time.process_time()
    read_page(page, text="markdown")
    return time.process_time() - began


def main() -> None:
    read_page("")
    print(
        f"empty: {_seconds(b''):.3f} s of CPU; 10,000 deep: {_seconds(b'<div>' * 10_000 + b'text'):.3f} s\n"
    )
    print(f"{'seconds of CPU':<22}" + "".join(f"{size / 1e6:>7g} MB" for size in _SIZES))
    print(
        f"{'random bytes':<22}"
        + "".join(f"{_seconds(random.Random(0).randbytes(size)):>10.2f}" for size in _SIZES)
    )
    for name, piece in _SHAPES.items():
        print(
            f"{name:<22}" + "".join(f"{_seconds(_page(piece, size)):>10.2f}" for size in _SIZES), flush=True
        )


if __name__ == "__main__":
    main()
