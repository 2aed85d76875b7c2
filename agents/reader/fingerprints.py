"""Makes the digests that tell whether two pages say the same, or nearly the same.

A shingle is a run of three words, and two texts are near if they share most of their shingles. That share
is estimated by one-permutation MinHash: the hashes of a text's shingles fall into bins, and the smallest in
each bin goes into its sketch. `agents/web/text/sketches.py` compares sketches.

Nearness shows only that two pages look alike, as two products with the same terms of delivery do. Whether one
is a copy of the other is decided by their `Content`, in which every word counts but those that `volatile.py`
removes.

Fingerprints are stored, so the hashing must not change.
"""

import hashlib
import re
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trotline.agents.reader.formats.base import ParseResult
from trotline.agents.reader.series import is_in_series, own_words
from trotline.agents.reader.volatile import without_print_mark, without_volatile_parts
from trotline.agents.web.text.sketches import BINS, EMPTY
from trotline.agents.web.urls import readable, split
from trotline.schemas.verdicts import Content, Fingerprint
from trotline.schemas.wire import digest

Hashes = NDArray[np.uint64]

_MIN_SHINGLES = 30  # A shorter text has no sketch.
_MAX_NOTICE_LENGTH = 1000
_TEXT_DIGEST_BYTES = 10

# A long text is sketched from its two ends and its middle. The ends get less room, because different pages
# are likeliest to share them.
_END_LENGTH = 1000
_MIDDLE_LENGTH = 6000

