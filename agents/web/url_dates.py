"""Finds the month that a URL is filed under, as news sites and blogs file their articles."""

import re

from trotline.agents.web.text.dates import YEAR
from trotline.agents.web.urls import split

_MONTH = r"(?P<month>0[1-9]|1[0-2])"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
# A date that could as well be an id, such as 201905.html, is left out.
_FORMS = (
    rf"/{YEAR}[/-](?P<month>0?[1-9]|1[0-2])(?=/|-{_DAY}\b)",  # /2019/05/, /2019/5/1/ or /2019-05-01
    rf"/{YEAR}{_MONTH}{_DAY}?(?=/)",  # /201905/ or /20190501/
    rf"/{YEAR}/{_MONTH}{_DAY}(?=/)",  # /2019/0501/
    rf"/t{YEAR}{_MONTH}{_DAY}_",  # /t20190501_123.html, as TRS writes it
)
_PATTERNS = [re.compile(form) for form in _FORMS]


def month_in_url(url: str) -> str | None:
    """Returns the latest month in the URL's path, as YYYY-MM. A new article can be in an old folder."""
    path = split(url).path
    matches = [match for pattern in _PATTERNS for match in pattern.finditer(path)]
    return max((f"{match['year']}-{int(match['month']):02}" for match in matches), default=None)
