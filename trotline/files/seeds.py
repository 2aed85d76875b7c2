"""Finds the URLs in a list or a spreadsheet export."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from trotline.agents.web.urls import check_seed_url, has_public_suffix
from trotline.files.text import decode, read_bytes
from trotline.schemas.errors import UsageError

MAX_FILE_BYTES = 256 << 20
_SCHEME = re.compile(r"https?[:：]//", re.IGNORECASE)
_BARE = re.compile(r"([\w-]+(?:\.[\w-]+)+|localhost)(:\d+)?(?:[/?]\S*)?")
_URL_HEADER = re.compile(
    r"(?:seed|start|page)?[ _-]?(?:urls?|links?|address|seeds?)|网址|链接|地址", re.IGNORECASE
)
_AROUND = " \t\u00a0\u3000\u200b\"'<>“”‘’"

Row = tuple[int, list[str]]  # with its line number


@dataclass
class SeedList:
    urls: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def repair(text: str) -> str:
    """Mends what can only mean one thing: quotes around it, a full-width colon, a missing scheme."""
    text = text.strip(_AROUND)
    if _SCHEME.match(text):
        return text.replace("：//", "://", 1)
    if bare := _BARE.fullmatch(text):
        if has_public_suffix(bare[1]):
            return f"https://{text}"
        if bare[1] == "localhost" or re.fullmatch(r"\d+(?:\.\d+){3}", bare[1]):
            return f"http://{text}"
    return text


def _is_url(cell: str) -> bool:
    return bool(_SCHEME.match(repair(cell)))


def _delimiter(lines: list[str]) -> str | None:
    """None for a plain list, whose URLs may well hold commas."""
    sample = [line for line in lines[:200] if line.strip() and not line.lstrip().startswith("#")]
    with_urls = [line for line in sample if re.search(r"\w\.\w|://", line)]
    for mark in ("\t", ",", ";", "|", "，"):
        rows = [line for line in with_urls if mark in line]
        headed = any(mark in line and not re.search(r"\w\.\w|://", line) for line in sample[:10])
        # With no header to go by, it is a table only if no line could be one URL with commas in its query.
        in_query = any("?" in line.partition(mark)[0] for line in rows) and not any(
            " " in line.strip() for line in rows
        )
        if rows and len(rows) >= 0.8 * len(with_urls) and (headed or not in_query or mark == "\t"):
            return mark
    return "\t" if any("\t" in line for line in with_urls) else None


def _text_rows(text: str) -> Iterator[Row]:
    lines = text.split("\n")
    if (delimiter := _delimiter(lines)) is None:
        yield from (
            (number, line.split()[:1] if _is_url("".join(line.split()[:1])) else [line])
            for number, line in enumerate(lines, 1)
        )
        return
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise UsageError(f"line {reader.line_num} of the seed list: {error}; check its quotes") from None


def _workbook_rows(data: bytes, name: str) -> list[Row]:
    import openpyxl

    try:
        sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        tables = [
            [
                (n, ["" if cell is None else str(cell) for cell in row])
                for n, row in enumerate(sheet.values, 1)
            ]
            for sheet in sheets
        ]
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise UsageError(f"{name} is not a readable .xlsx workbook ({error}); save it as CSV") from None
    return next((rows for rows in tables if any(_is_url(cell) for _, row in rows for cell in row)), [])


def _url_column(rows: list[Row]) -> tuple[int, int]:
    """The column of the URLs, and the index of the first row that is not a title or a header."""
    counts = Counter(column for _, row in rows[:200] for column, cell in enumerate(row) if _is_url(cell))
    for index, (_, row) in enumerate(rows[:20]):
        if any(map(_is_url, row)):
            break
        for column, cell in enumerate(row):
            if _URL_HEADER.fullmatch(cell.strip(_AROUND)) and counts[column]:
                return column, index + 1
    column = min(counts, key=lambda column: (-counts[column], column), default=0)
    return column, int(bool(rows) and len(rows[0][1]) > 1 and not any(map(_is_url, rows[0][1])))


def read_seed_file(name: str, check: Callable[[str], str] = check_seed_url) -> SeedList:
    data = read_bytes(name, MAX_FILE_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{name} is an old Excel file; save it as .xlsx or CSV")
    every_row = _workbook_rows(data, name) if data.startswith(b"PK\x03\x04") else _text_rows(decode(data))
    rows = [
        (n, row) for n, row in every_row if "".join(row).strip(_AROUND) and not re.match(r"\s*#(?!$)", row[0])
    ]
    column, start = _url_column(rows)
    found = SeedList()
    for number, row in rows[start:]:
        cell = row[column] if column < len(row) else row[0]
        try:
            found.urls.append(check(repair(cell)))
        except UsageError as error:
            found.problems.append(f"{name}, line {number}: {error}")
    return found
