"""The options of a crawl, which come with its seeds, and the options that only the operator sets.

Each option is declared here and nowhere else. Its flag, its config key and, for a crawl option, its field in
a seed message are made from that declaration; `settings.py` says how to write one.
"""

import contextlib
import datetime
import math
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec

from trotline.schemas.access import HostPattern, LoginReach
from trotline.schemas.errors import UsageError, did_you_mean
from trotline.schemas.settings import Check, Option, between, check_ranges, settings_of

ScopeKind = Literal["seeds", "prefix", "host", "site", "any"]
Scorer = Literal["learning", "classless", "formula", "bfs"]
RenderMode = Literal["never", "auto", "always"]
TextMode = Literal["main", "markdown", "html", "body", "none"]

MAX_PAGE_BYTES = 10 << 20
MAX_SITEMAP_BYTES = 50 << 20
MAX_DOCUMENT_BYTES = 80 << 20
MAX_ROBOTS_BYTES = 512_000  # The rest of a longer file is ignored.
MAX_LIST_ITEMS = 200
MAX_ITEM_LENGTH = 500
MAX_NUMBER = 10**12
MAX_SCROLLS = 1000
MAX_BROWSERS = 64

_DURATION = re.compile(r"(?P<number>\d+(?:\.\d+)?) ?(?P<unit>[smhd]?)")
# 2026-12-01, 2026/12/1 or 2026年12月1日, perhaps with a time after it.
_DATE = re.compile(r"(\d{4})[-/.年]?(\d\d?)[-/.月]?(\d\d?)日?(?:[t ]\d\d:.*)?")
_EARLIEST_YEAR = 1900
_LONGEST_REVISIT_SECONDS = 3650 * 86400
_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
# Printable ASCII, without the spaces and parentheses that would break the User-Agent's comment.
_CONTACT = re.compile(r"[!-'*-~]{0,200}")

S = TypeVar("S", bound=msgspec.Struct)


def _is_zero_or_more(number: float) -> bool:
    return 0 <= number <= MAX_NUMBER


def _is_short_list(items: tuple[str, ...]) -> bool:
    if not items:
        return True
    return len(items) <= MAX_LIST_ITEMS and all(0 < len(item.strip()) <= MAX_ITEM_LENGTH for item in items)


# An option with this check is one of the LIMITS: a crawl can be resumed with another value for it.
_LIMIT = Check(_is_zero_or_more, f"{{name}} ({{flag}}) must be between 0 (no limit) and {MAX_NUMBER:,}")
_LIST = Check(
    _is_short_list,
    f"{{name}} ({{flag}}) takes up to {MAX_LIST_ITEMS} values, each of 1 to {MAX_ITEM_LENGTH} characters",
)
_SENTENCE = Check(
    lambda text: len(text) <= MAX_ITEM_LENGTH,
    f"{{name}} ({{flag}}) takes a sentence of up to {MAX_ITEM_LENGTH} characters",
)
_SELECTOR = Check(
    lambda text: len(text) <= MAX_ITEM_LENGTH,
    f"{{name}} ({{flag}}) takes a CSS selector of up to {MAX_ITEM_LENGTH} characters",
)
_SECONDS = Check(_is_zero_or_more, "{flag} must be a number of seconds, 0 or more")
_POSITIVE = Check(lambda number: 0 < number <= MAX_NUMBER, "{flag} must be more than 0")
_SIZE_LIMIT = Check(_is_zero_or_more, "{flag} must be 0 (no limit) or more")
_FITS_USER_AGENT = Check(
    lambda text: bool(_CONTACT.fullmatch(text)),
    "{flag} goes into the User-Agent header: give a URL or an e-mail address "
    "of up to 200 ASCII characters, without spaces or parentheses",
)

Texts = tuple[str, ...]


class RevisitBounds(NamedTuple):
    """In seconds."""

    shortest: float
    longest: float


