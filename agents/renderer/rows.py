"""Joins the snapshots of a page whose list drops or reuses its rows as it is scrolled."""

import re
from collections import Counter, defaultdict, deque

from trotline.agents.renderer.snapshot import Node

_DIGITS = re.compile(r"\d+")
# One element that goes is a notice or a spinner. Several of one kind are rows.
_MIN_LOST_ROWS = 2


def keep_lost_rows(earlier: Node, later: Node) -> None:
    """Adds to the later tree the rows that only the earlier one has."""
    pairs = [(earlier, later)]
    while pairs:
        old, new = pairs.pop()
        old_texts = {child: _text_of(child) for child in old.children if child.tag}
        new_texts = {child: _text_of(child) for child in new.children if child.tag}
        if _has_lost_rows(old_texts, new_texts):
            new.children = _joined(old_texts, new_texts)
            continue
        for old_child, new_child in _counterparts(list(old_texts), list(new_texts)):
            if old_texts[old_child] != new_texts[new_child]:
                pairs.append((old_child, new_child))


def _text_of(element: Node) -> str:
    return " ".join("".join(node.text for node in element.walk()).split())


def _kind_of(element: Node) -> tuple[str, str, str]:
    first_class = element.attributes.get("class", "").strip().partition(" ")[0]
    return element.tag, _DIGITS.sub("", first_class), _DIGITS.sub("", element.attributes.get("id", ""))


def _lost_rows(old_texts: dict[Node, str], new_texts: dict[Node, str]) -> list[Node]:
    """An element that has only gained text is not lost."""
    texts = set(new_texts.values())
    text_by_id = {element.id: text for element, text in new_texts.items()}
    return [
        element
        for element, text in old_texts.items()
        if text and text not in texts and not _has_grown(text, text_by_id.get(element.id, ""))
    ]


def _has_grown(old_text: str, new_text: str) -> bool:
    # "Row 12" is not "Row 1" with something added.
    return bool(old_text in new_text and re.search(rf"{re.escape(old_text[-50:])}(?!\d)", new_text))


def _has_lost_rows(old_texts: dict[Node, str], new_texts: dict[Node, str]) -> bool:
    lost = _lost_rows(old_texts, new_texts)
    if any(count >= _MIN_LOST_ROWS for count in Counter(map(_kind_of, lost)).values()):
        return True
    # A screen may move a list on by a single tall row.
    kinds = Counter(map(_kind_of, new_texts))
    new_ids = {element.id for element in new_texts}
    return any(row.id not in new_ids and kinds[_kind_of(row)] >= _MIN_LOST_ROWS for row in lost)


def _joined(old_texts: dict[Node, str], new_texts: dict[Node, str]) -> list[Node]:
    """The rows keep the order in which they were first seen, since a list may reuse them in any order."""
    lost = set(_lost_rows(old_texts, new_texts))
    successors: defaultdict[str, deque[Node]] = defaultdict(deque)
    for row, text in new_texts.items():
        successors[text].append(row)

    rows = []
    for row, text in old_texts.items():
        if row in lost:
            rows.append(row)
        elif successors[text]:
            rows.append(successors[text].popleft())
    placed = set(rows)
    return rows + [row for row in new_texts if row not in placed]


def _counterparts(old: list[Node], new: list[Node]) -> list[tuple[Node, Node]]:
    """An element's counterpart is itself, or else the one of its kind that has taken its place."""
    new_by_id = {element.id: element for element in new}
    pairs = []
    for index, element in enumerate(old):
        if element.id in new_by_id:
            pairs.append((element, new_by_id[element.id]))
        elif index < len(new) and _kind_of(new[index]) == _kind_of(element):
            pairs.append((element, new[index]))
    return pairs
