"""Turns the other columns of a seed table into each seed's meta."""

from collections.abc import Sequence

import orjson

from trotline.agents.intake.seeds import MAX_META_BYTES
from trotline.files.typed_urls import SPACES_AND_QUOTES

Meta = dict[str, str]

_MAX_NAME_LENGTH = 100
_MARK_OF_CUT = "…"
_SHORTEST_CUT = 20


def column_names(header: Sequence[str]) -> list[str]:
    """Returns a different name for each column. One that has no heading keeps an empty name."""
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.strip(SPACES_AND_QUOTES).split())[:_MAX_NAME_LENGTH]
        names.append(f"{name}_{number}" if name and name in names else name)
    return names


def meta_of(cells: Sequence[str], names: Sequence[str], url_column: int) -> Meta:
    """Every value is text, because only its owner knows whether 00123 is a number."""
    meta = {}
    for column in range(max(len(cells), len(names))):
        name = names[column] if column < len(names) else ""
        value = cells[column].strip() if column < len(cells) else ""
        if column != url_column and (name or value):
            meta[name or f"column_{column + 1}"] = value
    return meta


def cut_to_fit(meta: Meta) -> bool:
    """Shortens the longest values, and failing that drops the last columns. Returns whether it had to."""
    was_cut = False
    while len(orjson.dumps(meta)) > MAX_META_BYTES:
        was_cut = True
        name = max(meta, key=lambda each: len(meta[each]))
        value = meta[name]
        if len(value) > _SHORTEST_CUT:
            meta[name] = value[: min(len(value), MAX_META_BYTES) * 9 // 10] + _MARK_OF_CUT
        else:
            meta.popitem()
    return was_cut
