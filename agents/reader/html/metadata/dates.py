"""Finds when a page was published."""

import datetime
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from trotline.agents.reader.html.dom.document import Element
from trotline.agents.reader.html.dom.strings import tidy
from trotline.agents.reader.html.metadata import datelines
from trotline.agents.reader.html.metadata.bylines import BylineCandidates
from trotline.agents.reader.html.metadata.declared import DeclaredMetadata
from trotline.agents.reader.html.metadata.sourced import NOT_FOUND, SourcedValue
from trotline.agents.web.text.dates import YEAR, date_in
from trotline.agents.web.urls import split

# In both lists, the most trusted name comes first.
_PUBLISHED_METAS = (
    "article:published_time datepublished og:published_time og:article:published_time article:published "
    "pubdate publishdate publish_date publish-date published_time published published_at published-date "
    "publication_date citation_publication_date citation_date dc.date.issued dcterms.issued "
    "dcterms.created dc.date.created parsely-pub-date sailthru.date og:release_date firstpublishedtime "
    "article:create_at datecreated dc.date dcterms.date date"
).split()
_MODIFIED_METAS = "article:modified_time datemodified og:updated_time dcterms.modified last-modified".split()
_OTHER_PUBLISHED_META = re.compile(r"(?<!last)(?<!last[-_])publish(?:ed)?[-_]?(?:date|time|at)")
_MICRODATA_PROPERTIES = re.compile("datepublished|datecreated")

_DATE_IN_URL = re.compile(rf"[/_t-]{YEAR}[/_-]?(?P<month>[01]\d)[/_-]?(?P<day>[0-3]\d)(?:\D|$)")
_IN_UTC = re.compile(r"[T ](?P<hour>\d\d):\d\d[\d:.]{0,13} ?(?:Z|[+-]00:?00|UTC|GMT)$")
# In hours from UTC.
_WESTMOST_OFFSET = -12
_EASTMOST_OFFSET = 14
_LINES_NEAR_HEADLINE = 6
# Finding the elements around a line takes a pass over the page, so only so many lines with dates are tried.
_MAX_FURTHER_DATES = 10
_FROM_TEXT = "the page's text"


class _Date(NamedTuple):
    value: str  # As YYYY-MM-DD.
    source: str
    text: str  # As the page has it.

    @property
    def is_in_utc(self) -> bool:
        """If so, the day may differ by one from the day where it was published."""
        return bool(_IN_UTC.search(self.text))

    def may_fall_on(self, other: "_Date") -> bool:
        """Says whether this time in UTC is on the other's day in some time zone."""
        time = _IN_UTC.search(self.text)
        hour = int(time["hour"]) if time else 0
        difference = datetime.date.fromisoformat(other.value) - datetime.date.fromisoformat(self.value)
        return (hour + _WESTMOST_OFFSET) // 24 <= difference.days <= (hour + _EASTMOST_OFFSET) // 24


def find_published_date(
    declared: DeclaredMetadata, bylines: BylineCandidates | None, url: str, *, month_first: bool
) -> SourcedValue:
    """Returns the date as YYYY-MM-DD. Without `bylines`, only a declared date of publication counts."""
    date = _first_local(_dates_in(_declared_as_published(declared), month_first))
    if bylines and date:
        date = _declared_or_shown(date, _ShownDates(bylines, month_first))
    elif bylines:
        shown = _ShownDates(bylines, month_first).anywhere(url)
        date = next(chain(shown, _dates_in(_declared_as_modified(declared), month_first)), None)
    return SourcedValue(date.value, date.source) if date else NOT_FOUND


def _dates_in(candidates: Iterable[SourcedValue], month_first: bool) -> Iterator[_Date]:
    """Each candidate is a text that may hold a date. The functions below yield the most trusted first."""
    for text, source in candidates:
        date = date_in(text, month_first=month_first)
        if date:
            yield _Date(date, source, text)


def _first_local(dates: Iterator[_Date]) -> _Date | None:
    """Returns the first date, unless that is in UTC and the next gives the same in local time."""
    first = next(dates, None)
    if first and first.is_in_utc:
        second = next(dates, None)
        # A bare 2026-01-31 may be only the day of the time in UTC.
        if second and second.text != second.value and not second.is_in_utc and first.may_fall_on(second):
            return second
    return first


def _declared_or_shown(declared: _Date, shown: "_ShownDates") -> _Date:
    """A declared date is often in UTC, or is that of the last edit. The one by the headline is then right."""
    # A page cannot have been published after it was edited, so the date of an edit counts too.
    stated = next(shown.near_headline(with_edits=False), None)
    if stated is None:
        stated = next(shown.near_headline(with_edits=True), None)
    if stated and stated.value <= declared.value:
        return stated if stated.value < declared.value else declared
    if declared.is_in_utc:
        local = next((date for date in shown.in_datelines() if declared.may_fall_on(date)), None)
        if local and local.value != declared.value:
            return local
    return declared


