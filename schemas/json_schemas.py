"""Writes the JSON Schema files of the public topics: `python -m trotline.schemas.json_schemas`."""

from pathlib import Path

import msgspec
import orjson

from trotline.schemas.public import DeadLetter, Event, Record, Seed

FOLDER = Path(__file__).with_name("json")
_SHAPES = {"seed": Seed, "record": Record, "event": Event, "dead-letter": DeadLetter}


def rendered() -> dict[Path, bytes]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    style = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    return {
        FOLDER / f"{name}.json": orjson.dumps(dialect | msgspec.json.schema(shape), option=style)
        for name, shape in _SHAPES.items()
    }


if __name__ == "__main__":
    for path, content in rendered().items():
        path.write_bytes(content)
