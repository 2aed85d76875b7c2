"""When a page was published."""

import datetime
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from trotline.agents.reader.metadata.places import Places
from trotline.agents.reader.metadata.statements import Statements
from trotline.agents.web.urls import split

_PUBLISHED_METAS = (
    "article:published_time datepublished og:published_time og:article:published_time article:published "
    "pubdate publishdate publish_date publish-date published_time published published_at published-date "
    "publication_date citation_publication_date citation_date dc.date.issued dcterms.issued "
    "dcterms.created dc.date.created parsely-pub-date sailthru.date og:release_date firstpublishedtime "
    "article:create_at datecreated dc.date dcterms.date date"
).split()
_MODIFIED_METAS = (
    "article:modified_time",
    "datemodified",
    "og:updated_time",
    "dcterms.modified",
    "last-modified",
)
_MONTH_NAMES = (  # English, German, French, Spanish, Portuguese, Italian, Dutch and Russian
    "january januar jänner janvier enero janeiro gennaio januari jan janv января",
    "february februar février febrero fevereiro febbraio februari feb févr февраля",
    "march märz mars marzo março maart mar mär марта",
    "april avril abril aprile apr avr апреля",
    "may mai mayo maio maggio mei мая",
    "june juni juin junio junho giugno jun июня",
    "july juli juillet julio julho luglio jul juil июля",
    "august août agosto augustus aug августа",
    "september septembre septiembre setembro settembre sep sept сентября",
    "october oktober octobre octubre outubro ottobre oct okt октября",
    "november novembre noviembre novembro nov ноября",
    "december dezember décembre diciembre dezembro dicembre dec dez déc декабря",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR = r"(?P<year>(?:19[89]|20\d)\d)"
_HAS_YEAR = re.compile(_YEAR)
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<name>[^\W\d]{3,10})\.?"
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        rf"{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?:\d\d:\d\d)?",
        rf"\b{_NAME},? {_DAY},? ?{_YEAR}",
        rf"{_DAY}[ -]?(?:de |of )?{_NAME},?[ -](?:de )?{_YEAR}",
        rf"(?P<day>\d\d?)(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",
        rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
    )
]
_IN_URL = re.compile(
    rf"[/_t-]{_YEAR}(?:(?P<mark>[/_-]?)|[/-])(?P<month>[01]\d)[/_-]?(?P<day>[0-3]\d)(?:\D|$)"
)
_HAN_DATE = re.compile(
    r"[〇○零一二三四五六七八九]{4}年[一二三四五六七八九十]{1,2}月[一二三四五六七八九十]{1,3}日"
)
_HAN_DIGITS = str.maketrans("〇○零一二三四五六七八九０１２３４５６７８９", "0001234567890123456789")
_UPDATED = re.compile(r"updated|modified|reviewed|aktualisiert|mis à jour|更新|修改", re.IGNORECASE)
_SAYS_POSTED = re.compile(
    r"^(?:by|posted|published|updated|last)\b|发布|发表|时间|日期|[ap]\.?m\.?$", re.IGNORECASE
)
_MARKED = (b"datepublished", b"datecreated")
_IN_TEXT = "the page's text"
_BYLINE_LINES = 6
_NOT_ITS_OWN = re.compile(
    r"joined|member since|registered|today is|©|copyright|今天是|注册|截止", re.IGNORECASE
)


def _in_digits(date: re.Match[str]) -> str:
    text = re.sub(r"(?<=[年月])十", "1十", date[0].translate(_HAN_DIGITS))
    return re.sub(r"十(?!\d)", "0", text).replace("十", "")


def _iso(year: str, month: int, day: int) -> str | None:
    try:
        return datetime.date(int(year), month, day).isoformat()
    except ValueError:
        return None


def date_in(text: str, *, month_first: bool = False) -> str | None:
    """The first date in the text, as written: no time zone is applied."""
    if "年" in text:
        text = _HAN_DATE.sub(_in_digits, text).translate(_HAN_DIGITS)
    if not _HAS_YEAR.search(text):
        return None
    for found in sorted((each for form in _FORMS for each in form.finditer(text)), key=re.Match.start):
        parts = found.groupdict()
        month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
        day = int(parts["day"])
        if "mark" in parts and (month > 12 or (month_first and parts["mark"] == "/" and day <= 12)):
            month, day = day, month
        if date := _iso(parts["year"], month, day):
            return date
    return None


def _stated(statements: Statements) -> Iterator[tuple[str, str]]:
    """Texts that may hold the date, and where each is from; the most trusted first."""
    yield from ((text, "JSON-LD") for text in statements.stated("datePublished"))
    yield from ((text, "<meta>") for text in statements.meta(*_PUBLISHED_METAS))
    yield from ((text, "JSON-LD") for key in ("dateCreated", "uploadDate") for text in statements.stated(key))


def _shown(places: Places, url: str) -> Iterator[tuple[str, str]]:
    outline, tags = places.outline, places.outline.tags
    marked = places.named(_MARKED, "itemprop")
    for texts in (tags.values("content", marked), tags.values("datetime", marked), outline.texts(marked)):
        yield from ((text, "microdata") for text in texts)
    times = tags.values("datetime", places.nearest(tags.named("time")))
    yield from ((text, "<time>") for text in times[:1])
    lines = [line for line in places.lines() if _may_have_date(line)]
    yield from ((_UPDATED.split(line)[0], _IN_TEXT) for line in lines)
    if found := _IN_URL.search(split(url).path):
        yield "{year}-{month}-{day}".format_map(found.groupdict()), "the URL"
    yield from ((line, _IN_TEXT) for line in lines)
    yield from ((line, _IN_TEXT) for line in places.further_lines() if _is_dateline(line))
    yield from ((text, "<time>") for text in times[1:])


def _may_have_date(line: str) -> bool:
    return ("20" in line or "19" in line or "年" in line) and not _NOT_ITS_OWN.search(line)


def _is_dateline(line: str) -> bool:
    return _may_have_date(line) and (len(line) < 32 or bool(_SAYS_POSTED.search(line)))


def _modified(statements: Statements) -> Iterator[tuple[str, str]]:
    yield from ((text, "JSON-LD, as modified") for text in statements.stated("dateModified"))
    yield from ((text, "<meta>, as modified") for text in statements.meta(*_MODIFIED_METAS))


def published(
    statements: Statements, places: Places | None, url: str, *, month_first: bool
) -> tuple[str, str]:
    """The date and its source, or two empty strings. Without `places`, only what is stated counts."""

    def first(candidates: Iterable[tuple[str, str]]) -> tuple[str, str] | None:
        dates = ((date_in(text, month_first=month_first), source) for text, source in candidates)
        return next(((date, source) for date, source in dates if date), None)

    stated = first(_stated(statements))
    if not places:
        return stated or ("", "")
    if not stated:
        return first(_shown(places, url)) or first(_modified(statements)) or ("", "")
    # A stated date is often in UTC, or that of the last edit. The one below the headline is then earlier.
    byline = (_UPDATED.split(line)[0] for line in islice(places.lines(), _BYLINE_LINES) if _is_dateline(line))
    shown = first((line, _IN_TEXT) for line in byline)
    return shown if shown and shown[0] < stated[0] else stated
