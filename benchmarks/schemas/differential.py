"""Runs generated schemas on real pages, here and in Crawl4AI, and compares the results and the CPU time.

    uv run python -m benchmarks.schemas.differential DATA PYTHON

PYTHON has crawl4ai==0.9.5. It usually gets its pages from a browser, so both sides are given each page as an
HTML5 parser writes it out; with --raw, as the server sent it.
"""

import argparse
import json
import subprocess
import time
from collections import Counter
from pathlib import Path
from random import Random
from statistics import median

import trotline
from benchmarks.schemas.generated import schema_for
from training.pages import load
from trotline.extracting import tree_of


def _without_spaces(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_spaces(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_spaces, value))
    return "".join(value.split()) if isinstance(value, str) else value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--raw", action="store_true")
    parser.add_argument("--keep", type=Path, help="write the cases that differ to this file")
    given = parser.parse_args()
    random, pages = Random(given.seed), [page.html for page in load(given.data) if page.label != "junk"]
    command, counts, times, differing = (
        [given.python, "-P", Path(__file__).with_name("peer_crawl4ai.py")],
        Counter[str](),
        [],
        [],
    )
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        assert peer.stdin and peer.stdout
        for html in random.sample(pages, given.count):
            tree = tree_of(html)
            html, schema = (
                html if given.raw else tree.html or "",
                schema_for(random, tree.body or tree.css("*")[0]),
            )
            print(json.dumps([schema, html]), file=peer.stdin, flush=True)
            theirs, seconds, parents = json.loads(peer.stdout.readline())
            try:
                began = time.process_time()
                ours = trotline.extract(schema, html)
                times.append((time.process_time() - began, seconds))
                glued = trotline.extract(schema | {"glue": True}, html)
            except trotline.TrotlineError as error:
                print(f"refused: {error}")
                continue
            counts["had items"] += bool(theirs)
            counts["equal with glue"] += glued == theirs
            counts["equal by default, spaces aside"] += _without_spaces(ours) == _without_spaces(theirs)
            body = tree_of(html).body
            if parents == [
                (each.parent.tag or "").lower() for each in (body.css("*")[1:] if body else ()) if each.parent
            ]:
                counts["parsed into the same tree"] += 1
                counts["of which not equal with glue"] += glued != theirs
            differing += [[schema, html, glued, theirs]] * (glued != theirs)
    for name, count in counts.items():
        print(f"{name}: {count} of {given.count}, {count / given.count:.1%}")
    own, peers = (1000 * sum(side) / len(times) for side in zip(*times, strict=True))
    typical = median(theirs / ours for ours, theirs in times)
    print(
        f"CPU: {own:.1f} ms against {peers:.0f} ms, 1/{peers / own:.0f}; for the median page, 1/{typical:.0f}"
    )
    if given.keep:
        given.keep.write_text(json.dumps(differing))


if __name__ == "__main__":
    main()