@lru_cache(maxsize=256)
def parse_revisit(text: str) -> RevisitBounds | None:
    if not text:
        return None
    first, dots, last = text.partition("..")
    bounds = None
    with contextlib.suppress(UsageError):
        bounds = RevisitBounds(parse_duration(first), parse_duration(last if dots else first))
    if bounds is None or not 1 <= bounds.shortest <= bounds.longest <= _LONGEST_REVISIT_SECONDS:
        raise UsageError(
            f"--revisit takes an interval like 6h, or the shortest and the longest like 10m..7d, "
            f"each from 1s to 3650d; not {text[:100]!r}"
        )
    return bounds


class CrawlOptions(msgspec.Struct, frozen=True, kw_only=True, cache_hash=True):
    """What a crawl looks for and how far it goes. A limit of 0 is no limit."""

    about: Annotated[
        Texts, Option("a word or phrase to look for, in any language; give the main one first", "TERM"), _LIST
    ] = ()
    avoid: Annotated[Texts, Option("a word or phrase that puts a link or page last", "TERM"), _LIST] = ()
    like: Annotated[Texts, Option("look for more pages like this one", "URL"), _LIST] = ()
    describe: Annotated[
        str,
        Option("a sentence that says what to look for", "TEXT"),
        _SENTENCE,
    ] = ""
    scorer: Annotated[Scorer, Option("how to order the queue; the others are baselines")] = "learning"
    scope: Annotated[ScopeKind, Option("which links to follow")] = "host"
    include: Annotated[Texts, Option("follow only links whose whole URL matches", "GLOB"), _LIST] = ()
    exclude: Annotated[Texts, Option("follow no link whose whole URL matches", "GLOB"), _LIST] = ()
    max_pages: Annotated[int, Option("URLs to ask for; 0 is no limit", "N"), _LIMIT] = 10_000
    max_depth: Annotated[int, Option("links from a seed; 0 is no limit", "N"), _LIMIT] = 20
    max_time: Annotated[
        float,
        Option("such as 90s, 15m, 2h or 7d", "DURATION", default_text="no limit", is_duration=True),
        _LIMIT,
    ] = 0
    text: Annotated[TextMode, Option("what a record's text holds")] = "main"
    sitemaps: Annotated[bool, Option("read the sitemaps that robots.txt names, or else /sitemap.xml")] = True
    select: Annotated[
        Texts, Option("the main text is these elements, on pages that have them", "CSS"), _LIST
    ] = ()
    strip: Annotated[Texts, Option("the text never holds these elements", "CSS"), _LIST] = ()
    keep: Annotated[
        Texts, Option("only pages whose whole URL matches give records; links are followed", "GLOB"), _LIST
    ] = ()
    published_since: Annotated[
        str, Option("older pages give no record; such as 2026-12-01 or 7d", "DATE|DURATION", is_date=True)
    ] = ""
    revisit: Annotated[
        str, Option("run until stopped, and visit each page again; such as 6h or 10m..7d", "MIN..MAX")
    ] = ""
    documents: Annotated[bool, Option("follow links to PDF and office files, and give a record for each")] = (
        False
    )
    render: Annotated[RenderMode, Option("use a browser: for pages that need one, or for all")] = "never"
    wait_for: Annotated[str, Option("a rendered page is not done until this is there", "CSS"), _SELECTOR] = ""
    scroll: Annotated[
        int,
        Option('scroll a rendered page to its end, or press its "load more", up to this often', "N"),
        between(0, MAX_SCROLLS),
    ] = 0

    def __post_init__(self) -> None:
        check_ranges(self)
        parse_revisit(self.revisit)

    @property
    def revisit_bounds(self) -> "RevisitBounds | None":
        return parse_revisit(self.revisit)

    @property
    def renders(self) -> bool:
        return self.render != "never"

    @property
    def has_topic(self) -> bool:
        return bool(self.about or self.like or self.describe)

    def differences(self, other: "CrawlOptions") -> list[str]:
        """Returns the names of the options that differ. The order within a list does not count."""
        if self == other:
            return []
        return [name for name in self.__struct_fields__ if self._unordered(name) != other._unordered(name)]

    def same_crawl(self, other: "CrawlOptions") -> bool:
        """Whether the two differ in nothing but their limits."""
        return all(name in LIMITS for name in self.differences(other))

    def _unordered(self, name: str) -> object:
        value = getattr(self, name)
        return set(value) if isinstance(value, tuple) else value


class SiteOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What differs from the operator's options for one site."""

    site: str
    delay: float | None = None
    floor: float | None = None
    ceiling: float | None = None
    site_concurrency: int | None = None
    site_megabytes: float | None = None
    timeout: float | None = None
    give_up: float | None = None

    def overrides(self) -> dict[str, Any]:
        """Returns the options that are set, by name."""
        values = {name: getattr(self, name) for name in PER_SITE}
        return {name: value for name, value in values.items() if value is not None}


class OperatorOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The operator's options. No seed and no model can change them."""

    delay: Annotated[float, Option("the normal gear's interval", "SECONDS"), _SECONDS] = 2
    floor: Annotated[
        float, Option("the shortest interval between a site's requests", "SECONDS"), _SECONDS
    ] = 1
    ceiling: Annotated[float, Option("the longest interval", "SECONDS"), _SECONDS] = 900
    allow_private: Annotated[bool, Option("connect to loopback and private addresses too")] = False
    concurrency: Annotated[int, Option("requests in flight for a worker", "N"), _POSITIVE] = 200
    site_concurrency: Annotated[int, Option("requests in flight for a site", "N"), _POSITIVE] = 1
    timeout: Annotated[float, Option("limit for one whole request", "SECONDS"), _SECONDS, _POSITIVE] = 30
    give_up: Annotated[
        float,
        Option(
            "fail a site's URLs once its refusals have cost this long",
            "DURATION",
            default_text="30m",
            is_duration=True,
        ),
        _POSITIVE,
    ] = 1800
    site_megabytes: Annotated[
        float,
        Option("the most that a crawl downloads from one site; 0 is no limit", "N"),
        _SIZE_LIMIT,
    ] = 10_000
    contact: Annotated[
        str,
        Option("how a site's owner can reach you; goes into the User-Agent", "URL|EMAIL"),
        _FITS_USER_AGENT,
    ] = ""
    embedding_model: Annotated[
        str,
        Option(
            "the model for --describe: a name on the Hugging Face hub, or a folder",
            "NAME|DIR",
            default_text="",
        ),
    ] = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    plugin: Annotated[
        str,
        Option(
            "your own functions to class pages, score or drop links, or add fields",
            "FILE|MODULE",
            is_path=True,
            path_suffix=".py",
        ),
    ] = ""
    browser: Annotated[
        str, Option("the Chromium to render with, if not the one that is found", "PATH", is_path=True)
    ] = ""
    render_concurrency: Annotated[
        int, Option("pages that a worker renders at once, each in a browser", "N"), between(1, MAX_BROWSERS)
    ] = 4
    allow_post: Annotated[bool, Option("let a rendered page's scripts POST to its own site")] = False

    # These two come from the config file's [sites] tables.
    sites: tuple[SiteOptions, ...] = ()
    old_tls: tuple[HostPattern, ...] = ()
    # These say only where secrets are used. The secrets themselves are in `Access`.
    proxy: str = ""
    logins: tuple[HostPattern, ...] = ()
    signed_in: tuple[LoginReach, ...] = ()  # For those of the logins that may sign in.

    def __post_init__(self) -> None:
        check_ranges(self)
        for site_options in self.sites:
            try:
                self.at(site_options.site)
            except ValueError as error:
                # The config file has keys, not flags.
                problem = str(error).replace("--", "")
                raise ValueError(f'[sites."{site_options.site}"]: {problem}') from None
        if self.delay < self.floor:
            raise ValueError(
                f"--delay {self.delay:g} is under the floor of {self.floor:g} s; "
                f"if the site allows that pace, add --floor {self.delay:g}"
            )
        if self.ceiling < self.floor:
            raise ValueError(f"--ceiling {self.ceiling:g} is under --floor {self.floor:g}; raise it")

    def at(self, site: str) -> "OperatorOptions":
        """Returns the options that apply to one site."""
        for site_options in self.sites:
            if site_options.site == site:
                return self._with_overrides(site_options.overrides())
        return self

    def _with_overrides(self, overrides: dict[str, Any]) -> "OperatorOptions":
        values = msgspec.structs.asdict(self)
        # Raising only the floor is no mistake, so the delay and the ceiling rise with it.
        floor = overrides.get("floor", self.floor)
        values["delay"] = max(self.delay, floor)
        values["ceiling"] = max(self.ceiling, floor)
        values["sites"] = ()
        values.update(overrides)
        return OperatorOptions(**values)