def _declared_as_published(declared: DeclaredMetadata) -> Iterator[SourcedValue]:
    for text in declared.json_ld_values("datePublished"):
        yield SourcedValue(text, "JSON-LD")
    for text in declared.meta(*_PUBLISHED_METAS):
        yield SourcedValue(text, "<meta>")
    for key in ("dateCreated", "uploadDate"):
        for text in declared.json_ld_values(key):
            yield SourcedValue(text, "JSON-LD")
    # Many content management systems have a name of their own for it.
    own_names = [name for name in declared.metas if "publish" in name and _OTHER_PUBLISHED_META.search(name)]
    for text in declared.meta(*own_names):
        yield SourcedValue(text, "<meta>")


def _declared_as_modified(declared: DeclaredMetadata) -> Iterator[SourcedValue]:
    for text in declared.json_ld_values("dateModified"):
        yield SourcedValue(text, "JSON-LD, as modified")
    for text in declared.meta(*_MODIFIED_METAS):
        yield SourcedValue(text, "<meta>, as modified")


class _ShownDates:
    """Each method yields the dates that a page shows as its own, with the most trusted first."""

    def __init__(self, bylines: BylineCandidates, month_first: bool) -> None:
        self._bylines = bylines
        self._document = bylines.document
        self._month_first = month_first

    def near_headline(self, *, with_edits: bool) -> Iterator[_Date]:
        texts = self._bylines.texts
        lines = self._with_year(self._bylines.lines[:_LINES_NEAR_HEADLINE])
        plain_lines = [line for line in lines if datelines.is_plain_dateline(texts[line])]
        return self._in_lines(plain_lines, with_edits=with_edits)

    def in_datelines(self) -> Iterator[_Date]:
        lines = self._with_year(self._bylines.lines)
        return self._in_lines([line for line in lines if datelines.is_dateline(self._bylines.texts[line])])

    def anywhere(self, url: str) -> Iterator[_Date]:
        bylines = self._bylines
        yield from self._in_elements(bylines.elements_with_property(_MICRODATA_PROPERTIES), "microdata")

        # An article that was brought up to date may say below its text when it first came out.
        lines = self._with_year(bylines.lines)
        about_original = [line for line in lines if datelines.is_about_original(bylines.texts[line])]
        yield from self._in_lines(about_original)

        times = bylines.nearest(self._document.numbers_by_tag.get("time", []))
        unedited_times = [time for time in times if not self._is_time_of_edit(self._document.elements[time])]
        if unedited_times and not bylines.is_by_headline(unedited_times[0]):
            yield from self.near_headline(with_edits=False)
        yield from self._in_elements(unedited_times[:1], "<time>")

        lines = [line for line in lines if datelines.is_dateline(bylines.texts[line])]
        for date in self._in_lines(lines):
            # A date that is later than the page's last edit is that of a reply.
            edit = next(self.near_headline(with_edits=True), date)
            yield edit if edit.value < date.value else date

        match = _DATE_IN_URL.search(split(url).path)
        if match:
            in_url = SourcedValue(f"{match['year']}-{match['month']}-{match['day']}", "the URL")
            yield from _dates_in([in_url], self._month_first)

        # The last resorts are the date of an edit, and dates that are further from the headline.
        yield from self._in_lines(lines, with_edits=True)
        further_lines = self._with_year(bylines.further_lines())
        plain_lines = [line for line in further_lines if datelines.is_plain_dateline(bylines.texts[line])]
        yield from self._in_lines(plain_lines[:_MAX_FURTHER_DATES], with_edits=True)
        yield from self._in_elements(times, "<time>")

    def _with_year(self, lines: list[int]) -> list[int]:
        texts = self._bylines.texts
        return [line for line in lines if datelines.may_have_year(texts[line])]

    def _in_lines(self, lines: list[int], *, with_edits: bool = False) -> Iterator[_Date]:
        texts = self._bylines.texts
        for line in lines:
            line_before = texts[line - 1] if line else ""
            if datelines.is_label_of_other_date(line_before):
                continue
            text = texts[line] if with_edits else datelines.without_edit(texts[line], line_before)
            date = date_in(text, month_first=self._month_first)
            if date and self._bylines.is_own_line(line):
                yield _Date(date, _FROM_TEXT, text)

    def _in_elements(self, numbers: list[int], source: str) -> Iterator[_Date]:
        for number in numbers:
            element = self._document.elements[number]
            texts = [element.get("content") or element.get("datetime"), self._document.text_of(element)]
            candidates = [SourcedValue(tidy(text), source) for text in texts]
            date = _first_local(_dates_in(candidates, self._month_first))
            if date and self._bylines.is_own_element(number):
                yield date

    def _is_time_of_edit(self, time: Element) -> bool:
        marks = f"{time.get('class')} {time.get('itemprop')}"
        text_before = "".join(self._document.run_texts[max(time.first_run - 3, 0) : time.first_run])
        return datelines.is_edit(marks, text_before, self._document.text_of(time))