_BIN_STARTS = np.arange(BINS, dtype=np.uint64) * np.uint64(2**64 // BINS)
_BIN_MASK = np.uint64(0xFFF)  # A sketch keeps three hexadecimal digits for each bin.
_BIN_DIGITS = np.array([b"%03x" % value for value in range(int(_BIN_MASK) + 1)])
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_KEY_BYTES = 8
# For each length, the mask that keeps that many bytes of a key.
_KEY_MASKS = np.array([256**length - 1 for length in range(_KEY_BYTES + 1)], np.uint64)

# In UTF-8, kana and the common Chinese characters take three bytes, of which the first is in this range.
_FIRST_CJK_LEAD_BYTE = 0xE3
_LAST_CJK_LEAD_BYTE = 0xE9

# A copy may stop this many characters short of its original, if that ends in plain prose. A number, a label
# or a capital within a sentence may be a price, a size or a name, without which the text says something else.
_ENDING_LENGTH = 16
_PROSE_LENGTH = 40
_SIGN_OF_A_FACT = re.compile(r"[\d:：|]|[^.!?] [A-Z]")

# These are the properties by which JSON-LD tells the variants of a product apart.
_PRODUCT_PROPERTIES = ("sku", "mpn", "gtin", "gtin13", "color", "size", "price", "lowPrice", "highPrice")
_NESTING_PROPERTIES = ("@graph", "mainEntity", "offers", "priceSpecification")


class _Text(NamedTuple):
    """A text with its bytes, because encoding it anew for each digest would cost as much as the digest."""

    characters: str
    utf8: bytes

    def changed_to(self, characters: str) -> "_Text":
        if characters == self.characters:
            return self
        return _Text(characters, characters.encode())


def _word_hashes(text: bytes) -> Hashes:
    """Hashes each word by its first and last eight bytes. A Chinese or Japanese character is a word."""
    padded = b" " + text + b" " * (_KEY_BYTES + 1)
    data = np.frombuffer(padded, np.uint8)
    is_space = data == ord(" ")

    # There is a boundary at each end of a run of spaces, and before and after each CJK character.
    precedes_boundary = is_space[1:] != is_space[:-1]
    if not text.isascii():
        is_cjk = (data >= _FIRST_CJK_LEAD_BYTE) & (data <= _LAST_CJK_LEAD_BYTE)
        precedes_boundary |= is_cjk[1:]
        precedes_boundary[2:] |= is_cjk[:-3]
    boundaries = precedes_boundary.nonzero()[0] + 1
    words = (~is_space.take(boundaries[:-1])).nonzero()[0]
    starts = boundaries.take(words)
    ends = boundaries[1:].take(words)
    lengths = ends - starts

    # The key at each offset is the eight bytes from there on, read as one number.
    keys: Hashes = np.ndarray(len(padded) - _KEY_BYTES + 1, "<u8", padded, strides=(1,))
    hashes: Hashes = keys[starts] & _KEY_MASKS.take(lengths, mode="clip")
    hashes *= _MULTIPLIER
    long_words = (lengths > _KEY_BYTES).nonzero()[0]
    hashes[long_words] += keys[ends.take(long_words) - _KEY_BYTES]
    hashes *= _MULTIPLIER
    hashes ^= hashes >> np.uint64(31)
    return hashes


def _sample_of(text: str) -> str:
    if len(text) <= 2 * _END_LENGTH + _MIDDLE_LENGTH:
        return text
    middle_start = len(text) // 2 - _MIDDLE_LENGTH // 2
    middle = text[middle_start : middle_start + _MIDDLE_LENGTH]
    return f"{text[:_END_LENGTH]} {middle} {text[-_END_LENGTH:]}"


def _sketch(text: str, salt: str) -> str:
    words = _word_hashes(_sample_of(text).encode(errors="replace"))
    words += np.uint64(zlib.crc32(salt.encode()))
    shingles = (words[:-2] * _MULTIPLIER + words[1:-1]) * _MULTIPLIER + words[2:]
    hashes = (shingles ^ (shingles >> np.uint64(29))) * _MULTIPLIER
    hashes.sort()
    distinct_count = np.count_nonzero(hashes[1:] != hashes[:-1]) + 1
    if distinct_count < _MIN_SHINGLES:
        return ""

    # The hashes are sorted, so each bin is a slice of them, and starts with its smallest.
    starts = hashes.searchsorted(_BIN_STARTS)
    smallest = (hashes.take(starts, mode="clip") >> np.uint64(32)) & _BIN_MASK
    digits: NDArray[np.bytes_] = _BIN_DIGITS.take(smallest.view(np.int64))
    digits[:-1][starts[:-1] == starts[1:]] = EMPTY
    if starts[-1] == len(hashes):
        digits[-1] = EMPTY
    return digits.tobytes().decode()


def _without_url(text: str, url: str) -> str:
    """Removes the page's own path from a short text, so that "/a not found" equals "/b not found"."""
    if len(text) >= _MAX_NOTICE_LENGTH:
        return text
    parts = split(url)
    if len(parts.path) <= 1:
        return text
    for target in (parts.path + parts.query, parts.path):
        text = text.replace(target, "")
        text = text.replace(readable(target), "")
    return text


def _with_single_spaces(characters: str) -> _Text:
    text = _Text(characters, characters.encode())
    # This is several times as quick as a search for two spaces, which stops at every single one.
    is_space = np.frombuffer(text.utf8, np.uint8) == ord(" ")
    has_two_spaces = np.count_nonzero(is_space[1:] & is_space[:-1]) > 0
    if has_two_spaces or "\n" in characters or "\t" in characters:
        return text.changed_to(" ".join(characters.split()))
    return text.changed_to(characters.strip())


def _text_digest(text: _Text, salt: str) -> str:
    salted = f"{salt}\n".encode() + text.utf8
    return hashlib.blake2b(salted, digest_size=_TEXT_DIGEST_BYTES).hexdigest()


def _product_facts(json_ld: Any) -> list[str]:
    """Returns what the page declares of its product, since its price may be outside the main text."""
    if isinstance(json_ld, list):
        return [fact for thing in json_ld for fact in _product_facts(thing)]
    if not isinstance(json_ld, dict):
        return []
    facts = [f"{name}={json_ld[name]}" for name in _PRODUCT_PROPERTIES if name in json_ld]
    for name in _NESTING_PROPERTIES:
        facts += _product_facts(json_ld.get(name))
    return facts


def _details_digest(result: ParseResult) -> str:
    page = result.page
    items = page.extracted.items if page.extracted else []
    details = [*result.pictures, *items, *_product_facts(page.json_ld)]
    return digest(*details, size=8) if details else ""


def _own_title(result: ParseResult) -> str:
    """A document's title may be its link's text, which differs between copies."""
    return "" if result.page.file else result.page.title or ""


def _content_of(result: ParseResult, subject: _Text, url: str) -> Content:
    title = without_print_mark(_own_title(result))
    # A print view's headline is not its title, so it may have been left in the text.
    text = subject.characters.removeprefix(f"{title} ")
    # In a file that no template made, such as a log, an id or a time is part of what it says.
    if result.is_templated:
        text = without_volatile_parts(text, url).strip()
    ends_in_prose = not _SIGN_OF_A_FACT.search(text[-_PROSE_LENGTH:])
    utf8 = subject.changed_to(text).utf8
    return Content(
        # Most processors have instructions for SHA-256, which make it the quickest digest.
        text=hashlib.sha256(utf8).digest()[:_TEXT_DIGEST_BYTES].hex(),
        title=digest(title, size=8) if title else "",
        details=_details_digest(result),
        checksum=zlib.crc32(utf8),
        ending=text[-_ENDING_LENGTH:] if ends_in_prose else "",
    )


def fingerprint_of(result: ParseResult, url: str) -> Fingerprint | None:
    """Returns None for a page without text."""
    subject = _with_single_spaces(result.subject)
    characters = subject.characters
    if result.is_templated:
        characters = _without_url(characters, url)
    shows_own_url = len(characters) < len(subject.characters)
    text = _with_single_spaces(characters) if shows_own_url else subject
    if not text.characters:
        return None

    title = _own_title(result)
    # With the title as its salt, a text looks only like those that have the same title.
    salt = title if result.may_be_boilerplate or shows_own_url else ""
    undated = ""
    if result.is_templated and is_in_series(url, result.page.links):
        undated = digest(*own_words(without_volatile_parts(text.characters, url), url), size=8)
    return Fingerprint(
        text=_text_digest(text, salt),
        title=digest(title, size=4),
        sketch=_sketch(text.characters, salt),
        undated=undated,
        content=_content_of(result, subject, url),
    )
