"""Tells how a page's record differs from the one before it."""

import difflib
from itertools import islice, zip_longest
from typing import Any

import orjson

from trotline.files.versions import Change, is_gone

_COMPARED_FIELDS = ("title", "author", "published")
_CONTEXT_LINES = 1
_HEADER_LINES = 2


def _field_changes(before: dict[str, Any], after: dict[str, Any], names: list[str]) -> list[dict[str, Any]]:
    changed = [name for name in names if before.get(name) != after.get(name)]
    return [{"field": name, "before": before.get(name), "after": after.get(name)} for name in changed]


def _item_changes(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Items have no ids, so they are aligned as lines are. One new row then leaves the others alone."""

    def keys_of(items: list[dict[str, Any]]) -> list[bytes]:
        return [orjson.dumps(item, option=orjson.OPT_SORT_KEYS) for item in items]

    changes = []
    matcher = difflib.SequenceMatcher(a=keys_of(before), b=keys_of(after), autojunk=False)
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            continue
        pairs = zip_longest(before[old_start:old_end], after[new_start:new_end])
        for number, (old, new) in enumerate(pairs, new_start + 1):
            old = old or {}
            new = new or {}
            changes += [{"item": number, **each} for each in _field_changes(old, new, list(old | new))]
    return changes


def _text_diff(before: str | None, after: str | None) -> list[str]:
    old_lines = [line for line in (before or "").splitlines() if line]
    new_lines = [line for line in (after or "").splitlines() if line]
    lines = difflib.unified_diff(old_lines, new_lines, n=_CONTEXT_LINES, lineterm="")
    return list(islice(lines, _HEADER_LINES, None))


def describe(change: Change) -> dict[str, Any]:
    """Returns what `trotline changes --json` prints of it."""
    before, after = change
    description = {
        "url": after["url"],
        "change": after.get("change", "new"),
        "version": after.get("version", 1),
        "run": after.get("run", 1),
        "fetched_at": after["fetched_at"],
        "title": before["title"] if before and is_gone(after) else after["title"],
        "fields": [],
        "items": [],
        "diff": [],
    }
    if before and description["change"] == "changed":
        description["fields"] = _field_changes(before, after, list(_COMPARED_FIELDS))
        description["items"] = _item_changes(before["items"], after["items"])
        description["diff"] = _text_diff(before["text"], after["text"])
    return description
