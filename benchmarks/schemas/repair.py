"""Scores the repairs that are drafted when a site changes its layout, on the SWDE templates.

    uv run python -m benchmarks.schemas.repair DATA

A schema is drafted from three pages. The repair sees those, and four other pages in the new layout, but none
of their values. It is scored as a draft is, on the rest in the new layout.
"""

import argparse
import hashlib
import re
import warnings
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase
from typing import Any, NamedTuple

from benchmarks.schemas.swde import Pages, draft_from, load_templates, parse_pages, score_fields
from trotline.agents.extraction.induction.repair import repair
from trotline.extracting import parse_tree

_OLD_PAGES = 3
_NEW_PAGES = 10
_TRAINING_PAGES = 4  # The first of the new pages. The others are for the score.

_SCRAMBLED_NAME_LENGTH = 7
_CLASS_OR_ID = re.compile(r"""(\s(?:class|id)=)(?:"([^"]*)"|'([^']*)'|([\w-]+))""", re.IGNORECASE)
_TAG = re.compile(r"(</?)(\w+)")
_NEW_TAGS = {"h1": "h2", "h2": "h3", "b": "strong", "strong": "b", "span": "font", "div": "section"}
_NEW_TAGS |= dict.fromkeys(("table", "tbody", "tr", "td", "th", "dl", "dt", "dd", "ul", "li"), "div")


class _RepairScore(NamedTuple):
    unrepaired_f1: float
    repaired_f1: float


def _with_new_names(html: str) -> str:
    """Replaces each class name and id with a meaningless one, the same on every page."""
    return _CLASS_OR_ID.sub(_scramble_attribute, html)


def _scramble_attribute(match: re.Match[str]) -> str:
    start, double_quoted, single_quoted, unquoted = match.groups("")
    value = double_quoted or single_quoted or unquoted
    names = " ".join(_scramble(name) for name in value.split())
    return f'{start}"{names}"'


def _scramble(name: str) -> str:
    digest = hashlib.sha256(name.encode()).digest()[:_SCRAMBLED_NAME_LENGTH]
    return "".join(ascii_lowercase[byte % len(ascii_lowercase)] for byte in digest)


def _with_new_names_and_tags(html: str) -> str:
    # Parsing the page first writes out every end tag, so the new tags nest as the old ones did.
    html = parse_tree(_with_new_names(html)).html or ""
    return _TAG.sub(_replace_tag, html)


def _replace_tag(match: re.Match[str]) -> str:
    bracket, tag = match.groups()
    return bracket + _NEW_TAGS.get(tag, tag)


def _score_repair(schema: dict[str, Any], old: Pages, new: Pages) -> _RepairScore:
    repaired = repair(schema, parse_pages(old), parse_pages(new[:_TRAINING_PAGES])) or schema
    test_pages = new[_TRAINING_PAGES:]

    def mean_f1(scored_schema: dict[str, Any]) -> float:
        scores = score_fields(scored_schema, test_pages)
        return fmean(score.lenient_f1 for name, score in scores.items() if name in old[0]["fields"])

    return _RepairScore(unrepaired_f1=mean_f1(schema), repaired_f1=mean_f1(repaired))


def _report(title: str, scores: dict[str, _RepairScore]) -> None:
    unrepaired = fmean(score.unrepaired_f1 for score in scores.values())
    repaired = fmean(score.repaired_f1 for score in scores.values())
    print(f"{title}: F1 {unrepaired:.2f} unrepaired, {repaired:.2f} repaired, over {len(scores)}")
    details = "; ".join(f"{name} {score.repaired_f1:.2f}" for name, score in scores.items())
    print(f"    {details}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    warnings.simplefilter("ignore")
    templates = load_templates(parser.parse_args().data)
    old_pages = {name: pages[:_OLD_PAGES] for name, pages in templates.items()}
    schemas = {name: draft_from(pages) for name, pages in old_pages.items()}

    layout_changes: dict[str, Callable[[str], str]] = {
        "new class names and ids": _with_new_names,
        "and new tags too": _with_new_names_and_tags,
    }
    for title, change_layout in layout_changes.items():
        scores = {}
        for name, pages in templates.items():
            other_pages = pages[_OLD_PAGES : _OLD_PAGES + _NEW_PAGES]
            new_pages = [page | {"html": change_layout(page["html"])} for page in other_pages]
            scores[name] = _score_repair(schemas[name], old_pages[name], new_pages)
        _report(title, scores)

    scores = {}
    for old_name, new_name in permutations(templates, 2):
        old = old_pages[old_name]
        new = templates[new_name][:_NEW_PAGES]
        if old[0]["fields"].keys() == new[0]["fields"].keys():
            scores[f"{old_name} to {new_name}"] = _score_repair(schemas[old_name], old, new)
    _report("another site's layout altogether", scores)


if __name__ == "__main__":
    main()
