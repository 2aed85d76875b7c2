"""Names the Markdown file of a URL.

A name depends on the URL alone, so it is the same in every run. It is safe on Linux, macOS and Windows. If
making it safe has lost anything, or a file system could take it for another, it ends in a hash of the URL.
"""

import re
import unicodedata
from pathlib import PurePosixPath
from urllib.parse import quote

from trotline.agents.web.urls import readable, split
from trotline.schemas.wire import digest

_ENDING = ".md"
_INDEX = "index"
_MAX_PART_BYTES = 120
_MAX_PATH_BYTES = 400
_PUNCTUATION = "-_.,+=@()"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])(\.|$)", re.IGNORECASE)


def _is_safe(character: str) -> bool:
    is_letter_mark_or_digit = unicodedata.category(character)[0] in "LMN"
    return is_letter_mark_or_digit or character in _PUNCTUATION


def safe_part(text: str) -> str:
    part = "".join(each if _is_safe(each) else "_" for each in unicodedata.normalize("NFC", text))
    part = part.encode()[:_MAX_PART_BYTES].decode(errors="ignore")
    # A leading dot would hide the file or, as "..", leave the folder.
    if not part or part.startswith((".", "-")) or _WINDOWS_DEVICE.match(part):
        part = f"_{part}"
    return f"{part}_" if part.endswith(".") else part


def _safe_folder(text: str) -> str:
    part = safe_part(text)
    # No folder may have the name of a file.
    return f"{part}_" if part.lower().endswith(_ENDING) else part


def _is_exact(part: str, segment: str) -> bool:
    """Whether no other segment of a URL gives this part, even where case is ignored."""
    return quote(part, safe=_PUNCTUATION) == segment and part == part.casefold()


def names_for(url: str) -> list[PurePosixPath]:
    """Returns the file's name, and then those to take in turn if something else is in its way."""
    key = split(url).key
    parts = split(key)
    route_path, sign, route_query = parts.route.lstrip("#!/").partition("?")
    path = f"{parts.path.rstrip('/')}/{route_path}" if parts.route else parts.path
    *segments, last_segment = path.split("/")[1:]
    host = _safe_folder(parts.authority)
    folders = [_safe_folder(readable(segment)) for segment in segments]
    stem = safe_part((readable(last_segment) or _INDEX) + readable(parts.query + sign + route_query))

    is_exact = (
        not (parts.query or parts.route)
        and last_segment != _INDEX
        and _is_exact(stem, last_segment or _INDEX)
    )
    is_exact = is_exact and all(map(_is_exact, folders, segments))
    if len("/".join([*folders, stem]).encode()) > _MAX_PATH_BYTES:
        folders = []
        is_exact = False

    folder = PurePosixPath(host, *folders)
    hashed = f"{stem}~{digest(key, size=5)}{_ENDING}"
    names = [folder / hashed, PurePosixPath(hashed)]
    return [folder / f"{stem}{_ENDING}", *names] if is_exact else names
