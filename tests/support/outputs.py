"""Writes made-up records through the production outputs."""

import orjson

from trotline.files.output_paths import check_destination
from trotline.files.outputs import open_records
from trotline.files.rows import Selection


class Said(list):
    """Stands in for the terminal."""

    def say(self, text):
        if text:
            self.append(text)

    warn = say


def record(record_id, **fields):
    usual = {
        "v": 1,
        "id": str(record_id),
        "crawl_id": "c",
        "url": f"https://a.example/{record_id}",
        "fetched_at": "2026-01-02T03:04:05.678Z",
        "page_class": "content",
        "text": "Some text.",
        "truncated": False,
        "schema": None,
        "items": [],
        "meta": {},
    }
    return orjson.dumps(usual | fields)


def write(name, records, selection=None, text_mode="markdown", resumed=None):
    """Returns what the user was told."""
    said = Said()
    with open_records(
        check_destination(str(name)), selection or Selection(), said, text_mode, resumed
    ) as output:
        output.write(records)
    return said
