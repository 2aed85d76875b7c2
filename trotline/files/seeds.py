"""Finds the seed URLs in a plain list, a CSV or TSV export, or an Excel workbook."""

import csv
import datetime
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from trotline.agents.intake.seeds import MAX_META_BYTES
from trotline.agents.web.urls import check_seed_url
from trotline.files.delimiters import COMMENT, IN_URLS_TOO, find_delimiter
from trotline.files.ranges import HOW_TO_ESCAPE, UrlPattern
from trotline.files.seed_columns import Meta, column_names, cut_to_fit, meta_of
from trotline.files.text import check_readable, decode, read_bytes
from trotline.files.typed_urls import SPACES_AND_QUOTES, is_url, repair
from trotline.formatting import counted
from trotline.schemas.errors import UsageError

MAX_FILE_BYTES = 256 << 20
MAX_SEEDS_FROM_RANGES = 100_000

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_XLSX_SIGNATURE = b"PK\x03\x04"

_URL_HEADER = re.compile(
    r"(?:seed|start|page)?[ _-]?(?:urls?|links?|address|seeds?)|网址|链接|地址", re.IGNORECASE
)

# The layout of a file is worked out from its first lines.
_SAMPLE_LINES = 200
_ROWS_TO_FIND_URL_HEADER = 20
_NO_META: Meta = {}  # A million seeds share it.


class BadSeed(NamedTuple):
    text: str
    meta: Meta
    problem: str


