"""Makes the hash by which a refresh tells whether a page has changed. `changes/` has the rules."""

import hashlib

from trotline.agents.reader.changes.lines import lines_of
from trotline.agents.reader.changes.noise import without_noise
from trotline.agents.reader.changes.prices import declared_prices
from trotline.agents.reader.changes.targets import without_tokens
from trotline.agents.reader.formats.base import ParseResult
from trotline.agents.reader.html.shown import Shown
from trotline.agents.reader.html.writing.writing import picture_urls

_HASH_BYTES = 16
# A page with less text than this may say what it has to in a picture, as a scanned notice does.
_MAX_CAPTION_LENGTH = 100


def content_hash_of(result: ParseResult, url: str) -> str:
    """It leaves out the items, which are compared apart since a new schema changes them."""
    text = "\n".join(compared_parts(result))
    # Most processors have instructions for SHA-256, which make it the quickest digest.
    return hashlib.sha256(text.encode(errors="replace")).digest()[:_HASH_BYTES].hex()


def compared_parts(result: ParseResult) -> list[str]:
    """Returns all that is hashed. To see why a page's hash changed, compare these."""
    shown = result.shown
    if shown is None:
        return [result.subject]
    title = without_noise(result.page.title or "")
    is_listing = result.page.page_class == "nav-shell"
    lines = lines_of(shown, is_listing=is_listing)
    if shown.is_selected:
        # Whoever selects nothing but a counter wants to follow it.
        return [title, *(lines or [shown.text.on_one_line()]), *_pictures(shown, lines)]
    return [title, *lines, *_pictures(shown, lines), *declared_prices(shown.page.declared)]


def _pictures(shown: Shown, lines: list[str]) -> list[str]:
    if sum(map(len, lines)) > _MAX_CAPTION_LENGTH:
        return []
    return list(map(without_tokens, picture_urls(shown.text.document, shown.text.is_kept, shown.page.url)))
