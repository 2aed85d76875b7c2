"""Scores schemas that are drafted from three example pages, on the other pages of each template.

    uv run python -m benchmarks.schemas.drafting DATA [--held-out] [--manuals CACHE]

A page counts for a field if all that is extracted is true; in the second figure, only if no true value is
missing either. F1 is averaged over a template's fields, and then over the templates. A draft that is refused
scores 0. A real template is drafted three times, from different pages.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import trotline
from benchmarks.schemas.swde import FieldScore, Pages, draft_from, load_templates, score_fields
from benchmarks.schemas.testbed.made import made_templates
from benchmarks.schemas.testbed.real import manual_templates, site_templates

_EXAMPLE_PAGES = 3
_DRAFTS_PER_REAL_TEMPLATE = 3


def _draft_or_empty(examples: Pages) -> dict[str, Any]:
    try:
        return draft_from(examples)
    except trotline.TrotlineError:
        return {"baseSelector": "html", "fields": []}


def _mean(scores: list[FieldScore]) -> FieldScore:
    return FieldScore(
        lenient_f1=fmean(score.lenient_f1 for score in scores),
        strict_f1=fmean(score.strict_f1 for score in scores),
    )


def _score_draft(name: str, pages: Pages, *, verbose: bool) -> FieldScore:
    """Returns the mean over the template's fields."""
    started = time.process_time()
    schema = _draft_or_empty(pages[:_EXAMPLE_PAGES])
    seconds = time.process_time() - started
    scores = score_fields(schema, pages[_EXAMPLE_PAGES:])

    mean = _mean(list(scores.values()))
    imperfect = []
    for field, score in scores.items():
        if score.strict_f1 < 1:
            imperfect.append(f"{field} {score.lenient_f1:.2f}/{score.strict_f1:.2f}")
    if verbose:
        figures = f"{mean.lenient_f1:.3f}  {mean.strict_f1:.3f}  {seconds:4.1f} s"
        print(f"  {name:22}{figures}  {', '.join(imperfect)}")
    return mean


def _score_set(title: str, templates: dict[str, Pages], drafts: int, *, verbose: bool) -> None:
    scores = []
    for name, pages in templates.items():
        for draft in range(drafts):
            start = draft * _EXAMPLE_PAGES % len(pages)
            scores.append(_score_draft(name, pages[start:] + pages[:start], verbose=verbose))
    mean = _mean(scores)
    print(
        f"{title}, {len(templates)} templates: F1 {mean.lenient_f1:.3f}; "
        f"with all values required {mean.strict_f1:.3f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--manuals", type=Path, help="a folder to unpack Debian's manuals in, to score them too"
    )
    parser.add_argument(
        "--held-out", action="store_true", help="score the held-out templates, in totals only"
    )
    parser.add_argument("--only", choices=("swde", "sites", "manuals", "made"))
    args = parser.parse_args()
    # A field that is left out of a draft shows in its score.
    warnings.simplefilter("ignore")

    held_out = args.held_out
    loaders: dict[str, Callable[[], dict[str, Pages]]] = {
        "swde": lambda: {} if held_out else load_templates(args.data),
        "sites": lambda: site_templates(args.data, held_out=held_out),
        "manuals": lambda: manual_templates(args.manuals, held_out=held_out) if args.manuals else {},
        "made": lambda: made_templates(held_out=held_out),
    }
    for title, load in loaders.items():
        templates = load() if args.only in (None, title) else {}
        if templates:
            drafts = 1 if title == "made" else _DRAFTS_PER_REAL_TEMPLATE
            _score_set(title, templates, drafts, verbose=not held_out)


if __name__ == "__main__":
    main()
