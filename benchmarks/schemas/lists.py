"""Drafts a schema from the first two rows of the longest list of links on each real listing.

    uv run python -m benchmarks.schemas.lists DATA

Recall is the share of that list's other rows that come out right. A portal has many lists with one tag path,
so an item from another of them is not counted as wrong; one whose link has a different tag path is.
"""

import argparse
import warnings
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import trotline
from training.pages import load
from trotline.agents.extraction.conversions import Converter
from trotline.agents.extraction.elements import text_of
from trotline.agents.extraction.induction.locations import self_and_ancestors
from trotline.extracting import parse_tree

_EXAMPLE_ROWS = 2
_MIN_ROWS = 8
_MIN_TITLE_LENGTH = 8
_MAX_LIST_LEVELS = 4  # From a link up to the element of its whole list.

_TagPath = tuple[str | None, ...]


class _Row(NamedTuple):
    title: str
    link: str


class _LinkList(NamedTuple):
    rows: list[_Row]
    acceptable: set[_Row]  # The links anywhere on the page that have the same tag path as the rows' links.


class _Score(NamedTuple):
    recall: float
    precision: float


def _longest_list(html: str) -> _LinkList:
    # For each tag path and list element, the first link in each of the list's children. Elements are mem_ids.
    lists: defaultdict[tuple[_TagPath, int], dict[int, _Row]] = defaultdict(dict)
    rows_by_tag_path: defaultdict[_TagPath, set[_Row]] = defaultdict(set)
    tree = parse_tree(html)
    assert tree.root
    # A draft makes its links absolute, which a page's <base> allows even without the page's own address.
    converter = Converter(tree.root, url="")
    for link in tree.css("a[href]"):
        address = converter.convert("url", link.attributes["href"] or "")
        row = _Row(title=text_of(link), link=str(address or ""))
        ancestors = list(self_and_ancestors(link))
        tag_path = tuple(ancestor.tag for ancestor in ancestors)
        rows_by_tag_path[tag_path].add(row)
        if len(row.title) < _MIN_TITLE_LENGTH or len(row.link) <= 1:
            continue
        for row_element, list_element in pairwise(ancestors[1 : 1 + _MAX_LIST_LEVELS]):
            lists[tag_path, list_element.mem_id].setdefault(row_element.mem_id, row)

    longest = _LinkList(rows=[], acceptable=set())
    for (tag_path, _), rows_by_element in lists.items():
        rows = list(rows_by_element.values())
        has_repeats = len(set(rows)) < len(rows)
        if not has_repeats and len(rows) > len(longest.rows):
            longest = _LinkList(rows, rows_by_tag_path[tag_path])
    return longest


def _score_draft(html: str, links: _LinkList) -> _Score:
    examples = [{"title": row.title, "link": row.link} for row in links.rows[:_EXAMPLE_ROWS]]
    try:
        schema = trotline.draft_schema([html], [examples])
        items = trotline.extract(schema, html)
    except trotline.TrotlineError:
        items = []
    if not items:
        return _Score(recall=0.0, precision=0.0)
    extracted = [_Row(str(item.get("title")), str(item.get("link"))) for item in items]
    return _Score(
        recall=fmean(row in extracted for row in links.rows[_EXAMPLE_ROWS:]),
        precision=fmean(row in links.acceptable for row in extracted),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()

    warnings.simplefilter("ignore")
    scores_by_language = defaultdict(list)
    for page in load(args.data):
        if page.label != "nav-shell":
            continue
        links = _longest_list(page.html)
        if len(links.rows) < _MIN_ROWS:
            continue
        language = "Chinese" if (page.lang or "").startswith("zh") else "other"
        scores_by_language[language].append(_score_draft(page.html, links))

    for language, scores in scores_by_language.items():
        recall = fmean(score.recall for score in scores)
        precision = fmean(score.precision for score in scores)
        exact = fmean(score.recall == 1 and score.precision == 1 for score in scores)
        print(
            f"{len(scores)} {language} pages: recall {recall:.3f}, precision {precision:.3f}; "
            f"{exact:.0%} exact"
        )


if __name__ == "__main__":
    main()
