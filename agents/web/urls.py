"""Resolves URLs as browsers do, and gives each its key, its site and its origin."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from ada_url import join_url, normalize_url
from publicsuffixlist import PublicSuffixList

from trotline.schemas.access import DEFAULT_PORTS, redacted
from trotline.schemas.errors import UsageError

MAX_URL_LENGTH = 2048
MAX_ROUTE_LENGTH = 1000

# Splits a URL that the parser has already normalised.
_URL_PARTS = re.compile(
    r"""
    (?P<scheme> https? ) ://
    (?: (?P<userinfo> [^/]* ) @ )?
    (?P<authority> (?P<host> \[[^\]]*\] | [^/:]* ) (?: :\d+ )? )
    (?P<path> [^?\#]* )
    (?P<query> (?: \? [^\#]* )? )
    (?P<route> (?: \# (?: !/?+ | / ) [^\#]++ )? )
    """,
    re.VERBOSE,
)
# Most links need none of the URL standard's repairs, and are joined several times as fast without its parser.
_SIMPLE_HREF = re.compile(
    r"""
    (?:
        https?:// (?: (?!xn--) [a-z0-9-]++ \. )++ [a-z]++ /  # An absolute URL,
        | (?P<lead>
            / | (?: \.\./ ){1,9}+ | \./                      # a path from the root or a directory,
            | (?= \w [^:]*+ \Z )                             # or a relative path that names no scheme.
        )
    )
    # Segments, none of which is empty or starts with a dot, however that is spelled.
    (?: (?: [\w~@-] | %(?!2[eE]) ) [\w.~,+%=&:;@!()-]*+ /?+ )*+
    (?: \? [\w.~,+%=&:;@!()/?-]++ )?  # A query.
    """,
    re.ASCII | re.VERBOSE,
)
_COMMON_OTHER_SCHEMES = ("javascript:", "mailto:", "tel:")
# With these two limits, the remembered URLs take a few megabytes.
_MAX_REMEMBERED_URLS = 10_000
_MAX_REMEMBERED_LENGTH = 400
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_IP_ADDRESS = re.compile(r"[\d.]+|\[.*\]")

# Only names that mean nothing else are listed. One such as "sid" may well name an article.
_SESSION_OR_TRACKING_PARAMETER = re.compile(
    r"(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid|utm_\w+|gclid|fbclid|msclkid|spm)=",
    re.IGNORECASE,
)
# Matches ";jsessionid=..." and ASP.NET's "/(S(...))".
_SESSION_IN_PATH = re.compile(
    r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)", re.IGNORECASE
)


class Url(NamedTuple):
    scheme: str
    authority: str  # The host, with the port if it is not the default.
    host: str
    path: str
    query: str  # With its "?".
    # A fragment that names a page of an app, such as "#/guide". Only a crawl that renders keeps one.
    route: str = ""

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def port(self) -> int:
        digits = self.authority.removeprefix(self.host).removeprefix(":")
        return int(digits) if digits else DEFAULT_PORTS[self.scheme]

    @property
    def site(self) -> str:
        """The registered domain, or the IP address."""
        return _site_of_host(self.host)

    @property
    def key(self) -> str:
        """The same for all spellings of one resource. The URL itself is fetched as it was written."""
        target = self.path
        if ";" in target or "(" in target:
            target = _SESSION_IN_PATH.sub("", target)
        if self.query:
            target += _without_session_or_tracking(self.query)
        return self.origin + unify_escapes(target + self.route)

    @property
    def without_route(self) -> str:
        """What a server is asked for."""
        return self.origin + self.path + self.query

    @property
    def directory(self) -> str:
        """The host and the parent path. Both /a/b and /a/b/ are in /a/."""
        path = self.path + self.route.partition("?")[0]
        parent = path.rstrip("/").rpartition("/")[0]
        return f"{self.authority}{parent}/"


def _without_session_or_tracking(query: str) -> str:
    pairs = query[1:].split("&")
    kept = [pair for pair in pairs if pair and not _SESSION_OR_TRACKING_PARAMETER.match(pair)]
    return "?" + "&".join(kept) if kept else ""


@lru_cache(maxsize=20_000)
def split(url: str) -> Url:
    """Takes a URL that has been through `resolve` or `check_seed_url`."""
    match = _URL_PARTS.match(url)
    if not match:
        raise UsageError(f"{url!r} is not an http(s) URL")
    return Url(
        match["scheme"], match["authority"], match["host"], match["path"], match["query"], match["route"]
    )


def _unify_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


def unify_escapes(text: str) -> str:
    """Decodes the percent-escapes that are not needed, and puts the others in upper case."""
    if "%" not in text:
        return text
    return _ESCAPE.sub(_unify_escape, text)


@cache
def _public_suffixes() -> Any:
    return PublicSuffixList()


@lru_cache(maxsize=50_000)
def _site_of_host(host: str) -> str:
    host = host.rstrip(".")
    if _IP_ADDRESS.fullmatch(host):
        return host
    return _public_suffixes().privatesuffix(host) or host


def has_public_suffix(host: str) -> bool:
    return _public_suffixes().privatesuffix(host, accept_unknown=False) is not None


def resolve(base: str, href: str) -> str | None:
    """Returns the absolute http(s) URL, without fragment or credentials. None if there is none to fetch."""
    length = len(base) + len(href)
    simple = _SIMPLE_HREF.fullmatch(href) if length <= MAX_URL_LENGTH else None
    if simple:
        lead = simple["lead"]
        if lead is None:
            return href
        directory = _directory_at(base, lead)
        if directory:
            return directory + href.removeprefix(lead)

    if href.startswith(_COMMON_OTHER_SCHEMES):
        return None
    if length > _MAX_REMEMBERED_LENGTH:
        return _join(base, href)
    return _join_and_remember(_part_that_matters(base, href), href)


@lru_cache(maxsize=64)
def _directory_at(base: str, lead: str) -> str | None:
    """Returns the directory that the start of an href leads to, such as "/", "../" or nothing."""
    return _join(base, lead + ".")


def _part_that_matters(base: str, href: str) -> str:
    """Cuts the base down to what the href depends on, so that a site's pages share the URLs of its menu."""
    if href.startswith(("/", "http://", "https://")):
        return _directory_at(base, "/") or base
    if href.startswith(".") or (href[:1].isalnum() and ":" not in href):
        return _directory_at(base, "") or base
    return base


@lru_cache(maxsize=_MAX_REMEMBERED_URLS)
def _join_and_remember(base: str, href: str) -> str | None:
    return _join(base, href)


def _join(base: str, href: str) -> str | None:
    try:
        match = _URL_PARTS.match(join_url(base, href))
    except ValueError:
        return None
    if not match:
        return None
    url = f"{match['scheme']}://{match['authority']}{match['path']}{match['query']}"
    return url if len(url) <= MAX_URL_LENGTH else None


def route_in(href: str) -> str:
    """Returns the fragment, percent-encoded, if it names a page of an app: "#/guide" or "#!guide"."""
    fragment = href.strip().partition("#")[2]
    if not fragment.startswith(("/", "!")) or len(fragment) > MAX_ROUTE_LENGTH:
        return ""
    try:
        return split(normalize_url(f"http://a/#{fragment}")).route
    except ValueError:
        return ""


def _shown_in_error(text: str) -> str:
    # More is redacted than is shown, so that the cut cannot hide from `redacted` where a password ends.
    return repr(redacted(text[:1000])[:100])


def check_seed_url(text: str) -> str:
    """Returns the URL in its normal form, or raises an error that says how to correct it."""
    shown = _shown_in_error(text)
    text = text.strip()
    if not re.match(r"https?://", text, re.IGNORECASE):
        raise UsageError(f"{shown} is not an http(s) URL; write it like https://example.org/")
    if "\r" in text or "\n" in text:
        raise UsageError(f"{shown} has more than one line; give one URL at a time")
    try:
        url = normalize_url(text)
    except ValueError:
        raise UsageError(f"{shown} is not a valid URL; check its host and port") from None

    match = _URL_PARTS.match(url)
    if match and match["userinfo"] is not None:
        host = match["host"]
        raise UsageError(
            f"the URL for {host} holds a user name or password, which Kafka would keep; remove it, "
            f'and give the workers an Authorization header under [sites."{host}"] in their config'
        )
    resolved = resolve(url, "")
    if not resolved:
        raise UsageError(f"{shown} is longer than the limit of {MAX_URL_LENGTH:,} characters")
    return resolved


def check_routed_url(text: str) -> str:
    """Like `check_seed_url`, but a route in the fragment is kept."""
    return check_seed_url(text) + route_in(text)


def readable(text: str) -> str:
    """Undoes percent-encoding. What is not UTF-8 is read as GBK, which older Chinese sites use."""
    if "%" not in text:
        return text
    raw = unquote_to_bytes(text)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("gb18030", errors="replace")


def site_named(text: str) -> str:
    """Returns the site of a host or a URL that a user gave."""
    with_scheme = text if "://" in text else f"https://{text.strip()}"
    url = resolve(with_scheme, "")
    if not url:
        raise UsageError(f"--site {redacted(text)!r} names no host; write it like example.org")
    return split(url).site
