"""Tells whether a record or a failure has the words that a person is looking for."""

from collections.abc import Iterable, Iterator
from typing import Any

from trotline.agents.web.urls import readable
from trotline.formatting import reason_words

_RECORD_FIELDS = ("title", "author", "text", "items", "meta", "attachments", "extra")
_FAILURE_FIELDS = ("reason", "reason_words", "detail", "meta")


def _values_in(value: object) -> Iterator[str]:
    """Yields the texts and numbers at any depth. The keys are left out, since every item has the same."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from _values_in(member)
    elif value is not None:
        yield str(value)


def _has_words(entry: dict[str, Any], fields: Iterable[str], words: str) -> bool:
    wanted = words.casefold().split()
    if not wanted:
        return True
    url = entry["url"]
    values = [url, readable(url), *(entry.get(name) for name in fields)]
    text = " ".join(_values_in(values)).casefold()
    return all(word in text for word in wanted)


def record_has_words(record: dict[str, Any], words: str) -> bool:
    return _has_words(record, _RECORD_FIELDS, words)


def failure_has_words(failure: dict[str, Any], words: str) -> bool:
    as_shown = failure | {"reason_words": reason_words(failure["reason"])}
    return _has_words(as_shown, _FAILURE_FIELDS, words)
