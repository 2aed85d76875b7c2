"""Finds the seed URLs in a plain list, a CSV or TSV export, or an Excel workbook."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from trotline.agents.intake.seeds import MAX_META_BYTES
from trotline.agents.web.urls import check_seed_url
from trotline.files.delimiters import COMMENT
from trotline.files.ranges import HOW_TO_ESCAPE, UrlPattern
from trotline.files.seed_columns import Meta, column_names, cut_to_fit, meta_of
from trotline.files.seed_rows import SAMPLE_LINES, SeedRow, read_rows
from trotline.files.text import check_readable
from trotline.files.typed_urls import SPACES_AND_QUOTES, is_url, repair
from trotline.formatting import counted
from trotline.schemas.errors import UsageError

MAX_SEEDS_FROM_RANGES = 100_000

_URL_HEADER = re.compile(
    r"(?:seed|start|page)?[ _-]?(?:urls?|links?|address|seeds?)|网址|链接|地址", re.IGNORECASE
)

_ROWS_TO_FIND_URL_HEADER = 20
_NO_META: Meta = {}  # Seeds with no other columns share it, since there may be a million of them.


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


class _Layout(NamedTuple):
    url_column: int
    first_data_row: int  # The rows before this index are titles and headers.


def read_seed_file(name: str, seeds: SeedList | None = None) -> SeedList:
    """Adds the named file's seeds to the list, or to a new one."""
    seeds = seeds or SeedList()
    all_rows = list(read_rows(name))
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


def _rows_like_comments(
    rows: list[SeedRow], names: list[str], url_column: int, name: str
) -> Iterator[BadSeed]:
    """A row's first cell may be an id such as #12, so the row must not vanish unannounced."""
    for row in rows:
        is_whole = len(row.cells) >= len(names)
        if is_whole and COMMENT.match(row.cells[0]) and is_url(row.cells[url_column]):
            problem = f"{name}, line {row.line_number}: it starts with #, so it is taken as a comment"
            yield BadSeed(row.cells[url_column], meta_of(row.cells, names, url_column), problem)


def _doubts(rows: list[SeedRow], name: str) -> list[str]:
    """With no header, what follows a URL's comma may be a second column, or the rest of the URL."""
    for row in rows[:SAMPLE_LINES]:
        if row.could_be_one_url:
            return [
                f"{name} is read as a table, though no header names its columns: the URL in line "
                f"{row.line_number} ends before {row.delimiter!r}. If that is wrong, put each URL in quotes."
            ]
    return []


def _is_blank_or_comment(row: SeedRow) -> bool:
    content = "".join(row.cells).strip(SPACES_AND_QUOTES)
    if not content:
        return True
    return COMMENT.match(row.cells[0]) is not None


def _count_urls_by_column(rows: list[SeedRow]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row.cells):
            if is_url(cell):
                counts[column] += 1
    return counts


def _find_layout(rows: list[SeedRow]) -> _Layout:
    """Chooses the column with a header such as "url", or else the one with the most URLs."""
    if not rows:
        return _Layout(url_column=0, first_data_row=0)
    url_counts = _count_urls_by_column(rows[:SAMPLE_LINES])

    for index, row in enumerate(rows[:_ROWS_TO_FIND_URL_HEADER]):
        if row.has_url:
            break
        for column, cell in enumerate(row.cells):
            is_url_header = _URL_HEADER.fullmatch(cell.strip(SPACES_AND_QUOTES))
            if is_url_header and url_counts[column] > 0:
                return _Layout(url_column=column, first_data_row=index + 1)

    # The columns are sorted so that the leftmost one wins a tie.
    url_column = max(sorted(url_counts), key=lambda column: url_counts[column], default=0)
    starts_with_header = len(rows[0].cells) > 1 and not rows[0].has_url
    return _Layout(url_column=url_column, first_data_row=1 if starts_with_header else 0)
