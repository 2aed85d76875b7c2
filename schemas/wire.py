"""How messages become bytes: one line of JSON with a format version, then an optional raw body."""

from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, Generic, TypeVar

import msgspec
import orjson

from trotline.schemas.errors import BadMessage
from trotline.schemas.migrations import MESSAGE_FORMAT, Format

MAX_MESSAGE_BYTES = 32 << 20

T = TypeVar("T")


class Versioned(msgspec.Struct, kw_only=True):
    v: int = MESSAGE_FORMAT.version


class Message(Versioned, kw_only=True, tag_field="type"):
    """A message that names its type, for a topic that carries several.

    Each subclass spells out its `tag`, so that renaming the class does not change what is stored.
    """


def dump(value: object) -> bytes:
    return orjson.dumps(msgspec.to_builtins(value, str_keys=True))


def load(data: bytes, shape: type[T]) -> T:
    return msgspec.convert(orjson.loads(data), shape, str_keys=True)


def encode(message: Versioned, body: bytes = b"") -> bytes:
    header = dump(message)
    if not body:
        return header
    # orjson escapes every newline, so the first one ends the header.
    return header + b"\n" + body


def header_of(value: bytes) -> bytes:
    """Unlike `partition`, this does not copy the body, which may be large."""
    end = value.find(b"\n")
    return value if end < 0 else value[:end]


def body_of(value: bytes) -> bytes:
    return value.partition(b"\n")[2]


class Decoder(Generic[T]):
    """Reads the messages of one topic, and checks the type of every field."""

    def __init__(self, shapes: Iterable[type[Any]], stored_format: Format = MESSAGE_FORMAT) -> None:
        self._format = stored_format
        self._shapes = {shape.__struct_config__.tag: shape for shape in shapes}

    def __call__(self, value: bytes | None) -> T:
        header = header_of(value or b"")
        try:
            fields = orjson.loads(header)
        except orjson.JSONDecodeError as error:
            raise BadMessage(f"not JSON: {error}") from None
        if not isinstance(fields, dict):
            raise BadMessage("not a JSON object")

        fields = self._format.upgrade(fields)
        tag = fields.get("type")
        if not isinstance(tag, str | None) or tag not in self._shapes:
            raise BadMessage(f"a message of type {tag!r} does not belong on this topic")
        try:
            message: T = msgspec.convert(fields, self._shapes[tag], str_keys=True)
        except msgspec.ValidationError as error:
            raise BadMessage(str(error)) from None
        return message


def digest(*parts: object, size: int = 16) -> str:
    """Ids are made with this function, so its results must never change."""
    text = "\n".join(map(str, parts))
    return blake2b(text.encode(), digest_size=size).hexdigest()


def timestamp(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
