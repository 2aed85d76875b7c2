"""Writes the JSON Schema files of the public topics: `python -m scripts.json_schemas`."""

from pathlib import Path

import msgspec
import orjson

from trotline.schemas.public import DeadLetter, Event, FailedUrl, Record, Seed

FOLDER = Path(__file__).parents[1] / "schemas" / "json"
_MESSAGE_TYPES = {
    "seed": Seed,
    "record": Record,
    "failure": FailedUrl,
    "event": Event,
    "dead-letter": DeadLetter,
}
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def rendered() -> dict[Path, bytes]:
    """Returns what each file should hold."""
    files = {}
    for name, message_type in _MESSAGE_TYPES.items():
        schema = _DIALECT | msgspec.json.schema(message_type)
        files[FOLDER / f"{name}.json"] = orjson.dumps(
            schema, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        )
    return files


if __name__ == "__main__":
    for path, content in rendered().items():
        path.write_bytes(content)