@dataclass
class SeedList:
    """The good URLs, a message for each bad one, and what else the user should know of how they were read."""

    # It returns the URL to use, or raises UsageError for a bad one.
    check: Callable[[str], str] = check_seed_url
    urls: list[str] = field(default_factory=list)
    metas: list[Meta] = field(default_factory=list)  # One for each URL.
    bad_seeds: list[BadSeed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Each seed that holds a range, with the number of URLs that it gave.
    ranges: list[tuple[str, int]] = field(default_factory=list)
    from_ranges: int = 0

    @property
    def problems(self) -> list[str]:
        return [bad_seed.problem for bad_seed in self.bad_seeds]

    def add(self, text: str, where: str = "", meta: Meta | None = None) -> None:
        """Takes a seed as a person wrote it. `where` starts the message for a bad one."""
        meta = meta or _NO_META
        try:
            check_readable(text)
            pattern = UrlPattern(text.strip(SPACES_AND_QUOTES))
        except UsageError as error:
            self.bad_seeds.append(BadSeed(text, meta, f"{where}{error}"))
            return
        if pattern.has_range:
            self._count_range(pattern, where)
        try:
            urls = [self.check(repair(url)) for url in pattern.urls()]
        except UsageError as error:
            self.bad_seeds.append(BadSeed(text, meta, f"{where}{error}"))
            return
        self.urls += urls
        self.metas += [meta] * len(urls)
        if pattern.has_range:
            self.ranges.append((pattern.shown, len(set(urls))))

    def _count_range(self, pattern: UrlPattern, where: str) -> None:
        self.from_ranges += pattern.count
        if self.from_ranges > MAX_SEEDS_FROM_RANGES:
            raise UsageError(
                f"{where}with {pattern.shown}, ranges give more than the limit of {MAX_SEEDS_FROM_RANGES:,} "
                f"seeds; narrow them, or list the URLs in a file. {HOW_TO_ESCAPE}"
            )


class _Row(NamedTuple):
    line_number: int
    cells: list[str]
    # A workbook and a plain list have none.
    delimiter: str | None = None

    @property
    def could_be_one_url(self) -> bool:
        if self.delimiter not in IN_URLS_TOO or len(self.cells) < 2:
            return False
        return is_url(self.cells[0]) and bool(self.cells[1])


class _Layout(NamedTuple):
    url_column: int
    first_data_row: int  # The rows before this index are titles and headers.


def read_seed_file(name: str, seeds: SeedList | None = None) -> SeedList:
    """Adds the named file's seeds to the list, or to a new one."""
    seeds = seeds or SeedList()
    all_rows = list(_read_rows(name))
    rows = [row for row in all_rows if not _is_blank_or_comment(row)]
    layout = _find_layout(rows)
    header_rows = rows[: layout.first_data_row]
    if layout.url_column == 0 and all(len(row.cells) == 1 for row in header_rows):
        seeds.warnings += _doubts(rows, name)
    names = column_names(header_rows[-1].cells) if header_rows else []

    cut_lines = []
    for row in rows[layout.first_data_row :]:
        meta = meta_of(row.cells, names, layout.url_column)
        if meta and cut_to_fit(meta):
            cut_lines.append(row.line_number)
        has_url_column = layout.url_column < len(row.cells)
        cell = row.cells[layout.url_column] if has_url_column else row.cells[0]
        seeds.add(cell, where=f"{name}, line {row.line_number}: ", meta=meta)
    if cut_lines:
        seeds.warnings.append(
            f"{name}: a seed's meta holds {MAX_META_BYTES:,} bytes, so the other columns are cut short in "
            f"{counted(len(cut_lines), 'row')}, from line {cut_lines[0]} on."
        )
    if names and layout.url_column > 0:
        seeds.bad_seeds += _rows_like_comments(all_rows, names, layout.url_column, name)
    return seeds


def _rows_like_comments(rows: list[_Row], names: list[str], url_column: int, name: str) -> Iterator[BadSeed]:
    """A row's first cell may be an id such as #12, so the row must not vanish unannounced."""
    for row in rows:
        is_whole = len(row.cells) >= len(names)
        if is_whole and COMMENT.match(row.cells[0]) and is_url(row.cells[url_column]):
            problem = f"{name}, line {row.line_number}: it starts with #, so it is taken as a comment"
            yield BadSeed(row.cells[url_column], meta_of(row.cells, names, url_column), problem)


def _doubts(rows: list[_Row], name: str) -> list[str]:
    """With no header, what follows a URL's comma may be a second column, or the rest of the URL."""
    for row in rows[:_SAMPLE_LINES]:
        if row.could_be_one_url:
            return [
                f"{name} is read as a table, though no header names its columns: the URL in line "
                f"{row.line_number} ends before {row.delimiter!r}. If that is wrong, put each URL in quotes."
            ]
    return []


def _has_url(row: _Row) -> bool:
    return any(is_url(cell) for cell in row.cells)


def _is_blank_or_comment(row: _Row) -> bool:
    content = "".join(row.cells).strip(SPACES_AND_QUOTES)
    if not content:
        return True
    return COMMENT.match(row.cells[0]) is not None


def _read_rows(name: str) -> Iterable[_Row]:
    data = read_bytes(name, MAX_FILE_BYTES)
    if data.startswith(_XLS_SIGNATURE):
        raise UsageError(f"{name} is an old Excel file; save it as .xlsx or CSV")
    if data.startswith(_XLSX_SIGNATURE):
        return _workbook_rows(data, name)

    text = decode(data, name)
    lines = text.split("\n")
    delimiter = find_delimiter(lines[:_SAMPLE_LINES])
    if delimiter is None:
        return _list_rows(lines)
    return _csv_rows(text, delimiter)


def _list_rows(lines: list[str]) -> Iterator[_Row]:
    for line_number, line in enumerate(lines, start=1):
        words = line.split()
        if words and is_url(words[0]):
            # Whatever follows the line's URLs is a comment.
            for url in itertools.takewhile(is_url, words):
                yield _Row(line_number, [url])
        else:
            yield _Row(line_number, [line])


def _csv_rows(text: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield _Row(reader.line_num, cells, delimiter)
    except csv.Error as error:
        raise UsageError(f"line {reader.line_num} of the seed list: {error}; check its quotes") from None


def _workbook_rows(data: bytes, name: str) -> list[_Row]:
    """Returns the rows of the first sheet that has a URL."""
    # Importing it here spares every other command the time to load it.
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [_sheet_rows(sheet) for sheet in workbook.worksheets]
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        raise UsageError(f"{name} is not a readable .xlsx workbook ({error}); save it as CSV") from None
    for rows in sheets:
        if any(_has_url(row) for row in rows):
            return rows
    return []


def _sheet_rows(sheet: Any) -> list[_Row]:
    rows = []
    for line_number, values in enumerate(sheet.values, start=1):
        rows.append(_Row(line_number, [_cell_text(value) for value in values]))
    return rows


def _cell_text(value: object) -> str:
    # A workbook stores a date as its midnight.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time.min:
        return value.date().isoformat()
    return "" if value is None else str(value)


def _count_urls_by_column(rows: list[_Row]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row.cells):
            if is_url(cell):
                counts[column] += 1
    return counts


def _find_layout(rows: list[_Row]) -> _Layout:
    """Chooses the column with a header such as "url", or else the one with the most URLs."""
    if not rows:
        return _Layout(url_column=0, first_data_row=0)
    url_counts = _count_urls_by_column(rows[:_SAMPLE_LINES])

    for index, row in enumerate(rows[:_ROWS_TO_FIND_URL_HEADER]):
        if _has_url(row):
            break
        for column, cell in enumerate(row.cells):
            is_url_header = _URL_HEADER.fullmatch(cell.strip(SPACES_AND_QUOTES))
            if is_url_header and url_counts[column] > 0:
                return _Layout(url_column=column, first_data_row=index + 1)

    # The columns are sorted so that the leftmost one wins a tie.
    url_column = max(sorted(url_counts), key=lambda column: url_counts[column], default=0)
    starts_with_header = len(rows[0].cells) > 1 and not _has_url(rows[0])
    return _Layout(url_column=url_column, first_data_row=1 if starts_with_header else 0)
