"""Reads values from JSON-LD, by a path such as "Product.offers.price".

A path starts with a type, which may be that of a nested object. Keys follow. A key is looked up in each
member of a list, and a number picks one member.
"""

import html
import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

_MAX_SCRIPT_LENGTH = 1_000_000
_MAX_OBJECTS = 5000
_MAX_PATH_KEYS = 5
_MAX_NUMBERED_MEMBERS = 8

# Numbers stay as they are written, so that 12.50 keeps its zero. Many sites put line breaks in strings.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
_START = re.compile(r"(?:\[\s*)?\{")
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")
_TYPE_NAMESPACE = re.compile(r".*[/:#]")
_INDEX = re.compile(r"[0-9]{1,6}")
# Where a text is expected, schema.org also allows an object. One of these keys then has the text.
_TEXT_KEYS = ("@value", "name", "url")

_Object = dict[str, Any]


class JsonLd:
    """The JSON-LD scripts in an element."""

    def __init__(self, element: LexborNode) -> None:
        documents = [_decode(script.text()) for script in element.css('script[type*="ld+json" i]')]
        self._objects_by_type: dict[str, list[_Object]] = {}
        for found in islice(_objects_in(documents), _MAX_OBJECTS):
            for name in _members(found.get("@type")):
                if isinstance(name, str):
                    self._objects_by_type.setdefault(_TYPE_NAMESPACE.sub("", name), []).append(found)

    @property
    def types(self) -> list[str]:
        return list(self._objects_by_type)

    def values(self, path: str) -> list[str]:
        """Returns the texts at the path, in the first object of its type that has any."""
        type_name, *keys = path.split(".")
        for found in self._objects_by_type.get(type_name, ()):
            texts = _texts_at(found, keys)
            if texts:
                return texts
        return []

    def paths(self) -> list[str]:
        """Returns the paths into the first object of each type."""
        paths: list[str] = []
        for type_name, objects in self._objects_by_type.items():
            if "." not in type_name:
                paths += islice(_paths_into(objects[0], type_name, _MAX_PATH_KEYS), _MAX_OBJECTS)
        return list(dict.fromkeys(paths))


def _decode(script: str) -> Any:
    """Ignores what surrounds the JSON, such as a comment's marks. Returns None if it is broken."""
    start = _START.search(script)
    if not start or len(script) > _MAX_SCRIPT_LENGTH:
        return None
    source = script[start.start() :]
    for attempt in (source, _TRAILING_COMMA.sub("", source)):
        try:
            value, _end = _DECODER.raw_decode(attempt)
        except (ValueError, RecursionError):
            continue
        return value
    return None


def _objects_in(documents: list[Any]) -> Iterator[_Object]:
    """Goes breadth first, so that a page's own product comes before the related ones inside it."""
    queue = deque(documents)
    while queue:
        value = queue.popleft()
        if isinstance(value, list):
            queue.extendleft(reversed(value))
        elif isinstance(value, dict):
            yield value
            queue.extend(value.values())


def _texts_at(start: _Object, keys: list[str]) -> list[str]:
    values: list[Any] = [start]
    for key in keys:
        if _INDEX.fullmatch(key):
            values = values[int(key) : int(key) + 1]
            continue
        objects = [value for value in values if isinstance(value, dict)]
        values = [member for found in objects for member in _members(found.get(key))]
    return [text for text in map(_text_of, values) if text]


def _text_of(value: Any) -> str:
    if isinstance(value, dict):
        value = next((value[key] for key in _TEXT_KEYS if key in value), None)
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return ""
    # Many sites escape these texts as if they were HTML. A lone surrogate could not be written out later.
    text = html.unescape(value).encode(errors="replace").decode()
    return " ".join(text.split())


def _paths_into(found: _Object, path: str, keys_left: int) -> Iterator[str]:
    for key, value in found.items():
        if not key or "." in key or key in ("@context", "@type") or not key.isprintable():
            continue
        members = _members(value)[:_MAX_NUMBERED_MEMBERS]
        for index, member in enumerate(members):
            member_paths = [f"{path}.{key}", f"{path}.{key}.{index}"] if index else [f"{path}.{key}"]
            for member_path in member_paths:
                yield member_path
                if isinstance(member, dict) and keys_left > 1:
                    yield from _paths_into(member, member_path, keys_left - 1)


def _members(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
