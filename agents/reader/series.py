"""Reduces a page of a series, such as a calendar or a long list, to what it says apart from its place there.

An empty calendar then reads the same for every day, whereas each day of a station's readings stays distinct.
"""

import re
from itertools import filterfalse

from trotline.agents.web.trap_patterns import calendar_year
from trotline.schemas.links import Link

_DIGITS = re.compile(r"\d+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_WORD_IN_DATE = re.compile(f"{_MONTH}|{_WEEKDAY}|st|nd|rd|th", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d年月日周一二三四五六七八九十]+")
# It is tried only at digits. To try a month's name at every letter would take longer than parsing the page.
_DATE_OR_NUMBER = re.compile(
    rf"""(?=\d) (?:
        \d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}} | \d{{4}}[-/]\d\d?\b        # 2025-03-18, 18.03.2025 or 2025-03
        | \d\d?(?:st|nd|rd|th|\.)?\ {_MONTH} | \d+\ ?[年月日周]      # 18 March or 18日
        | (?P<number> \d+(?:[.,:]\d+)* )
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_BEFORE_DAY_OR_WEEK = re.compile(rf"(?:\b{_MONTH}\.?\ |(?:week|kw|w)\ ?)$", re.IGNORECASE)
_LONGEST_NAME_IN_DATE = len("September. ")
# A page also names the pages before and after it.
_NEARBY = 2
_MAX_NUMBER_LENGTH = 12
_MAX_TEXT_LENGTH = 20_000


def is_in_series(url: str, links: list[Link]) -> bool:
    """Whether the URL names a date, or the next page's URL differs from it only in a number."""
    if calendar_year(url) is not None:
        return True
    next_urls = [link.url for link in links if link.role == "next"]
    return bool(next_urls) and _DIGITS.sub("", url) in {_DIGITS.sub("", each) for each in next_urls}


def own_words(text: str, url: str) -> list[str]:
    """Returns the distinct words, and then the numbers in order, without dates and page numbers."""
    text = text[:_MAX_TEXT_LENGTH]
    without_repeats = " ".join(set(text.split()))
    words = filterfalse(_WORD_IN_DATE.fullmatch, set(_WORD.findall(without_repeats)))
    numbers = [match[0] for match in _DATE_OR_NUMBER.finditer(text) if not _is_in_date(match)]

    in_url = [int(digits) for digits in _DIGITS.findall(url) if len(digits) <= _MAX_NUMBER_LENGTH]
    nearby = {number + offset for number in in_url for offset in range(-_NEARBY, _NEARBY + 1)}
    values = [_value_of(number) for number in numbers]
    own_numbers = []
    for position, value in enumerate(values):
        if value is None or (value not in nearby and not _is_counting(values, position)):
            own_numbers.append(numbers[position])
    return [*sorted(words), *own_numbers]


def _is_in_date(match: re.Match[str]) -> bool:
    number = match["number"]
    if number is None:
        return True
    may_be_day_or_week = len(number) <= 2
    start = match.start()
    name_start = max(start - _LONGEST_NAME_IN_DATE, 0)
    return may_be_day_or_week and bool(_BEFORE_DAY_OR_WEEK.search(match.string, name_start, start))


def _value_of(number: str) -> int | None:
    return int(number) if number.isdecimal() and len(number) <= _MAX_NUMBER_LENGTH else None


def _is_counting(values: list[int | None], position: int) -> bool:
    """Whether the number is in a run such as a month's days, which may start again at 1."""
    value = values[position]
    assert value is not None
    before = values[max(position - _NEARBY, 0) : position]
    after = values[position + 1 : position + 1 + _NEARBY]
    return value == 1 or value - 1 in before or value + 1 in after or after[:1] == [1]
