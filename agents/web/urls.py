"""URLs as browsers read them, and the names that a URL goes by: its key, its site, its origin."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from ada_url import join_url, normalize_url
from publicsuffixlist import PublicSuffixList

from trotline.schemas.access import redacted
from trotline.schemas.errors import UsageError

MAX_URL_LENGTH = 2048
_PARTS = re.compile(r"(https?)://(?:([^/]*)@)?((\[[^\]]*\]|[^/:]*)(?::\d+)?)([^?#]*)(\?[^#]*)?")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
# Sessions and trackers, by names that mean nothing else. One such as "sid" may well name an article.
_PASSING = re.compile(
    r"(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid|utm_\w+|gclid|fbclid|msclkid|spm)=",
    re.I,
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)", re.I)
# Most links need none of the URL standard's repairs, and are joined several times as fast without its parser.
_PLAIN = re.compile(
    r"(?:(https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++/)|/|(?=\w))(?:[\w~-][\w.~,+-]*+(?:/|\Z|(?=\?)))*+(?:\?[\w.~,+=&%/-]++)?",
    re.ASCII,
)
_IP_ADDRESS = re.compile(r"[\d.]+|\[.*\]")


class Url(NamedTuple):
    scheme: str
    authority: str  # the host, with the port if it is not the default
    host: str
    path: str
    query: str  # with its "?"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def site(self) -> str:
        return _site_of_host(self.host)

    @property
    def key(self) -> str:
        """Equal for all spellings of one resource. The URL itself is fetched as it was written."""
        rest = self.path + self.query
        if self.query or ";" in rest or "(" in rest:
            kept = "&".join(pair for pair in self.query[1:].split("&") if pair and not _PASSING.match(pair))
            rest = _SESSION_IN_PATH.sub("", self.path) + (kept and f"?{kept}")
        return self.origin + unify_escapes(rest)

    @property
    def directory(self) -> str:
        return self.authority + self.path[: self.path.rstrip("/").rfind("/") + 1 or 1]


@lru_cache(maxsize=20_000)
def split(url: str) -> Url:
    """Takes a URL that has been through `resolve` or `check_seed_url`."""
    found = _PARTS.match(url)
    if not found:
        raise UsageError(f"{url!r} is not an http(s) URL")
    return Url(found[1], found[3], found[4], found[5], found[6] or "")


def _unify_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


def unify_escapes(text: str) -> str:
    return _ESCAPE.sub(_unify_escape, text) if "%" in text else text


@cache
def _suffixes() -> Any:
    return PublicSuffixList()


@lru_cache(maxsize=50_000)
def _site_of_host(host: str) -> str:
    host = host.rstrip(".")
    return host if _IP_ADDRESS.fullmatch(host) else _suffixes().privatesuffix(host) or host


def has_public_suffix(host: str) -> bool:
    return _suffixes().privatesuffix(host, accept_unknown=False) is not None


@lru_cache(maxsize=16)
def _plain_start(base: str, from_root: bool) -> str:
    """What goes before a plain path."""
    return (resolve(base, "/." if from_root else ".") or "").removesuffix("/" * from_root)


def resolve(base: str, href: str) -> str | None:
    """The absolute http(s) URL, without fragment or credentials; None if there is none to fetch."""
    if len(base) + len(href) <= MAX_URL_LENGTH and (plain := _PLAIN.fullmatch(href)):
        if plain[1]:
            return href
        if start := _plain_start(base, href[0] == "/"):
            return start + href
    try:
        found = _PARTS.match(join_url(base, href))
    except ValueError:
        return None
    if not found:
        return None
    url = f"{found[1]}://{found[3]}{found[5]}{found[6] or ''}"
    return url if len(url) <= MAX_URL_LENGTH else None


def check_seed_url(text: str) -> str:
    shown = repr(redacted(text[:1000])[:100])
    if not re.match(r"https?://", text := text.strip(), re.IGNORECASE):
        raise UsageError(f"{shown} is not an http(s) URL; write it like https://example.org/")
    if re.search(r"[\r\n]", text):
        raise UsageError(f"{shown} has more than one line; give one URL at a time")
    try:
        url = normalize_url(text)
    except ValueError:
        raise UsageError(f"{shown} is not a valid URL; check its host and port") from None
    if (found := _PARTS.match(url)) and found[2] is not None:
        raise UsageError(
            f"the URL for {found[4]} holds a user name or password, which Kafka would keep; remove it, "
            f'and give the workers an Authorization header under [sites."{found[4]}"] in their config'
        )
    if not (resolved := resolve(url, "")):
        raise UsageError(f"{shown} is longer than the limit of {MAX_URL_LENGTH:,} characters")
    return resolved


def readable(text: str) -> str:
    """Undoes percent-encoding. Older Chinese sites encode in GBK."""
    if "%" not in text:
        return text
    raw = unquote_to_bytes(text)
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("gb18030", errors="replace")


def site_named(text: str) -> str:
    """The site of a host or a URL."""
    if not (url := resolve(text if "://" in text else f"https://{text.strip()}", "")):
        raise UsageError(f"--site {redacted(text)!r} names no host; write it like example.org")
    return split(url).site
