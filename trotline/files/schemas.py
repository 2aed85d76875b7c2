"""Reads a schema from a file, as people save it: JSON, perhaps pasted from a chat or from Python."""

import ast
import contextlib
import json
import re
from typing import Any

import orjson

from trotline.agents.extraction.schema import schema_of, source_of
from trotline.files.text import decode, read_bytes, unpasted
from trotline.schemas.errors import UsageError

MAX_FILE_BYTES = 1 << 20
_COMMENT_OR_COMMA = re.compile(r"""("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])""", re.DOTALL)


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for key, value in pairs:
        if seen.setdefault(key, value) != value:
            raise UsageError(f'"{key}" is given twice in one object; remove one')
    return seen


def _parse(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_once_each)
    except json.JSONDecodeError as error:
        fault = f"it is not JSON: {error.msg}, at line {error.lineno}, column {error.colno}"
    for form in (re.sub(r"(?m)^\s*```.*", "", text), unpasted(text)):
        with contextlib.suppress(json.JSONDecodeError):
            return json.loads(_COMMENT_OR_COMMA.sub(r"\1", form), object_pairs_hook=_once_each)
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError):
            return ast.literal_eval(re.sub(r"^\w+\s*=\s*", "", form.strip()))
    raise UsageError(fault if text.strip() else 'it is empty; a schema has "baseSelector" and "fields"')


def read_schema(name: str) -> dict[str, Any]:
    text = decode(read_bytes(name, MAX_FILE_BYTES))
    try:
        given = _parse(text)
        if isinstance(given, dict) and "baseSelector" not in given:  # as `--json` prints it
            given = given.get("schema", given)
        schema_of(given)
        return dict(orjson.loads(source_of(given)))
    except RecursionError:
        raise UsageError(f"{name}: it is nested too deeply to be a schema") from None
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None
