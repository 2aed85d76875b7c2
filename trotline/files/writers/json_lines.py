"""Writes rows as JSON Lines, and finds how much of such a file a resumed crawl can keep."""

from collections.abc import Callable
from typing import IO

import orjson

from trotline.files.writers.table import Row


class JsonLinesWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, row: Row) -> None:
        self._file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))

    def flush(self) -> None:
        self._file.flush()


def length_to_keep(file: IO[bytes], crawl_id: str, is_new: Callable[[str], bool]) -> int:
    """Returns where the first line starts that is not a whole, new record of the crawl.

    The earlier records are kept, and not written again, because Kafka may no longer have them.
    """
    length = 0
    for line in file:
        if not line.endswith(b"\n"):
            break
        try:
            record = orjson.loads(line)
            # A row that --fields has made may have the two ids, but hardly these two fields as well.
            is_whole = "v" in record and "truncated" in record
            if not is_whole or record["crawl_id"] != crawl_id or not is_new(record["id"]):
                break
        except (orjson.JSONDecodeError, KeyError, TypeError):
            break
        length += len(line)
    return length
