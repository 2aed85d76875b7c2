"""Regular expressions for the kinds of value that have a known look: dates, prices and phone numbers.

Each allows all the usual ways to write its kind, so that a pattern keeps nothing that the examples share by
chance, such as their month.
"""

import re
from collections.abc import Iterator, Sequence

from trotline.agents.web.text.dates import date_in

NUMBER = r"\d+(?:[.,]\d+)*"
CURRENCY_SIGN = "[$€£¥￥₹]"

_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_NAMED_DATE = rf"\b(?:{_DAY}[ -])?[^\W\d]{{3,9}}\.?,?[ -](?:{_DAY},?[ -])?\d{{4}}\b"
_NUMERIC_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_CHINESE_DATE = r"\d{4}\s*年\s*\d\d?\s*月(?:\s*\d\d?\s*日)?"
_TIME = r"(?:,?\s*\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)?"
_SIGNED_PRICE = rf"[A-Z]{{0,2}}{CURRENCY_SIGN}\s*{NUMBER}"

DATES = (_NUMERIC_DATE, _CHINESE_DATE, _NAMED_DATE)
# Where two of them fit the examples, the first is used.
_FORMATS = (
    *DATES,
    *(date + _TIME for date in DATES),
    rf"{_SIGNED_PRICE}(?:\s*[-–~]\s*{_SIGNED_PRICE})?",
    _SIGNED_PRICE,
    rf"{NUMBER}\s*(?:万?元|[€£$]|USD|EUR|GBP)",
    # A phone number has seven digits or more, in groups of any size.
    r"\+?\(?\d(?:[-. ()]{0,2}\d){6,14}",
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
)
_ONLY_DIGITS = re.compile(r"\d+")
_MAX_LETTERS_IN_SHAPE = 8
_WEEKDAY = re.compile(r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|(?:星期|周).", re.I)
_WORD = re.compile(r"[^\W\d]+")


def known_format(values: Sequence[str]) -> str | None:
    """Returns the format that all the values have, if there is one."""
    # Digits alone may be a phone number, but are more often an id.
    if all(_ONLY_DIGITS.fullmatch(value) for value in values):
        return None
    for regex in _FORMATS:
        if all(re.fullmatch(regex, value) and _is_real(regex, value) for value in values):
            return regex
    return None


def formats_starting(text: str) -> Iterator[str]:
    """Yields the formats of a value with which the text starts."""
    for regex in _FORMATS:
        match = re.match(regex, text)
        if match and _is_real(regex, match[0]):
            yield regex


def formats_ending(text: str) -> Iterator[str]:
    for regex in _FORMATS:
        match = re.search(f"(?:{regex})$", text)
        if match and _is_real(regex, match[0]):
            yield regex


def shape_of(value: str) -> str | None:
    """For a value of digits and a few other characters, such as "6-9" or "250 lbs", allows other digits."""
    letter_count = sum(map(str.isalpha, value))
    if not _ONLY_DIGITS.search(value) or letter_count > _MAX_LETTERS_IN_SHAPE or has_calendar_word(value):
        return None
    parts = []
    for token in re.findall(rf"{NUMBER}|\s+|.", value.strip()):
        if token[0].isdigit():
            parts.append(NUMBER)
        elif token.isspace():
            parts.append(r"\s*")
        else:
            parts.append(re.escape(token))
    return "".join(parts)


def has_calendar_word(text: str) -> bool:
    """The name of a month or a day is data, even if every sample has the same one."""
    return any(_WEEKDAY.fullmatch(word) or date_in(f"1 {word} 2000") for word in _WORD.findall(text))


def _is_real(regex: str, value: str) -> bool:
    """The format of a date with a month's name also fits "Copyright 2024"."""
    return not regex.startswith(_NAMED_DATE) or has_calendar_word(value)
