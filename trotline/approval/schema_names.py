"""Checks or suggests a schema's name, and the glob of the URLs that it is for."""

import re
from collections.abc import Sequence

from trotline.schemas.errors import UsageError

_MAX_NAME_LENGTH = 60
_MAX_GLOB_LENGTH = 500
# A glob for whole URLs starts with a star, or with a scheme that may have wildcards in it.
_URL_GLOB_START = re.compile(r"\*|h[\w?*\[\]]*(?::|$)")
_GLOB_WILDCARD = re.compile(r"[\[*?]")
_NOT_IN_A_NAME = re.compile(r"[^\w.-]+")
# The words that a page's own name starts with, as "item-" in "item-7.html". Only a number may follow them.
_WORDS_BEFORE_NUMBER = re.compile(r"[A-Za-z_-]*(?=\d[\d_-]*(?:\.\w+)?$)")


def check_glob(glob: str | None) -> str | None:
    if glob is None:
        return None
    if not _URL_GLOB_START.match(glob) or len(glob) > _MAX_GLOB_LENGTH or not glob.isprintable():
        raise UsageError(
            "--match is compared with the whole URL; write it like 'https://shop.example/item/*', "
            f"in up to {_MAX_GLOB_LENGTH} characters"
        )
    return glob


def common_glob(urls: Sequence[str]) -> str:
    """Returns a glob for the deepest folder that holds all of the URLs, or "*" if their hosts differ."""
    folders = [url.partition("?")[0].split("/")[:-1] for url in urls]
    shared = []
    for segments in zip(*folders, strict=False):
        if len(set(segments)) > 1:
            break
        shared.append(segments[0])
    folder = "/".join(shared)
    includes_host = "//" in folder
    if not includes_host:
        return "*"
    return _escaped(folder) + "/*"


def glob_for_pages_like(url: str) -> str:
    """Guesses the URLs of a page's template. A folder that is a number may vary, and so may the name."""
    address, has_query, _ = url.partition("?")
    if has_query:
        return _escaped(f"{address}?") + "*"
    scheme, _, host, *segments = address.split("/")
    if len(segments) > 1 and not segments[-1]:
        segments.pop()  # The page is named like a folder.
    *folders, name = segments
    folders = ["*" if folder.replace("-", "").isdigit() else _escaped(folder) for folder in folders]
    words = _WORDS_BEFORE_NUMBER.match(name)
    start_of_name = words[0] if words else ""
    return "/".join([scheme, "", _escaped(host), *folders, f"{start_of_name}*"])


def _escaped(text: str) -> str:
    """In a glob, brackets make a wildcard stand for itself."""
    return _GLOB_WILDCARD.sub(r"[\g<0>]", text)


def name_for_glob(glob: str) -> str:
    _, _, without_scheme = glob.rpartition("://")
    return schema_name(None, default=without_scheme)


def schema_name(given: str | None, *, default: str) -> str:
    """A name that was given must be valid as it is. The default is made valid."""
    text = default if given is None else given
    name = _NOT_IN_A_NAME.sub("-", text).strip("-")[:_MAX_NAME_LENGTH]
    if given is not None and name != given:
        raise UsageError(
            f"a schema's name has up to {_MAX_NAME_LENGTH} letters, digits, dots and dashes, like {name!r}"
        )
    return name or "schema"
