"""Makes the two hashes by which a revisit tells whether a page has changed. `changes/` has the rules.

The content hash is of the main text. The model that chooses it weighs the whole page, so another teaser can
make it keep another line. The page hash is of all the text but the furniture, whatever the model chose. A
page has changed only if both have.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from trotline.agents.reader.changes.lines import lines_of
from trotline.agents.reader.changes.noise import without_noise
from trotline.agents.reader.changes.prices import declared_prices
from trotline.agents.reader.changes.targets import without_tokens
from trotline.agents.reader.formats.base import ParseResult
from trotline.agents.reader.html.shown import Shown
from trotline.agents.reader.html.writing.writing import picture_urls

_HASH_BYTES = 16
_PAGE_HASH_DIGITS = 16
# A page with less text than this may say what it has to in a picture, as a scanned notice does.
_MAX_CAPTION_LENGTH = 100


class Hashes(NamedTuple):
    content: str
    page: str  # It is empty if the model has not chosen the text, since the content hash is then enough.


def hashes_of(result: ParseResult) -> Hashes:
    """They leave out the items, which are compared apart since a new schema changes them."""
    parts = compared_parts(result)
    shown = result.shown
    if shown is None or shown.is_selected or shown.text.is_declared:
        return Hashes(_hash_of(parts), "")

    all_text = shown.text._replace(is_kept=np.ones_like(shown.text.is_kept))
    page_lines = lines_of(shown._replace(text=all_text), is_listing=True)
    # The page hash covers all that the content hash does, so that it can hide no change.
    covered = set(page_lines)
    others = [part for part in parts if part not in covered]
    return Hashes(_hash_of(parts), _hash_of(page_lines + others)[:_PAGE_HASH_DIGITS])


def _hash_of(parts: list[str]) -> str:
    text = "\n".join(parts)
    # Most processors have instructions for SHA-256, which make it the quickest digest.
    return hashlib.sha256(text.encode(errors="replace")).digest()[:_HASH_BYTES].hex()


def compared_parts(result: ParseResult) -> list[str]:
    """Returns what the content hash is of. To see why a page's hash changed, compare these."""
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