_CRAWL_SETTINGS = settings_of(CrawlOptions)
_ALL_SETTINGS = _CRAWL_SETTINGS | settings_of(OperatorOptions)

LIMITS = tuple(name for name, setting in _CRAWL_SETTINGS.items() if _LIMIT in setting.metadata)
LISTS = tuple(name for name, setting in _CRAWL_SETTINGS.items() if setting.is_repeatable)
# One text can list several selectors, so a seed may give each of these as a text or as a list.
SELECTOR_OPTIONS = ("select", "strip")
# The operator's options that can be set for a single site.
PER_SITE = tuple(name for name in SiteOptions.__struct_fields__ if name != "site")


def parse_duration(text: str) -> float:
    """Returns the seconds in a duration such as "90", "90s" or "2h"."""
    match = _DURATION.fullmatch(text.strip().lower())
    if match:
        seconds = float(match["number"]) * _UNIT_SECONDS[match["unit"]]
        if math.isfinite(seconds):
            return seconds
    raise UsageError(f"{text!r} is not a duration; write it like 90s, 15m, 2h or 7d")


def _date_or_duration(given: object) -> str:
    """Returns a date as YYYY-MM-DD, and a duration as it was written."""
    text = unicodedata.normalize("NFKC", str(given)).strip().lower()
    duration = _DURATION.fullmatch(text)
    # A bare number may be meant as a year or as days, and would be taken as seconds.
    if duration and duration["unit"]:
        return text
    date = _DATE.fullmatch(text)
    if date and len(text) >= len("20261201") and int(date[1]) >= _EARLIEST_YEAR:
        with contextlib.suppress(ValueError):
            return datetime.date(*map(int, date.groups())).isoformat()
    raise UsageError(f"--published-since takes a date like 2026-12-01 or an age like 7d, not {text[:100]!r}")


def first_day(published_since: str, now: float) -> str:
    """Returns the first day that the option keeps, as YYYY-MM-DD, or "" if it is not set."""
    if not _DURATION.fullmatch(published_since):
        return published_since
    moment = max(now - parse_duration(published_since), 0)
    return datetime.datetime.fromtimestamp(moment, datetime.UTC).date().isoformat()


def _parse_value(name: str, value: Any) -> Any:
    """Reads a duration, and refuses a wrong choice in words that list the right ones."""
    setting = _ALL_SETTINGS.get(name)
    if setting is None:
        return value
    choices = setting.choices
    if choices and value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    if setting.option.is_duration and isinstance(value, str):
        return parse_duration(value)
    if setting.option.is_date and value != "":
        return _date_or_duration(value)
    if name in SELECTOR_OPTIONS and isinstance(value, str):
        return [value]
    return value


def with_options(base: S, given: Mapping[str, Any]) -> S:
    """Returns `base` with the given values, as they come from flags, a config file or a seed message."""
    values = msgspec.structs.asdict(base)
    for name, value in given.items():
        if name not in values:
            raise UsageError(f"unknown option {name!r}{did_you_mean(name, values)}")
        values[name] = _parse_value(name, value)
    try:
        return msgspec.convert(values, type(base))
    except msgspec.ValidationError as error:
        raise UsageError(str(error).replace("`$.", "`")) from None


def contradiction(name: str, running: CrawlOptions, asked: CrawlOptions) -> str:
    """Returns the error for a seed whose options differ from those of its running crawl."""
    clashes = []
    for option in running.differences(asked):
        running_value = msgspec.json.encode(getattr(running, option)).decode()
        asked_value = msgspec.json.encode(getattr(asked, option)).decode()
        clashes.append(f"{option} {running_value}, not {asked_value}")
    return f"the crawl {name!r} is running with {'; '.join(clashes)}. Leave that out, or name another crawl"
